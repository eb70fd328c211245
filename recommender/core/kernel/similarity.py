"""Each row's most similar other rows."""

from numbers import Real

import numpy as np

from recommender.core.kernel.inputs import Found, Job, Matrix, Rows, as_job, as_rows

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
    found = _search(checked, similarity, float(shrink), job)
    np.minimum(found.data, 1, out=found.data)  # Rounding can carry equal rows just past 1.
    return found


def _search(matrix: Rows, similarity: str, shrink: float, job: Job) -> Found:
    """Take the fast path wherever one sum for each pair is enough."""
    from recommender.core.kernel.layout import rescaled, transposed
    from recommender.core.kernel.moments import Measure, most_similar
    from recommender.core.kernel.sums import Overlap, Scoring, largest_sums

    cosine, pearson, jaccard = similarity == "cosine", similarity == "pearson", similarity == "jaccard"
    matrix, squares = rescaled(matrix, centre=pearson)
    if cosine and not shrink:
        overlap = None
    elif (cosine or jaccard) and matrix.values is None:
        overlap = Overlap(jaccard, np.float32(shrink))
    else:
        return most_similar(matrix, squares, Measure(whole_rows=cosine, centred=pearson, shrink=shrink), job)
    scale = squares if jaccard else 1 / np.sqrt(np.where(squares > 0, squares, 1))
    matrix = matrix.with_values_as(np.float32)
    return largest_sums(matrix, transposed(matrix), Scoring(scale, scale, skip_diagonal=True, overlap=overlap), job)
