"""The k largest entries in each row of a scaled sparse product."""

import math

import numpy as np
from numpy.typing import ArrayLike

from recommender.core.kernel.inputs import Array, Found, Matrix, as_job, as_rows, as_scale

LARGEST_SUM = 1e38  # Near the largest float32.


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
) -> Found:
    """The k largest positive entries in each row of `diag(row_scale) @ left @ right @ diag(column_scale)`.

    Sums are taken in float32. Among equal entries the lower column wins. `skip_diagonal` leaves out the
    entries (i, i). With `rows`, the result holds only those rows of the whole result, so shards can be
    stacked. A row's entries come in no particular order.
    """
    first, second = as_rows(left, "left"), as_rows(right, "right")
    if first.width != second.height:
        raise ValueError(f"left has {first.width} columns, but right has {second.height} rows.")
    job = as_job(first.height, k, threads, rows)
    scales = as_scale(row_scale, first.height, "row_scale"), as_scale(column_scale, second.width, "column_scale")
    if not (job.rows and len(first.columns) and len(second.columns)):
        return job.nothing(second.width)
    if first.longest * math.prod(map(_magnitude, (first.values, second.values, *scales))) > LARGEST_SUM:
        raise ValueError("The values and scales are so large that their product could overflow float32.")

    from recommender.core.kernel.sums import Scoring, largest_sums

    scoring = Scoring(*scales, bool(skip_diagonal))
    return largest_sums(first.with_values_as(np.float32), second.with_values_as(np.float32), scoring, job)


def _magnitude(values: Array | None) -> float:
    """The most that multiplying by one of these can enlarge a number."""
    return 1.0 if values is None else max(1.0, float(values.max()), -float(values.min()))
