"""Keywords and related items as the site grows: `python -m benchmarks.content [SMALL LARGE]`, in numbers of items."""

import sys
import time
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.timing import race, seconds, skewed_feedback
from recommender.core.arrays import part
from recommender.core.codes import Kind
from recommender.core.data import Corpus, Dataset, Document, Log
from recommender.core.related import Related, fit_related
from recommender.core.text import Keywords
from recommender.strategies import Content

VOCABULARY, WORDS, CHANGED, LISTS = 50_000, 60, 0.01, 200


def documents(count, rng):
    """Made-up words, with Zipf's frequencies."""
    vocabulary = np.array([f"w{number}x" for number in range(VOCABULARY)], object)
    rows = (vocabulary[(VOCABULARY ** rng.random(WORDS)).astype(int)] for _ in range(count))
    return [Document((" ".join(row[:6]), f"<p>{' '.join(row[6:])}</p>"), (row[0],)) for row in rows]


def measure(size):
    """CPU seconds for each job."""
    rng, content, clock = np.random.default_rng(0), Content(), time.process_time
    texts, readers = documents(size, rng), size // 5
    data = Dataset.of(Log.of(*skewed_feedback(readers, size, 2 * size), Kind.LIKE, 1, 0), readers, size)
    arrays = {}

    def rebuild():
        arrays.update(content.fit(replace(data, corpus=Corpus.of(texts)), dict(arrays)))

    times = {"first build": seconds(rebuild, clock)}
    texts[: int(CHANGED * size)] = documents(int(CHANGED * size), rng)
    times["rebuild"] = seconds(rebuild, clock)

    scene = data.scene()
    scorer = content.scorer(arrays, scene)
    related = Related(fit_related(data), Keywords(part("keywords", arrays), scene), scene)
    sample = data.log[rng.integers(len(data.log), size=LISTS)]
    histories = [data.histories(reader).latest(scorer.history_limit) for reader in sample.reader[:, None]]
    jobs = {
        "reader's list": [partial(scorer.rank, history, 10) for history in histories],
        "related list": [partial(related.similar, item, 10) for item in sample.item.tolist()],
    }
    totals = race({name: lambda calls=calls: [call() for call in calls] for name, calls in jobs.items()}, clock=clock)
    print(f"{size:,} items: {sum(array.nbytes for array in arrays.values()) / size:.0f} bytes an item")
    return times | {name: total / LISTS for name, total in totals.items()}


if __name__ == "__main__":
    small, large = map(measure, map(int, sys.argv[1:] or (50_000, 500_000)))
    for job in small:
        print(f"{job}: {small[job] * 1e3:,.2f} ms, then {large[job] * 1e3:,.2f} ms ({large[job] / small[job]:.1f}x)")
