"""Voters pass their weight along their links, and the votes are counted at the other end.

`Ballot` counts for one reader in NumPy. `loops.CompiledBallot` gives the same numbers for many readers at once.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from recommender.core.arrays import Floats, Ints, Mask, Ragged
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


def unpack(packed: Ints) -> tuple[Floats, Ints]:
    """The values and the rows. Padding gives the row -1."""
    return (packed >> 32).astype(np.int32).view(np.float32), np.where(packed > 0, packed & LOW_HALF, -1)


class Ballot:
    """Scratch arrays are cleared only where they are used, so that the cost does not follow `size`."""

    def __init__(self, layers: Sequence[Links], voters: Voters, size: int) -> None:
        self._layers, self._voters, self._size = layers, voters, size
        self._cast: list[tuple[Ints, Ints, Ints, Floats]] = []
        for links in layers:
            starts, ends = voters.ranges(links)
            lengths = ends - starts
            voter = np.arange(len(lengths)).repeat(lengths)
            at = (ends - lengths.cumsum()).take(voter)
            at += np.arange(len(at))
            votes = links.hot_values.take(at)
            votes *= voters.hot_weights.take(voter)
            self._cast.append((voter, at, links.targets.take(at).astype(np.intp), votes))
        self._targets: Ints = _joined([cast[2] for cast in self._cast])
        self._votes: Floats = _joined([cast[3] for cast in self._cast])

    def leaders(self, k: int, allowed: Mask | None, barred: Ragged, taken: Ints) -> Ints:
        places, slots = np.arange(len(self._targets)), np.empty(self._size + 1, np.intp)
        slots[self._targets] = places
        totals = np.zeros(len(places) + 1, np.float32)
        slots[barred.values] = slots[taken] = len(places)
        np.add.at(totals, slots.take(self._targets), self._votes)
        totals = totals[:-1]
        if allowed is not None:
            totals *= allowed.take(self._targets)
        found = np.flatnonzero(totals > 0)
        best = np.sort(pack(totals.take(found), self._targets.take(found)))[: -k - 1 : -1]
        leaders = np.zeros((1, k), np.int64)
        leaders[0, : len(best)] = best
        return leaders

    def tally(self, candidates: Ints) -> Tally:
        width = candidates.shape[1]
        columns = np.empty(self._size + 1, np.int32)
        columns[self._targets] = -1
        columns[candidates] = np.arange(width)
        sums, strongest = np.zeros((1, 3, width), np.float32), np.zeros((1, width), np.int64)
        for links, (voter, at, targets, hot_votes) in zip(self._layers, self._cast, strict=True):
            column = columns.take(targets)
            hits = np.flatnonzero(column >= 0)
            column, voter, hot_votes = column.take(hits).astype(np.intp), voter.take(hits), hot_votes.take(hits)
            votes = links.values.take(at.take(hits)) * self._voters.weights.take(voter)
            np.maximum.at(strongest[0], column, pack(votes, self._voters.rows.values.take(voter)))
            if votes.min(initial=0) < 0:
                np.add.at(sums[0, 2], column, np.maximum(-votes, 0))
                votes, hot_votes = np.maximum(votes, 0), np.maximum(hot_votes, 0)
            np.add.at(sums[0, 0], column, votes)
            np.add.at(sums[0, 1], column, hot_votes)
        return Tally(sums, strongest)


def _joined(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
