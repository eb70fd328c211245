import numpy as np
import pytest
import pytrec_eval
from scipy import stats

from recommender.core.evaluation import metrics
from recommender.core.evaluation.bootstrap import MIN_READERS, Bootstrap


@pytest.mark.parametrize("n", [1, 5, 20])
def test_accuracy_agrees_with_trec_eval(n):
    chance = np.random.default_rng(n)
    lists = [chance.choice(40, chance.integers(1, n + 1), replace=False) for _ in range(300)]
    chosen = [chance.choice(40, chance.integers(1, 30), replace=False) for _ in lists]
    hits = np.array(
        [np.pad(np.isin(items, wanted), (0, n - len(items))) for items, wanted in zip(lists, chosen, strict=True)]
    )
    ours = metrics.accuracy(hits, np.array([len(wanted) for wanted in chosen]))

    names = {"ndcg": f"ndcg_cut_{n}", "recall": f"recall_{n}", "precision": f"P_{n}", "hit_rate": f"success_{n}"}
    names["mrr"] = "recip_rank"
    judge = pytrec_eval.RelevanceEvaluator(
        {str(case): {str(item): 1 for item in wanted} for case, wanted in enumerate(chosen)}, set(names.values())
    )
    theirs = judge.evaluate(
        {str(case): {str(item): -float(place) for place, item in enumerate(items)} for case, items in enumerate(lists)}
    )
    assert ours.keys() == names.keys()
    for name, their_name in names.items():
        assert ours[name] == pytest.approx([theirs[str(case)][their_name] for case in range(len(lists))])


def test_novelty_counts_halvings_and_the_head_is_of_what_is_on_offer():
    assert metrics.surprise(np.array([15, 7, 0]), 15).tolist() == [0, 1, 4]
    popularity, on_offer = np.arange(21), np.arange(21) < 20
    assert np.flatnonzero(metrics.in_head(popularity, on_offer)).tolist() == [18, 19]
    assert not metrics.in_head(0 * popularity, on_offer).any()


def test_the_interval_agrees_with_scipy():
    values, readers = np.random.default_rng(0).exponential(size=400), np.arange(400)
    ours = Bootstrap(readers).mean(readers, values).estimate()
    theirs = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    assert ours["value"] == pytest.approx(values.mean())
    assert (ours["low"], ours["high"]) == pytest.approx(tuple(theirs), abs=0.015)


def test_intervals_of_few_readers_hold_the_truth_19_times_in_20():
    readers, chance = np.arange(MIN_READERS), np.random.default_rng(0)
    bootstrap = Bootstrap(readers)
    found = [bootstrap.mean(readers, chance.normal(size=MIN_READERS)).estimate() for _ in range(600)]
    assert 0.92 < np.mean([each["low"] <= 0 <= each["high"] for each in found]) < 0.98


def test_repeating_a_readers_cases_does_not_narrow_the_interval():
    values, readers = np.random.default_rng(0).random(50), np.arange(50)
    once, often = (Bootstrap(readers).mean(readers.repeat(k), values.repeat(k)).estimate() for k in (1, 30))
    assert often == pytest.approx(once)


def test_a_paired_difference_is_sure_where_the_two_intervals_overlap():
    values, readers = np.random.default_rng(0).random(50), np.arange(50)
    bootstrap = Bootstrap(readers)
    plain, better = bootstrap.mean(readers, values), bootstrap.mean(readers, values + 0.01)
    assert better.estimate()["low"] < plain.estimate()["high"]
    assert (better - plain).estimate() == pytest.approx({"value": 0.01, "low": 0.01, "high": 0.01})


def test_coverage_counts_each_item_once_and_lies_inside_its_interval():
    readers = np.arange(40)
    lists = np.column_stack([readers % 25, np.zeros(40, int), np.full(40, -1)])
    found = Bootstrap(readers).coverage(readers, lists, on_offer=100).estimate()
    assert found["low"] < found["value"] == 0.25 < found["high"]
