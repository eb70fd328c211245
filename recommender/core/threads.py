"""Runs a compiled loop on every CPU."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


def usable_cpus() -> int:
    """The CPUs that this process may run on, which a container can limit."""
    return os.process_cpu_count() or 1


def share_out(loop: Callable[..., None], *arguments: object) -> None:
    """Call `loop(first, step, *arguments)` once for each CPU. Each call takes the rows `first::step`."""
    threads = usable_cpus()
    with ThreadPoolExecutor(threads) as pool:
        for share in [pool.submit(loop, first, threads, *arguments) for first in range(threads)]:
            share.result()
