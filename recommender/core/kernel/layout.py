"""Single passes that lay a matrix out for the main loops."""

import math
from typing import Any

import numpy as np

from recommender.core.kernel.inputs import Array, Rows
from recommender.core.kernel.jit import compiled_in_place, helper

# A row is also kept dense if that takes at most this many bytes for each of its entries.
DENSE_BYTES_PER_ENTRY = 32


def transposed(matrix: Rows) -> Rows:
    starts = np.zeros(matrix.width + 2, np.uint64)
    columns = np.empty_like(matrix.columns)
    values = None if matrix.values is None else np.empty_like(matrix.values)
    _transpose(matrix, starts, columns, values)
    return Rows(starts[:-1], columns, values, matrix.height)


def rescaled(matrix: Rows, centre: bool) -> tuple[Rows, Array]:
    """Rows with the same similarities whose sums cannot overflow, and each row's sum of squares.

    `centre` also shifts each row to near zero, which keeps its correlations from cancelling away.
    """
    if matrix.values is None:
        return matrix, matrix.sizes.astype(np.float64)
    values, squares = np.array(matrix.values, np.float64), np.empty(matrix.height)
    _rescale(matrix.starts, values, centre, squares)
    return matrix._replace(values=values), squares


def dense_rows(matrix: Rows, width: int) -> tuple[Array, Array]:
    """Each row's slot in a dense table of the fullest rows, or -1, and that table."""
    dtype = np.dtype(np.uint8 if matrix.values is None else np.float32)
    full = np.flatnonzero(matrix.sizes * DENSE_BYTES_PER_ENTRY > width * dtype.itemsize)
    slots, table = np.full(matrix.height, -1, np.int32), np.zeros((len(full), width), dtype)
    slots[full] = np.arange(len(full))
    _fill_table(matrix, full, table)
    return slots, table


def work_per_row(left: Rows, right: Rows, rows: range) -> Array:
    """How many multiplications each of these rows of `left @ right` takes."""
    work = np.empty(len(rows), np.int64)
    _count_work(left.starts[rows.start :], left.columns, right.sizes, work)
    return work


@helper
def value_at(values: Array | None, at: int) -> Any:
    if values is None:
        return np.uint8(1)
    return values[at]


@compiled_in_place
def _transpose(matrix: Rows, starts: Array, columns: Array, values: Array | None) -> None:
    """A counting sort. Counts are kept two places late, so that placing the entries turns them into starts."""
    ends, counts = starts[1:], starts[2:]
    for column in matrix.columns:
        counts[column] += np.uint64(1)
    for column in range(1, len(counts)):
        counts[column] += counts[column - 1]
    for row in range(len(matrix.starts) - 1):
        for at in range(matrix.starts[row], matrix.starts[row + 1]):
            column = matrix.columns[at]
            place = ends[column]
            ends[column], columns[place] = place + np.uint64(1), row
            if values is not None:
                values[place] = value_at(matrix.values, at)


@compiled_in_place
def _rescale(starts: Array, values: Array, centre: bool, squares: Array) -> None:
    for row in range(len(squares)):
        mine, largest, total = values[starts[row] : starts[row + 1]], 0.0, 0.0
        for value in mine:
            largest = max(largest, abs(value))
        factor = math.ldexp(1.0, min(1 - math.frexp(largest)[1], 1023))  # A power of two rounds nothing.
        origin = mine[0] * factor if centre and len(mine) else 0.0
        for at in range(len(mine)):
            mine[at] = mine[at] * factor - origin
            total += mine[at] * mine[at]
        squares[row] = total


@compiled_in_place
def _fill_table(matrix: Rows, rows: Array, table: Array) -> None:
    for slot in range(len(rows)):
        for at in range(matrix.starts[rows[slot]], matrix.starts[rows[slot] + 1]):
            table[slot, matrix.columns[at]] = value_at(matrix.values, at)


@compiled_in_place
def _count_work(starts: Array, columns: Array, sizes: Array, work: Array) -> None:
    for row in range(len(work)):
        total = 0
        for at in range(starts[row], starts[row + 1]):
            total += sizes[columns[at]]
        work[row] = total
