"""Auto as the site grows: `python -m benchmarks.auto [SMALL LARGE]`, in numbers of interactions."""

import resource
import sys
import time
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.timing import race, seconds, skewed_feedback
from recommender.core.codes import Kind
from recommender.core.data import DAY, Dataset, Histories, Log
from recommender.strategies import Auto

NOW, LISTS, BATCH, SINCE_THE_BUILD = 1.7e9, 100, 2000, 2000


def site(size, rng):
    """A year of reads and likes, most of them soon after publication. There are 20 for each reader and each item."""
    count = size // 20
    reader, item = skewed_feedback(count, count, size)
    published = NOW - 365 * DAY * rng.random(count)
    when = published[item] + (NOW - published[item]) * rng.random(size) ** 6
    log = Log.of(reader, item, np.where(rng.random(size) < 0.2, Kind.LIKE, Kind.READ), 1, when)
    return replace(Dataset.of(log, count, count, now=NOW), published=published)


def measure(size):
    """CPU seconds for each job."""
    rng, auto, clock, arrays = np.random.default_rng(0), Auto(), time.process_time, {}
    data = site(size, rng)

    def rebuild():
        arrays.update(auto.fit(replace(data), dict(arrays)))

    times = {"first fit": seconds(rebuild, clock), "routine fit": seconds(rebuild, clock)}
    recent = Log.of(*rng.integers(data.n_items, size=(2, SINCE_THE_BUILD)), Kind.READ, 1, NOW + 1)
    scene = replace(data.scene(), now=NOW + 60, recent=recent.settled().in_order())
    scorer = auto.scorer(arrays, scene)
    everyone = data.histories(rng.integers(data.n_readers, size=BATCH)).latest(scorer.history_limit)
    usual = [everyone.take(np.array([row])) for row in range(LISTS)]
    reads = Log.of(0, rng.choice(data.n_items, min(10_000, data.n_items // 2), replace=False), Kind.READ, 1, NOW)
    avid = Histories.of(reads, np.array([-1])).latest(scorer.history_limit)
    narrow, wide = np.arange(0, data.n_items, 1000), np.arange(0, data.n_items, 2)
    jobs = {
        "scorer": [partial(auto.scorer, arrays, scene)],
        "list": [partial(scorer.rank, history, 10) for history in usual],
        "list after 10,000 reads": [partial(scorer.rank, avid, 10)] * LISTS,
        "list within 1 item in 1,000": [partial(scorer.rank, history, 10, narrow) for history in usual],
        "list within half the items": [partial(scorer.rank, history, 10, wide) for history in usual],
        f"{BATCH:,} lists": [partial(scorer.rank, everyone, 10)],
    }
    totals = race({name: lambda calls=calls: [call() for call in calls] for name, calls in jobs.items()}, clock=clock)
    build, peak = sum(array.nbytes for array in arrays.values()), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"{size:,} interactions: a build of {build / 1e6:,.0f} MB, and a peak of {peak / 1e3:,.0f} MB", flush=True)
    return times | {name: total / len(jobs[name]) for name, total in totals.items()}


if __name__ == "__main__":
    small, large = map(measure, map(int, sys.argv[1:] or (1_000_000, 10_000_000)))
    for job in small:
        print(f"{job}: {small[job] * 1e3:,.2f} ms, then {large[job] * 1e3:,.2f} ms ({large[job] / small[job]:.1f}x)")
