import json
from dataclasses import dataclass, replace

import numpy as np
import pytest
from surprise import Prediction, accuracy

from recommender.core.codes import Kind
from recommender.core.data import DAY, Dataset, Log
from recommender.core.evaluation import report as reporting
from recommender.core.evaluation.portrait import portray
from recommender.core.evaluation.report import NoTimes, Plan, evaluate
from recommender.core.evaluation.splits import random_split
from recommender.core.scoring import Ranking, Scorer
from recommender.evaluation.wording import method, verdict
from recommender.strategies import BASELINES, Strategy, UserKNN
from tests.evaluation.logs import METHODS, START, clubs, opinions, value

NOTHING = {"value": None, "low": None, "high": None}


@dataclass(frozen=True)
class Fixed(Strategy):
    """The same entries for everyone, whatever the rules."""

    items: tuple = ()

    def fit(self, data, previous):
        return {}

    def scorer(self, arrays, scene):
        def rank(histories, n, among=None, near=None):
            ranking = Ranking.blank(len(histories), n)
            ranking.item[:, : len(self.items)] = self.items
            return ranking

        scorer = Scorer(scene)
        scorer.rank = rank
        return scorer


def everyone_chooses(*items, readers=12):
    test = Log.of(np.arange(readers).repeat(len(items)), items * readers, Kind.LIKE, 1, 0)
    return Dataset.of(Log.empty(), readers, 6), Plan(test=test, n=3)


@pytest.mark.parametrize(("data", "protocol"), [(clubs(), "replay"), (clubs(days=0), "random")])
def test_a_planted_taste_beats_the_baselines(data, protocol):
    report = evaluate(data, METHODS, Plan())
    assert (report["protocol"], report["verdict"]["outcome"]) == (protocol, "better")
    assert verdict(report).startswith("“knn” beats “") and "95% sure" in verdict(report)
    assert f"{report['cases']} lists of 10" in method(report)
    for figures in report["strategies"].values():
        assert "rmse" not in figures, "plain likes have nothing to predict"
        assert all(each["low"] <= each["value"] <= each["high"] for each in figures.values())
    assert value(report, "popular", "popularity_bias") > value(report, "knn", "popularity_bias")
    assert value(report, "popular", "novelty") < value(report, "knn", "novelty")
    assert value(report, "popular", "coverage") < value(report, "knn", "coverage")


def test_a_baseline_in_disguise_cannot_be_told_apart():
    report = evaluate(clubs(), {"twin": BASELINES["popular"], **BASELINES}, Plan())
    [twin] = [each for each in report["verdict"]["against"] if each["baseline"] == "popular"]
    assert (twin["outcome"], twin["difference"]) == ("unclear", {"value": 0, "low": 0, "high": 0})
    assert report["verdict"]["outcome"] != "better"


def test_a_worse_strategy_is_called_worse_and_a_baseline_of_zero_gives_no_ratio():
    data, plan = everyone_chooses(5)
    worse = evaluate(data, {"fixed": Fixed((0, 1, 2)), **BASELINES}, plan)
    assert verdict(worse).startswith(
        "“fixed” does worse than “newest”, “trending” and “popular”: its lists score 100% lower"
    )
    assert verdict(worse).endswith("(95% sure: 100% to 100% lower).")
    data, plan = everyone_chooses(0)
    assert "differs by +1.000" in verdict(evaluate(data, {"fixed": Fixed((0, 1, 2)), **BASELINES}, plan))


def test_an_empty_list_scores_zero_and_still_counts():
    data, plan = everyone_chooses(0)
    report = evaluate(data, dict.fromkeys(["empty", *BASELINES], Fixed()), plan)
    assert report["cases"] == 12
    assert [value(report, "empty", metric) for metric in ("ndcg", "recall", "mrr", "coverage")] == [0, 0, 0, 0]


def test_repeats_and_hidden_items_earn_nothing():
    data, plan = everyone_chooses(0, 1, 2)
    report = evaluate(replace(data, listed=np.arange(6) != 2), {"fixed": Fixed((0, 0, 2)), **BASELINES}, plan)
    assert value(report, "fixed", "recall") == 0.5
    assert value(report, "fixed", "precision") == pytest.approx(1 / 3)


