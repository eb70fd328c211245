"""Times every feature through every interface that users call.

    python -m benchmarks.doors [--sizes 15000 1000000 10000000] [--databases sqlite postgresql] [--only list like]

Each group of steps runs in a process of its own, whose peak memory is reported with it.
"""

import argparse
import statistics
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.site import fill, in_child, scratch_site
from benchmarks.timing import seconds


class Timing(NamedTuple):
    step: str
    seconds: float
    slowest: float
    queries: float


Steps = Callable[[Path], Iterator[tuple[str, Iterable[Callable[[], object]]]]]


def measure(steps: Steps, folder: Path) -> list[Timing]:
    """The median and the longest time, and the median queries, of each step's calls."""
    from django.db import connection

    timings = []
    for name, calls in steps(folder):
        times, queries = [], []
        for call in calls:
            queries.append(0)

            def count(execute, *arguments, queries=queries):
                queries[-1] += 1
                return execute(*arguments)

            with connection.execute_wrapper(count):
                times.append(seconds(call))
        timings.append(Timing(name, statistics.median(times), max(times), statistics.median(queries)))
    return timings


def run(database: str, size: int, only: list[str]) -> None:
    with scratch_site(database) as folder:
        from benchmarks.steps import GROUPS, NEEDED

        readers, items = max(size // 33, 50), max(size // 20, 50)
        print(f"\n{database}: {size:,} interactions, {readers:,} readers, {items:,} items\n")
        print("| Step | Median ms | Slowest ms | Queries | Peak MB |\n|---|---:|---:|---:|---:|", flush=True)
        in_child(fill, readers, items, size, folder / "feedback.csv")
        for name, steps in GROUPS.items():
            if not only or name in only or name in NEEDED:
                timings, peak = in_child(measure, steps, folder)
                for step, *times, queries in timings:
                    median, slowest = (f"{took * 1000:,.{2 if took < 0.1 else 0}f}" for took in times)
                    print(f"| {step} | {median} | {slowest} | {queries:g} | {peak:,.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[15_000, 1_000_000, 10_000_000])
    parser.add_argument("--databases", nargs="+", default=["sqlite", "postgresql"])
    parser.add_argument("--only", nargs="+", default=[], help="Groups of steps to run, after the import and a rebuild.")
    options = parser.parse_args()
    for database in options.databases:
        for size in options.sizes:
            in_child(run, database, size, options.only)


if __name__ == "__main__":
    main()
