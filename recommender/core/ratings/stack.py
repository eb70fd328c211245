"""Auto's predictions: a baseline, corrected by a factor model and by both kinds of neighbours.

How far to trust each correction is learned from ratings that the three have not seen.
"""

from functools import cached_property

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints, nest, part
from recommender.core.data import Dataset, Histories, Log, Scene
from recommender.core.knn.model import Model, fit_model
from recommender.core.knn.settings import Settings
from recommender.core.ratings.averages import Averages, fit_averages, of_kind, predicted_kind, scale_of
from recommender.core.ratings.factors import predict_factors

NEIGHBOURS = Settings(k=40, similarity="corated_cosine", normalize="baseline", shrink=100)
# Added to the neighbours' weight, so that a few faint ones correct little.
DOUBT = 0.3
# The weights of the factors, the items and the readers, until ratings show better; and how far off they may be.
USUAL_WEIGHTS, LEEWAY = np.array([0.6, 0.3, 0.3]), 0.25
HELD_SHARE, MOST_HELD = 0.1, 10_000
# The trial fit, which takes most of the rounds, runs on a sample of readers with about this many ratings.
LARGEST_TRIAL = 400_000
# When fewer than this share of the values differ from the usual one, as with plain likes, averages say it all.
LEAST_VARIETY = 0.01


def fit_stack(data: Dataset) -> Arrays:
    log, averages = of_kind(data.log, predicted_kind(data.log)), nest("averages", fit_averages(data))
    if not _varied(log.value):
        return averages
    rng = np.random.default_rng(0)
    sample = log[(rng.random(data.n_readers) < LARGEST_TRIAL / len(log))[log.reader]]
    held = rng.random(len(sample)) * max(len(sample), MOST_HELD / HELD_SHARE) < MOST_HELD
    trial: Arrays = {}
    weights, rest = USUAL_WEIGHTS, sample[~held]
    if held.any() and _varied(rest.value):
        trial = _fit_parts(rest, data, {})
        weights = _fit_weights(Parts(trial), Histories.of(rest, np.arange(data.n_readers)), sample[held])
    return {**averages, **_fit_parts(log, data, part("factors", trial)), "weights": weights}


class Parts:
    def __init__(self, arrays: Arrays) -> None:
        self.neighbours, self.factors = Model(part("neighbours", arrays), NEIGHBOURS), part("factors", arrays)

    def predict(self, histories: Histories, positions: Ints, items: Ints) -> tuple[Floats, Floats]:
        """The baseline, and a column for each correction to it."""
        live = self.neighbours.live(histories)
        baseline = live.habits.restore(positions, items, np.zeros(len(items)))
        factors = predict_factors(self.factors, live.log, len(histories), positions, items)
        tallies = [ask(live, positions, items) for ask in (self.neighbours.ask_items, self.neighbours.ask_readers)]
        return baseline, np.column_stack([factors - baseline, *(total / (weight + DOUBT) for total, weight in tallies)])


class Stack:
    def __init__(self, arrays: Arrays, scene: Scene) -> None:
        self.arrays, self.scene = arrays, scene

    @cached_property
    def parts(self) -> Parts:
        return Parts(self.arrays)

    def predict(self, histories: Histories, positions: Ints, items: Ints) -> Floats:
        if "weights" not in self.arrays:
            return Averages(part("averages", self.arrays), self.scene).predict(histories, positions, items)
        baseline, corrections = self.parts.predict(histories, positions, items)
        low, high = scale_of(self.parts.neighbours.kind, self.scene.scale)
        return np.clip(baseline + corrections @ self.arrays["weights"], low, high)


def _varied(values: Floats) -> bool:
    if not len(values) or not np.ptp(values):
        return False
    return bool((values != np.median(values)).mean() >= LEAST_VARIETY)


def _fit_parts(log: Log, data: Dataset, start: Arrays) -> Arrays:
    from recommender.core.ratings.factor_fitting import fit_factors

    return {
        **nest("neighbours", fit_model(log, data.n_readers, data.n_items, NEIGHBOURS)),
        **nest("factors", fit_factors(log, data.n_items, start)),
    }


def _fit_weights(parts: Parts, everyone: Histories, held: Log) -> Floats:
    """Least squares, drawn towards the usual weights."""
    readers, positions = np.unique(held.reader, return_inverse=True)
    baseline, x = parts.predict(everyone.take(readers), positions, held.item)
    missed = held.value - baseline - x @ USUAL_WEIGHTS
    pull = (missed * missed).mean() / LEEWAY**2
    weights: Floats = USUAL_WEIGHTS + np.linalg.lstsq(x.T @ x + pull * np.eye(x.shape[1]), missed @ x)[0]
    return weights
