import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from recommender.core import related as module
from recommender.core.codes import Why
from recommender.core.related import Related, fit_related
from recommender.core.text import Keywords, fit_keywords
from tests.core.texts import like, listed, read, scene, site, worked_tables


def related(texts, events=(), **changes):
    data = site(texts, events)
    now = scene(data, **changes)
    return Related(fit_related(data), Keywords(fit_keywords(data.corpus), now), now)


def scores(found, item, wanted):
    by_item = dict(zip(*found.candidates(item), strict=True))
    return np.array([by_item.get(other, 0) for other in wanted])


def test_the_worked_example_in_the_docs():
    [(_, rows)] = worked_tables("related.md")
    events = [read(int(reader), item) for item, row in enumerate(rows) for reader in row[1].split(", ") if reader]
    texts, others = [row[0] for row in rows], np.arange(1, len(rows))
    text = scores(related(texts), 0, others)
    prior = np.array([(1 + sum(event[1] == item for event in events)) ** 0.1 for item in others])
    columns = text, scores(related([""] * len(rows), events), 0, others) / prior, prior
    columns += (scores(related(texts, events), 0, others),)
    assert [[f"{value:.3f}" for value in row] for row in zip(*columns, strict=True)] == [row[2:] for row in rows[1:]]
    assert listed(related(texts, events).similar(0, 9)) == [2, 1, 3]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 4)), unique=True), st.integers(0, 20))
def test_co_readers_follow_the_formula_wherever_the_build_falls(pairs, built):
    chosen = np.zeros((6, 5))
    for pair in pairs:
        chosen[pair] = 1
    counts = chosen.sum(axis=0)
    overlap = chosen.T @ (chosen / np.sqrt(1 + chosen.sum(axis=1, keepdims=True) / 50))
    expected = overlap / np.sqrt(np.outer(counts + 5, counts + 5)) * (1 + counts) ** 0.1 * (1 - np.eye(5))
    events = [read(*pair) for pair in pairs]
    found = related([""] * 5, events[:built], recent=events[built:])
    assert_allclose([scores(found, item, range(5)) for item in range(5)], expected, atol=1e-6)


def test_popularity_breaks_a_tie_but_relates_nothing():
    events = [read(0, 2), *(read(reader, 3) for reader in range(1, 200))]
    ranking = related(["comet", "comet tail", "comet dust", "bread"], events).similar(0, 5)
    assert listed(ranking) == [2, 1]
    assert (set(ranking.why[0]), set(ranking.because[0])) == ({Why.RELATED}, {0})


def test_a_dislike_makes_no_co_reader():
    assert listed(related([""] * 3, [read(0, 0), read(0, 1), like(0, 1, -1), read(0, 2)]).similar(0, 5)) == [2]


def test_someone_who_reads_everything_is_ignored(monkeypatch):
    monkeypatch.setattr(module, "MAX_HISTORY", 3)
    events = [*(read(0, item) for item in range(4)), read(1, 0), read(1, 2)]
    assert listed(related([""] * 4, events).similar(0, 5)) == [2]


def test_hidden_items_are_left_out_unless_asked_for():
    found = related(["comet", "comet", "bread", "comet"], [read(0, 0), read(0, 2)], hidden=[1, 2])
    assert listed(found.similar(0, 5)) == [3]
    assert listed(found.similar(0, 5, np.array([0, 1, 2]))) == [1, 2]
    assert listed(found.similar(0, 5, np.array([], int))) == []


def test_a_fresh_item_is_related_by_its_text_and_its_first_readers():
    found = related(["comet", "bread", "violin"], [read(0, 1)], fresh=["comets"], recent=[read(0, 3)])
    assert listed(found.similar(3, 5)) == [0, 1]
    assert listed(found.similar(1, 5)) == [3]


def test_a_sample_of_many_readers_gives_about_the_full_score(monkeypatch):
    together = np.random.default_rng(0).random(3000) < 0.5
    events = [read(reader, item) for reader in range(3000) for item in (0, 1 + together[reader])]
    sampled = scores(related([""] * 3, events), 0, [1, 2])
    monkeypatch.setattr(module, "MAX_READERS", 10_000)
    assert sampled == pytest.approx(scores(related([""] * 3, events), 0, [1, 2]), rel=0.15)
