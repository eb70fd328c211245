import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from recommender.core.codes import Kind, Why
from recommender.core.data import Dataset, Histories, Log
from recommender.core.knn import items as item_model
from recommender.core.knn.peers import fit_peers, similar_peers
from recommender.core.ratings.stack import fit_stack
from recommender.strategies import ItemKNN, UserKNN
from recommender.testing import dataset
from tests.core.texts import listed

_ = None
RATINGS = [[4, _, 5, 5, _], [_, _, 4, 5, _], [4, 2, 4, _, _], [5, 5, _, _, 5]]
LIKES = [[1, 1, _, _, _], [1, 1, 1, _, _], [1, _, 1, 1, _], [_, _, _, 1, 1], [1, _, _, _, _]]
BOTH = pytest.mark.parametrize("model", [UserKNN, ItemKNN])


def trained(strategy, data):
    return strategy.scorer(strategy.fit(data, {}), data.scene())


def one(data, reader):
    return data.histories(np.array([reader]))


def predict(scorer, history, item):
    return scorer.predict(history, np.array([0]), np.array([item]))[0]


@BOTH
@pytest.mark.parametrize(
    ("setting", "value"),
    [
        *(("k", value) for value in (0, 2.5, True, "3", None, 10**400)),
        *(("shrink", value) for value in (-1, float("inf"), None, 10**400)),
        *(("min_rating", value) for value in ("4", float("nan"))),
        *((name, "Other") for name in ("similarity", "normalize", "aggregate", "unrated", "feedback", "compare")),
    ],
    ids=lambda value: str(value)[:10],
)
def test_a_bad_setting_is_refused_by_name(model, setting, value):
    with pytest.raises(ValueError, match=f"{model.__name__}: {setting} must be"):
        model(**{setting: value})


@pytest.mark.parametrize("normalize", [None, "center", "zscore"])
def test_live_ratings_count_as_a_rebuild_would_count_them(normalize):
    strategy, before = UserKNN(k=2, normalize=normalize), dataset(RATINGS)
    # The reader changes a rating, adds one, and rates an item that the build has not seen.
    after = dataset([[2, _, 5, 4, 3, 1], *([*row, _] for row in RATINGS[1:])])
    stale, rebuilt = trained(strategy, before), trained(strategy, after)
    assert predict(stale, one(after, 0), 1) == pytest.approx(predict(rebuilt, one(after, 0), 1))
    assert predict(stale, one(after, 0), 1) != pytest.approx(predict(stale, one(before, 0), 1))
    assert_allclose(stale.similar_readers(one(after, 0), 3).score, rebuilt.similar_readers(one(after, 0), 3).score)


@BOTH
def test_a_new_readers_first_like_makes_a_list(model):
    scorer = trained(model(), dataset(LIKES, Kind.LIKE))
    assert listed(scorer.rank(Histories.of(Log.of([0], [4], Kind.LIKE, 1, 0), np.array([-1])), 3)) == [3]


@BOTH
def test_near_keeps_to_related_items_and_taste_orders_them(model):
    data = dataset([[1, 1, _, 1, _], [1, _, 1, _, 1], [_, _, _, 1, _], [_, _, _, _, 1]], Kind.LIKE)
    scorer = trained(model(), data)
    first, second = (scorer.rank(one(data, reader), 5, near=0) for reader in (2, 3))
    assert (listed(first), listed(second)) == ([1, 2, 4], [2, 1, 3])
    assert (first.why[0, 0], first.because[0, 0]) == (Why.RELATED, 0)


def test_the_reason_is_the_nearest_item_that_the_reader_thought_well_of():
    data = dataset([[5, 5, 4, _], [_, 5, 4, _], [4, 1, _, _], [_, 1, _, _]])
    scorer = trained(ItemKNN(), data)
    ranking = scorer.rank(data.histories(np.array([2, 3])), 2)
    assert (ranking.item[0, 0], ranking.why[0, 0], ranking.because[0, 0]) == (2, Why.HISTORY, 0)
    assert (ranking.why[1] == Why.SUGGESTED).all() and (ranking.because[1] == -1).all()


def test_of_equal_predictions_the_better_supported_leads():
    data = dataset([[5, _, _], [5, 5, 5], [5, _, 5]])
    assert listed(trained(UserKNN(), data).rank(one(data, 0), 2)) == [2, 1]


def test_similar_items_reach_past_the_stored_neighbours():
    scorer = trained(ItemKNN(k=1), dataset(LIKES, Kind.LIKE))
    assert listed(scorer.similar(0, 1)) == [1]
    assert listed(scorer.similar(0, 3)) == [1, 2, 3]
    assert listed(scorer.similar(0, 1, np.array([3, 4]))) == [3]


