"""The k largest entries in each row of a scaled sparse product."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from recommender.core.arrays import Arrays, nest, part
from recommender.core.kernel.inputs import Array, Found, Matrix, Rows, as_job, as_rows, as_scale
from recommender.core.shards import Step

if TYPE_CHECKING:
    from recommender.core.kernel.blocks import Plan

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

    from recommender.core.kernel.sharding import compute

    shared = {
        **nest("left", first.with_values_as(np.float32).arrays()),
        **nest("right", second.with_values_as(np.float32).arrays()),
        "row_scale": scales[0],
        "column_scale": scales[1],
        "skip_diagonal": np.array(bool(skip_diagonal)),
    }
    return compute(_plan(shared), job, "product", shared)


def step_from(shared: Arrays) -> Step:
    from recommender.core.kernel.sharding import step_of

    return step_of(_plan(shared))


def _plan(shared: Arrays) -> Plan:
    from recommender.core.kernel.sums import Scoring, largest_sums

    scoring = Scoring(shared["row_scale"], shared["column_scale"], bool(shared["skip_diagonal"]))
    return largest_sums(Rows.load(part("left", shared)), Rows.load(part("right", shared)), scoring)


def _magnitude(values: Array | None) -> float:
    """The most that multiplying by one of these can enlarge a number."""
    return 1.0 if values is None else max(1.0, float(values.max()), -float(values.min()))
