"""`Likeness` for many readers at once. Importing this module imports numba, so no web request may reach it."""

from typing import Any

import numpy as np

from recommender.core.arrays import Floats, Ints, Ragged
from recommender.core.kernel.instructions import prefetch
from recommender.core.kernel.jit import compiled_in_place, fixed, helper
from recommender.core.text import Keywords

Shelf = tuple[Ints, Ints, Floats]  # where each item's terms start, the terms, and their weights
Shelves = tuple[Shelf, Shelf]  # the build's, and that of the fresh items


class CompiledLikeness:
    def __init__(self, keywords: Keywords) -> None:
        built, fresh = (
            (
                fixed(each.starts, np.int64).view(np.uint64),
                fixed(each.values, np.int32).view(np.uint32),
                fixed(each.weights, np.float32),
            )
            for each in keywords.vectors()
        )
        self._shelves, self._n_terms = (built, fresh), keywords.n_terms

    def to_tastes(self, tastes: Ragged, weights: Floats, items: Ints) -> Floats:
        scores = np.zeros(items.shape, np.float32)
        _score(
            self._shelves, fixed(tastes.starts, np.int64), fixed(tastes.values, np.int64), fixed(weights, np.float32),
            fixed(items, np.int64), np.zeros(self._n_terms, np.float32), scores,
        )  # fmt: skip
        return scores

    def closest(self, tastes: Ragged, weights: Floats, items: Ints) -> Ints:
        starts, ends = (bounds.repeat(items.shape[1]) for bounds in (tastes.starts[:-1], tastes.starts[1:]))
        return self._nearest(items, tastes.values, weights, starts, ends)[0]

    def to_earlier(self, items: Ints) -> Floats:
        places = np.arange(items.size)
        return self._nearest(items, items.ravel(), np.ones(items.size), places - places % items.shape[1], places)[1]

    def _nearest(self, items: Ints, others: Ints, weights: Floats, starts: Ints, ends: Ints) -> tuple[Ints, Floats]:
        """For each item, the best in its range of the others, and their cosine times that one's weight."""
        nearest, scores = np.full(items.size, -1, np.int64), np.zeros(items.size, np.float32)
        _find_nearest(
            self._shelves, fixed(items.ravel(), np.int64), fixed(others, np.int64), fixed(weights, np.float32),
            fixed(starts, np.int64), fixed(ends, np.int64), np.zeros(self._n_terms, np.float32), nearest, scores,
        )  # fmt: skip
        return nearest.reshape(items.shape), scores.reshape(items.shape)


@helper
def _vector(shelves: Shelves, item: Any) -> tuple[Ints, Floats]:
    n_built = len(shelves[0][0]) - 1
    starts, terms, weights = shelves[0] if item < n_built else shelves[1]
    row = item if item < n_built else item - n_built
    start, end = (starts[row], starts[row + 1]) if item >= 0 else (starts[0], starts[0])
    return terms[start:end], weights[start:end]


@helper
def _fetch_ahead(shelves: Shelves, items: Ints) -> None:
    """On a large site, each item's terms would be a wait for memory."""
    for item in items:
        terms, weights = _vector(shelves, item)
        for at in range(0, len(terms), 16):
            prefetch(terms, np.uint64(at))
            prefetch(weights, np.uint64(at))


@helper
def _add(profile: Floats, shelves: Shelves, item: Any, factor: Any) -> None:
    terms, weights = _vector(shelves, item)
    for at in range(len(terms)):
        profile[terms[at]] += weights[at] * factor


@helper
def _clear(profile: Floats, shelves: Shelves, item: Any) -> None:
    for term in _vector(shelves, item)[0]:
        profile[term] = 0


@helper
def _dot(profile: Floats, shelves: Shelves, item: Any) -> Any:
    terms, weights = _vector(shelves, item)
    total = np.float32(0)
    for at in range(len(terms)):
        total += profile[terms[at]] * weights[at]
    return total


@compiled_in_place
def _score(
    shelves: Shelves, bounds: Ints, liked: Ints, weights: Floats, items: Ints, profile: Floats, scores: Floats
) -> None:
    for reader in range(len(items)):
        if bounds[reader] == bounds[reader + 1]:
            continue
        _fetch_ahead(shelves, items[reader])
        for at in range(bounds[reader], bounds[reader + 1]):
            _add(profile, shelves, liked[at], weights[at])
        for column in range(items.shape[1]):
            scores[reader, column] = _dot(profile, shelves, items[reader, column])
        for at in range(bounds[reader], bounds[reader + 1]):
            _clear(profile, shelves, liked[at])


@compiled_in_place
def _find_nearest(
    shelves: Shelves,
    items: Ints,
    others: Ints,
    weights: Floats,
    starts: Ints,
    ends: Ints,
    profile: Floats,
    nearest: Ints,
    scores: Floats,
) -> None:
    for place in range(len(items)):
        if items[place] < 0:
            continue
        _add(profile, shelves, items[place], np.float32(1))
        for at in range(starts[place], ends[place]):
            score = _dot(profile, shelves, others[at]) * weights[at]
            if score > scores[place]:
                nearest[place], scores[place] = others[at], score
        _clear(profile, shelves, items[place])
