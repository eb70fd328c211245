from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from recommender.core.arrays import Ragged
from recommender.core.auto.likeness import Likeness
from recommender.core.auto.likeness_loops import CompiledLikeness
from recommender.core.data import Corpus, Dataset, Document, Log
from recommender.core.text import Keywords, fit_keywords, index
from recommender.core.text.words import Analyser
from tests.core.texts import scene, site

WORDS = ["comet", "planet", "bread", "yeast", "violin", "cello", "river"]
TEXTS = st.lists(st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join), max_size=6)
quick = settings(derandomize=True, max_examples=60, deadline=None)


def keywords(texts, fresh=(), previous=None):
    data = site(texts)
    return Keywords(fit_keywords(data.corpus, previous), scene(data, fresh))


def textbook(texts):
    counts = np.array([[Counter(text.split())[word] for word in WORDS] for text in texts]).reshape(-1, len(WORDS))
    rarity = np.log((len(texts) + 1) / np.maximum((counts > 0).sum(axis=0), 1))
    vectors = (counts > 0) * (1 + np.log(np.maximum(counts, 1))) * rarity
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


@pytest.fixture
def analysed(monkeypatch):
    """The first field of each document that is analysed."""
    seen, analyse = [], Analyser.analyse
    monkeypatch.setattr(Analyser, "analyse", lambda self, doc: seen.append(doc.fields[0]) or analyse(self, doc))
    return seen


@quick
@given(TEXTS, TEXTS)
def test_every_answer_agrees_with_dense_tf_idf(built, fresh):
    vectors = np.vstack([textbook(built), textbook(built + fresh)[len(built) :]])
    expected, items = vectors @ vectors.T, np.arange(len(vectors))
    found, weights = keywords(built, fresh), 1 - 0.3 * items
    assert_allclose(found.cosines(items, items), expected, atol=1e-5)
    assert_allclose(found.pairwise(items), expected, atol=1e-5)
    assert_allclose(found.score(items, weights, items), weights @ expected, atol=1e-5)
    compiled, singles = CompiledLikeness(found), Ragged(np.arange(len(items) + 1), items)
    batch = compiled.to_tastes(singles, weights, np.tile(np.append(items, -1), (len(items), 1)))
    assert_allclose(batch, np.pad(expected * weights[:, None], [(0, 0), (0, 1)]), atol=1e-5)
    for likeness in compiled, Likeness(found):
        highest = likeness.to_earlier(np.append(items, -1)[None])
        assert_allclose(highest[0], [*np.tril(expected, -1).max(axis=1, initial=0), 0], atol=1e-5)
    for item in items:
        matches, scores = found.matches(np.array([item]), np.ones(1), 99)
        assert set(matches) == set(np.flatnonzero(expected[item]))
        assert_allclose(scores, expected[item, matches], atol=1e-5)


@quick
@given(TEXTS, TEXTS)
def test_a_rebuild_on_the_last_one_equals_a_first_build(before, added):
    texts = added + before[:0:-1]
    items = np.arange(len(texts))
    first, again = keywords(texts), keywords(texts, previous=fit_keywords(site(before).corpus))
    assert_allclose(again.cosines(items, items), first.cosines(items, items), atol=1e-6)
    assert [again.shared(item, item) for item in items] == [first.shared(item, item) for item in items]


def test_blocks_do_not_change_the_vectors(monkeypatch):
    texts = [f"{one} {other} {other}" for one in WORDS for other in WORDS[:4]]
    monkeypatch.setattr(index, "BLOCK", 7)
    assert_allclose(keywords(texts).pairwise(np.arange(len(texts))), textbook(texts) @ textbook(texts).T, atol=1e-5)


def test_a_rebuild_analyses_only_what_changed_and_forgets_what_went(analysed):
    last = fit_keywords(site(["comet", "bread", "violin"]).corpus)
    analysed.clear()
    arrays = fit_keywords(site(["violin", "comet tail", "bread"]).corpus, last)
    assert analysed == ["comet tail"]
    assert b"comet" not in fit_keywords(site(["bread"]).corpus, arrays)["counts/word_bytes"].tobytes()


def test_other_languages_start_afresh(analysed):
    fit_keywords(site(["Häuser"], languages=("de",)).corpus, fit_keywords(site(["Häuser"]).corpus))
    assert analysed == ["Häuser", "Häuser"]


def test_a_fresh_item_is_analysed_once_however_many_scenes_show_it(analysed):
    for fresh in (["only once"], ["only once"], ["only once", "once more"]):
        keywords([], fresh).matches(np.array([0]), np.ones(1), 5)
    assert analysed == ["only once", "once more"]


def test_items_without_text_cost_no_analysis(analysed):
    data = Dataset.of(Log.empty(), 0, 5000)
    found = Keywords(fit_keywords(Corpus(5000)), data.scene())
    assert found.empty
    assert not analysed
    assert not found.score(np.array([1]), np.ones(1), np.arange(5)).any()
    assert found.shared(1, 2) == ()


def test_builds_without_text_do_not_share_the_rows_of_fresh_items():
    for size in (2, 5):
        data = Dataset.of(Log.empty(), 0, size)
        found = Keywords(fit_keywords(data.corpus), scene(data, ["comet", "comet tail"]))
        assert set(found.fresh.by_item.item) == {size, size + 1}
        assert set(found.matches(np.array([size]), np.ones(1), 5)[0]) == {size, size + 1}


def test_a_search_reads_a_bounded_number_of_items_and_prefers_the_latest():
    size = 2 * index.ITEMS_PER_TERM
    matches, _ = keywords(["comet"] * size).matches(np.array([0]), np.ones(1), size)
    assert sorted(matches) == list(range(size - index.ITEMS_PER_TERM, size))


def test_a_long_item_keeps_the_terms_that_others_have():
    lone = " ".join(f"word{number}" for number in range(100))
    assert keywords([f"{lone} comet", "comet"]).shared(0, 1) == ("comet",)


@pytest.mark.parametrize("is_fresh", [False, True])
@pytest.mark.parametrize(
    ("text", "other", "shared"),
    [
        ("<b>Studies</b> of the Café, part 12", "a cafe study: 12 ways", {"Studies", "Café"}),
        ("北京今天的天气很好", "上海明天的天气", {"天气"}),
        ("東京でラーメンを食べる", "大阪のラーメンは安い", {"ラーメン"}),
        ("ผมชอบฟุตบอล", "ข่าวฟุตบอลวันนี้", {"ฟุตบอล"}),
        (Document((), ("Black holes",)), Document((), ("black-hole",)), {"Black holes"}),
    ],
)
def test_shared_keywords_are_spelt_as_the_item_has_them(text, other, shared, is_fresh):
    found = keywords([other, "bread"], [text]) if is_fresh else keywords([other, "bread", text])
    assert set(found.shared(2, 0)) == shared
