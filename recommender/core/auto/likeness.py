"""How alike texts are, for one reader in NumPy. `likeness_loops` gives the same numbers for many readers at once."""

from typing import Protocol

import numpy as np

from recommender.core.arrays import Floats, Ints, Ragged
from recommender.core.text import Keywords
from recommender.core.text.matcher import closest


class Comparer(Protocol):
    """Each reader has a taste, whose `weights` go with `tastes.values`, and a row of items, where -1 is none."""

    def __init__(self, keywords: Keywords) -> None: ...

    def to_tastes(self, tastes: Ragged, weights: Floats, items: Ints) -> Floats:
        """For each item, the weighted sum of its cosines with the reader's taste."""

    def closest(self, tastes: Ragged, weights: Floats, items: Ints) -> Ints:
        """For each item, the one of the reader's taste that adds most to that sum, or -1."""

    def to_earlier(self, items: Ints) -> Floats:
        """For each item, its highest cosine with one before it in its row."""


class Likeness:
    def __init__(self, keywords: Keywords) -> None:
        self._keywords = keywords

    def to_tastes(self, tastes: Ragged, weights: Floats, items: Ints) -> Floats:
        scores, real = np.zeros(items.shape, np.float32), items >= 0
        scores[real] = self._keywords.score(tastes.values, weights, items[real])
        return scores

    def closest(self, tastes: Ragged, weights: Floats, items: Ints) -> Ints:
        found, real = np.full(items.shape, -1), items >= 0
        found[real] = closest(self._keywords, tastes.values, weights, items[real])
        return found

    def to_earlier(self, items: Ints) -> Floats:
        highest, real = np.zeros(items.shape, np.float32), items >= 0
        cosines = self._keywords.pairwise(items[real])
        highest[real] = (cosines * np.tri(len(cosines), k=-1, dtype=np.float32)).max(axis=1, initial=0)
        return highest
