"""The classic methods beside Surprise, and on a large site: `python -m benchmarks.classic MOVIELENS_100K_FOLDER`."""

import resource
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import surprise
from scipy import sparse

from benchmarks.timing import race, seconds, skewed_feedback
from recommender.core import neighbours
from recommender.core.codes import Kind
from recommender.core.data import Dataset, Log
from recommender.core.ratings.stack import Stack, fit_stack
from recommender.strategies import ItemKNN, Popular, UserKNN

READERS, ITEMS, LIKES = 150_000, 10_000, 1_000_000

# Our settings, and the class and the similarity that are the same model in Surprise.
TWINS = [
    (UserKNN(similarity="corated_cosine"), surprise.KNNBasic, "cosine"),
    (ItemKNN(similarity="corated_cosine"), surprise.KNNBasic, "cosine"),
    (UserKNN(similarity="pearson", normalize="center"), surprise.KNNWithMeans, "pearson"),
    (UserKNN(similarity="pearson", normalize="zscore"), surprise.KNNWithZScore, "pearson"),
]


def fold(folder, number):
    return (np.loadtxt(folder / f"u{number}.{half}", int, usecols=range(3)) for half in ("base", "test"))


def ours(strategy, train, test):
    """From rows of reader, item and rating to predictions. With no strategy, they are the stack's."""
    n_readers, n_items = np.vstack([train, test])[:, :2].max(0) + 1
    data = Dataset.of(Log.of(train[:, 0], train[:, 1], Kind.RATING, train[:, 2], 0), n_readers, n_items)
    scorer = strategy.scorer(strategy.fit(data, {}), data.scene()) if strategy else Stack(fit_stack(data), data.scene())
    return scorer.predict(data.histories(np.arange(n_readers)), test[:, 0], test[:, 1])


def theirs(model, trainset, test):
    return model.fit(trainset).test(test)


def against_surprise(folder):
    train, test = fold(folder, 1)
    trainset = surprise.Dataset.load_from_file(folder / "u1.base", surprise.Reader("ml-100k")).build_full_trainset()
    questions = [(str(reader), str(item), rating) for reader, item, rating in test.tolist()]
    print("Fit on 80,000 ratings and predict 20,000")
    for strategy, twin, similarity in TWINS:
        model = twin(sim_options={"name": similarity, "user_based": isinstance(strategy, UserKNN)}, verbose=False)
        contestants = {
            "ours": partial(ours, strategy, train, test),
            "theirs": partial(theirs, model, trainset, questions),
        }
        took = race(contestants, rounds=3)
        name = f"{type(strategy).__name__} as {twin.__name__}"
        print(f"  {name}: {took['ours']:.3f} s, Surprise {took['theirs']:.2f} s, {took['theirs'] / took['ours']:.1f}x")


def large_site():
    readers, items = skewed_feedback(READERS, ITEMS, LIKES)
    data = Dataset.of(Log.of(readers, items, Kind.LIKE, 1, 0), READERS, ITEMS)
    by_item = sparse.csr_array((np.ones(LIKES, np.float32), (items, readers)))
    histories = [data.histories(reader[None]) for reader in np.unique(readers)[::500]]
    strategies = {"UserKNN": UserKNN(), "ItemKNN": ItemKNN()}
    fits = {name: partial(strategy.fit, data, {}) for name, strategy in strategies.items()}
    took = race({**fits, "kernel": partial(neighbours, by_item, ItemKNN().k)})
    print(f"{READERS:,} readers, {ITEMS:,} items, {LIKES:,} likes; the kernel alone takes {took['kernel']:.3f} s")
    for name, strategy in strategies.items():
        scorer = strategy.scorer(fits[name](), data.scene())
        one = statistics.median(seconds(partial(scorer.rank, history, 10)) for history in histories)
        everyone = seconds(partial(scorer.rank, data.histories(np.arange(READERS)), 10))
        print(f"  {name}: fit {took[name]:.3f} s, one list {one * 1000:.2f} ms, a list for everyone {everyone:.0f} s")
    print(f"  peak memory of the whole process: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def accuracy(folder):
    residuals = {"similarity": "corated_cosine", "normalize": "baseline", "shrink": 100}
    folds = [tuple(fold(folder, number)) for number in range(1, 6)]
    print("RMSE, the mean of five folds")
    for strategy in Popular(), UserKNN(**residuals), ItemKNN(**residuals), None:
        errors = [np.sqrt(np.mean((ours(strategy, train, test) - test[:, 2]) ** 2)) for train, test in folds]
        print(f"  {type(strategy).__name__ if strategy else 'The stack'}: {np.mean(errors):.4f}")


def cost_of_the_stack():
    readers, items = skewed_feedback(READERS, ITEMS, LIKES)
    stars = np.random.default_rng(0).integers(1, 6, LIKES)
    for name, kind, values in ("likes", Kind.LIKE, 1), ("ratings", Kind.RATING, stars):
        data = Dataset.of(Log.of(readers, items, kind, values, 0), READERS, ITEMS)
        print(
            f"Fitting the stack to {LIKES:,} {name}: {seconds(partial(fit_stack, data), time.process_time):.3f} CPU s"
        )


if __name__ == "__main__":
    large_site()
    against_surprise(Path(sys.argv[1]))
    accuracy(Path(sys.argv[1]))
    cost_of_the_stack()
