import numpy as np
import pytest
from numpy.testing import assert_allclose

from recommender.core.codes import Kind
from recommender.core.data import Dataset, Histories, Log
from recommender.core.ratings import stack
from recommender.core.ratings.averages import Averages, fit_averages
from recommender.core.ratings.stack import Stack, fit_stack
from recommender.testing import dataset


def tastes(readers, items, noise=0.3):
    """Ratings that two hidden factors explain, and which of them are given."""
    rng = np.random.default_rng(1)
    truth = 3 + 0.7 * rng.normal(size=(readers, 2)) @ rng.normal(size=(2, items))
    return (truth + rng.normal(0, noise, truth.shape)).clip(1, 5), rng.random(truth.shape) < 0.4


def errors(table, given, kind=Kind.RATING):
    """The RMSE of the stack and of the averages, on the cells that are not given."""
    data = dataset(np.where(given, table, np.nan), kind)
    asked = data.histories(np.arange(len(table))), *np.nonzero(~given)
    predictors = Stack(fit_stack(data), data.scene()), Averages(fit_averages(data), data.scene())
    return [np.sqrt(((each.predict(*asked) - table[~given]) ** 2).mean()) for each in predictors]


def stranger(items, values, kind=Kind.RATING):
    return Histories.of(Log.of(0, items, kind, values, 0), np.array([-1]))


def test_the_stack_finds_planted_tastes():
    stacked, averaged = errors(*tastes(150, 60))
    assert stacked < 0.4 and averaged > 0.7


def test_a_trial_on_a_sample_of_readers_is_enough(monkeypatch):
    monkeypatch.setattr(stack, "LARGEST_TRIAL", 1200)
    assert errors(*tastes(150, 60))[0] < 0.4


def test_likes_with_dislikes_are_predicted():
    table, given = tastes(150, 60, noise=0)
    stacked, averaged = errors(np.where(table > 3, 1.0, -1.0), given, Kind.LIKE)
    assert stacked < 0.7 * averaged


def test_the_stack_does_not_learn_noise():
    rng = np.random.default_rng(0)
    table = rng.integers(1, 6, (100, 60)).astype(float)
    assert errors(table, rng.random(table.shape) < 0.3)[0] < 1.03 * table.std()


@pytest.mark.parametrize("scale", [(0, 0.001), (-100, 100), (0, 1e6)])
def test_the_scale_does_not_matter(scale):
    table, given = tastes(40, 20)
    found = []
    for each in (1, 5), scale:
        data = dataset(np.where(given, np.interp(table, (1, 5), each), np.nan), scale=each)
        predicted = Stack(fit_stack(data), data.scene()).predict(data.histories(np.arange(40)), *np.nonzero(~given))
        found.append(np.interp(predicted, each, (1, 5)))
    assert_allclose(*found, atol=0.02)


def test_a_new_readers_ratings_count_without_a_rebuild():
    table, given = tastes(150, 60)
    data = dataset(np.where(given, table, np.nan)[1:])
    predictor, rated, asked = Stack(fit_stack(data), data.scene()), np.arange(20), np.arange(20, 60)
    known, unknown = (
        predictor.predict(history, 0 * asked, asked)
        for history in (stranger(rated, table[0, rated]), Histories.blank())
    )
    assert np.abs(known - table[0, asked]).mean() < 0.7 * np.abs(unknown - table[0, asked]).mean()


def test_plain_likes_cost_no_models():
    likes = np.ones((30, 30))
    likes[0, 0] = -1
    assert all(name.startswith("averages/") for name in fit_stack(dataset(likes, Kind.LIKE)))


@pytest.mark.parametrize(
    ("history", "expected"),
    [(Histories.blank(), 3), (stranger([0, 1], [5, 4]), 4.5), (stranger([0, 1], [-1, -1], Kind.LIKE), -1)],
)
def test_before_any_build_the_live_history_decides(history, expected):
    empty = Dataset.of(Log.empty(), 0, 0)
    assert Stack(fit_stack(empty), empty.scene()).predict(history, np.array([0]), np.array([-1])) == [expected]
