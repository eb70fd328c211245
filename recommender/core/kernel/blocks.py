"""Shares a product's rows among threads, in blocks of equal work, and joins what they find."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from scipy import sparse

from recommender.core.kernel import loops
from recommender.core.kernel.inputs import Array, Job, Rows

# Fills (first row, each row's work, k, columns, scores, counts), and returns how many entries it wrote.
Block: TypeAlias = Callable[[int, Array, int, Array, Array, Array], int]

BLOCKS_PER_THREAD = 16
SMALLEST_BLOCK = 500_000  # In multiplications: less is not worth handing to a thread.
ROW_OVERHEAD = 1_000  # What choosing a row's best costs, in multiplications.


def run(block: Block, left: Rows, right: Rows, job: Job) -> "sparse.csr_array[np.float32]":
    """Call `block` on all of the job's rows. No row's result depends on the block that it falls in."""
    height, k = len(job.rows), min(job.k, right.width)
    work = np.empty(height, np.int64)
    loops.count_work(left.starts[job.rows.start :], left.columns, right.sizes, work)
    room = _offsets(np.minimum(work, k))
    columns, scores = np.empty(room[-1], np.int32), np.empty(room[-1], np.float32)
    counts = np.empty(height, np.int64)

    def fill(bounds: tuple[int, int]) -> slice:
        first, last = bounds
        mine = slice(room[first], room[last])
        written = block(job.rows.start + first, work[first:last], k, columns[mine], scores[mine], counts[first:last])
        return slice(mine.start, mine.start + written)

    blocks, end = _split(work, job.threads), 0
    with ThreadPoolExecutor(job.threads) as pool:
        spread = pool.map if min(job.threads, len(blocks)) > 1 else map
        # Rows that found fewer than k leave gaps. Closing them touches only blocks that are done.
        for found in spread(fill, blocks):
            start, end = end, end + found.stop - found.start
            if start != found.start:
                columns[start:end], scores[start:end] = columns[found], scores[found]
    starts = _offsets(counts).astype(sparse.get_index_dtype(maxval=end))
    return sparse.csr_array((scores[:end], columns[:end], starts), shape=(height, right.width))


def _split(work: Array, threads: int) -> list[tuple[int, int]]:
    before = _offsets(work + ROW_OVERHEAD)
    count = min(threads * BLOCKS_PER_THREAD, before[-1] // SMALLEST_BLOCK + 1)
    edges = np.searchsorted(before, np.linspace(0, before[-1], count + 1))
    return list(pairwise(np.unique(edges).tolist()))


def _offsets(sizes: Array) -> Array:
    return np.concatenate([[0], np.cumsum(sizes)])
