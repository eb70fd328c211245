"""The general path: similarities that need six sums over the entries that two rows share."""

import math
from typing import NamedTuple

import numpy as np

from recommender.core.kernel.blocks import Block, Plan, store_best
from recommender.core.kernel.inputs import Array, Rows
from recommender.core.kernel.jit import compiled_in_place, helper
from recommender.core.kernel.layout import transposed, value_at
from recommender.core.kernel.selection import Candidates

# A pair's moments are these sums, where x is a value of the row and y the other row's value beside it.
N, X, Y, XX, YY, XY = range(6)
MOMENTS = 6
ROUNDING = 1e-13  # A covariance below this, for each shared entry, is what rounding leaves of zero.


class Measure(NamedTuple):
    """A cosine over the shared entries, and how it departs from that."""

    whole_rows: bool  # Divide by the lengths of the whole rows.
    centred: bool  # Subtract each row's mean over the shared entries.
    shrink: float


def most_similar(matrix: Rows, squares: Array, measure: Measure) -> Plan:
    """Each row's best scores. `squares` holds each row's sum of squares. Values are float64 or absent."""
    by_column = transposed(matrix)

    def fill(block: Block) -> None:
        moments = np.zeros((matrix.height, MOMENTS))
        _fill(matrix, by_column, squares, measure, moments, Candidates.room_for(matrix.height), block)

    return Plan(fill, matrix, by_column)


@compiled_in_place
def _fill(
    matrix: Rows,
    by_column: Rows,
    squares: Array,
    measure: Measure,
    moments: Array,
    candidates: Candidates,
    block: Block,
) -> None:
    for offset in range(len(block.work)):
        row = block.first + offset
        count = _add_and_list(matrix, by_column, row, moments, candidates.columns)
        for at in range(count):
            other = candidates.columns[at]
            sums = moments[other]
            candidates.scores[at] = 0.0 if other == row else _similarity(measure, sums, squares[row], squares[other])
            for moment in range(MOMENTS):
                sums[moment] = 0
        store_best(block, offset, candidates, count)


@helper
def _add_and_list(matrix: Rows, by_column: Rows, row: int, moments: Array, others: Array) -> int:
    """Sum the moments of every row that shares an entry with this one, and list those rows. Returns how many."""
    count = 0
    for entry in range(matrix.starts[row], matrix.starts[row + 1]):
        column, x = matrix.columns[entry], value_at(matrix.values, entry)
        for at in range(by_column.starts[column], by_column.starts[column + np.uint64(1)]):
            other, y = by_column.columns[at], value_at(by_column.values, at)
            sums = moments[other]
            others[np.uint64(count)] = other
            count += sums[N] == 0  # The next row overwrites one that is already listed, which saves a branch.
            sums[N] += 1
            sums[X] += x
            sums[Y] += y
            sums[XX] += x * x
            sums[YY] += y * y
            sums[XY] += x * y
    return count


@helper
def _similarity(measure: Measure, sums: Array, row_squares: float, other_squares: float) -> float:
    n, x, y, xx, yy, xy = sums[N], sums[X], sums[Y], sums[XX], sums[YY], sums[XY]
    noise = 0.0
    if measure.whole_rows:
        xx, yy = row_squares, other_squares
    elif measure.centred:
        noise = ROUNDING * n * n * math.sqrt(xx * yy)
        xx, yy, xy = n * xx - x * x, n * yy - y * y, n * xy - x * y
    return xy / math.sqrt(xx * yy) * (n / (n + measure.shrink)) if xy > noise and xx * yy > 0 else 0.0
