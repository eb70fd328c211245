"""Takes out of a rating what is only the reader's habit, and puts it back into a prediction."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints
from recommender.core.data import Log
from recommender.core.ratings.averages import means, of_items

# Koren's damping for biases, with the values and the rounds that Surprise made usual.
ITEM_DAMPING, READER_DAMPING, ROUNDS = 10, 15, 10
# Rounding noise must not pass for an opinion, above or below the reader's mean.
DECIMALS = 12


def fit_habits(method: str | None, log: Log, n_readers: int, n_items: int) -> Arrays:
    """What `Habits` needs to know of everyone, given events of one kind."""
    if method is None:
        return {}
    values = log.value.astype(np.float64)
    mean, item_bias, reader_bias = values.mean(), np.empty(0), np.zeros(n_readers)
    for _ in range(ROUNDS if method == "baseline" else 0):
        item_bias = means(log.item, values - mean - reader_bias[log.reader], n_items, damping=ITEM_DAMPING)
        reader_bias = means(log.reader, values - mean - item_bias[log.item], n_readers, damping=READER_DAMPING)
    return {"overall": np.array([mean, values.std() or 1]), "item_bias": item_bias}


@dataclass(frozen=True, slots=True)
class Habits:
    """Some readers' ratings, seen as `level + item_bias + spread * z`."""

    level: Floats
    spread: Floats
    item_bias: Floats

    @classmethod
    def of(cls, method: str | None, fitted: Arrays, log: Log, n_readers: int) -> Self:
        """The habits in this log, whether it is the build's or a few readers' live histories."""
        spread = np.ones(n_readers)
        if method is None:
            return cls(np.zeros(n_readers), spread, np.empty(0))
        (mean, deviation), item_bias = fitted["overall"], fitted["item_bias"]
        if method == "baseline":
            rest = log.value.astype(np.float64) - mean - of_items(item_bias, log.item)
            return cls(mean + means(log.reader, rest, n_readers, damping=READER_DAMPING), spread, item_bias)
        level = means(log.reader, log.value, n_readers, empty=mean)
        if method == "zscore":
            spread = np.sqrt(means(log.reader, (log.value - level[log.reader]) ** 2, n_readers))
            spread[spread == 0] = deviation
        return cls(level, spread, item_bias)

    def remove(self, log: Log) -> Floats:
        usual = self.level[log.reader] + of_items(self.item_bias, log.item)
        return np.round((log.value - usual) / self.spread[log.reader], DECIMALS)

    def restore(self, readers: Ints | int, items: Ints, z: Floats) -> Floats:
        return self.level[readers] + of_items(self.item_bias, items) + self.spread[readers] * z
