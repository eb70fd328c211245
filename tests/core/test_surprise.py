"""Where Surprise has the same model, it gives the same predictions on MovieLens 100K."""

from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recommender.core.codes import Kind
from recommender.core.data import Dataset, Log
from recommender.strategies import ItemKNN, UserKNN
from tests.needs import SHARED_DATA, require

FOLDS = SHARED_DATA / "ml-100k" / "raw"
require(FOLDS.exists() and find_spec("surprise"), "needs MovieLens 100K and scikit-surprise")

TWINS = [
    (UserKNN(similarity="corated_cosine"), "KNNBasic", "cosine"),
    (UserKNN(k=10, similarity="pearson"), "KNNBasic", "pearson"),
    (ItemKNN(similarity="corated_cosine"), "KNNBasic", "cosine"),
    (UserKNN(similarity="pearson", normalize="center"), "KNNWithMeans", "pearson"),
    (UserKNN(similarity="corated_cosine", normalize="center", compare="raw"), "KNNWithMeans", "cosine"),
    (UserKNN(similarity="pearson", normalize="zscore"), "KNNWithZScore", "pearson"),
    (ItemKNN(similarity="pearson", normalize="item_center"), "KNNWithMeans", "pearson"),
    (ItemKNN(similarity="corated_cosine", normalize="item_zscore", compare="raw"), "KNNWithZScore", "cosine"),
    (UserKNN(similarity="pearson", normalize="baseline", compare="raw"), "KNNBaseline", "pearson"),
    (ItemKNN(similarity="corated_cosine", normalize="baseline", compare="raw"), "KNNBaseline", "cosine"),
]


def is_settled(model, reader, item):
    """Whether Surprise's neighbours are beyond doubt: no tie for the last place, and no rounding error among them."""
    anchor, other = model.switch(model.trainset.to_inner_uid(reader), model.trainset.to_inner_iid(item))
    similarities = np.sort(model.sim[anchor, [voter for voter, _ in model.yr[other]]])[::-1]
    positive, k = similarities[similarities > 0], model.k
    return (positive[:k] > 1e-6).all() and (len(positive) <= k or positive[k - 1] - positive[k] > 2e-7)


@pytest.fixture(scope="module")
def fold():
    import surprise

    train, test = (np.loadtxt(FOLDS / name, int, usecols=range(3)) for name in ("u1.base", "u1.test"))
    data = Dataset.of(Log.of(train[:, 0], train[:, 1], Kind.RATING, train[:, 2], 0), 944, 1683)
    rows = [(*row, None) for row in train.tolist()]
    return data, surprise.Dataset(surprise.Reader()).construct_trainset(rows), test[::10, :2]


@pytest.mark.parametrize(("strategy", "twin", "similarity"), TWINS)
def test_the_same_predictions(fold, strategy, twin, similarity):
    import surprise

    data, trainset, test = fold
    options = {"name": similarity, "user_based": isinstance(strategy, UserKNN)}
    model = getattr(surprise, twin)(k=strategy.k, sim_options=options, verbose=False).fit(trainset)
    theirs = [model.predict(*pair) for pair in test.tolist()]
    settled = np.array(
        [bool(each.details.get("actual_k")) and is_settled(model, each.uid, each.iid) for each in theirs]
    )
    scorer = strategy.scorer(strategy.fit(data, {}), data.scene())
    ours = scorer.predict(data.histories(np.arange(data.n_readers)), *test.T)
    assert settled.mean() > 0.75
    assert_allclose(ours[settled], np.array([each.est for each in theirs])[settled], atol=1e-6)
