"""Made-up sites with a planted answer, for the tests of Auto. Item `i` and reader `i` belong to topic `i % 3`."""

from dataclasses import replace

import numpy as np

from recommender.core.codes import Kind
from recommender.core.data import DAY, Corpus, Dataset, Document, Histories, Log
from recommender.strategies import Auto

NOW = 1_700_000_000.0
WORDS = [
    ["sourdough", "flour", "oven", "yeast", "crust", "knead", "starter", "rye", "loaf", "proof", "crumb", "gluten"],
    [
        "sky",
        "comet",
        "orbit",
        "nebula",
        "planet",
        "lens",
        "galaxy",
        "sun",
        "moon",
        "mirror",
        "quasar",
        "meteor",
    ],
    [
        "sql",
        "index",
        "vacuum",
        "query",
        "table",
        "join",
        "replica",
        "schema",
        "tuple",
        "buffer",
        "backup",
        "shard",
    ],
]


def documents(n):
    chance = np.random.default_rng(1)
    return [
        Document((" ".join([*chance.choice(WORDS[item % 3], 4, replace=False), f"no{item}x"]),)) for item in range(n)
    ]


def topics(n_readers=60, n_items=60, each=8, text=True):
    """Each reader likes some items of their topic. Nothing has a time."""
    chance = np.random.default_rng(0)
    items = [chance.choice(np.arange(reader % 3, n_items, 3), each, replace=False) for reader in range(n_readers)]
    log = Log.of(np.arange(n_readers).repeat(each), np.concatenate(items), Kind.LIKE, 1, 0)
    data = Dataset.of(log, n_readers, n_items, now=NOW)
    return replace(data, corpus=Corpus.of(documents(n_items))) if text else data


def magazine(wait_days, n_events=2500, days=120):
    """Two items a day. Readers choose those of their topic, about `wait_days` after publication."""
    chance = np.random.default_rng(0)
    published = NOW - np.linspace(days, 0, 2 * days) * DAY
    item = chance.integers(len(published), size=n_events)
    reader = 3 * chance.integers(40, size=n_events) + item % 3
    time = published[item] + (wait_days + chance.exponential(1, n_events)) * DAY
    liked = chance.random(n_events) < 0.3
    log = Log.of(reader, item, np.where(liked, Kind.LIKE, Kind.READ), 1, time)[time < NOW]
    return replace(Dataset.of(log, 120, len(published), now=NOW), published=published)


def newcomer(*events):
    """A reader that no build has seen, from (item, kind, value) in order of time."""
    item, kind, value = zip(*events, strict=True)
    return Histories.of(Log.of(0, item, kind, value, NOW - np.arange(len(item), 0, -1) * 60), np.array([-1]))


def likes(*items):
    return newcomer(*((item, Kind.LIKE, 1) for item in items))


def scorer(data, variety=0.2, **changes):
    return Auto(variety).scorer(Auto().fit(data, {}), replace(data.scene(), **changes))


def with_fresh(data, *texts, published=NOW):
    """The changes to a scene that add items which the build has not seen."""
    return {
        "fresh": [Document((text,)) for text in texts],
        "published": np.append(data.published, [published] * len(texts)),
        "listed": np.append(data.listed, [True] * len(texts)),
    }
