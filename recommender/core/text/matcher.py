"""What any measure of likeness between items offers."""

from typing import Protocol

import numpy as np

from recommender.core.arrays import Floats, Ints


class Matcher(Protocol):
    """A taste is some items with a weight each, which is negative for a dislike."""

    def score(self, items: Ints, weights: Floats, candidates: Ints) -> Floats:
        """For each candidate, the weighted sum of its likeness to the items."""

    def matches(self, items: Ints, weights: Floats, n: int) -> tuple[Ints, Floats]:
        """Up to `n` items, listed or not, that suit the taste, best first, with rough scores."""

    def cosines(self, items: Ints, others: Ints) -> Floats:
        """The likeness of each item to each of the others, from 0 to 1."""


def closest(matcher: Matcher, items: Ints, weights: Floats, candidates: Ints) -> Ints:
    """For each candidate, the item of the taste that adds most to its score, or -1."""
    if not len(items):
        return np.full(len(candidates), -1)
    added = matcher.cosines(candidates, items) * weights
    return np.where(added.max(axis=1) > 0, items[added.argmax(axis=1)], -1)


def number_distinct(values: Ints, size: int) -> tuple[Ints, Ints]:
    """Like `np.unique` with the inverse, for values below `size`, but unsorted and at a cost that ignores `size`."""
    slots = np.empty(size, np.intp)  # only the slots that are written are read
    places = np.arange(len(values))
    slots[values] = places
    distinct = values[slots[values] == places]
    slots[distinct] = places[: len(distinct)]
    return distinct, slots[values]


def add_up(values: Ints, weights: Floats, size: int) -> tuple[Ints, Floats]:
    """The distinct values, each with the sum of its weights."""
    distinct, numbers = number_distinct(values, size)
    return distinct, np.bincount(numbers, weights, len(distinct)).astype(np.float64, copy=False)
