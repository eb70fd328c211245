"""Runs a compiled loop on every CPU."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from recommender.core.kernel.inputs import usable_cpus


def share_out(loop: Callable[..., None], *arguments: object) -> None:
    """Call `loop(first, step, *arguments)` once for each CPU. Each call takes the rows `first::step`."""
    threads = usable_cpus()
    with ThreadPoolExecutor(threads) as pool:
        for share in [pool.submit(loop, first, threads, *arguments) for first in range(threads)]:
            share.result()
