"""Fits the factor model by variational Bayes. Importing this module imports numba.

That is alternating least squares which keeps track of its own uncertainty, and so learns from the data how hard
to regularise: there is nothing to tune for a site.
"""

import numpy as np

from recommender.core.arrays import Arrays, Floats, run_starts
from recommender.core.data import Log
from recommender.core.kernel.inputs import Array
from recommender.core.kernel.jit import compiled
from recommender.core.knn.table import Table
from recommender.core.ratings.factors import Beliefs, traits
from recommender.core.threads import share_out

SIZE = 12  # a bias and 11 factors
THEMES, THEME_ROUNDS = 16, 6
ROUNDS, ROUNDS_FROM_A_FIT = 20, 5
# A slope on a trait counts for little until it rests on many more rows than this.
SLOPE_DAMPING = 10
# As shares of the ratings' variance. Without a floor, data with no noise would make the equations singular.
FIRST_SPREAD, FIRST_NOISE, LEAST_NOISE = 0.15, 0.5, 0.01


class Side:
    """The readers or the items, while they are being fitted."""

    def __init__(self, table: Table, width: int) -> None:
        self.rows = table.starts.astype(np.int64), table.columns, table.votes
        self.rated = table.matrix(np.ones(len(table.columns), np.float32), width)
        self.counts = np.diff(table.starts)
        self.beliefs = Beliefs(np.zeros((table.height, SIZE)), np.zeros((table.height, SIZE)))

    def describe(self, column_themes: Floats) -> None:
        """Work out the traits. Those of a row with no ratings are 0, so that nothing is expected of it."""
        self.traits = traits(self.rated @ column_themes, self.counts) * (self.counts > 0)[:, None]
        self.gram = self.traits.T @ self.traits

    def expect(self) -> tuple[Floats, Floats]:
        """The slopes that best tell the present means from the traits, and the variances about what they tell."""
        (mean, variance), active = self.beliefs, self.counts > 0
        damping = np.diag(self.gram.diagonal() * SLOPE_DAMPING / active.sum() + 1e-9)
        slopes = np.linalg.solve(self.gram + damping, self.traits.T @ mean)
        return slopes, active @ ((mean - self.traits @ slopes) ** 2 + variance) / active.sum()

    def update(self, others: Beliefs, slopes: Floats, spread: Floats, noise: float) -> float:
        """Solve for the beliefs, given the other side's. Returns the expected sum of squared errors."""
        errors = np.zeros(len(self.counts))
        share_out(_solve, self.rows, *others, self.traits @ slopes, noise / spread, noise, *self.beliefs, errors)
        return float(errors.sum())


def fit_factors(log: Log, n_items: int, start: Arrays) -> Arrays:
    """Learn from varied ratings, grouped by reader. `start` is empty, or a fit to a part of the same log."""
    mean, deviation = log.value.mean(dtype=np.float64), log.value.std(dtype=np.float64)
    values = (log.value - mean) / deviation
    raters = run_starts(log.reader).cumsum() - 1
    by_reader = Table.of(raters, log.item, values, values, raters[-1] + 1)
    readers, items = Side(by_reader, n_items), Side(by_reader.transposed(n_items), by_reader.height)
    themes = start["themes"] if start else _themes(readers, items)
    readers.describe(themes)
    items.describe(readers.traits[:, 2:] - readers.traits[:, 2:].mean(0))

    if start:
        items.beliefs = Beliefs(start["mean"].astype(np.float64), start["variance"].astype(np.float64))
        slopes, spread, noise = start["slopes"], start["spread"], float(start["noise"][0])
    else:
        items.beliefs.mean[items.counts > 0, 1:] = np.random.default_rng(0).normal(
            0, 0.3, (np.count_nonzero(items.counts), SIZE - 1)
        )
        items.beliefs.variance[:, 0] = FIRST_SPREAD
        slopes, spread, noise = np.zeros((len(readers.gram), SIZE)), np.full(SIZE, FIRST_SPREAD), FIRST_NOISE
    for _ in range(ROUNDS_FROM_A_FIT if start else ROUNDS):
        readers.update(items.beliefs, slopes, spread, noise)
        slopes, spread = readers.expect()
        noise = max(items.update(readers.beliefs, *items.expect(), noise) / len(log), LEAST_NOISE)
    return {
        "overall": np.array([mean, deviation]),
        "noise": np.array([noise]),
        "slopes": slopes,
        "spread": spread,
        "themes": themes,
        "mean": items.beliefs.mean.astype(np.float32),
        "variance": items.beliefs.variance.astype(np.float32),
    }


def _themes(readers: Side, items: Side) -> Floats:
    """Each item's place on the main axes of who rated what, found by subspace iteration."""
    reader_scale, item_scale = 1 / np.maximum(readers.counts, 1)[:, None], np.maximum(items.counts, 1)[:, None] ** -0.25
    axes: Floats = np.random.default_rng(0).normal(size=(len(item_scale), THEMES))
    for _ in range(THEME_ROUNDS):
        axes = np.linalg.qr(item_scale * (items.rated @ (reader_scale * (readers.rated @ (item_scale * axes))))).Q
    themes: Floats = (item_scale * axes).astype(np.float32)
    return themes


@compiled
def _solve(
    first: int,
    step: int,
    rows: tuple[Array, Array, Array],
    other_mean: Array,
    other_variance: Array,
    expected: Array,
    pull: Array,
    noise: float,
    mean: Array,
    variance: Array,
    errors: Array,
) -> None:
    """For each row, the ridge regression that `predict_factors` does, and how unsure it leaves the row."""
    (starts, columns, values), x, moments, matrix = rows, np.ones(SIZE), np.zeros(SIZE), np.zeros((SIZE, SIZE))
    for row in range(first, len(errors), step):
        if starts[row] == starts[row + 1]:
            for a in range(SIZE):
                variance[row, a] = noise / pull[a]
            continue
        error = 0.0
        for a in range(SIZE):
            moments[a] = pull[a] * expected[row, a]
            for b in range(SIZE):
                matrix[a, b] = pull[a] * (a == b)
        for at in range(starts[row], starts[row + 1]):
            other = np.uint64(columns[at])
            target = values[at] - other_mean[other, 0]
            error += target * target + other_variance[other, 0]
            for a in range(1, SIZE):
                x[a] = other_mean[other, a]
                matrix[a, a] += other_variance[other, a]
            for a in range(SIZE):
                factor = x[a]
                moments[a] += target * factor
                for b in range(a + 1):
                    matrix[a, b] += factor * x[b]
        for a in range(SIZE):
            for b in range(a):
                matrix[b, a] = matrix[a, b]
        _invert(matrix)
        for a in range(SIZE):
            found = 0.0
            for b in range(SIZE):
                found += matrix[a, b] * moments[b]
            mean[row, a], variance[row, a] = found, noise * matrix[a, a]
            # The usual expansion of the squared error, shortened by the equations that were just solved.
            error += noise - found * moments[a] - pull[a] * (found * (found - 2 * expected[row, a]) + variance[row, a])
        errors[row] = error


@compiled
def _invert(matrix: Array) -> None:
    """Gauss-Jordan in place. A positive definite matrix needs no pivoting."""
    for a in range(SIZE):
        scale, matrix[a, a] = 1 / matrix[a, a], 1
        for b in range(SIZE):
            matrix[a, b] *= scale
        for other in range(SIZE):
            if other != a:
                factor, matrix[other, a] = matrix[other, a], 0
                for b in range(SIZE):
                    matrix[other, b] -= factor * matrix[a, b]
