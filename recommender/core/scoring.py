"""The one protocol between a trained strategy and whatever asks it for lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from recommender.core.arrays import NO_ROWS, Arrays, Floats, Ints, Mask, best_first
from recommender.core.codes import Why
from recommender.core.data import Dataset, Histories, Log, Scene


@dataclass(frozen=True, slots=True)
class Ranking:
    """One list in each row, best first. A short list is padded with the item -1."""

    item: Ints
    score: Floats
    why: Ints
    because: Ints  # the item behind the reason, or -1

    @classmethod
    def blank(cls, lists: int, n: int) -> Self:
        shape = (lists, n)
        return cls(np.full(shape, -1), np.zeros(shape), np.zeros(shape, np.uint8), np.full(shape, -1))

    @classmethod
    def single(cls, items: Ints, scores: Floats, why: Ints | int, because: Ints | int = -1) -> Self:
        ranking = cls.blank(1, len(items))
        ranking.put(0, items, scores, why, because)
        return ranking

    @classmethod
    def side_by_side(cls, rankings: Sequence[Ranking]) -> Self:
        return cls(*map(np.hstack, zip(*(ranking.columns() for ranking in rankings), strict=True)))

    def columns(self) -> tuple[Any, ...]:
        return self.item, self.score, self.why, self.because

    def at(self, places: Ints) -> Ranking:
        """For each list, its entries at these places."""
        rows = np.arange(len(places))[:, None]
        return Ranking(*(column[rows, places] for column in self.columns()))

    def first(self, n: int, wanted: Mask) -> Ranking:
        """The first `n` wanted entries of each list."""
        if wanted[:, :n].all():
            return Ranking(self.item[:, :n], self.score[:, :n], self.why[:, :n], self.because[:, :n])
        places = np.argsort(~wanted, axis=1, kind="stable")[:, :n]
        kept = self.at(places)
        padding = np.arange(places.shape[1]) >= wanted.sum(axis=1, keepdims=True)
        kept.item[padding] = kept.because[padding] = -1
        return kept

    def widened(self, n: int) -> Ranking:
        lists, width = self.item.shape
        return Ranking.side_by_side([self, Ranking.blank(lists, n - width)]) if width < n else self

    def put(
        self, row: int, items: Ints, scores: Floats, why: Ints | int, because: Ints | int = -1, at: int = 0
    ) -> None:
        where = row, slice(at, at + len(items))
        self.item[where], self.score[where], self.why[where], self.because[where] = items, scores, why, because


class Scorer:
    """A trained strategy, facing one scene. Threads share it, so its methods must not change it.

    Overriding `scores` is enough. Everything else has a default, and is overridden for speed or to say more.
    Lists may be short: the caller fills them.
    """

    #: How many of a reader's latest events it needs. None: all of them.
    history_limit: int | None = None
    why: Why = Why.SUGGESTED

    def __init__(self, scene: Scene) -> None:
        self.scene = scene

    def scores(self, history: Log) -> Floats:
        """A score for each of the scene's items, given one reader's events. NaN leaves an item out."""
        raise NotImplementedError

    def rank(self, histories: Histories, n: int, among: Ints | None = None, near: int | None = None) -> Ranking:
        """Up to `n` items for each reader, none of them barred, and related to the item `near` if given.

        They come from `among` (sorted, whether listed or not) if it is given, and otherwise from the listed items.
        """
        ranking = Ranking.blank(len(histories), n)
        for row, history in enumerate(histories.each()):
            scores = self.scores(history)
            items = self.best(scores, n, among, histories.barred[row])
            ranking.put(row, items, scores[items], self.why)
        return ranking

    def similar(self, item: int, n: int, among: Ints | None = None) -> Ranking:
        """One list of up to `n` other items like this one."""
        return self.rank(Histories.blank(np.array([item])), n, among, near=item)

    def similar_readers(self, history: Histories, n: int, among: Ints | None = None) -> Ranking:
        """One list of the build's reader rows, for a single reader. Reads do not count."""
        return Ranking.blank(1, 0)

    def predict(self, histories: Histories, positions: Ints, items: Ints) -> Floats | None:
        """The rating that the reader at each position would give each item (-1 if unknown), within the scale.

        None leaves predictions to the baseline.
        """
        return None

    def shared_keywords(self, item: int, other: int) -> tuple[str, ...]:
        """The few words that best show what two items have in common."""
        return ()

    def profile(self, history: Log) -> list[tuple[str, float]]:
        """The strongest keywords of one reader's events, with their weights."""
        return []

    def shares(self, history: Histories, items: Ints) -> dict[str, Floats]:
        """What each named signal adds to the score of each item, for a single reader."""
        return {}

    def similar_shares(self, item: int, items: Ints) -> dict[str, Floats]:
        """The same, for a list of the items like `item`."""
        return {}

    def relies_on(self) -> dict[str, float]:
        """Each named signal's share in ordering this site's lists. They add up to 1."""
        return {}

    def best(self, scores: Floats, n: int, among: Ints | None = None, barred: Ints = NO_ROWS) -> Ints:
        """The `n` best eligible items, given a score for every item of the scene."""
        if among is None:
            eligible = np.where(self.scene.listed, scores, np.nan)
            eligible[barred] = np.nan
            return best_first(eligible, n)
        among = among[~np.isin(among, barred)]
        return among[best_first(scores[among], n)]


class Method(Protocol):
    """A way to recommend. Its `repr` identifies it and its settings."""

    def fit(self, data: Dataset, previous: Arrays) -> Arrays:
        """Learn plain, finite arrays. `previous` is empty, or the last fit, whose rows may have meant other things."""

    def scorer(self, arrays: Arrays, scene: Scene) -> Scorer:
        """Face the arrays, which are read-only, with a scene. This runs in web processes, every few seconds."""
