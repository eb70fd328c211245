"""A factor model: a rating is the mean, two biases, and the product of a reader's vector with an item's.

It is fitted by variational Bayes. That is alternating least squares which keeps track of its own uncertainty,
and so learns from the data how hard to regularise: there is nothing to tune for a site. What a reader chose to
rate says much about their taste too, so each vector is drawn towards what those choices suggest, not towards 0.
"""

from typing import NamedTuple

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints
from recommender.core.data import Log
from recommender.core.knn.table import Table
from recommender.core.ratings.averages import of_items

FACTORS, THEMES = 10, 16
ROUNDS, ROUNDS_FROM_A_FIT, THEME_ROUNDS = 20, 5, 6
# Rows are solved this many at a time, which bounds the memory of their small matrices.
BLOCK = 20_000
# Of the ratings' variance. Without a floor, data with no noise would make the equations singular.
LEAST_NOISE = 0.01


class Beliefs(NamedTuple):
    """What is believed of each reader, or each item. Column 0 is the bias, and the rest is the vector."""

    mean: Floats
    variance: Floats

    def regressors(self) -> "Beliefs":
        """What the other side's numbers are multiplied by: a sure 1 for its bias, then this side's vectors."""
        mean, variance = self.mean.copy(), self.variance.copy()
        mean[:, 0], variance[:, 0] = 1, 0
        return Beliefs(mean, variance)


class Side:
    """The readers or the items, while they are being fitted."""

    def __init__(self, table: Table, width: int) -> None:
        self.table, self.width, self.counts = table, width, np.diff(table.starts)
        self.rated = table.matrix(np.ones(len(table.columns), np.float32), width)
        self.active = np.flatnonzero(self.counts)
        self.beliefs = Beliefs(np.zeros((table.height, FACTORS + 1)), np.zeros((table.height, FACTORS + 1)))

    def expect(self, traits: Floats) -> tuple[Floats, Floats]:
        """The slopes that best tell the present means from the traits, and the variances about what they tell."""
        x, (mean, variance) = traits[self.active], (each[self.active] for each in self.beliefs)
        slopes = np.linalg.solve(x.T @ x + np.diag((x * x).mean(0) * 10 + 1e-9), x.T @ mean)
        return slopes, ((mean - x @ slopes) ** 2 + variance).mean(0)

    def solve(self, others: Beliefs, expected: Floats, spread: Floats, noise: float) -> float:
        """Update the beliefs, given the other side's. Returns the expected sum of squared errors."""
        (x, variance), size, upper = others.regressors(), len(spread), np.triu_indices(len(spread))
        products = (x[:, upper[0]] * x[:, upper[1]]).astype(np.float32)
        products[:, upper[0] == upper[1]] += variance
        targets = self.table.votes - others.mean[:, 0][self.table.columns]
        moments = self.table.matrix(targets, self.width) @ x
        error = targets @ targets + (self.rated @ others.variance[:, 0]).sum()
        self.beliefs = Beliefs(expected * (self.counts > 0)[:, None], np.tile(spread, (len(expected), 1)))
        for rows in np.split(self.active, range(BLOCK, len(self.active), BLOCK)):
            gram = np.empty((len(rows), size, size))
            gram[:, upper[0], upper[1]] = gram[:, upper[1], upper[0]] = self.rated[rows] @ products
            inverse = np.linalg.inv(gram + np.diag(noise / spread))
            mean = np.einsum("rab,rb->ra", inverse, moments[rows] + expected[rows] * noise / spread)
            self.beliefs.mean[rows], self.beliefs.variance[rows] = mean, noise * inverse.diagonal(axis1=1, axis2=2)
            error += (mean * (np.einsum("rab,rb->ra", gram, mean) - 2 * moments[rows])).sum()
            error += noise * np.vdot(gram, inverse)
        return float(error)


