import numpy as np
import pytest

from recommender.measuring import totals
from recommender.measuring.comparison import comparisons, issues
from recommender.measuring.rates import Counts, gain
from tests.measuring.simulation import share_called, simulate


@pytest.mark.parametrize(
    "audience",
    [{}, {"shares": (0.9, 0.1)}, {"shares": (0.4, 0.2, 0.2, 0.2)}, {"each_view": True}],
    ids=["even", "uneven", "four arms", "visitors"],
)
def test_equal_arms_are_called_different_about_one_time_in_twenty(audience):
    assert 0.03 <= share_called({"better", "worse"}, readers=2000, **audience) <= 0.075


def test_a_planted_gain_is_found():
    assert share_called({"better"}, runs=100, readers=10_000, lift=0.2) >= 0.9
    assert share_called({"worse"}, runs=100, readers=10_000, lift=-0.2) >= 0.9


def test_intervals_hold_the_true_rate():
    rng = np.random.default_rng(0)
    intervals = [simulate(rng, 2000)[0].interval() for _ in range(500)]
    assert 0.92 <= np.mean([low < 0.6 / 11.6 < high for low, high in intervals]) <= 0.98


def test_few_readers_or_few_clicks_are_too_early():
    many = Counts(np.full(64, 1000.0), np.full(64, 50.0))
    one_keen_reader = Counts(np.eye(64)[0] * 9000, np.eye(64)[0] * 9000)
    few_clicks = Counts(np.ones(64), np.eye(64)[0])
    for arm in one_keen_reader, few_clicks, Counts(np.zeros(64), np.zeros(64)):
        assert (gain(arm, many).verdict, arm.interval()) == ("early", None)


@pytest.mark.parametrize(
    ("clicks", "words"),
    [
        (20, "“auto” is clicked 95% more than “the same picks for everyone” (95% sure: 92% to 99% more)."),
        (5, "“auto” is clicked 48% less than “the same picks for everyone” (95% sure: 46% to 49% less)."),
        (10, "It is too early to tell “auto” from “the same picks for everyone”: it could be clicked 2% less, or 2%"),
        (-0.5, "“the same picks for everyone” is clicked, and “auto” not at all."),
    ],
)
def test_the_verdict_is_in_plain_words_and_letters_are_pooled_over_issues(db, declare, clicks, words):
    recommender = declare(traffic={"auto": 1, "same_picks": 1})
    split = totals.split_of(recommender.traffic)
    for bucket in range(totals.BUCKETS):
        place = "site.article", "subscribers", split, "one" if bucket < 32 else "two"
        totals.add(totals.Slot(*place, "auto"), bucket, 100, int(clicks + bucket % 2))
        totals.add(totals.Slot(*place, "same_picks"), bucket, 100, 11 - bucket % 2)
    [found] = comparisons(recommender)
    assert found.findings[0].startswith(words)
    assert [(line.placement, line.shown) for line in issues(recommender)] == [("two", 3200)] * 2 + [("one", 3200)] * 2
