"""What Auto lists, and why, before any tuning."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from recommender.core.auto import scorer as auto_scorer
from recommender.core.auto.settings import Settings
from recommender.core.auto.taste import verdicts
from recommender.core.codes import Kind, Why
from recommender.core.data import DAY, HOUR, Corpus, Dataset, Document, Histories, Log
from recommender.core.trend import fit_trend, live_trend
from recommender.strategies import Auto
from tests.core.auto_sites import NOW, WORDS, documents, likes, magazine, newcomer, scorer, topics, with_fresh

NOBODY = Histories.blank()


def scores_by_item(auto, history):
    ranking = auto.rank(history, auto.scene.n_items)
    return dict(zip(ranking.item[0].tolist(), ranking.score[0].tolist(), strict=True))


@pytest.mark.parametrize("text", [True, False])
def test_readers_get_their_own_topic(text):
    data, readers = topics(text=text), np.arange(60)
    ranking = scorer(data).rank(data.histories(readers), 5)
    assert (ranking.item % 3 == readers[:, None] % 3).all()


def test_a_first_like_counts_at_once_and_is_the_reason():
    ranking = scorer(topics()).rank(likes(4), 5)
    assert (ranking.item % 3 == 1).all()
    assert set(ranking.why[0]) <= {Why.HISTORY, Why.KEYWORDS}
    assert (ranking.because == 4).all()


def test_a_fresh_item_is_ranked_on_its_text():
    data = topics()
    auto = scorer(data, **with_fresh(data, " ".join(WORDS[1][:6]), " ".join(WORDS[2][:6])))
    ranking = auto.rank(data.histories(np.array([1])), 13)
    assert 61 not in ranking.item
    [place] = np.flatnonzero(ranking.item[0] == 60)
    assert ranking.why[0, place] in (Why.KEYWORDS, Why.NEWEST)


def test_feedback_since_the_build_links_fresh_items():
    data = topics(text=False)
    recent = Log.of([60, 60, 61, 62], [60, 62, 61, 61], Kind.LIKE, 1, NOW)
    ranking = scorer(data, recent=recent, **with_fresh(data, "", "", "")).rank(likes(60), 1)
    assert (ranking.item[0, 0], ranking.why[0, 0]) == (62, Why.READERS)


@pytest.mark.parametrize("text", [True, False])
@pytest.mark.parametrize("refusal", [(Kind.LIKE, -1), (Kind.RATING, 1)])
def test_a_refusal_pushes_its_topic_away(refusal, text):
    ranking = scorer(topics(text=text)).rank(newcomer((1, Kind.READ, 1), (1, *refusal), (4, *refusal)), 30)
    assert not (ranking.item % 3 == 1).any()


@pytest.mark.parametrize(("strong", "weak"), [((Kind.LIKE, 1), (Kind.READ, 1)), ((Kind.RATING, 5), (Kind.RATING, 3))])
def test_stronger_feedback_counts_for_more(strong, weak):
    auto = scorer(topics())
    for first, second, favoured in (strong, weak, 1), (weak, strong, 2):
        history = newcomer((1, *first), (4, *first), (2, *second), (5, *second))
        assert np.bincount(auto.rank(history, 10).item[0] % 3).argmax() == favoured


def test_one_verdict_stands_for_a_reader_and_an_item():
    kinds = [Kind.READ, Kind.LIKE, Kind.LIKE, Kind.RATING, Kind.READ, Kind.RATING]
    log = verdicts(Log.of(0, [7, 7, 8, 8, 9, 6], kinds, [1, 1, 1, 0, 1, 10], range(1, 7)), (0, 10), Settings())
    assert log.item.tolist() == [7, 8, 9, 6]
    assert log.value == pytest.approx([1, -1, Settings().read_weight, 1])


def test_later_choices_count_for_more():
    auto, bread, stars = scorer(topics()), range(0, 30, 3), range(1, 30, 3)
    assert auto.rank(likes(*bread, *stars), 1).item[0, 0] % 3 == 1
    assert auto.rank(likes(*stars, *bread), 1).item[0, 0] % 3 == 0


def test_trend_is_live_and_fades():
    data, burst = topics(), Log.of(range(60, 70), [7] * 10, Kind.READ, 1, NOW + HOUR)
    today = scorer(data, now=NOW + 2 * HOUR, recent=burst).rank(NOBODY, 1)
    assert (today.item[0, 0], today.why[0, 0]) == (7, Why.TRENDING)
    later = scorer(data, now=NOW + 100 * DAY, recent=burst).rank(NOBODY, 60)
    assert Why.TRENDING not in later.why


def test_an_account_counts_once_and_anonymous_reads_are_damped():
    log = Log.of(0, [0, 0, 0], [Kind.READ, Kind.LIKE, Kind.RATING], [1, 1, 5], NOW - DAY)
    data = replace(Dataset.of(log, 1, 3, now=NOW), anonymous=Log.of(0, [1], Kind.READ, 300, NOW))
    reloads, read = Log.of(0, [1], Kind.READ, 100, NOW), Log.of(5, [2], Kind.READ, 1, NOW)
    scene = replace(data.scene(), recent_anonymous=reloads, recent=read)
    counts = live_trend(fit_trend(data, [DAY, np.inf]), [DAY, np.inf], scene)
    assert counts == pytest.approx(np.array([[0.5, 5, 1], [1, 5, 1]]))


def test_a_scheduled_item_leads_once_it_is_published():
    published = np.append(NOW - np.linspace(900, 30, 1999) * DAY, NOW + DAY)
    data = replace(topics(n_items=2000, text=False), published=published, listed=published <= NOW)
    assert 1999 not in scorer(data).rank(NOBODY, 10).item
    ranking = scorer(data, now=NOW + DAY + HOUR, listed=np.ones(2000, bool)).rank(NOBODY, 1)
    assert (ranking.item[0, 0], ranking.why[0, 0]) == (1999, Why.NEWEST)


@pytest.mark.parametrize("among", [np.array([5, 2999]), np.arange(7, 3000, 100), np.arange(1000, 3000)])
def test_a_list_is_full_however_narrow_the_filter_or_long_the_history(among):
    auto, history = scorer(topics(n_items=3000, text=False)), likes(*range(100, 2990)).latest(250)
    open_items = np.setdiff1d(among, history.barred.values)
    [items] = auto.rank(history, 10, among).item
    assert sorted(items[items >= 0]) == open_items.tolist()


def test_a_near_duplicate_sinks_unless_variety_is_off():
    texts = documents(60)
    texts[3] = texts[6] = texts[9] = Document((" ".join(WORDS[0]),))
    data = replace(topics(), corpus=Corpus.of(texts))
    copies = [np.isin(scorer(data, variety).rank(likes(0, 12, 15), 5).item, [3, 6, 9]).sum() for variety in (0, 0.2)]
    assert copies[0] > 1 == copies[1]


def test_variety_gives_a_new_item_a_chance():
    data = topics(text=False)
    plain, varied = (scores_by_item(scorer(data, variety, **with_fresh(data, "")), likes(1)) for variety in (0, 1))
    assert varied[60] - varied[4] > plain[60] - plain[4] + 1


def test_a_list_near_a_page_is_related_and_personal():
    auto = scorer(topics())
    lists = [auto.rank(history, 5, near=1) for history in (likes(0, 3, 6), likes(0, 4, 7), likes(0, 10, 13))]
    for ranking in lists:
        assert (ranking.item % 3 == 1).all() and 1 not in ranking.item
        assert (ranking.why == Why.RELATED).all() and (ranking.because == 1).all()
    assert not {4, 7} & set(lists[1].item[0])
    assert len({tuple(ranking.item[0]) for ranking in lists}) == 3


def test_a_page_with_nothing_related_gets_the_readers_own_list():
    data = topics()
    ranking = scorer(data, **with_fresh(data, "unheard of")).rank(likes(2, 5), 5, near=60)
    assert (ranking.item % 3 == 2).all() and Why.RELATED not in ranking.why


def test_the_inspector_is_told_what_counted():
    auto, history = scorer(topics()), newcomer((1, Kind.LIKE, 1), (2, Kind.LIKE, -1))
    shares = auto.shares(history, np.array([4, 5, 6]))
    assert shares["similar items"][0] > 0 == shares["similar items"][2]
    assert shares["dislikes"][1] < 0 == shares["dislikes"][0]
    assert {word for word, _ in auto.profile(history.events)} <= {*WORDS[1], "no1x"}
    assert len(auto.profile(history.events)) >= 4
    assert sum(auto.relies_on().values()) == pytest.approx(1)
    assert "trend" not in auto.relies_on() and auto.relies_on()["text"] > 0


@pytest.mark.parametrize("options", [{}, {"among": np.arange(0, 240, 2)}, {"near": 200}])
def test_the_compiled_batch_equals_single_lists(options, monkeypatch):
    data = magazine(0, n_events=900)
    dislikes = Log.of(range(0, 120, 2), range(100, 160), Kind.LIKE, -1, NOW - 5 * DAY)
    data = replace(data, log=Log.join([data.log, dislikes]).settled().in_order(), corpus=Corpus.of(documents(240)))
    recent = Log.of([3, 121, 121, 122, 122], [240, 240, 238, 240, 17], Kind.LIKE, [1, 1, 1, 1, -1], NOW)
    auto = scorer(data, recent=recent, **with_fresh(data, "comet orbit"))
    histories = data.histories(np.arange(-1, 120))
    single = auto.rank(histories, 10, **options)
    monkeypatch.setattr(auto_scorer, "COMPILE_FROM", 2)
    monkeypatch.setattr(auto_scorer, "BLOCK", 50)
    batch = auto.rank(histories, 10, **options)
    assert (batch.item == single.item).all() and (batch.why == single.why).all()
    assert (batch.because == single.because).all()
    assert batch.score == pytest.approx(single.score, abs=1e-4)


def test_the_compiled_batch_keeps_the_same_leaders_among_many(monkeypatch):
    data = topics(n_readers=900, n_items=1500, each=20, text=False)
    monkeypatch.setattr("recommender.core.auto.tuned.MIN_EVENTS", np.inf)
    auto, histories = scorer(data), data.histories(np.arange(auto_scorer.COMPILE_FROM))
    batch = auto.rank(histories, 10)
    assert (batch.item[:50] == auto.rank(histories.take(np.arange(50)), 10).item).all()


def test_lists_before_the_first_build_need_neither_numba_nor_scipy():
    script = """
import sys, numpy as np
from recommender.core.data import *
from recommender.strategies import Auto
texts = [Document((text,)) for text in ("comet tails", "rye bread", "comet dust", "table locks")]
scene = Scene(1e9, 0, np.zeros(4), np.ones(4, bool), (1, 5), texts)
scorer = Auto().scorer(Auto().fit(Dataset.of(Log.empty(), 0, 0), {}), scene)
history = Histories.of(Log.of(0, [0], 1, 1, 1e9), np.array([-1]))
print(*(scorer.rank(history, 1, near=near).item[0, 0] for near in (None, 0)), {"numba", "scipy"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "2 2 set()"


@pytest.mark.parametrize("variety", [-0.1, 1.5, "high", float("nan")])
def test_a_bad_variety_is_refused_by_name(variety):
    with pytest.raises(ValueError, match="variety"):
        Auto(variety)