def fit_factors(log: Log, n_readers: int, n_items: int, start: Arrays) -> Arrays:
    """Learn from varied ratings, grouped by reader. `start` is empty, or a fit to most of the same log."""
    mean, deviation = log.value.mean(dtype=np.float64), log.value.std(dtype=np.float64)
    values = (log.value - mean) / deviation
    readers = Side(Table.of(log.reader, log.item, values, values, n_readers), n_items)
    items = Side(readers.table.transposed(n_items), n_readers)
    themes = start["themes"] if start else _themes(readers, items)
    reader_traits = _traits(readers.rated @ themes, readers.counts)
    item_traits = _traits(
        items.rated @ (reader_traits[:, 2:] - reader_traits[readers.active, 2:].mean(0)), items.counts
    )

    if start:
        items.beliefs = Beliefs(start["mean"].astype(np.float64), start["variance"].astype(np.float64))
        slopes, spread, noise = start["slopes"], start["spread"], start["noise"][0]
    else:
        items.beliefs.mean[:, 1:] = np.random.default_rng(0).normal(0, 0.3, (n_items, FACTORS))
        items.beliefs.variance[:, 0] = 0.15
        slopes, spread, noise = np.zeros((reader_traits.shape[1], FACTORS + 1)), np.full(FACTORS + 1, 0.15), 0.5
    for _ in range(ROUNDS_FROM_A_FIT if start else ROUNDS):
        readers.solve(items.beliefs, reader_traits @ slopes, spread, noise)
        slopes, spread = readers.expect(reader_traits)
        item_slopes, item_spread = items.expect(item_traits)
        noise = max(items.solve(readers.beliefs, item_traits @ item_slopes, item_spread, noise) / len(log), LEAST_NOISE)
    return {
        "overall": np.array([mean, deviation]),
        "noise": np.array([noise]),
        "slopes": slopes,
        "spread": spread,
        "themes": themes,
        "mean": items.beliefs.mean.astype(np.float32),
        "variance": items.beliefs.variance.astype(np.float32),
    }


def predict_factors(arrays: Arrays, log: Log, n_readers: int, positions: Ints, items: Ints) -> Floats:
    """Each reader's vector is solved from their ratings in `log`, so a rating counts at once."""
    (mean, deviation), pull = arrays["overall"], arrays["noise"] / arrays["spread"]
    log = log[log.item < len(arrays["mean"])]
    starts = log.reader.searchsorted(np.arange(n_readers + 1))
    readers = np.zeros((n_readers, len(pull)))
    for reader in np.intersect1d(positions, log.reader):
        own = log[starts[reader] : starts[reader + 1]]
        rated = Beliefs(of_items(arrays["mean"], own.item), of_items(arrays["variance"], own.item))
        x, variance = rated.regressors()
        [expected] = _traits(of_items(arrays["themes"], own.item).sum(0)[None], np.array([len(own)])) @ arrays["slopes"]
        moments = ((own.value - mean) / deviation - rated.mean[:, 0]) @ x
        readers[reader] = np.linalg.solve(x.T @ x + np.diag(variance.sum(0) + pull), moments + expected * pull)
    reader, item = readers[positions], of_items(arrays["mean"], items)
    predicted: Floats = mean + deviation * (reader[:, 0] + item[:, 0] + (reader[:, 1:] * item[:, 1:]).sum(1))
    return predicted


def _themes(readers: Side, items: Side) -> Floats:
    """Each item's place on the main axes of who rated what, found by subspace iteration."""
    reader_scale, item_scale = (np.maximum(side.counts, 1)[:, None] ** -0.5 for side in (readers, items))
    item_scale = np.sqrt(item_scale)
    axes = np.random.default_rng(0).normal(size=(len(item_scale), THEMES))
    for _ in range(THEME_ROUNDS):
        axes = np.linalg.qr(item_scale * (items.rated @ (reader_scale**2 * (readers.rated @ (item_scale * axes))))).Q
    return (item_scale * axes).astype(np.float32)


def _traits(sums: Floats, counts: Ints) -> Floats:
    """What is known of a row before its ratings are read: how many it has, and the sum of their columns' themes."""
    return np.column_stack([np.ones(len(counts)), np.log1p(counts), sums / np.sqrt(np.maximum(counts, 1))[:, None]])
