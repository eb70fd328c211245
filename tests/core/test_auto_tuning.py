"""How Auto learns from a site's past."""

from dataclasses import replace

import numpy as np
import pytest

from recommender.core.arrays import part
from recommender.core.auto import tuning
from recommender.core.auto.blend import Blend
from recommender.core.auto.cases import Cases, collect, is_timed
from recommender.core.auto.learning import learn_network, learn_weights
from recommender.core.auto.settings import Settings
from recommender.core.auto.signals import PRIOR, ROW, SIGNALS
from recommender.core.auto.tuned import Tuned
from recommender.core.codes import Kind
from recommender.core.data import DAY, Dataset, Log
from recommender.strategies import Auto
from tests.core.auto_sites import NOW, magazine, topics


@pytest.fixture(scope="module")
def slow_site():
    """Its readers wait ten days, which the priors do not expect."""
    data = magazine(wait_days=10)
    return data, Auto().fit(data, {})


@pytest.fixture
def tunings(monkeypatch):
    """The blend that each tuning started from. Nothing is learned."""
    started = []

    def tune(data, settings, blend):
        started.append(blend)
        return settings, blend

    monkeypatch.setattr(tuning, "tune", tune)
    return started


def tuned(arrays):
    return Tuned.load(part("tuned", arrays))


def with_likes(data, n, time):
    """The data with `n` more likes, by new readers."""
    added = Log.of(data.n_readers + np.arange(n), np.arange(n) % data.n_items, Kind.LIKE, 1, time)
    return replace(data, log=Log.join([data.log, added]), n_readers=data.n_readers + n, now=max(time, data.now))


def made_up_cases(n, utility):
    chance = np.random.default_rng(0)
    signals = chance.normal(size=(n, len(SIGNALS), 20)).astype(np.float32)
    signals[:, ROW["keywords"]] = 0
    chosen = (utility(signals) + chance.gumbel(size=(n, 20))).argmax(axis=1)
    return Cases(signals, np.ones((n, 20), bool), np.eye(20, dtype=np.float32)[chosen], np.ones(n))


def test_it_learns_what_this_sites_readers_open(slow_site, tunings):
    data, learned = slow_site

    def too_young(arrays):
        items = Auto().scorer(arrays, data.scene()).rank(data.histories(np.arange(30)), 5).item
        return np.mean(NOW - data.published[items] < 3 * DAY)

    assert too_young(Auto().fit(data, {})) > 0.1
    assert too_young(learned) < 0.02


def test_it_learns_without_times():
    chance = np.random.default_rng(0)
    log = Log.of(np.arange(400).repeat(8), (300 * chance.random(3200) ** 3).astype(int), Kind.LIKE, 1, 0)
    weights = tuned(Auto().fit(Dataset.of(log, 400, 300, now=NOW), {})).blend.weights
    # Only popularity tells here, and nothing was seen that could move the weight of the trend.
    assert weights[ROW["readers"]] > PRIOR[ROW["readers"]] + 0.3
    assert weights[ROW["day's trend"]] == pytest.approx(PRIOR[ROW["day's trend"]])


def test_no_signal_knows_what_came_after_its_moment():
    data = magazine(wait_days=0)
    turn = NOW - 50 * DAY
    # Two sites with one past. After the turn, other readers come to both, at the same times but for different items.
    item = np.where(data.log.time > turn, (data.log.item + data.log.reader) % 240, data.log.item)
    apart = data.n_readers * (data.log.time > turn)
    sites = [
        replace(data, log=replace(data.log, item=items, reader=data.log.reader + apart).in_order(), n_readers=240)
        for items in (data.log.item, item)
    ]
    first, second = (collect(site, Settings(), 100_000, 2) for site in sites)
    early = slice(20)
    assert (first.signals[early] == second.signals[early]).all()
    assert first.signals.shape != second.signals.shape or (first.signals != second.signals).any()


def test_choices_that_nothing_foretells_are_not_found():
    chance = np.random.default_rng(0)
    log = Log.of(
        chance.integers(100, size=3000),
        chance.integers(300, size=3000),
        Kind.READ,
        1,
        NOW - chance.random(3000) * 90 * DAY,
    )
    for data in Dataset.of(log, 100, 300, now=NOW), Dataset.of(replace(log, time=0 * log.time), 100, 300):
        cases = collect(data, Settings(), 2000, 10)
        by_chance = np.mean([cases.ndcg(chance.random(cases.gains.shape)).mean() for _ in range(5)])
        assert cases.ndcg(Blend.linear().scores(cases.signals)).mean() < 1.5 * by_chance


