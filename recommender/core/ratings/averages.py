"""The scale that predictions are on, and the plainest prediction: the one that every other falls back to."""

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints
from recommender.core.codes import Kind
from recommender.core.data import Dataset, Histories, Log, Scale, Scene

LIKE_SCALE: Scale = (-1, 1)


def predicted_kind(*logs: Log) -> Kind:
    """Predictions are of ratings, unless there are likes and no ratings."""
    rated, liked = (any((log.kind == kind).any() for log in logs) for kind in (Kind.RATING, Kind.LIKE))
    return Kind.LIKE if liked and not rated else Kind.RATING


def scale_of(kind: int, rating_scale: Scale) -> Scale:
    return rating_scale if kind == Kind.RATING else LIKE_SCALE


def of_kind(log: Log, kind: int) -> Log:
    chosen = log.kind == kind
    return log if chosen.all() else log[chosen]


def means(groups: Ints, values: Floats, size: int, empty: float = 0, damping: float = 0) -> Floats:
    """Each group's mean, as if it also had `damping` zeros. A group with no values has the mean `empty`."""
    counts = np.bincount(groups, minlength=size)
    found = np.full(size, float(empty))
    np.divide(np.bincount(groups, values, size), counts + damping, found, where=counts > 0)
    return found


def of_items(values: Floats, items: Ints, missing: float = 0) -> Floats:
    """The rows of `values` for these items, with `missing` for the items that the build has not seen."""
    known = (items >= 0) & (items < len(values))
    found = np.full((len(items), *values.shape[1:]), float(missing))
    found[known] = values[items[known]]
    return found


def fit_averages(data: Dataset) -> Arrays:
    kind = predicted_kind(data.log)
    log = of_kind(data.log, kind)
    if not len(log):
        return {}
    offsets: Floats = np.empty(0)
    if np.ptp(log.value):
        offsets = means(log.item, log.value - means(log.reader, log.value, data.n_readers)[log.reader], data.n_items)
    return {"kind": np.array([kind]), "mean": np.array([log.value.mean(dtype=np.float64)]), "offsets": offsets}


class Averages:
    """A reader's mean rating, plus how far the item's raters put it above their own means."""

    def __init__(self, arrays: Arrays, scene: Scene) -> None:
        self.arrays, self.scene = arrays, scene

    def kind(self, histories: Histories) -> int:
        """What is predicted. Until a build has seen an opinion, the live feedback decides."""
        return int(self.arrays["kind"][0]) if self.arrays else predicted_kind(self.scene.recent, histories.events)

    def predict(self, histories: Histories, positions: Ints, items: Ints) -> Floats:
        kind = self.kind(histories)
        log, (low, high) = of_kind(histories.events, kind), scale_of(kind, self.scene.scale)
        [overall] = self.arrays.get("mean", [(low + high) / 2])
        own = means(log.reader, log.value, len(histories), empty=overall)
        return np.clip(own[positions] + of_items(self.arrays.get("offsets", np.empty(0)), items), low, high)
