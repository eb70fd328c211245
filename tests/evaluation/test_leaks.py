"""The future is planted where a careless evaluation would let a strategy find it."""

from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from recommender.core.codes import Kind
from recommender.core.data import DAY, HOUR, Dataset, Log
from recommender.core.evaluation.report import Plan, evaluate
from recommender.core.scoring import Scorer
from recommender.strategies import BASELINES, Auto, Strategy
from tests.evaluation.logs import START, clubs, value

ITEMS, DAYS = 400, 60


def flash_crowds():
    """Each day, a crowd reads one old item that nothing earlier points to. Only hindsight can list it."""
    chance = np.random.default_rng(0)
    readers = np.concatenate([chance.choice(300, 12, replace=False) for _ in range(DAYS)])
    items = chance.permutation(ITEMS)[:DAYS].repeat(12)
    times = START // HOUR * HOUR + np.arange(DAYS).repeat(12) * DAY + 50 * 60
    data = Dataset.of(Log.of(readers, items, Kind.READ, 1, times), 300, ITEMS, now=times.max())
    anonymous = Log.of(-1, items[::12], Kind.READ, 500, times[::12] // HOUR * HOUR + HOUR / 2)
    return replace(data, published=np.full(ITEMS, START - 100 * DAY), anonymous=anonymous)


class Hindsight(Scorer):
    def __init__(self, arrays, scene):
        super().__init__(scene)
        self.seen = arrays["seen"]

    def scores(self, history):
        recent = np.concatenate([self.scene.recent.item, self.scene.recent_anonymous.item])
        return self.seen + np.bincount(recent, minlength=self.scene.n_items)


@dataclass(frozen=True)
class Cheat(Strategy):
    """Lists whatever anyone was seen to read: in the log, among the anonymous reads, or by an earlier fit."""

    fits: list = field(default_factory=list)

    def fit(self, data, previous):
        self.fits.append((data.now, previous.get("now")))
        seen = np.bincount(np.append(data.log.item, data.anonymous.item), minlength=data.n_items)
        return {"seen": seen + previous.get("seen", 0.0) / 1000, "now": data.now}

    def scorer(self, arrays, scene):
        return Hindsight(arrays, scene)


def test_a_replay_does_not_reward_a_leak_that_a_random_split_does():
    methods = {"cheat": Cheat(), "auto": Auto(), **BASELINES}
    leaky = evaluate(flash_crowds(), methods, Plan(split="random", n=60))
    replayed = evaluate(flash_crowds(), methods, Plan(n=60))
    assert value(leaky, "cheat", "recall") > 0.95
    assert replayed["protocol"] == "replay" and replayed["cases"] > 100
    # What is not yet read can be listed only by luck, among the 400 items.
    assert value(replayed, "cheat", "mrr") < 0.02
    assert all(value(replayed, name, "recall") < 0.35 for name in methods)


def test_changing_the_future_leaves_the_first_lists_as_they_were():
    class Recorded(Auto):
        def scorer(self, arrays, scene):
            scorer = super().scorer(arrays, scene)
            rank = scorer.rank
            scorer.rank = lambda *args: lists.append(found := rank(*args)) or found
            return scorer

    data, runs = clubs(), []
    later = data.log.time > evaluate(data, BASELINES, Plan(days=1))["details"]["first"] + DAY
    assert later.any()
    for items in data.log.item, np.where(later, 59 - data.log.item % 3, data.log.item):
        lists = []
        # The order and the times stay, so that the moments do too.
        log = replace(data.log, item=items, kind=np.where(later, Kind.READ, data.log.kind))
        evaluate(replace(data, log=log), {"auto": Recorded(), **BASELINES}, Plan(days=1))
        runs.append([(each.item.tolist(), each.score.tolist()) for each in lists])
    assert runs[0][0] == runs[1][0] and runs[0][1:] != runs[1][1:]


def test_a_fit_inherits_only_from_an_earlier_moment():
    cheat = Cheat()
    evaluate(clubs(), {"cheat": cheat, **BASELINES}, Plan())
    moments, inherited = zip(*cheat.fits, strict=True)
    assert len(moments) > 2 and list(moments) == sorted(moments)
    assert inherited == (None, *moments[:-1])


@pytest.mark.parametrize("plan", [Plan(folds=3), Plan(split="random")])
def test_a_fold_inherits_nothing(plan):
    cheat = Cheat()
    evaluate(clubs(), {"cheat": cheat, **BASELINES}, plan)
    assert {inherited for _, inherited in cheat.fits} == {None}
