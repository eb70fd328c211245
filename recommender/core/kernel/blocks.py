"""Shares a product's rows among threads, in blocks of equal work, and joins what they find."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from recommender.core.kernel.inputs import Array, Found, Job, Rows
from recommender.core.kernel.jit import helper
from recommender.core.kernel.layout import work_per_row
from recommender.core.kernel.selection import Candidates, keep_best

BLOCKS_PER_THREAD = 16
SMALLEST_BLOCK = 500_000  # In multiplications: less is not worth handing to a thread.
ROW_OVERHEAD = 1_000  # What choosing a row's best costs, in multiplications.


class Block(NamedTuple):
    """Consecutive rows, the work in each, and room for their results as a small CSR matrix."""

    first: int
    work: Array
    k: int
    starts: Array
    columns: Array
    scores: Array


class Plan(NamedTuple):
    """A product that is laid out, so that `fill` can compute any block of its rows."""

    fill: Callable[[Block], None]
    left: Rows
    right: Rows


@helper
def store_best(block: Block, offset: int, candidates: Candidates, count: int) -> None:
    """Make the best of `count` candidates the block's next row."""
    start, kept = block.starts[offset], keep_best(candidates, count, block.k)
    for at in range(kept):
        place = np.uint64(start + at)
        block.columns[place], block.scores[place] = candidates.columns[at], candidates.scores[at]
    block.starts[offset + 1] = start + kept


def run(plan: Plan, job: Job) -> Found:
    """Compute all of the job's rows. No row's result depends on the block that it falls in."""
    fill, left, right = plan
    work, k = work_per_row(left, right, job.rows), min(job.k, right.width)
    room = _offsets(np.minimum(work, k))
    columns, scores = np.empty(room[-1], np.int32), np.empty(room[-1], np.float32)

    def filled(bounds: tuple[int, int]) -> Block:
        first, last = bounds
        mine, starts = slice(room[first], room[last]), np.zeros(last - first + 1, np.int64)
        block = Block(job.rows.start + first, work[first:last], k, starts, columns[mine], scores[mine])
        fill(block)
        return block

    bounds, counts, end = split(work, job.threads * BLOCKS_PER_THREAD), [], 0
    # The pool lives for this call only, so a forked process inherits none.
    with ThreadPoolExecutor(job.threads) as pool:
        spread = pool.map if min(job.threads, len(bounds)) > 1 else map
        for block in spread(filled, bounds):
            # Rows that found fewer than k leave gaps. Closing them touches only blocks that are done.
            size = block.starts[-1]
            columns[end : end + size], scores[end : end + size] = block.columns[:size], block.scores[:size]
            counts.append(np.diff(block.starts))
            end += size
    return as_found(scores[:end], columns[:end], np.concatenate(counts), right.width)


def as_found(scores: Array, columns: Array, counts: Array, width: int) -> Found:
    starts: Array = _offsets(counts).astype(sparse.get_index_dtype(maxval=len(scores)))
    return sparse.csr_array((scores, columns, starts), shape=(len(counts), width))


def split(work: Array, most: int) -> list[tuple[int, int]]:
    """The bounds of at most so many runs of rows, of about equal work."""
    before = _offsets(work + ROW_OVERHEAD)
    count = min(most, before[-1] // SMALLEST_BLOCK + 1)
    edges = np.searchsorted(before, np.linspace(0, before[-1], count + 1))
    return list(pairwise(np.unique(edges).tolist()))


def _offsets(sizes: Array) -> Array:
    return np.concatenate([[0], np.cumsum(sizes)])