def test_segments_part_readers_and_items():
    known = Log.of(np.arange(10).repeat(5), [5, 6, 7, 8, 9] * 10, Kind.LIKE, 1, 0)
    data = replace(Dataset.of(known, 20, 10, now=START), published=START - np.where(np.arange(10), 30, 1) * DAY)
    # The regulars choose the fresh item, and the newcomers an old one.
    plan = Plan(test=Log.of(range(20), [0] * 10 + [1] * 10, Kind.LIKE, 1, 0), n=2)
    segments = evaluate(data, {"fixed": Fixed((0, 1)), **BASELINES}, plan)["segments"]
    found = {name: (each["cases"], value(each, "fixed", "mrr")) for name, each in segments.items()}
    assert found == {
        "regular_readers": (10, 1),
        "fresh_items": (10, 1),
        "new_readers": (10, 0.5),
        "old_items": (10, 0.5),
    }


@pytest.mark.parametrize("kind", [Kind.RATING, Kind.LIKE])
def test_errors_agree_with_surprise(kind):
    data, strategies = opinions(kind), {name: UserKNN(k=10, aggregate=name) for name in ("mean", "weighted")}
    report = evaluate(data, strategies | BASELINES, Plan())
    [only] = random_split(data).rounds
    hidden = only.hidden
    assert report["predictions"] == len(hidden)
    for name, strategy in strategies.items():
        scorer = strategy.scorer(strategy.fit(only.known, {}), only.known.scene())
        guesses = scorer.predict(only.known.histories(np.arange(data.n_readers)), hidden.reader, hidden.item)
        theirs = [Prediction(0, 0, float(true), guess, {}) for true, guess in zip(hidden.value, guesses, strict=True)]
        assert value(report, name, "rmse") == pytest.approx(accuracy.rmse(theirs, verbose=False))
        assert value(report, name, "mae") == pytest.approx(accuracy.mae(theirs, verbose=False))
        assert value(report, name, "rmse") < value(report, "popular", "rmse")
    assert value(report, "mean", "rmse") != value(report, "weighted", "rmse")


@pytest.mark.parametrize("plan", [Plan(), Plan(folds=5)])
@pytest.mark.parametrize("data", [Dataset.of(Log.empty(), 0, 0), Dataset.of(Log.empty(), 0, 5), clubs(n_readers=6)])
def test_too_little_data_says_so(data, plan):
    report = evaluate(data, METHODS, plan)
    assert all(each == NOTHING for figures in report["strategies"].values() for each in figures.values())
    assert verdict(report).startswith("There is too little data to judge “knn”")
    assert json.loads(json.dumps([report, portray(data)], allow_nan=False))[1]["feedback"] == len(data.log)


def test_a_replay_needs_times():
    with pytest.raises(NoTimes):
        evaluate(clubs(days=0), METHODS, Plan(split="replay"))


def test_a_large_site_is_sampled_unless_told_not_to(monkeypatch):
    monkeypatch.setattr(reporting, "MOST_EVENTS", 450)
    monkeypatch.setattr(reporting, "MOST_CASES", 20)
    sampled, whole = (evaluate(clubs(days=0), METHODS, Plan(all_readers=flag)) for flag in (False, True))
    assert sampled["cases"] == 20 and whole["cases"] > 70
    assert "a random 50% of the readers" in method(sampled) and "%" not in method(whole)


def test_the_portrait_adds_up():
    log = Log.of([0, 0, 0, 1, 1], [0, 0, 1, 0, 2], [3, 2, 2, 2, 1], [1, 5, 3, 5, -1], START + np.arange(5) * DAY)
    found = portray(Dataset.of(log, 2, 4))
    assert found["kinds"] == {"likes": 0, "dislikes": 1, "ratings": 3, "reads": 1}
    assert (found["density"], found["cold_readers"], found["cold_items"]) == (0.5, 2, 4)
    assert found["timeline"]["counts"]["ratings"] == [0, 1, 1, 1, 0]
    assert (found["tail"]["readers"], found["ratings"]) == ([2, 1, 1, 0], [(3, 1), (5, 2)])
    assert (found["maps"]["raw"], found["maps"]["normalised"]) == ([[5, 3], [5, None]], [[1, -1], [0, None]])
