"""A factor model: a rating is the mean, two biases, and the product of a reader's vector with an item's.

What a reader chose to rate says much about their taste, so a vector is drawn towards what those choices suggest,
and not towards 0. A build holds only the items' side. A reader's is solved from their live ratings.
"""

from typing import NamedTuple

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints
from recommender.core.data import Log
from recommender.core.ratings.averages import of_items


class Beliefs(NamedTuple):
    """What is believed of each reader, or each item. Column 0 is the bias, and the rest is the vector."""

    mean: Floats
    variance: Floats

    def regressors(self) -> Beliefs:
        """What the other side's numbers are multiplied by: a sure 1 for its bias, then this side's vectors."""
        mean, variance = self.mean.copy(), self.variance.copy()
        mean[:, 0], variance[:, 0] = 1, 0
        return Beliefs(mean, variance)


def traits(sums: Floats, counts: Ints) -> Floats:
    """What is known of a row before its ratings are read: how many it has, and the sum of their columns' themes."""
    return np.column_stack([np.ones(len(counts)), np.log1p(counts), sums / np.sqrt(np.maximum(counts, 1))[:, None]])


def predict_factors(arrays: Arrays, log: Log, n_readers: int, positions: Ints, items: Ints) -> Floats:
    """The rating of each position for each item, given those readers' ratings, grouped by reader."""
    (mean, deviation), pull = arrays["overall"], arrays["noise"] / arrays["spread"]
    log = log[log.item < len(arrays["mean"])]
    starts = log.starts(n_readers)
    readers = np.zeros((n_readers, len(pull)))
    for reader in np.intersect1d(positions, log.reader):
        own = log[starts[reader] : starts[reader + 1]]
        rated = Beliefs(arrays["mean"][own.item].astype(np.float64), arrays["variance"][own.item])
        x, variance = rated.regressors()
        [expected] = traits(arrays["themes"][own.item].sum(0)[None], np.array([len(own)])) @ arrays["slopes"]
        moments = ((own.value - mean) / deviation - rated.mean[:, 0]) @ x
        readers[reader] = np.linalg.solve(x.T @ x + np.diag(variance.sum(0) + pull), moments + expected * pull)
    reader, item = readers[positions], of_items(arrays["mean"], items)
    predicted: Floats = mean + deviation * (reader[:, 0] + item[:, 0] + (reader[:, 1:] * item[:, 1:]).sum(1))
    return predicted
