"""Each row's most similar other rows."""

import math
from numbers import Real

import numpy as np
from scipy import sparse

from recommender.core.kernel.inputs import Array, Job, Matrix, Rows, as_job, as_rows
from recommender.core.kernel.product import largest_sums

SIMILARITIES = ("cosine", "corated_cosine", "pearson", "jaccard")


def neighbours(
    matrix: Matrix,
    k: int,
    *,
    similarity: str = "cosine",
    threads: int | None = None,
    shrink: float = 0,
    rows: range | None = None,
) -> "sparse.csr_array[np.float32]":
    """Each row's k most similar other rows, among those whose similarity is positive.

    "cosine" compares whole rows. "corated_cosine" and "pearson" compare the entries that both rows store,
    stored zeros included. "jaccard" compares the sets of non-zero entries. `shrink` multiplies a similarity
    by n / (n + shrink), for n entries that both rows store.

    Among equally similar rows the lower one wins, whatever the number of threads. With `rows`, the result
    holds only those rows of the whole result, so shards can be stacked. A row's entries come in no
    particular order.
    """
    if similarity not in SIMILARITIES:
        raise ValueError(f"similarity must be one of {', '.join(SIMILARITIES)}, not {similarity!r}.")
    if not isinstance(shrink, Real) or not 0 <= shrink < math.inf:
        raise ValueError(f"shrink must be a finite number of at least 0, not {shrink!r}.")
    left = as_rows(matrix, "matrix")
    job = as_job(left.height, k, threads, rows)
    if similarity == "jaccard" and left.values is not None:
        left = left._replace(values=left.values != 0)
    left, squares = _rescaled(left, centre=similarity == "pearson")
    if similarity == "cosine" and not shrink:
        left = left.with_values_as(np.float32)
        scale = (np.where(squares > 0, squares, 1) ** -0.5).astype(np.float32)
        return largest_sums(left, _transposed(left), job, scale, scale, skip_diagonal=True)
    return _from_moments(left, squares, job, SIMILARITIES.index(similarity), float(shrink))


def _from_moments(left: Rows, squares: Array, job: Job, measure: int, shrink: float) -> "sparse.csr_array[np.float32]":
    from recommender.core.kernel import blocks, loops

    if left.values is None:
        left = left._replace(values=np.ones(len(left.columns)))
    right = _transposed(left)

    def block(first: int, work: Array, k: int, columns: Array, scores: Array, counts: Array) -> int:
        moments = np.zeros((right.width, loops.MOMENTS))
        return loops.top_similarities(
            *left[:3], *right[:3], squares, measure, shrink,
            moments, *loops.workspace(right.width), first, work, k, columns, scores, counts,
        )  # fmt: skip

    return blocks.run(block, left, right, job)


def _rescaled(matrix: Rows, centre: bool) -> tuple[Rows, Array]:
    """Rows with the same similarities whose sums cannot overflow, and each row's sum of squares."""
    from recommender.core.kernel import loops

    if matrix.values is None:
        return matrix, matrix.sizes.astype(np.float64)
    values, squares = matrix.values.astype(np.float64), np.empty(matrix.height)
    loops.rescale(matrix.starts, values, centre, squares)
    return matrix._replace(values=values), squares


def _transposed(matrix: Rows) -> Rows:
    from recommender.core.kernel import loops

    starts = np.zeros(matrix.width + 2, np.uint64)
    values = None if matrix.values is None else np.empty_like(matrix.values)
    columns = np.empty_like(matrix.columns)
    loops.transpose(*matrix[:3], starts, columns, values)
    return Rows(starts[:-1], columns, values, matrix.height)
