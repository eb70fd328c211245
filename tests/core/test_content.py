import subprocess
import sys

import numpy as np
import pytest

from recommender.core.codes import Kind, Why
from recommender.core.content import taste
from recommender.core.text.matcher import SCORE_ALL
from recommender.strategies import Content
from tests.core.texts import like, listed, log, read, scene, site, worked_tables

TEXTS = ["comet orbit", "comet tail", "planet orbit", "bread yeast", "bread flour", "violin"]
FIRST = np.array([0])


def scorer(data, **changes):
    return Content().scorer(Content().fit(data, {}), scene(data, **changes))


def ranked(texts, events, n=10, among=None, near=None, **changes):
    data = site(texts, events)
    return scorer(data, **changes).rank(data.histories(FIRST), n, among, near)


def test_the_worked_example_in_the_docs():
    [(_, rows)] = worked_tables("content.md")
    feedback = {"liked": like, "read": read, "disliked": lambda reader, item: like(reader, item, -1)}
    events = [feedback[row[1]](0, item) for item, row in enumerate(rows) if row[1]]
    ranking = ranked([row[0] for row in rows], events)
    found = {item: f"{score:.3f}" for item, score in zip(listed(ranking), ranking.score[0], strict=False)}
    assert found == {item: row[-1] for item, row in enumerate(rows) if row[-1][:1].isdigit()}
    cosines = scorer(site([row[0] for row in rows]))
    for event in events:
        scores = cosines.scores(log([like(0, event[1])]))
        assert [f"{scores[item]:.3f}" for item in range(3, len(rows))] == [row[2 + event[1]] for row in rows[3:]]


def test_a_reason_names_the_closest_item_and_the_shared_words():
    data = site(TEXTS, [like(0, 1), read(0, 3)])
    ranking = scorer(data).rank(data.histories(FIRST), 2)
    assert listed(ranking) == [0, 4]
    assert ranking.because[0].tolist() == [1, 3]
    assert set(ranking.why[0]) == {Why.KEYWORDS}
    assert scorer(data).shared_keywords(0, 1) == ("comet",)


def test_a_dislike_pushes_its_words_down_and_out_of_the_profile():
    texts = ["comet orbit", "comet dust", "orbit moon", "dust storm", "moon walk"]
    assert listed(ranked(texts, [like(0, 0), like(0, 3, -1)])) == [2, 1]
    assert listed(ranked(texts, [like(0, 0), like(0, 4, -1)])) == [1, 2]
    assert {word for word, _ in scorer(site(texts)).profile(log([like(0, 1), like(0, 3, -1)]))} == {"comet", "dust"}
    assert {word for word, _ in scorer(site(texts)).profile(log([read(0, 1), like(0, 3, -1)]))} == {"comet"}


@pytest.mark.parametrize("events", [[], [like(0, 0, -1)], [like(0, 5)]])
def test_nothing_is_made_up_for_a_reader_with_no_match(events):
    assert listed(ranked(TEXTS, events)) == []


def test_an_opinion_outweighs_a_read_of_the_same_item():
    ratings = [(0, item, Kind.RATING, value, 0) for item, value in [(1, 5), (2, 3), (3, 2)]]
    items, weights = taste(log([like(0, 0, -1), read(0, 0), read(0, 1), *ratings, read(0, 4)]), (1, 5))
    assert dict(zip(items, weights * 3.1, strict=True)) == pytest.approx({0: -1, 1: 1, 2: 0.3, 3: -0.5, 4: 0.3})


def test_later_feedback_counts_for_more():
    texts = ["comet", "comet", "bread", "bread"]
    assert listed(ranked(texts, [like(0, 0, time=1), like(0, 2, time=2)])) == [3, 1]
    assert listed(ranked(texts, [like(0, 0, time=2), like(0, 2, time=1)])) == [1, 3]


def test_near_keeps_to_the_page_and_is_ordered_by_taste():
    texts = ["comet", "comet dust", "comet moon", "dust storm", "moon walk"]
    assert listed(ranked(texts, [like(0, 3)], near=0)) == [1, 2]
    assert listed(ranked(texts, [like(0, 4)], near=0)) == [2, 1]


def test_similar_is_by_text_alone_and_leaves_out_hidden_items():
    data = site(TEXTS, [like(reader, item) for reader in range(9) for item in (0, 5)])
    assert listed(scorer(data).similar(0, 5)) == [1, 2]
    assert listed(scorer(data, hidden=[1]).similar(0, 5)) == [2]
    assert listed(scorer(data, hidden=[1]).similar(0, 5, np.array([0, 1, 3]))) == [1]


def test_a_match_is_found_behind_many_hidden_ones():
    texts = ["comet orbit"] * 280 + ["orbit of a distant moon", "bread"]
    assert listed(scorer(site(texts), hidden=range(280)).similar(0, 1)) == [280]


def test_a_wide_filter_finds_matches_that_the_index_left_out():
    texts = ["comet"] * 400 + ["bread"] * SCORE_ALL + ["comet dust"]
    assert listed(scorer(site(texts)).similar(0, 3, np.arange(400, len(texts)))) == [len(texts) - 1]


def test_a_fresh_item_is_ranked_and_ranks_others():
    fresh = ["Violins and oboes", "oboe reeds", ""]
    assert listed(ranked(TEXTS, [like(0, 5)], fresh=fresh)) == [6]
    assert set(listed(scorer(site(TEXTS), fresh=fresh).similar(6, 5))) == {5, 7}
    assert listed(scorer(site(TEXTS), fresh=fresh).similar(8, 5)) == []


def test_a_batch_equals_single_lists():
    data = site(TEXTS, [like(0, 0), read(1, 3), like(2, 1), like(2, 4, -1)])
    batch = scorer(data).rank(data.histories(np.arange(3)), 3)
    for reader in range(3):
        assert listed(batch, reader) == listed(scorer(data).rank(data.histories(np.array([reader])), 3)) != []


def test_with_no_build_lists_come_from_text_and_nothing_heavy_is_loaded():
    script = """
import sys
from recommender.strategies import Content
from tests.core.texts import listed, scene, site
data, content = site([]), Content(encoder="no/such-model")
fresh = [f"topic{number % 1000} note{number}" for number in range(2000)]
print(listed(content.scorer(content.fit(data, {}), scene(data, fresh)).similar(7, 5)))
print({"numba", "scipy", "onnxruntime", "tokenizers", "huggingface_hub"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["[1007]", "set()"]


@pytest.mark.parametrize("encoder", ["", 3, True])
def test_a_bad_encoder_is_refused_by_name(encoder):
    with pytest.raises(ValueError, match="encoder"):
        Content(encoder=encoder)
