"""The fast path: scores that follow from one sum of products for each pair of rows.

A row of `left @ right` is summed into `totals`, which has a place for every column. A light row lists the
columns that it touches. A heavy row keeps no list, and scans all of `totals` with vector instructions.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64 as unsigned  # An unsigned index is not tested for being negative.

from recommender.core.kernel.blocks import Block, Plan, store_best
from recommender.core.kernel.inputs import Array, Rows
from recommender.core.kernel.jit import compiled_in_place, helper
from recommender.core.kernel.layout import dense_rows, value_at
from recommender.core.kernel.selection import Candidates, shortlist

SCAN_ADVANTAGE = 4  # Scanning this many columns costs about as much as listing one.
GROUP = 8  # A scan looks at each group of this many columns only if the group's best is good enough.
ROUND_WIDTH = 16 * GROUP  # Whole groups, and whole vector instructions.


class Overlap(NamedTuple):
    """Makes a similarity of two sets from the size of their overlap. For Jaccard, the scales are the sets' sizes."""

    jaccard: bool
    shrink: np.float32


class Scoring(NamedTuple):
    """How a total becomes a score: times the scales of its row and its column, unless `overlap` says otherwise."""

    row_scale: Array
    column_scale: Array
    skip_diagonal: bool
    overlap: Overlap | None = None


def largest_sums(left: Rows, right: Rows, scoring: Scoring) -> Plan:
    """The best scores in each row of `left @ right`. Values are float32 or absent."""
    padding = -right.width % ROUND_WIDTH
    width, longest = right.width + padding, left.longest
    scoring = scoring._replace(
        row_scale=scoring.row_scale.astype(np.float32),
        column_scale=np.pad(scoring.column_scale.astype(np.float32), (0, padding)),
    )
    slots, table = dense_rows(right, width)
    counting = left.values is None and right.values is None and longest < 2**16

    def fill(block: Block) -> None:
        totals = np.zeros(width, np.uint16 if counting else np.float32)
        put_off = np.empty(longest, np.uint64)
        _fill(left, right, slots, table, scoring, totals, put_off, Candidates.room_for(width), block)

    return Plan(fill, left, right)


@compiled_in_place
def _fill(
    left: Rows,
    right: Rows,
    slots: Array,
    table: Array,
    scoring: Scoring,
    totals: Array,
    put_off: Array,
    candidates: Candidates,
    block: Block,
) -> None:
    for offset in range(len(block.work)):
        row = block.first + offset
        heavy = block.work[offset] * SCAN_ADVANTAGE > len(totals)
        if heavy:
            count = _add_sparse_rows(left, right, row, slots, totals, put_off)
            _add_dense_rows(left, slots, table, put_off[:count], totals)
        else:
            count = _add_and_list(left, right, row, totals, candidates.columns)
        if scoring.skip_diagonal and row < len(totals):
            totals[row] = 0
        if heavy:
            count = _list_promising(scoring, row, totals, block.k, candidates)

        row_scale = scoring.row_scale[row]
        for at in range(count):
            column = candidates.columns[at]
            candidates.scores[at] = _score(totals[column], row_scale, scoring.column_scale[column], scoring.overlap)
            totals[column] = 0  # So a column that is listed again scores nothing.
        if heavy:
            for column in range(len(totals)):
                totals[column] = 0
        store_best(block, offset, candidates, count)


@helper
def _add_and_list(left: Rows, right: Rows, row: int, totals: Array, touched: Array) -> int:
    """Sum a light row, and list a column each time that it is touched. Returns the length of the list."""
    count = 0
    for entry in range(left.starts[row], left.starts[row + 1]):
        via, weight = left.columns[entry], value_at(left.values, entry)
        for at in range(right.starts[via], right.starts[via + unsigned(1)]):
            column = right.columns[at]
            totals[column] += weight * value_at(right.values, at)
            touched[unsigned(count)] = column
            count += 1
    return count


@helper
def _add_sparse_rows(left: Rows, right: Rows, row: int, slots: Array, totals: Array, put_off: Array) -> int:
    """Sum a heavy row, but put off its entries that lead to a dense row of `right`. Returns how many those are."""
    count = 0
    for entry in range(left.starts[row], left.starts[row + 1]):
        via, weight = left.columns[entry], value_at(left.values, entry)
        if slots[via] >= 0:
            put_off[count] = entry
            count += 1
        else:
            for at in range(right.starts[via], right.starts[via + unsigned(1)]):
                totals[right.columns[at]] += weight * value_at(right.values, at)
    return count


@helper
def _add_dense_rows(left: Rows, slots: Array, table: Array, entries: Array, totals: Array) -> None:
    """Four at a time, which saves three in four trips through `totals`."""
    in_fours = len(entries) // 4 * 4
    for at in range(0, in_fours, 4):
        a, first = _weighted_row(left, slots, table, entries[at])
        b, second = _weighted_row(left, slots, table, entries[at + 1])
        c, third = _weighted_row(left, slots, table, entries[at + 2])
        d, fourth = _weighted_row(left, slots, table, entries[at + 3])
        for column in range(len(totals)):
            totals[column] += a * first[column] + b * second[column] + c * third[column] + d * fourth[column]
    for at in range(in_fours, len(entries)):
        a, first = _weighted_row(left, slots, table, entries[at])
        for column in range(len(totals)):
            totals[column] += a * first[column]


@helper
def _weighted_row(left: Rows, slots: Array, table: Array, entry: int) -> tuple[Any, Array]:
    return value_at(left.values, entry), table[slots[left.columns[entry]]]


@helper
def _list_promising(scoring: Scoring, row: int, totals: Array, k: int, candidates: Candidates) -> int:
    """List the columns of the groups with the best peaks, which hold the k best columns. Returns how many.

    A group's members lie `groups` columns apart, so that neighbouring groups are handled in one instruction.
    """
    columns, _, peaks, chosen = candidates
    groups, row_scale = len(totals) // GROUP, scoring.row_scale[row]
    for group in range(groups):
        peak = np.int32(0)
        for member in range(GROUP):
            column = unsigned(member * groups + group)
            score = _score(totals[column], row_scale, scoring.column_scale[column], scoring.overlap)
            peak = max(peak, np.float32(score).view(np.int32))
        peaks[group] = peak
    count = shortlist(peaks, groups, k, chosen)
    for member in range(GROUP):
        for at in range(count):
            columns[unsigned(member * count + at)] = member * groups + chosen[at]
    return GROUP * count


@helper
def _score(total: Any, row_scale: Any, column_scale: Any, overlap: Overlap | None) -> Any:
    total = np.float32(total)
    scaled = total * column_scale * row_scale
    if overlap is None:
        return scaled
    similarity = total / (row_scale + column_scale - total) if overlap.jaccard else scaled
    return similarity * (total / max(total + overlap.shrink, np.float32(1)))  # The 1 keeps a total of 0 from NaN.
