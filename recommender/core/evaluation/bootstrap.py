"""How far a figure would move with another sample of readers.

A reader is drawn with all of their cases, since those are not independent. Every figure sees the same draws,
so the difference between two figures' draws is a paired bootstrap.
"""

from dataclasses import dataclass
from typing import TypedDict

import numpy as np
from scipy import sparse, special

from recommender.core.arrays import Floats, Ints

DRAWS, COVERAGE_DRAWS, DRAWS_AT_ONCE = 1000, 200, 100
CONFIDENCE = 0.95
MIN_READERS = 10


class Estimate(TypedDict):
    """All three are `None` where there is too little data."""

    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True, eq=False)
class Draws:
    """A figure on the readers as they are, and then on each draw of them."""

    figures: Floats
    n_readers: int

    def root(self) -> Draws:
        return Draws(np.sqrt(self.figures), self.n_readers)

    def __sub__(self, other: Draws) -> Draws:
        return Draws(self.figures - other.figures, self.n_readers)

    def __truediv__(self, other: Draws) -> Draws:
        with np.errstate(divide="ignore", invalid="ignore"):
            return Draws(self.figures / other.figures, self.n_readers)

    def estimate(self) -> Estimate:
        n, value, drawn = self.n_readers, float(self.figures[0]), self.figures[1:]
        if n >= MIN_READERS and np.isfinite(value):
            # Plain percentiles are too narrow for few readers, so they are widened as Student's t would be.
            tail = special.ndtr(np.sqrt(n / (n - 1)) * special.stdtrit(n - 1, (1 - CONFIDENCE) / 2))
            low, high = np.quantile(drawn[~np.isnan(drawn)], [tail, 1 - tail], method="nearest").tolist()
            if np.isfinite(high):
                return {"value": value, "low": min(low, value), "high": max(high, value)}
        return {"value": None, "low": None, "high": None}


class Bootstrap:
    def __init__(self, readers: Ints, seed: int = 0) -> None:
        self.readers = np.unique(readers)
        chance, size = np.random.default_rng(seed), len(self.readers)
        #: How often each draw has each reader. The first row is the readers as they are.
        self.counts = np.ones((DRAWS + 1, size), np.uint8)
        for draw in self.counts[1:] if size else ():
            draw[:] = np.bincount(chance.integers(size, size=size), minlength=size)

    def mean(self, readers: Ints, totals: Floats, sizes: Ints | None = None) -> Draws:
        """The mean of the cases' totals, or their sum over the sum of `sizes`."""
        places, size = self.readers.searchsorted(readers), len(self.readers)
        by_reader = np.column_stack([np.bincount(places, totals, size), np.bincount(places, sizes, size)])
        chunks = range(0, DRAWS + 1, DRAWS_AT_ONCE)
        sums = np.concatenate([self.counts[start : start + DRAWS_AT_ONCE] @ by_reader for start in chunks])
        with np.errstate(invalid="ignore"):
            return Draws(sums[:, 0] / sums[:, 1], int(np.count_nonzero(by_reader[:, 1])))

    def coverage(self, readers: Ints, lists: Ints, on_offer: int) -> Draws:
        """The share of the items on offer that are in anyone's list."""
        cases, places = np.nonzero(lists >= 0)
        items, rows = np.unique(lists[cases, places], return_inverse=True)
        cells = np.ones(len(rows), np.float32), (rows, self.readers.searchsorted(readers[cases]))
        listed_for = sparse.csr_array(cells, (len(items), len(self.readers)))
        shares = np.count_nonzero(listed_for @ self.counts[: COVERAGE_DRAWS + 1].T, axis=0) / max(on_offer, 1)
        # A draw repeats readers and so always covers less. Only its spread tells something.
        shares[1:] += shares[0] - shares[1:].mean()
        return Draws(shares.clip(0, 1), len(np.unique(readers)))
