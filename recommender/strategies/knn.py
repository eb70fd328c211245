from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, get_args

from recommender.core.knn import settings
from recommender.strategies.base import Strategy

if TYPE_CHECKING:
    from recommender.core.arrays import Arrays
    from recommender.core.data import Dataset, Scene
    from recommender.core.scoring import Scorer

LARGEST = 10**9  # of any number among the settings
CHOICES = {
    "similarity": get_args(settings.Similarity),
    "normalize": get_args(settings.Normalize),
    "aggregate": get_args(settings.Aggregate),
    "unrated": get_args(settings.Unrated),
    "feedback": get_args(settings.Feedback),
    "compare": get_args(settings.Compare),
}


def _is_number(value: Any, kind: type = Real) -> bool:
    typed = isinstance(value, kind) and not isinstance(value, bool)
    return typed and bool(abs(value) <= LARGEST)


@dataclass(frozen=True)
class Neighbours(settings.Settings, Strategy):
    """The settings of both neighbour models, checked."""

    def __post_init__(self) -> None:
        self.require("k", _is_number(self.k, Integral) and self.k >= 1, "a whole number from 1 to 10**9")
        for setting, choices in CHOICES.items():
            self.require(setting, getattr(self, setting) in choices, f"one of {', '.join(map(repr, choices))}")
        self.require(
            "min_rating", self.min_rating is None or _is_number(self.min_rating), "None or a number within ±10**9"
        )
        self.require("shrink", _is_number(self.shrink) and self.shrink >= 0, "a number from 0 to 10**9")


@dataclass(frozen=True)
class UserKNN(Neighbours):
    """Suggests what the `k` readers with the most similar feedback thought well of."""

    def fit(self, data: Dataset, previous: Arrays) -> Arrays:
        from recommender.core.knn.scorer import fit

        return fit(data, self)

    def scorer(self, arrays: Arrays, scene: Scene) -> Scorer:
        from recommender.core.knn.readers import ReaderScorer
        from recommender.core.knn.scorer import Untrained

        return ReaderScorer(arrays, scene, self) if arrays else Untrained(scene)


@dataclass(frozen=True)
class ItemKNN(Neighbours):
    """Suggests the items whose feedback is most like that of the items that the reader thought well of."""

    def fit(self, data: Dataset, previous: Arrays) -> Arrays:
        from recommender.core.knn.items import fit

        return fit(data, self)

    def scorer(self, arrays: Arrays, scene: Scene) -> Scorer:
        from recommender.core.knn.items import ItemScorer
        from recommender.core.knn.scorer import Untrained

        return ItemScorer(arrays, scene, self) if arrays else Untrained(scene)
