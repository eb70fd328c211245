import pytest

from recommender.strategies import Auto, Content, ItemKNN, Newest, Popular, Trending, UserKNN
from recommender.strategies.parsing import CLASSES
from recommender.testing import StrategyContract

NEIGHBOUR_SETTINGS = [
    {},
    {"k": 2, "similarity": "pearson", "normalize": "zscore", "shrink": 5},
    {"k": 3, "similarity": "corated_cosine", "normalize": "baseline", "unrated": "zero", "aggregate": "mean"},
    {"similarity": "jaccard", "normalize": "center", "min_rating": 1, "feedback": "likes"},
    {"feedback": "reads"},
]
STRATEGIES = [Auto(), Content(), Popular(), Trending(), Newest()]
STRATEGIES += [model(**settings) for model in (UserKNN, ItemKNN) for settings in NEIGHBOUR_SETTINGS]


def test_no_strategy_is_left_out():
    assert {type(each) for each in STRATEGIES} == set(CLASSES.values())


class TestEveryStrategy(StrategyContract):
    @pytest.fixture(autouse=True, params=STRATEGIES, ids=lambda strategy: type(strategy).__name__)
    def each(self, request):
        self.strategy = request.param
