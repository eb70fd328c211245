"""From a strategy's ranking to items that the database allows, with the editors' rules applied."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np

from recommender.core.arrays import Ints
from recommender.core.codes import Why
from recommender.core.scoring import Ranking
from recommender.models import Rule
from recommender.serving.rules import Medium
from recommender.serving.shelf import Shelf
from recommender.serving.stage import Stage

# An item's row, its score, why it is listed, and the row behind that reason.
Candidate = tuple[int, float, int, int]
Pick = tuple[str, Candidate]
# Takes the readers' positions (None for all), a length, and the rows to choose among.
Ranker = Callable[[Ints | None, int, Ints | None], Ranking]

# Candidates beyond the list's length, for the few items that were unpublished since the stage was gathered.
SPARE = 2
# After a short list, the eligible keys are read if they are few. If not, this many times more items are tried first.
WIDENING = 8
FEW_KEYS = 2000
PINNED_CANDIDATES = 30
REMEMBERED_CONDITIONS = 100


class Selection:
    def __init__(self, rank: Ranker, stage: Stage, shelf: Shelf, medium: Medium, lead: Sequence[str] = ()) -> None:
        index, steers = stage.index, stage.steering.in_force(medium)
        self.rank, self.index, self.shelf = rank, index, shelf
        # A small table is quick to ask afresh.
        self.remembered = {} if stage.news.is_whole_catalogue else stage.rows_meeting
        by_action = {action: [steer for steer in steers if steer.rule.action == action] for action in Rule.Action}
        self.boosts = by_action[Rule.Action.BOOST]
        self.blocks = by_action[Rule.Action.BLOCK]
        self.pins = [index.known_rows([key]) for key in lead] + [steer.rows for steer in by_action[Rule.Action.PIN]]

    def choose(self, n_readers: int, n: int, expect_few: bool) -> list[list[Pick]]:
        """Up to `n` picks for each reader. `expect_few` says that the caller narrowed the eligible items."""
        lists: list[list[Pick]] = [[] for _ in range(n_readers)]
        short: list[int] = list(range(n_readers))
        for width, among in self._searches(n, expect_few):
            positions = None if len(short) == n_readers else np.array(short)
            if among is not None and self.blocks:
                among = np.setdiff1d(among, np.concatenate([steer.rows for steer in self.blocks]))
            for position, picks in zip(short, self._round(positions, n, width, among), strict=True):
                lists[position] = picks
            if not (short := [position for position in short if len(lists[position]) < n]):
                break
        return lists

    def _searches(self, n: int, expect_few: bool) -> Iterator[tuple[int, Ints | None]]:
        """Ever dearer ways to find eligible items: how many to rank, and among which rows. The last is exact."""
        shelf = self.shelf
        if shelf.all_keys is None:
            if (met := self.remembered.get(shelf.condition)) is not None:
                yield n + SPARE, met
            elif shelf.condition not in self.remembered and not expect_few:
                yield n + SPARE, None
            if met is not None or shelf.condition not in self.remembered:
                shelf.read_all_keys(FEW_KEYS)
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

    def _round(self, positions: Ints | None, n: int, width: int, among: Ints | None) -> list[list[Pick]]:
        reach = max((steer.rule.strength for steer in self.boosts), default=1)
        offers = _candidates(self.rank(positions, width * reach, among))
        if self.boosts:
            offers = [self._boosted(offer)[:width] for offer in offers]
        pin_rows = self.pins if among is None else [np.intersect1d(rows, among) for rows in self.pins]
        pinned = [self._pinned(positions, rows) for rows in pin_rows if len(rows)]
        everything = list(chain(*offers, *chain(*pinned)))
        rows, causes = {candidate[0] for candidate in everything}, {candidate[3] for candidate in everything}
        members = self.index.members(rows | causes)
        self.shelf.check(
            (key for row in rows for key in members[row]), (key for row in causes if row >= 0 for key in members[row])
        )
        for steer in self.blocks:
            rows -= steer.row_set
        listable = self.shelf.listable
        keys = {row: key for row in rows for key in reversed(members[row]) if key in listable}
        lists = [[(keys[each[0]], each) for each in offer if each[0] in keys][:n] for offer in offers]
        if pinned or self.boosts:
            return [_steered(picks, [pins[at] for pins in pinned], keys)[:n] for at, picks in enumerate(lists)]
        return lists

    def _pinned(self, positions: Ints | None, rows: Ints) -> list[list[Candidate]]:
        """Each reader's best of a pin's items. A large tag is searched whole only if its best are all closed."""
        offers = _candidates(self.rank(positions, min(len(rows), PINNED_CANDIDATES), rows))
        cut_short = [offer for offer in offers if len(offer) == PINNED_CANDIDATES < len(rows)]
        found = self._open_rows({each[0] for offer in cut_short for each in offer})
        if all(any(each[0] in found for each in offer) for offer in cut_short):
            return offers
        remaining = np.array(sorted(self._open_rows(set(rows.tolist()))), rows.dtype)
        return _candidates(self.rank(positions, min(len(remaining), PINNED_CANDIDATES), remaining))

    def _open_rows(self, rows: set[int]) -> set[int]:
        members = self.index.members(rows.difference(*(steer.row_set for steer in self.blocks)))
        self.shelf.check(chain(*members.values()))
        return {row for row, keys in members.items() if not self.shelf.listable.isdisjoint(keys)}

    def _boosted(self, offer: list[Candidate]) -> list[Candidate]:
        def place(numbered: tuple[int, Candidate]) -> tuple[float, int]:
            strength = max((each.rule.strength for each in self.boosts if numbered[1][0] in each.row_set), default=1)
            return -(-numbered[0] // strength), -strength

        return [candidate for _, candidate in sorted(enumerate(offer, 1), key=place)]


def _candidates(ranking: Ranking) -> list[list[Candidate]]:
    lengths = np.count_nonzero(ranking.item >= 0, axis=1).tolist()
    columns = ranking.item.tolist(), ranking.score.tolist(), ranking.why.tolist(), ranking.because.tolist()
    return [list(zip(*row, strict=True))[:length] for length, *row in zip(lengths, *columns, strict=True)]


def _steered(picks: list[Pick], pins: list[list[Candidate]], keys: dict[int, str]) -> list[Pick]:
    """Lead with the best eligible item of each pin, and keep the scores falling."""
    leaders: dict[int, Candidate] = {}
    for offer in pins:
        for row, score, _, _ in offer:
            if row in keys and row not in leaders:
                leaders[row] = (row, score, Why.PINNED, -1)
                break
    ordered = [*leaders.values(), *(candidate for _, candidate in picks if candidate[0] not in leaders)]
    scores = sorted((candidate[1] for candidate in ordered), reverse=True)
    return [(keys[row], (row, score, why, cause)) for (row, _, why, cause), score in zip(ordered, scores, strict=True)]
