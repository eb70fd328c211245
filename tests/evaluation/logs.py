"""Small logs with a known answer."""

import numpy as np

from recommender.core.codes import Kind
from recommender.core.data import DAY, Dataset, Log
from recommender.strategies import BASELINES, ItemKNN

START = 1_700_000_000
METHODS = {"knn": ItemKNN(k=20), **BASELINES}


def clubs(n_readers=90, n_items=60, each=10, days=40, seed=0):
    """Reader and item `row` belong to the club `row % 3`, and readers like items of their own club."""
    chance = np.random.default_rng(seed)
    readers = np.arange(n_readers).repeat(each)
    items = np.concatenate([chance.choice(np.arange(row % 3, n_items, 3), each, False) for row in range(n_readers)])
    times = START + chance.random(len(items)) * days * DAY if days else 0
    return Dataset.of(Log.of(readers, items, Kind.LIKE, 1, times), n_readers, n_items, now=START + days * DAY)


def opinions(kind, n_readers=60, n_items=40, seed=0):
    """Readers think well of their own club's items and badly of the other's. There are no times."""
    chance = np.random.default_rng(seed)
    readers, items = np.nonzero(chance.random((n_readers, n_items)) < 0.6)
    fond = (readers % 2 == items % 2) ^ (chance.random(len(items)) < 0.1)
    values = np.where(fond, 1, -1) if kind == Kind.LIKE else np.where(fond, 4, 1) + chance.integers(2, size=len(items))
    return Dataset.of(Log.of(readers, items, kind, values, 0), n_readers, n_items)


def value(report, strategy, metric="ndcg"):
    return report["strategies"][strategy][metric]["value"]
