"""Set operations on row numbers below `size`. Their cost follows the number of values, however large `size` is."""

import numpy as np

from recommender.core.arrays import Floats, Ints


def without(values: Ints, others: Ints, size: int) -> Ints:
    """The values that are not among the others. On short arrays `np.isin` takes far longer."""
    kept = np.empty(size, np.bool_)  # only the cells that are written are read
    kept[values] = True
    kept[others] = False
    return values[kept[values]]


def number_distinct(values: Ints, size: int) -> tuple[Ints, Ints]:
    """Like `np.unique` with the inverse, but unsorted."""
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
