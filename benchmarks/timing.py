"""What the benchmarks share: a fair race, peak memory and synthetic feedback."""

import statistics
import time
import tracemalloc
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    began = clock()
    work()
    return clock() - began


def race(
    contestants: Mapping[str, Callable[[], object]], rounds: int = 5, clock: Callable[[], float] = time.perf_counter
) -> dict[str, float]:
    """Each contestant's median seconds, after one warm-up. Runs take turns, so that noise falls on all alike."""
    runs = [{name: seconds(work, clock) for name, work in contestants.items()} for _ in range(rounds + 1)]
    return {name: statistics.median(run[name] for run in runs[1:]) for name in contestants}


def peak_megabytes(work: Callable[[], object]) -> float:
    """The most that `work` holds at once through Python and NumPy. A C library's own memory is not seen."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def skewed_feedback(readers: int, items: int, size: int, seed: int = 0) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The readers and items of `size` distinct pairs, in random order.

    As on a real site, a few readers and items take much of the feedback: their shares are log-normal.
    """
    if size > readers * items // 2:
        raise ValueError(f"{size} pairs would fill over half of {readers} readers by {items} items.")
    rng = np.random.default_rng(seed)
    shares = [rng.lognormal(0, spread, count) for count, spread in ((readers, 1.0), (items, 1.3))]
    pairs = np.empty(0, np.int64)
    while len(pairs) < size:
        reader, item = (rng.choice(len(share), size, p=share / share.sum()) for share in shares)
        pairs = np.sort(np.concatenate([pairs, reader * items + item]))
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    reader, item = np.divmod(rng.permutation(pairs)[:size], items)
    return reader.astype(np.int32), item.astype(np.int32)
