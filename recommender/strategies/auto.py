from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

from recommender.strategies.base import Strategy

if TYPE_CHECKING:
    from recommender.core.arrays import Arrays
    from recommender.core.data import Dataset, Scene
    from recommender.core.scoring import Scorer


@dataclass(frozen=True)
class Auto(Strategy):
    """Blends trend, age, neighbours and text, with weights learned from the site's own history.

    `variety`, from 0 to 1, trades accuracy for lists with fewer look-alikes and more new items.
    """

    variety: float = 0.2

    def __post_init__(self) -> None:
        self.require("variety", isinstance(self.variety, Real) and 0 <= self.variety <= 1, "a number from 0 to 1")

    def fit(self, data: Dataset, previous: Arrays) -> Arrays:
        from recommender.core.auto.fitting import fit

        return fit(data, previous)

    def scorer(self, arrays: Arrays, scene: Scene) -> Scorer:
        from recommender.core.auto.scorer import AutoScorer

        return AutoScorer(arrays, scene, self.variety)
