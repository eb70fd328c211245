"""Chooses a row's k best candidates, without a heap or a sort.

Positive floats are in the same order as their bits read as integers, and the others read as zero or less.
So a floor that k scores reach is found by bisection, counting LANES scores in each step.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned  # An unsigned index is not tested for being negative.

from recommender.core.kernel.inputs import Array
from recommender.core.kernel.instructions import LANES, count_ones, lowest_one, reaching
from recommender.core.kernel.jit import helper

TOP = 2**31 - 1


class Candidates(NamedTuple):
    """A thread's room for one row's candidates."""

    columns: Array
    scores: Array
    bits: Array  # The memory of `scores`, read as integers.
    places: Array

    @classmethod
    def room_for(cls, count: int) -> Candidates:
        size = count + LANES
        scores = np.empty(size, np.float32)
        return cls(np.empty(size, np.uint32), scores, scores.view(np.int32), np.empty(size, np.int32))


@helper
def keep_best(candidates: Candidates, count: int, k: int) -> int:
    """Move the k best positive candidates to the front, and say how many there are. The lower column wins a tie."""
    columns, _, bits, places = candidates
    count = shortlist(bits, count, k, places)
    for at in range(count):
        place = unsigned(places[at])
        columns[at], bits[at] = columns[place], bits[place]
    if count <= k:
        return count

    floor, ranks, reached = _floor(bits, count, k, k), places, 0
    for at in range(count):
        tied_rank = TOP - 1 - np.int64(columns[at]) if bits[at] == floor else 0
        ranks[at] = TOP if bits[at] > floor else tied_rank
        reached += bits[at] >= floor
    lowest_rank = _floor(ranks, count, k, k) if reached > k else 1
    kept = unsigned(0)
    for at in range(count):
        columns[kept], bits[kept] = columns[at], bits[at]
        kept += unsigned(ranks[at] >= lowest_rank)
    return k


@helper
def shortlist(bits: Array, count: int, k: int, places: Array) -> int:
    """Fill `places` with the positions of the k best positive scores, their equals and a few more. Say how many."""
    sample, size = bits, count
    stride = (2 * k + LANES - 1) // LANES * LANES
    if count > 2 * stride:
        # A floor that k of the strided maxima reach is also reached by k scores, and is cheaper to find.
        sample, size = places, stride
        for at in range(stride):
            sample[at] = bits[at]
        for start in range(stride, count, stride):
            for at in range(min(stride, count - start)):
                sample[at] = max(sample[at], bits[unsigned(start + at)])
    floor, found = _floor(sample, size, k, k + k // 8), 0

    _pad(bits, count)
    for start in range(0, count, LANES):
        mask = reaching(bits, start, floor)
        while mask:
            places[unsigned(found)] = start + lowest_one(mask)
            found += 1
            mask &= mask - unsigned(1)
    return found


@helper
def _floor(numbers: Array, count: int, least: int, most: int) -> int:
    """A positive floor that `least` to `most` of the numbers reach. Else the highest that more reach, or else 1."""
    _pad(numbers, count)
    low, high = 1, TOP
    while high - low > 1:
        middle, reached = (low + high) >> 1, 0
        for start in range(0, count, LANES):
            reached += count_ones(reaching(numbers, start, middle))
        if unsigned(reached - least) <= unsigned(most - least):  # Both bounds in one branch.
            return middle
        low, high = (middle, high) if reached > most else (low, middle)
    return low


@helper
def _pad(numbers: Array, count: int) -> None:
    for at in range(LANES):
        numbers[unsigned(count + at)] = 0
