"""Each row's most similar other rows."""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from recommender.core.arrays import Arrays
from recommender.core.kernel.inputs import Found, Matrix, Rows, as_job, as_rows
from recommender.core.shards import Step

if TYPE_CHECKING:
    from recommender.core.kernel.blocks import Plan

SIMILARITIES = ("cosine", "corated_cosine", "pearson", "jaccard")
LARGEST_SHRINK = 1e30


def neighbours(
    matrix: Matrix,
    k: int,
    *,
    similarity: str = "cosine",
    threads: int | None = None,
    shrink: float = 0,
    rows: range | None = None,
) -> Found:
    """Each row's k most similar other rows, among those whose similarity is positive.

    "cosine" compares whole rows. "corated_cosine" and "pearson" compare the entries that both rows store,
    stored zeros included. "jaccard" compares the sets of non-zero entries. `shrink` multiplies a similarity
    by n / (n + shrink), for n entries that the two rows share.

    Among equally similar rows the lower one wins, whatever the number of threads. With `rows`, the result
    holds only those rows of the whole result, so shards can be stacked. A row's entries come in no
    particular order.
    """
    if similarity not in SIMILARITIES:
        raise ValueError(f"similarity must be one of {', '.join(SIMILARITIES)}, not {similarity!r}.")
    if not isinstance(shrink, Real) or not 0 <= shrink <= LARGEST_SHRINK:
        raise ValueError(f"shrink must be a number from 0 to {LARGEST_SHRINK}, not {shrink!r}.")
    checked = as_rows(matrix, "matrix", as_sets=similarity == "jaccard")
    job = as_job(checked.height, k, threads, rows)
    if not (job.rows and len(checked.columns)):
        return job.nothing(checked.height)

    from recommender.core.kernel.sharding import compute

    shared = {**checked.arrays(), "similarity": np.array(similarity), "shrink": np.array(float(shrink))}
    found = compute(_plan(shared), job, "neighbours", shared)
    np.minimum(found.data, 1, out=found.data)  # Rounding can carry equal rows just past 1.
    return found


def step_from(shared: Arrays) -> Step:
    from recommender.core.kernel.sharding import step_of

    return step_of(_plan(shared))


def _plan(shared: Arrays) -> Plan:
    """Take the fast path wherever one sum for each pair is enough."""
    from recommender.core.kernel.layout import rescaled, transposed
    from recommender.core.kernel.moments import Measure, most_similar
    from recommender.core.kernel.sums import Overlap, Scoring, largest_sums

    similarity, shrink = str(shared["similarity"]), float(shared["shrink"])
    cosine, pearson, jaccard = similarity == "cosine", similarity == "pearson", similarity == "jaccard"
    matrix, squares = rescaled(Rows.load(shared), centre=pearson)
    if cosine and not shrink:
        overlap = None
    elif (cosine or jaccard) and matrix.values is None:
        overlap = Overlap(jaccard, np.float32(shrink))
    else:
        return most_similar(matrix, squares, Measure(whole_rows=cosine, centred=pearson, shrink=shrink))
    scale = squares if jaccard else 1 / np.sqrt(np.where(squares > 0, squares, 1))
    matrix = matrix.with_values_as(np.float32)
    return largest_sums(matrix, transposed(matrix), Scoring(scale, scale, skip_diagonal=True, overlap=overlap))
