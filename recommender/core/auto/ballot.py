"""Voters pass their weight along their links, and the votes are counted at the other end.

`Ballot` counts for one reader in NumPy. `ballot_loops` gives the same numbers for many readers at once.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np

from recommender.core.arrays import Floats, Ints, Mask, Ragged, spans
from recommender.core.auto.graph import Links

LOW_HALF = 0xFFFFFFFF


class Voters(NamedTuple):
    """Each reader's voters: items of their history, or readers like them."""

    rows: Ragged
    weights: Floats
    hot_weights: Floats  # the weights again, with more on what happened lately
    reach: int | Ints  # how many of its last links in a layer a voter uses

    def ranges(self, links: Links) -> tuple[Ints, Ints]:
        starts, ends = links.ranges(self.rows.values)
        return np.maximum(starts, ends - self.reach), ends


class Tally(NamedTuple):
    """Readers x candidates."""

    sums: Floats  # with an axis after the readers: the votes for, the hot votes for, and the votes against
    strongest: Ints  # the strongest vote for, packed with its voter


class Count(Protocol):
    def __init__(self, layers: Sequence[Links], voters: Voters, size: int) -> None:
        """Links end at rows below `size`."""

    def leaders(self, k: int, allowed: Mask | None, barred: Ragged, taken: Ints) -> Ints:
        """For each reader, the `k` rows with the most hot votes, packed with those: best first, and padded with 0.

        They are allowed, and neither barred nor in that reader's row of `taken`, which may hold -1.
        """

    def tally(self, candidates: Ints) -> Tally:
        """The votes for each reader's candidates, which are distinct or -1."""


def pack(values: Floats, rows: Ints) -> Ints:
    """Numbers that sort by value, then by row: positive float32s are ordered as their bits are."""
    packed: Ints = (values.view(np.int32).astype(np.int64) << 32) | rows
    return packed


def values_of(packed: Ints) -> Floats:
    return (packed >> 32).astype(np.int32).view(np.float32)


def rows_of(packed: Ints) -> Ints:
    """Padding gives -1."""
    rows: Ints = (packed & LOW_HALF) - (packed == 0)
    return rows


class Ballot:
    """Scratch arrays are cleared only where they are used, so that the cost does not follow `size`."""

    def __init__(self, layers: Sequence[Links], voters: Voters, size: int) -> None:
        self._voters, self._size = voters, size
        self._cast = [_Cast.of(links, voters) for links in layers]

    def leaders(self, k: int, allowed: Mask | None, barred: Ragged, taken: Ints) -> Ints:
        targets, votes = self._cast[0].targets, self._cast[0].hot_votes
        for cast in self._cast[1:]:
            targets, votes = np.concatenate([targets, cast.targets]), np.concatenate([votes, cast.hot_votes])
        # A row's total is kept at the place of its last vote, and those of the excluded rows past the end.
        slots, totals = np.empty(self._size + 1, np.intp), np.zeros(len(targets) + 1, np.float32)
        slots[targets] = np.arange(len(targets))
        slots[barred.values] = slots[taken] = len(targets)
        np.add.at(totals, slots.take(targets), votes)
        [found] = (totals[:-1] > 0).nonzero()
        rows = targets.take(found)
        packed = np.zeros(len(found) + k, np.int64)
        packed[k:] = pack(totals.take(found), rows)
        if allowed is not None:
            packed[k:] *= allowed.take(rows)
        packed.partition(-k)
        best = packed[-k:]
        best.sort()
        return best[None, ::-1]

    def tally(self, candidates: Ints) -> Tally:
        width = candidates.shape[1]
        columns = np.empty(self._size + 1, np.int32)
        for cast in self._cast:
            columns[cast.targets] = -1
        columns[candidates] = np.arange(width)
        sums, strongest = np.zeros((3, width), np.float32), np.zeros(width, np.int64)
        for links, lengths, at, targets, hot_votes in self._cast:
            column = columns.take(targets)
            [hits] = (column >= 0).nonzero()
            column, hot_votes = column.take(hits).astype(np.intp), hot_votes.take(hits)
            voter = np.arange(len(lengths)).repeat(lengths).take(hits)
            votes = links.values.take(at.take(hits)) * self._voters.weights.take(voter)
            np.maximum.at(strongest, column, pack(votes, self._voters.rows.values.take(voter)))
            if votes.min(initial=0) < 0:
                np.add.at(sums[2], column, np.maximum(-votes, 0))
                votes, hot_votes = np.maximum(votes, 0), np.maximum(hot_votes, 0)
            np.add.at(sums[0], column, votes)
            np.add.at(sums[1], column, hot_votes)
        return Tally(sums[None], strongest[None])


class _Cast(NamedTuple):
    """The votes that travel along one layer of links."""

    links: Links
    lengths: Ints  # how many each voter casts
    at: Ints  # the link of each
    targets: Ints
    hot_votes: Floats

    @classmethod
    def of(cls, links: Links, voters: Voters) -> Self:
        starts, ends = voters.ranges(links)
        lengths = ends - starts
        at = spans(starts, lengths)
        hot_votes = links.hot_values.take(at) * voters.hot_weights.repeat(lengths)
        return cls(links, lengths, at, links.targets.take(at).astype(np.intp), hot_votes)
