"""The k largest entries in each row of a scaled sparse product."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from recommender.core.kernel.inputs import Array, Job, Matrix, Rows, as_job, as_rows, as_scale

# A row of `right` is also kept dense if that takes at most this many bytes for each of its entries.
DENSE_BYTES_PER_ENTRY = 32


def top_product(
    left: Matrix,
    right: Matrix,
    k: int,
    *,
    row_scale: ArrayLike | None = None,
    column_scale: ArrayLike | None = None,
    skip_diagonal: bool = False,
    threads: int | None = None,
    rows: range | None = None,
) -> "sparse.csr_array[np.float32]":
    """The k largest positive entries in each row of `diag(row_scale) @ left @ right @ diag(column_scale)`.

    Sums are taken in float32. Among equal entries the lower column wins. `skip_diagonal` leaves out the
    entries (i, i). With `rows`, the result holds only those rows of the whole result, so shards can be
    stacked. A row's entries come in no particular order.
    """
    first, second = as_rows(left, "left"), as_rows(right, "right")
    if first.width != second.height:
        raise ValueError(f"left has {first.width} columns, but right has {second.height} rows.")
    return largest_sums(
        first.with_values_as(np.float32),
        second.with_values_as(np.float32),
        as_job(first.height, k, threads, rows),
        as_scale(row_scale, first.height, "row_scale"),
        as_scale(column_scale, second.width, "column_scale"),
        skip_diagonal,
    )


def largest_sums(
    left: Rows, right: Rows, job: Job, row_scale: Array, column_scale: Array, skip_diagonal: bool
) -> "sparse.csr_array[np.float32]":
    """`top_product` on checked arguments."""
    from recommender.core.kernel import blocks, loops

    counting = left.values is None and right.values is None and left.sizes.max(initial=0) < 2**16
    padded = right.width + -right.width % (loops.GROUP * loops.LANES)
    column_scale = np.pad(column_scale, (0, padded - right.width))
    slots, dense = _dense_rows(right, padded)

    def block(first: int, work: Array, k: int, columns: Array, scores: Array, counts: Array) -> int:
        totals = np.zeros(padded, np.uint16 if counting else np.float32)
        return loops.top_sums(
            *left[:3], *right[:3], slots, dense, row_scale, column_scale, bool(skip_diagonal),
            totals, *loops.workspace(padded), first, work, k, columns, scores, counts,
        )  # fmt: skip

    return blocks.run(block, left, right, job)


def _dense_rows(right: Rows, padded: int) -> tuple[Array, Array]:
    """Each row's place in a dense table, or 0, and that table, whose row 0 is all zeros."""
    from recommender.core.kernel import loops

    dtype = np.dtype(np.uint8 if right.values is None else np.float32)
    full = right.sizes * DENSE_BYTES_PER_ENTRY > padded * dtype.itemsize
    slots = (np.cumsum(full) * full).astype(np.uint32)
    dense = np.zeros((np.count_nonzero(full) + 1, padded), dtype)
    loops.fill_dense(*right[:3], slots, dense)
    return slots, dense
