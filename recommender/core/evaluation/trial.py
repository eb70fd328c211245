"""Trains the strategies on each round, and asks them through the code that serves readers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints, Mask
from recommender.core.codes import Kind
from recommender.core.data import DAY, Dataset, Log
from recommender.core.evaluation import metrics
from recommender.core.evaluation.splits import Split
from recommender.core.lists import Lineup
from recommender.core.ratings.averages import of_kind, predicted_kind
from recommender.core.scoring import Method

REGULAR_FROM = 5  # items in a reader's history
FRESH_FOR = 7 * DAY


class Lists(NamedTuple):
    """One row for each case: a reader at a moment."""

    reader: Ints
    is_new: Mask
    wanted: Ints  # how many items the reader went on to choose
    wanted_fresh: Ints
    items: Ints  # cases x n, padded with -1
    hits: Mask
    fresh_hits: Mask
    surprise: Floats  # summed over the list
    in_head: Floats  # likewise


class Guesses(NamedTuple):
    """One row for each hidden rating, or for each hidden like and dislike."""

    reader: Ints
    is_new: Mask
    is_fresh: Mask
    error: Floats


@dataclass(frozen=True, eq=False)
class Trial:
    lists: dict[str, Lists]
    guesses: dict[str, Guesses]  # empty where there is nothing to predict
    on_offer: int
    is_sampled: bool


def run_trial(split: Split, methods: Mapping[str, Method], n: int, most_cases: int | None, seed: int = 0) -> Trial:
    """`methods` includes the baselines, under their usual names."""
    chance, fitted, is_sampled = np.random.default_rng(seed), dict[str, Arrays](), False
    lists: dict[str, list[Lists]] = {name: [] for name in methods}
    guesses: dict[Kind, dict[str, list[Guesses]]] = {}
    offered, has_dislikes = [], False
    for each in split.rounds:
        known, hidden = each.known, each.hidden
        readers = np.unique(hidden.reader)
        if most_cases and len(readers) > (share := max(most_cases // split.n_rounds, 1)):
            hidden, is_sampled = hidden[np.isin(hidden.reader, chance.choice(readers, share, replace=False))], True
        # A replay only moves forward, so the last fit knows nothing hidden. Another fold's fit would.
        previous = fitted if split.protocol == "replay" else {}
        fitted = {name: method.fit(known, previous.get(name, {})) for name, method in methods.items()}
        exam = Exam(known, hidden, Lineup(methods, fitted, known.scene()))
        offered.append(known.listed)
        has_dislikes = has_dislikes or any((of_kind(log, Kind.LIKE).value < 0).any() for log in (known.log, hidden))
        for name in methods:
            lists[name].append(exam.lists(name, n))
            if exam.kind == Kind.RATING or has_dislikes:
                guesses.setdefault(exam.kind, {}).setdefault(name, []).append(exam.guesses(name))
    # Errors on two scales cannot be added up. Once a site has ratings, those are what it predicts.
    predicted = guesses.get(Kind.RATING) or guesses.get(Kind.LIKE, {})
    joined = {name: Guesses(*_joined(parts)) for name, parts in predicted.items()}
    return Trial(
        lists={name: Lists(*_joined(parts)) for name, parts in lists.items()},
        guesses={name: found for name, found in joined.items() if len(found.error)},
        on_offer=int(np.count_nonzero(np.any(offered, axis=0))),
        is_sampled=is_sampled,
    )


class Exam:
    """One round's questions, which are the same for every strategy."""

    def __init__(self, known: Dataset, hidden: Log, lineup: Lineup) -> None:
        self.known, self.lineup = known, lineup
        self.is_new = np.bincount(known.log.first_touches().reader, minlength=known.n_readers) < REGULAR_FROM
        self.is_fresh = (known.published != 0) & (known.published > known.now - FRESH_FOR)
        popularity = np.bincount(known.interest.item, minlength=known.n_items)
        self.surprise = metrics.surprise(popularity, len(np.unique(known.interest.reader)))
        self.in_head = metrics.in_head(popularity, known.listed)

        chosen = hidden.interest(known.scale)
        self.chosen = chosen[known.listed[chosen.item]]
        self.readers, self.places = np.unique(self.chosen.reader, return_inverse=True)
        self.histories = known.histories(self.readers)

        has_opinions = (known.log.kind != Kind.READ).any()
        self.kind = predicted_kind(known.log) if has_opinions else Kind.LIKE
        self.opinions = of_kind(hidden, self.kind) if has_opinions else Log.empty()

    def lists(self, name: str, n: int) -> Lists:
        readers, size = self.readers, len(self.readers)
        items = self.lineup.recommend(name, self.histories, n).item if size else np.empty((0, n), np.int64)
        # A page never shows a repeat or an item that is not on offer, so neither earns anything here.
        items = np.where((items >= 0) & self.known.listed[items] & ~_repeats(items), items, -1)
        real = items >= 0
        hits = real & np.isin((readers.astype(np.int64)[:, None] << 32) | items, self.chosen.pairs())
        return Lists(
            reader=readers,
            is_new=self.is_new[readers],
            wanted=np.bincount(self.places, minlength=size),
            wanted_fresh=np.bincount(self.places[self.is_fresh[self.chosen.item]], minlength=size),
            items=items,
            hits=hits,
            fresh_hits=hits & self.is_fresh[items],
            surprise=(self.surprise[items] * real).sum(axis=1),
            in_head=(self.in_head[items] & real).sum(axis=1, dtype=np.float64),
        )

    def guesses(self, name: str) -> Guesses:
        asked, errors = self.opinions, np.zeros(0)
        if len(asked):
            readers, positions = np.unique(asked.reader, return_inverse=True)
            errors = self.lineup.predict(name, self.known.histories(readers), positions, asked.item) - asked.value
        return Guesses(asked.reader, self.is_new[asked.reader], self.is_fresh[asked.item], errors)


def _repeats(items: Ints) -> Mask:
    order = items.argsort(axis=1, kind="stable")
    repeats = np.zeros(items.shape, np.bool_)
    np.put_along_axis(repeats, order[:, 1:], np.diff(np.take_along_axis(items, order, axis=1)) == 0, axis=1)
    return repeats


def _joined(parts: Sequence[Lists | Guesses]) -> list[np.ndarray]:
    return [np.concatenate(column) for column in zip(*parts, strict=True)]