def test_times_of_an_import_are_no_past_to_replay():
    data = topics()
    assert is_timed(magazine(0)) and not is_timed(data)
    assert not is_timed(replace(data, log=replace(data.log, time=NOW + np.arange(len(data.log)))))


def test_a_like_years_after_an_import_leaves_the_past_to_replay():
    cases = collect(with_likes(magazine(0), 1, NOW + 3000 * DAY), Settings(), 500, 5)
    assert cases.gains.any(axis=1).sum() > 100


def test_with_little_data_the_priors_serve(tunings):
    assert (tuned(Auto().fit(topics(), {})).blend.weights == PRIOR).all()
    assert not tunings


def test_weights_leave_their_priors_as_cases_gather():
    row = ROW["readers"]
    few, many = (learn_weights(made_up_cases(n, lambda signals: 2 * signals[:, row])).weights for n in (5, 4000))
    assert np.abs(few - PRIOR).max() < 0.25
    assert many[row] == pytest.approx(2, abs=0.2)
    assert many[ROW["keywords"]] == pytest.approx(PRIOR[ROW["keywords"]])


def test_no_data_makes_a_dislike_attract():
    row = ROW["close to refused items"]
    cases = made_up_cases(500, lambda signals: 3 * signals[:, row])
    blend = learn_network(cases, learn_weights(cases))
    assert blend.weights[row] < 0 and not blend.inner[:, row].any()


def test_the_network_learns_what_a_sum_cannot_and_its_shares_add_up():
    cases = made_up_cases(3000, lambda signals: -3 * np.abs(signals[:, ROW["days old"]]))
    earlier, later = cases.part(slice(2500)), cases.part(slice(2500, None))
    linear = learn_weights(earlier)
    blend = learn_network(earlier, linear)
    assert later.ndcg(blend.scores(later.signals)).mean() > 1.2 * later.ndcg(linear.scores(later.signals)).mean()

    signals = later.signals.copy()
    signals[:, ROW["history length"] :] = 1  # a reader's own signals are the same for every candidate
    usual = signals[:, :, :1]
    assert blend.shares(signals, usual).sum(axis=1) == pytest.approx(
        blend.scores(signals) - blend.scores(usual), abs=1e-3
    )


@pytest.mark.parametrize(
    ("added", "days", "tunes"), [(0, 0, False), (100, 1, False), (100, 40, True), (5, 40, False), (700, 1, True)]
)
def test_it_tunes_again_only_when_the_data_has_changed_enough(slow_site, tunings, added, days, tunes):
    data, arrays = slow_site
    again = Auto().fit(with_likes(data, added, NOW + days * DAY), arrays)
    assert len(tunings) == tunes
    assert (tuned(again).blend.weights == tuned(arrays).blend.weights).all()


def test_what_was_tuned_on_a_later_log_is_not_used(slow_site, tunings):
    data, arrays = slow_site
    assert (tuned(Auto().fit(data.before(NOW - 5 * DAY), arrays)).blend.weights == PRIOR).all()


def test_what_was_tuned_for_other_signals_is_not_used(slow_site, tunings):
    data, arrays = slow_site
    Auto().fit(data, {**arrays, "tuned/layout": arrays["tuned/layout"][:-1]})
    assert (tunings[0].weights == PRIOR).all()


def test_settings_that_validate_worse_are_not_adopted(slow_site, monkeypatch):
    data, arrays = slow_site
    settings, blend, _ = tuned(arrays)
    monkeypatch.setattr(tuning, "MIN_SEARCH_EVENTS", 0)
    monkeypatch.setattr(tuning, "_search", lambda data, settings: settings._replace(sharpness=2.5))
    monkeypatch.setattr(tuning, "learn_network", lambda cases, linear: Blend.linear(-linear.weights))
    kept_settings, kept_blend = tuning.tune(data, settings, blend)
    assert kept_settings == settings and kept_blend is blend


def test_the_search_finds_that_reads_say_little(monkeypatch):
    data, chance = topics(n_readers=300, n_items=600, each=10, text=False), np.random.default_rng(0)
    reads = Log.of(np.arange(300).repeat(20), chance.integers(600, size=6000), Kind.READ, 1, 0)
    data = Dataset.of(Log.join([data.log, reads]), 300, 600)
    monkeypatch.setattr(tuning, "CHOICES", {"read_weight": tuning.CHOICES["read_weight"]})
    assert tuning._search(data, Settings(read_weight=1.0)).read_weight < 1
