"""From the data to the figures, as plain values that are ready for JSON."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from recommender.core.auto.cases import is_timed
from recommender.core.data import Dataset, Log
from recommender.core.evaluation import metrics, splits
from recommender.core.evaluation.bootstrap import MIN_READERS, Bootstrap, Draws
from recommender.core.evaluation.replay import replay
from recommender.core.evaluation.trial import Guesses, Lists, Trial, run_trial
from recommender.core.scoring import Method

RIVALS = ("newest", "trending", "popular")
SEGMENTS = ("new_readers", "regular_readers", "fresh_items", "old_items")
# These bound the cost on a large site: the feedback to train on, and the lists to ask for.
MOST_EVENTS, MOST_CASES = 2_000_000, 10_000


class NoTimes(ValueError):
    """A replay was asked for, and the feedback has no past to replay."""


@dataclass(frozen=True, eq=False)
class Plan:
    split: Literal["replay", "random"] | None = None  # None: replay if the feedback has times
    folds: int | None = None
    test: Log | None = None
    days: float | None = None
    n: int = 10
    all_readers: bool = False
    seed: int = 0


def evaluate(data: Dataset, methods: Mapping[str, Method], plan: Plan) -> dict[str, Any]:
    """`methods` includes the baselines, and the verdict is on the first of them all."""
    share = 1.0 if plan.all_readers or plan.test is not None else min(MOST_EVENTS / max(len(data.log), 1), 1.0)
    if share < 1:
        kept = np.random.default_rng(plan.seed).random(data.n_readers) < share
        data = replace(data, log=data.log[kept[data.log.reader]])
    split = _split(data, plan)
    trial = run_trial(split, methods, plan.n, None if plan.all_readers else MOST_CASES, plan.seed)
    first = next(iter(methods))
    everyone = [rows.reader for rows in (trial.lists[first], trial.guesses.get(first)) if rows]
    bootstrap = Bootstrap(np.concatenate(everyone), plan.seed)
    overall, ndcg = _summary(trial, bootstrap, None)
    return {
        "protocol": split.protocol,
        "details": {**split.details, "trained_share": share, "is_sampled": trial.is_sampled},
        "n": plan.n,
        **overall,
        "verdict": _verdict(first, ndcg, [name for name in RIVALS if name != first]),
        "segments": {segment: _summary(trial, bootstrap, segment)[0] for segment in SEGMENTS},
    }


def _split(data: Dataset, plan: Plan) -> splits.Split:
    if plan.test is not None:
        return splits.given_split(data, plan.test)
    if plan.folds:
        return splits.k_folds(data, plan.folds, plan.seed)
    if plan.split != "random" and is_timed(data):
        return replay(data, plan.days)
    if plan.split == "replay" or plan.days:
        raise NoTimes("A replay needs feedback with times, and most of them spread over more than a day.")
    return splits.random_split(data, plan.seed)


def _summary(trial: Trial, bootstrap: Bootstrap, segment: str | None) -> tuple[dict[str, Any], dict[str, Draws]]:
    """The figures of everyone or of one segment, and each strategy's draws of NDCG."""
    figures: dict[str, dict[str, Draws]] = {}
    n_guesses = 0
    for name, all_lists in trial.lists.items():
        lists = _lists_of(all_lists, segment)
        lengths = np.count_nonzero(lists.items >= 0, axis=1)
        accuracy = metrics.accuracy(lists.hits, lists.wanted)
        figures[name] = {metric: bootstrap.mean(lists.reader, values) for metric, values in accuracy.items()} | {
            "coverage": bootstrap.coverage(lists.reader, lists.items, trial.on_offer),
            "novelty": bootstrap.mean(lists.reader, lists.surprise, lengths),
            "popularity_bias": bootstrap.mean(lists.reader, lists.in_head, lengths),
        }
        if name in trial.guesses:
            guesses = _guesses_of(trial.guesses[name], segment)
            figures[name]["rmse"] = bootstrap.mean(guesses.reader, guesses.error**2).root()
            figures[name]["mae"] = bootstrap.mean(guesses.reader, abs(guesses.error))
            n_guesses = len(guesses.error)
    summary = {
        "cases": len(lists.reader),
        "readers": len(np.unique(lists.reader)),
        "predictions": n_guesses,
        "strategies": {
            name: {metric: each.estimate() for metric, each in row.items()} for name, row in figures.items()
        },
    }
    return summary, {name: row["ndcg"] for name, row in figures.items()}


def _lists_of(lists: Lists, segment: str | None) -> Lists:
    """For a segment of items, the lists stay as they are, and only the choices of such items count."""
    if segment == "fresh_items":
        lists = lists._replace(hits=lists.fresh_hits, wanted=lists.wanted_fresh)
    elif segment == "old_items":
        lists = lists._replace(hits=lists.hits & ~lists.fresh_hits, wanted=lists.wanted - lists.wanted_fresh)
    chosen = {"new_readers": lists.is_new, "regular_readers": ~lists.is_new}.get(segment or "", lists.wanted > 0)
    return Lists._make(column[chosen] for column in lists)


def _guesses_of(guesses: Guesses, segment: str | None) -> Guesses:
    if segment is None:
        return guesses
    chosen = (guesses.is_new, ~guesses.is_new, guesses.is_fresh, ~guesses.is_fresh)[SEGMENTS.index(segment)]
    return Guesses._make(column[chosen] for column in guesses)


def _verdict(name: str, ndcg: Mapping[str, Draws], rivals: Collection[str]) -> dict[str, Any]:
    """How the strategy's NDCG stands against each baseline's, the strongest first, on the same draws of readers."""
    against = []
    for rival in sorted(rivals, key=lambda rival: -ndcg[rival].figures[0]):
        difference = (ndcg[name] - ndcg[rival]).estimate()
        if difference["low"] is not None and difference["high"] is not None:
            outcome = "better" if difference["low"] > 0 else "worse" if difference["high"] < 0 else "unclear"
            ratio = (ndcg[name] / ndcg[rival]).estimate()
            against.append({"baseline": rival, "outcome": outcome, "difference": difference, "ratio": ratio})
    outcomes = {each["outcome"] for each in against}
    outcome = next((each for each in ("worse", "unclear", "better") if each in outcomes), "too_little_data")
    return {"strategy": name, "outcome": outcome, "against": against, "readers_needed": MIN_READERS}
