from __future__ import annotations

from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

from recommender.strategies.base import Strategy

if TYPE_CHECKING:
    from recommender.core.arrays import Arrays
    from recommender.core.data import Dataset, Scene
    from recommender.core.scoring import Scorer


@dataclass(frozen=True)
class Popular(Strategy):
    """The items with the most readers of all time. It predicts from the means of the reader and the item."""

    def fit(self, data: Dataset, previous: Arrays) -> Arrays:
        from recommender.core.baselines import fit_popularity

        return fit_popularity(data)

    def scorer(self, arrays: Arrays, scene: Scene) -> Scorer:
        from recommender.core.baselines import Popularity

        return Popularity(arrays, scene)


@dataclass(frozen=True)
class Trending(Strategy):
    """The items with the most readers lately: a reader counts half as much after each `half_life`."""

    half_life: timedelta = timedelta(days=1)

    def __post_init__(self) -> None:
        valid = isinstance(self.half_life, timedelta) and self.half_life > timedelta(0)
        self.require("half_life", valid, "a positive timedelta")

    def fit(self, data: Dataset, previous: Arrays) -> Arrays:
        from recommender.core.baselines import fit_attention

        return fit_attention(data, self.half_life.total_seconds())

    def scorer(self, arrays: Arrays, scene: Scene) -> Scorer:
        from recommender.core.baselines import Chart, attention
        from recommender.core.codes import Why

        return Chart(scene, attention(arrays, self.half_life.total_seconds(), scene), Why.TRENDING)


@dataclass(frozen=True)
class Newest(Strategy):
    """The items published last."""

    def fit(self, data: Dataset, previous: Arrays) -> Arrays:
        return {}

    def scorer(self, arrays: Arrays, scene: Scene) -> Scorer:
        from recommender.core.baselines import newest

        return newest(scene)


BASELINES: dict[str, Strategy] = {"popular": Popular(), "trending": Trending(), "newest": Newest()}
