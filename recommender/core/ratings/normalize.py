"""Takes out of a rating what is usual for its reader or its item, and puts that back into a prediction."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints
from recommender.core.data import Log
from recommender.core.ratings.averages import means, of_items

BY_READER, BY_ITEM = ("center", "zscore"), ("item_center", "item_zscore")
# Koren's damping for biases, with the values and the rounds that Surprise made usual.
ITEM_DAMPING, READER_DAMPING, ROUNDS = 10, 15, 10
# Rounding noise must not pass for an opinion, above or below a mean.
DECIMALS = 12
NONE: Floats = np.empty(0)


def fit_habits(method: str | None, log: Log, n_readers: int, n_items: int) -> Arrays:
    """What `Habits` needs to know of everyone, given events of one kind."""
    if method is None:
        return {}
    values = log.value.astype(np.float64)
    mean, deviation, item_bias, item_spread = values.mean(), values.std() or 1, NONE, NONE
    if method == "baseline":
        reader_bias: Floats = np.zeros(n_readers)
        for _ in range(ROUNDS):
            item_bias = means(log.item, values - mean - reader_bias[log.reader], n_items, damping=ITEM_DAMPING)
            reader_bias = means(log.reader, values - mean - item_bias[log.item], n_readers, damping=READER_DAMPING)
    if method in BY_ITEM:
        item_means = means(log.item, values, n_items, empty=mean)
        item_bias = item_means - mean
        item_spread = _deviations(log.item, values, item_means, deviation) if method == "item_zscore" else NONE
    return {"overall": np.array([mean, deviation]), "item_bias": item_bias, "item_spread": item_spread}


def _deviations(groups: Ints, values: Floats, centres: Floats, overall: float) -> Floats:
    """Each group's standard deviation, or the overall one where its values are all the same."""
    deviations = np.sqrt(means(groups, (values - centres[groups]) ** 2, len(centres)))
    return np.where(deviations > 0, deviations, overall)


@dataclass(frozen=True, slots=True)
class Habits:
    """Some readers' ratings, seen as `level + item_bias + spread * item_spread * z`."""

    level: Floats
    spread: Floats
    item_bias: Floats
    item_spread: Floats

    @classmethod
    def of(cls, method: str | None, fitted: Arrays, log: Log, n_readers: int) -> Self:
        """The habits in this log, whether it is the build's or a few readers' live histories."""
        spread: Floats = np.ones(n_readers)
        if method is None:
            return cls(np.zeros(n_readers), spread, NONE, NONE)
        (mean, deviation), item_bias = fitted["overall"], fitted["item_bias"]
        level = means(log.reader, log.value, n_readers, empty=mean) if method in BY_READER else np.full(n_readers, mean)
        if method == "baseline":
            rest = log.value.astype(np.float64) - mean - of_items(item_bias, log.item)
            level += means(log.reader, rest, n_readers, damping=READER_DAMPING)
        if method == "zscore":
            spread = _deviations(log.reader, log.value, level, deviation)
        return cls(level, spread, item_bias, fitted["item_spread"])

    def remove(self, log: Log) -> Floats:
        usual, spread = self._at(log.reader, log.item)
        return np.round((log.value - usual) / spread, DECIMALS)

    def restore(self, readers: Ints | int, items: Ints, z: Floats) -> Floats:
        usual, spread = self._at(readers, items)
        return usual + spread * z

    def _at(self, readers: Ints | int, items: Ints) -> tuple[Floats, Floats]:
        usual = self.level[readers] + of_items(self.item_bias, items)
        return usual, self.spread[readers] * of_items(self.item_spread, items, missing=1)
