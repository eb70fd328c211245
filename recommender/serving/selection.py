"""From a strategy's ranking to items that the database allows, with the editors' rules applied."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recommender.core.arrays import NO_ROWS, Ints, Mask
from recommender.core.codes import Why
from recommender.core.scoring import Ranking
from recommender.models import Rule
from recommender.serving.rules import Medium
from recommender.serving.shelf import Shelf
from recommender.serving.stage import Stage

# Takes the readers' positions (None for all), a length, and the rows to choose among.
Ranker = Callable[[Ints | None, int, Ints | None], Ranking]

# Candidates beyond the list's length, for the few items that were unpublished since the stage was gathered.
SPARE = 2
# After a short list, the eligible keys are read if they are few. If not, this many times more items are tried first.
WIDENING = 8
FEW_KEYS, KEYS_PER_READER = 2000, 200
SCAN_GAIN = 4  # a scan reads about this many keys in the time that it takes to look one up
PINNED_CANDIDATES = 30
REMEMBERED_CONDITIONS = 100


class Picks(NamedTuple):
    ranking: Ranking
    keys: dict[int, str]  # for each row in it, the item that stands for that story

    def are_full(self, n: int) -> Mask:
        full: Mask = (self.ranking.item >= 0).sum(axis=1) == n
        return full


class Selection:
    def __init__(self, rank: Ranker, stage: Stage, shelf: Shelf, medium: Medium, lead: Sequence[str] = ()) -> None:
        index, steers = stage.index, stage.steering.in_force(medium)
        self.rank, self.index, self.shelf, self.n_items = rank, index, shelf, stage.lineup.scene.n_items
        self.keys: dict[int, str] = {}
        # A small table is quick to ask afresh.
        self.remembered = {} if stage.news.is_whole_catalogue else stage.rows_meeting
        by_action = {action: [steer for steer in steers if steer.rule.action == action] for action in Rule.Action}
        self.boosts = by_action[Rule.Action.BOOST]
        self.blocks = by_action[Rule.Action.BLOCK]
        self.pins = [index.known_rows([key]) for key in lead] + [steer.rows for steer in by_action[Rule.Action.PIN]]

    def choose(self, n_readers: int, n: int, expect_few: bool) -> Picks:
        """Up to `n` picks for each reader. `expect_few` says that the caller narrowed the eligible items."""
        picks, short = None, None
        for width, among in self._searches(n, expect_few, max(FEW_KEYS, KEYS_PER_READER * n_readers)):
            if among is not None and self.blocks:
                among = np.setdiff1d(among, np.concatenate([steer.rows for steer in self.blocks]))
            found = self._round(short, n, width, among)
            if picks is not None and short is not None:
                found = _overwritten(picks.ranking, short, found)
            picks = Picks(found, self.keys)
            [short] = (~picks.are_full(n)).nonzero()
            if not len(short):
                break
            short = None if len(short) == n_readers else short
        assert picks is not None
        return picks

    def _searches(self, n: int, expect_few: bool, few: int) -> Iterator[tuple[int, Ints | None]]:
        """Ever dearer ways to find eligible items: how many to rank, and among which rows. The last is exact."""
        shelf = self.shelf
        if shelf.all_keys is None:
            if (met := self.remembered.get(shelf.condition)) is not None:
                yield n + SPARE, met
            elif shelf.condition not in self.remembered and not expect_few:
                yield n + SPARE, None
            if met is not None or shelf.condition not in self.remembered:
                shelf.read_all_keys(few)
        if shelf.all_keys is None:
            self._remember(None)
            yield (n + SPARE) * WIDENING, None
            shelf.read_all_keys(None)
        assert shelf.all_keys is not None
        rows = self.index.rows(shelf.all_keys)
        shelf.strangers = [shelf.all_keys[at] for at in np.flatnonzero(rows < 0).tolist()]
        yield n, self._remember(np.unique(rows[rows >= 0]))

    def _remember(self, rows: Ints | None) -> Ints | None:
        if self.shelf.condition and len(self.remembered) < REMEMBERED_CONDITIONS:
            self.remembered[self.shelf.condition] = rows
        return rows

    def _round(self, positions: Ints | None, n: int, width: int, among: Ints | None) -> Ranking:
        reach = max((steer.rule.strength for steer in self.boosts), default=1)
        offers = self.rank(positions, width * reach, among)
        if self.boosts:
            offers = offers.at(self._boosted(offers.item)[:, :width])
        pin_rows = self.pins if among is None else [np.intersect1d(rows, among) for rows in self.pins]
        pinned = [self._pinned(positions, rows) for rows in pin_rows if len(rows)]
        everything = Ranking.side_by_side([offers, *pinned]) if pinned else offers
        keys = self._open_keys(everything.item, everything.because)
        self.keys.update(keys)
        picks = offers.first(n, _is_in(offers.item, keys))
        return _steered(picks, pinned, keys, n) if pinned or self.boosts else picks

    def _pinned(self, positions: Ints | None, rows: Ints) -> Ranking:
        """Each reader's best of a pin's items. A large tag is searched whole only if its best are all closed."""
        offers = self.rank(positions, min(len(rows), PINNED_CANDIDATES), rows)
        if len(rows) <= PINNED_CANDIDATES:
            return offers
        cut_short = offers.item[offers.item[:, -1] >= 0]
        if _is_in(cut_short, self._open_keys(cut_short)).any(axis=1).all():
            return offers
        remaining = np.array(sorted(self._open_keys(rows)), rows.dtype)
        return self.rank(positions, min(len(remaining), PINNED_CANDIDATES), remaining)

    def _open_keys(self, rows: Ints, causes: Ints = NO_ROWS) -> dict[int, str]:
        """The first listable item of each row that has one. The causes are checked too, if that costs no query."""
        wanted = set(rows.ravel().tolist()).difference(*(steer.row_set for steer in self.blocks))
        owners, keys = self.index.members(wanted)
        if self.shelf.all_keys is None and len(keys) > max(FEW_KEYS, self.n_items // SCAN_GAIN):
            self.shelf.read_all_keys(SCAN_GAIN * len(keys))
        self.shelf.check(keys, self.index.members(set(causes.ravel().tolist()) - wanted)[1])
        listable = self.shelf.listable
        return {row: key for row, key in zip(owners[::-1], keys[::-1], strict=True) if key in listable}

    def _boosted(self, items: Ints) -> Ints:
        """The new order of each list, in which a boost divides an item's place."""
        strengths = np.ones(items.shape, np.intp)
        for steer in self.boosts:
            np.maximum(strengths, steer.rule.strength * _is_in(items, steer.row_set), out=strengths)
        places = -(-np.arange(1, items.shape[1] + 1) // strengths)
        return np.lexsort((-strengths, places))


def _is_in(rows: Ints, known: Container[int]) -> Mask:
    """As `np.isin`, which takes several times as long for one reader's list."""
    return np.array([row in known for row in rows.ravel().tolist()], np.bool_).reshape(rows.shape)


def _overwritten(ranking: Ranking, positions: Ints, lists: Ranking) -> Ranking:
    width = max(ranking.item.shape[1], lists.item.shape[1])
    ranking = ranking.widened(width)
    for column, new in zip(ranking.columns(), lists.widened(width).columns(), strict=True):
        column[positions] = new
    return ranking


def _steered(picks: Ranking, pins: Sequence[Ranking], keys: Container[int], n: int) -> Ranking:
    """Lead with the best eligible item of each pin, and keep the scores falling."""
    leaders = Ranking.blank(len(picks.item), 0)

    def is_new(offers: Ranking) -> Mask:
        new: Mask = (offers.item[:, :, None] != leaders.item[:, None]).all(axis=2)
        return new

    for offers in pins:
        leaders = Ranking.side_by_side([leaders, offers.first(1, _is_in(offers.item, keys) & is_new(offers))])
    leaders.why[:], leaders.because[:] = Why.PINNED, -1
    joined = Ranking.side_by_side([leaders, picks])
    wanted = np.hstack([leaders.item >= 0, (picks.item >= 0) & is_new(picks)])
    falling = -np.sort(np.where(wanted, -joined.score, np.inf))[:, :n]
    return replace(joined.first(n, wanted), score=falling)