def test_a_prediction_does_not_depend_on_the_stored_neighbours(monkeypatch):
    data = dataset(RATINGS)
    whole = trained(ItemKNN(k=1), data)
    monkeypatch.setattr(item_model, "MOST_PAIRS", 0)
    pruned = trained(ItemKNN(k=1), data)
    assert len(pruned.nearest.columns) < len(whole.nearest.columns)
    pairs = data.histories(np.arange(4)), *np.indices((4, 5)).reshape(2, -1)
    assert_array_equal(pruned.predict(*pairs), whole.predict(*pairs))


@BOTH
def test_the_commoner_feedback_is_the_default_and_likes_predict_on_the_rating_scale(model):
    data = Dataset.of(Log.join([dataset(LIKES, Kind.LIKE).log, Log.of([0], [0], Kind.RATING, 2, 0)]), 5, 5)
    assert predict(trained(model(), data), one(data, 0), 2) == 5
    assert predict(trained(model(feedback="ratings"), data), one(data, 0), 2) == 2


@BOTH
def test_reads_make_lists_only_when_asked_for(model):
    data = dataset(LIKES, Kind.READ)
    assert listed(trained(model(), data).rank(one(data, 0), 1)) == []
    assert listed(trained(model(feedback="reads"), data).rank(one(data, 0), 1)) == [2]


def test_peers_pool_likes_and_ratings_and_ignore_reads():
    likes = dataset([[1, 1, _], [_, _, _], [-1, -1, _], [1, _, _], [_, _, _]], Kind.LIKE).log
    ratings = dataset([[_, _, _], [5, 5, _], [_, _, _], [1, _, _], [_, _, _]]).log
    data = Dataset.of(Log.join([likes, ratings, Log.of([0, 4, 4, 4], [2, 0, 1, 2], Kind.READ, 1, 0)]), 5, 3)
    arrays = fit_peers(data)
    found = similar_peers(arrays, data.scene(), one(data, 0), 5)
    assert listed(found) == [1, 3]
    assert_allclose(found.score[0], [1, 0.5**0.5], rtol=1e-6)
    assert listed(similar_peers(arrays, data.scene(), one(data, 0), 5, np.array([0, 2, 3]))) == [3]
    assert listed(similar_peers(arrays, data.scene(), replace(one(data, 0), readers=np.array([-1])), 1)) == [0]


SERVING = """
import sys
import numpy as np
from recommender.core.data import Dataset, Log
from recommender.core.ratings.stack import Stack, fit_stack
from recommender.strategies import ItemKNN, UserKNN
from recommender.testing import dataset

data, empty = dataset({table}), Dataset.of(Log.empty(), 0, 0)
history, pair = data.histories(np.array([0])), (np.array([0]), np.array([1]))
for strategy in UserKNN(), ItemKNN():
    strategy.fit(empty, {{}})
    scorer = strategy.scorer(dict(np.load(type(strategy).__name__ + ".npz")), data.scene())
    scorer.rank(history, 3), scorer.similar(0, 9), scorer.similar_readers(history, 3), scorer.predict(history, *pair)
fit_stack(empty)
Stack(dict(np.load("stack.npz")), data.scene()).predict(history, *pair)
print(sorted({{"numba", "scipy"}} & set(sys.modules)))
"""


def test_serving_and_an_empty_fit_need_only_numpy(tmp_path):
    for strategy in UserKNN(), ItemKNN():
        np.savez(tmp_path / type(strategy).__name__, **strategy.fit(dataset(RATINGS), {}))
    np.savez(tmp_path / "stack", **fit_stack(dataset(RATINGS)))
    script = SERVING.format(table=RATINGS)
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "[]"


@BOTH
def test_of_two_ratings_of_one_story_the_later_counts(model):
    scorer = trained(model(k=1), dataset(RATINGS))
    twice = Histories.of(Log.of(0, [0, 0, 2], Kind.RATING, [1, 5, 2], [1, 2, 3]), np.array([-1]))
    once = Histories.of(twice.events[1:], twice.readers)
    items = np.arange(5).repeat(50)
    assert_allclose(scorer.predict(twice, 0 * items, items), scorer.predict(once, 0 * items, items))


@pytest.mark.parametrize("readers", [255, 256, 257])
def test_the_last_reader_counts_however_narrow_the_stored_numbers(readers):
    data = dataset([*[[_, _, 1]] * (readers - 1), [1, 1, _]], Kind.LIKE)
    assert listed(trained(ItemKNN(), data).similar(0, 2)) == [1]
