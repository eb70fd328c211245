"""What any measure of likeness between items offers."""

from typing import Protocol

import numpy as np

from recommender.core.arrays import Floats, Ints
from recommender.core.data import Scene
from recommender.core.text.distinct import without

SHORTLIST = 50  # rough matches that get an exact score
SCORE_ALL = 500  # up to this many allowed items, each gets one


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


def shortlist(
    matcher: Matcher, items: Ints, weights: Floats, scene: Scene, among: Ints | None, n: int, barred: Ints
) -> Ints:
    """The eligible items, sorted, that are worth an exact score for a list of `n`."""
    if among is not None and len(among) <= SCORE_ALL:
        return without(among, barred, scene.n_items)
    size = max(SHORTLIST, 2 * n)
    # The second search is for when most of the best matches are hidden.
    for wanted in (2 * size + len(barred), scene.n_items):
        matches, _ = matcher.matches(items, weights, wanted)
        found = without(matches[scene.eligible(matches, among)], barred, scene.n_items)
        if len(matches) < wanted or len(found) >= size:
            break
    if among is not None and len(found) < n:  # the index keeps only each term's best items
        return np.union1d(found, without(among[-SCORE_ALL:], barred, scene.n_items))
    return np.sort(found[:size])


def unit(vectors: Floats) -> Floats:
    """Each row at length 1, unless it is all zeros."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return scaled
