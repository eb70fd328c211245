"""The similarity of one vector, which may be a second old, to every row of a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from recommender.core.arrays import Floats, Ints, run_starts
from recommender.core.knn.table import Table

COSINE, CORATED_COSINE, PEARSON, JACCARD = range(4)
MEASURES = {"cosine": COSINE, "corated_cosine": CORATED_COSINE, "pearson": PEARSON, "jaccard": JACCARD}
# A smaller similarity cannot be told from the rounding error of a zero.
FAINTEST = 1e-6


def from_sums(measure: int, shrink: float, n: Any, x: Any, y: Any, xx: Any, yy: Any, xy: Any) -> Any:
    """A similarity, or 0 if it is not positive, from sums over the `n` entries that two vectors share.

    For cosine and Jaccard, `xx` and `yy` are sums over the whole vectors.
    NumPy runs this on arrays and numba on numbers, so a batch finds the neighbours that a single call does.
    """
    size = xx + yy - xy if measure == JACCARD else np.sqrt(xx * yy)
    if measure == PEARSON:
        covariance = n * xy - x * y
        xy = covariance * (covariance > 1e-12 * n * size)
        size = np.sqrt(np.abs((n * xx - x * x) * (n * yy - y * y)))
    similarity = xy / (size + (size == 0))
    if shrink:
        shared = xy if measure == JACCARD else n
        similarity = similarity * shared / (shared + shrink)
    return similarity * (similarity > FAINTEST)


@dataclass(frozen=True, slots=True)
class Crowd:
    """Possible neighbours, held by their columns: readers under the items they rated, or the reverse."""

    index: Table
    squares: Floats  # of each member
    measure: int = COSINE
    shrink: float = 0

    def similar_to(self, vectors: Table, row: int, itself: int) -> tuple[Ints, Floats]:
        """The members with a positive similarity to one row of `vectors`, in order, and those similarities.

        They are rounded to single precision, so that equal similarities are equal however they were summed.
        """
        own = vectors.row(row)
        at, lengths = self.index.entries(vectors.columns[own])
        members, slots = grouped(self.index.columns[at], len(self.squares))
        x, y = vectors.compared[own].repeat(lengths), self.index.compared[at]

        def total(values: Floats | None = None) -> Any:
            return np.bincount(slots, values, len(members))

        pearson = self.measure == PEARSON
        n = total() if pearson or self.shrink else 0
        sum_x, sum_y = (total(x), total(y)) if pearson else (0, 0)
        if self.measure in (COSINE, JACCARD):
            xx, yy = (vectors.compared[own] ** 2).sum(), self.squares[members]
        else:
            xx, yy = total(x * x), total(y * y)
        similarities = from_sums(self.measure, self.shrink, n, sum_x, sum_y, xx, yy, total(x * y))
        found = np.flatnonzero((similarities > 0) & (members != itself))
        return members[found], similarities[found].astype(np.float32)


def grouped(keys: Ints, size: int) -> tuple[Ints, Ints]:
    """Sorted numbers below `size` that include all the keys, and each key's place among them.

    The cost follows the number of keys, however large the site.
    """
    if len(keys) * 2 > size:
        return np.arange(size), keys.astype(np.intp)
    order = np.sort((keys.astype(np.int64) << 32) | np.arange(len(keys)))
    ordered = order >> 32
    first, places = run_starts(ordered), np.empty(len(keys), np.intp)
    places[order & 0xFFFFFFFF] = first.cumsum() - 1
    return ordered[first], places
