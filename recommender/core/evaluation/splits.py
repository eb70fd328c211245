"""Ways to hide part of the feedback. No reader-item pair is ever on both sides."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from recommender.core.arrays import Ints, Mask
from recommender.core.data import Dataset, Log

HELD_OUT = 0.2


@dataclass(frozen=True, eq=False)
class Round:
    """What the strategies may learn from, and the feedback that they are then judged on."""

    known: Dataset
    hidden: Log


@dataclass(frozen=True, eq=False)
class Split:
    protocol: str
    rounds: Iterable[Round]  # made one at a time, since each holds a copy of the log
    n_rounds: int
    details: dict[str, float] = field(default_factory=dict)


def random_split(data: Dataset, seed: int = 0) -> Split:
    """Hide a random fifth of the pairs."""
    return Split("random", [_hiding(data, _folds(data.log, round(1 / HELD_OUT), seed) == 0)], 1)


def k_folds(data: Dataset, k: int, seed: int = 0) -> Split:
    """Hide each pair once, a k-th of them at a time."""

    def rounds() -> Iterator[Round]:
        folds = _folds(data.log, k, seed)
        for fold in range(k):
            yield _hiding(data, folds == fold)

    return Split("folds", rounds(), k, {"folds": k})


def given_split(data: Dataset, test: Log) -> Split:
    """Judge on the rows of `test`, less those whose pair the data already has."""
    test = test.settled()
    overlap = np.isin(test.pairs(), data.log.pairs())
    return Split("test file", [Round(data, test[~overlap])], 1, {"overlap": int(overlap.sum())})


def _folds(log: Log, k: int, seed: int) -> Ints:
    pairs, places = np.unique(log.pairs(), return_inverse=True)
    folds: Ints = np.random.default_rng(seed).permutation(len(pairs))[places] % k
    return folds


def _hiding(data: Dataset, hidden: Mask) -> Round:
    return Round(replace(data, log=data.log[~hidden]), data.log[hidden])
