"""`Ballot` for many readers at once. Importing this module imports numba, so no web request may reach it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from recommender.core.arrays import Floats, Ints, Mask, Ragged
from recommender.core.auto.ballot import Tally, Voters
from recommender.core.auto.graph import Links
from recommender.core.kernel.instructions import prefetch
from recommender.core.kernel.jit import compiled_in_place, fixed, helper

SIXTEENTH = 4 << 55  # taking this from a packed number divides its value by 16
AHEAD = 4  # voters

Layer = tuple[Ints, Ints, Ints, Floats, Floats]  # each voter's first and last link, then the links


class CompiledBallot:
    def __init__(self, layers: Sequence[Links], voters: Voters, size: int) -> None:
        self._layers = [_layer(links, *voters.ranges(links)) for links in layers]
        if len(layers) == 1:  # The loops are compiled once, for two layers.
            nowhere = np.zeros(len(voters.weights), np.int64)
            self._layers.append(_layer(layers[0], nowhere, nowhere))
        self._bounds, self._rows = fixed(voters.rows.starts, np.int64), fixed(voters.rows.values, np.int64)
        self._weights, self._hot_weights = fixed(voters.weights, np.float32), fixed(voters.hot_weights, np.float32)
        self._size = size

    def leaders(self, k: int, allowed: Mask | None, barred: Ragged, taken: Ints) -> Ints:
        leaders = np.zeros((len(self._bounds) - 1, k + k // 2), np.int64)
        votes_before = np.append(0, np.sum([layer[1] - layer[0] for layer in self._layers], axis=0).cumsum())
        room = int(np.diff(votes_before[self._bounds]).max()) + 1
        _leaders(
            tuple(self._layers), self._bounds, self._hot_weights, k,
            fixed(np.ones(self._size, np.bool_) if allowed is None else allowed, np.bool_),
            fixed(barred.starts, np.int64), fixed(barred.values, np.int64), fixed(taken, np.int64),
            np.zeros(self._size + 1, np.float32), np.empty(room, np.uint32), np.empty(room, np.int64), leaders,
        )  # fmt: skip
        leaders.sort()
        return leaders[:, : -k - 1 : -1]

    def tally(self, candidates: Ints) -> Tally:
        readers, width = candidates.shape
        tally = Tally(np.zeros((readers, 3, width), np.float32), np.zeros((readers, width), np.int64))
        longest = max(int((layer[1] - layer[0]).max(initial=0)) for layer in self._layers)
        small = np.uint16 if width < 2**16 else np.uint32  # so that the table stays in the cache
        columns: Any = np.zeros(self._size + 1, small)
        _tally(
            tuple(self._layers), self._bounds, self._rows, self._weights, self._hot_weights,
            fixed(candidates, np.int64), columns, np.empty(longest + 1, np.uint64), *tally,
        )  # fmt: skip
        return tally


def _layer(links: Links, starts: Ints, ends: Ints) -> Layer:
    # Unsigned positions spare the loops a test for negative ones.
    return (
        fixed(starts, np.int64).view(np.uint64),
        fixed(ends, np.int64).view(np.uint64),
        fixed(links.targets, np.int32).view(np.uint32),
        fixed(links.values, np.float32),
        fixed(links.hot_values, np.float32),
    )


@helper
def _pack(value: Any, row: Any) -> Any:
    return (np.int64(np.float32(value).view(np.int32)) << 32) | np.int64(row)


@helper
def _fetch_ahead(starts: Ints, voter: int, targets: Ints, values: Floats) -> None:
    """Each voter's links lie somewhere else in memory, and waiting for them would take a third of the time."""
    start = starts[min(voter + AHEAD, len(starts) - 1)]
    for line in range(4):
        prefetch(targets, start + np.uint64(16 * line))
        prefetch(values, start + np.uint64(16 * line))


@compiled_in_place
def _leaders(
    layers: tuple[Layer, ...],
    bounds: Ints,
    weights: Floats,
    k: int,
    allowed: Mask,
    barred_bounds: Ints,
    barred: Ints,
    taken: Ints,
    totals: Floats,
    touched: Ints,
    packed: Ints,
    leaders: Ints,
) -> None:
    for reader in range(len(leaders)):
        count = np.uint64(0)
        for starts, ends, targets, _, values in layers:
            for voter in range(bounds[reader], bounds[reader + 1]):
                _fetch_ahead(starts, voter, targets, values)
                weight = weights[voter]
                for at in range(starts[voter], ends[voter]):
                    target = targets[at]
                    total = totals[target]
                    touched[count] = target
                    count += np.uint64(total == 0)
                    totals[target] = total + values[at] * weight
        for at in range(barred_bounds[reader], barred_bounds[reader + 1]):
            totals[barred[at]] = 0
        for row in taken[reader]:
            totals[row] = 0
        for at in range(count):
            target = touched[at]
            total = totals[target]
            packed[at] = _pack(total, target) * (allowed[target] & (total > 0))
            totals[target] = 0
        _keep_largest(packed[:count], k, leaders[reader])


@helper
def _keep_largest(packed: Ints, k: int, kept: Ints) -> None:
    """Fill `kept`, which has some room to spare, with at least the `k` largest positive numbers. They are distinct."""
    low, high = 1, 0
    for at in range(len(packed)):
        high = max(high, packed[at])
    # The floor is seldom far below the largest, so the search starts at a sixteenth of its value.
    floor = max(high - SIXTEENTH, 1)
    while True:
        reached = 0
        for at in range(len(packed)):
            reached += packed[at] >= floor
        if reached > len(kept):
            low = floor + 1
        elif reached < k and floor > 1:
            high = floor - 1
        else:
            break
        floor = max(low + (high - low) // 2, high - SIXTEENTH)
    count = 0
    for at in range(len(packed)):
        if packed[at] >= floor:
            kept[count] = packed[at]
            count += 1


@compiled_in_place
def _tally(
    layers: tuple[Layer, ...],
    bounds: Ints,
    rows: Ints,
    weights: Floats,
    hot_weights: Floats,
    candidates: Ints,
    columns: Ints,
    hits: Ints,
    sums: Floats,
    strongest: Ints,
) -> None:
    for reader in range(len(candidates)):
        plain, hot, against, best = sums[reader, 0], sums[reader, 1], sums[reader, 2], strongest[reader]
        for column, candidate in enumerate(candidates[reader]):
            columns[candidate] = column + 1
        for starts, ends, targets, values, hot_values in layers:
            for voter in range(bounds[reader], bounds[reader + 1]):
                _fetch_ahead(starts, voter, targets, values)
                count = np.uint64(0)
                for at in range(starts[voter], ends[voter]):  # No branch here: hits cannot be predicted.
                    hits[count] = at
                    count += np.uint64(columns[targets[at]] != 0)
                weight, hot_weight, row = weights[voter], hot_weights[voter], rows[voter]
                for hit in range(count):
                    at = hits[hit]
                    place, vote = np.uint64(columns[targets[at]]) - np.uint64(1), values[at] * weight
                    if vote < 0:
                        against[place] -= vote
                    else:
                        hot[place] += hot_values[at] * hot_weight
                        plain[place] += vote
                        best[place] = max(best[place], _pack(vote, row))
        for candidate in candidates[reader]:
            columns[candidate] = 0
