"""Lists that are the same for everyone: popular, trending and newest."""

from functools import cached_property

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints, nest, part
from recommender.core.codes import Why
from recommender.core.data import DAY, Dataset, Histories, Log, Scene
from recommender.core.ratings.averages import Averages, fit_averages
from recommender.core.scoring import Ranking, Scorer
from recommender.core.trend import fit_trend, live_trend

# Below this much attention, a twentieth of one fresh read, it would be untrue to call an item trending.
FAINTEST_TREND = 0.05


class Chart(Scorer):
    """One score for each item, whoever asks."""

    history_limit = 500

    def __init__(self, scene: Scene, scores: Floats, why: Why) -> None:
        super().__init__(scene)
        self.chart, self.why = scores, why

    def scores(self, history: Log) -> Floats:
        return self.chart

    @cached_property
    def order(self) -> Ints:
        return self.best(self.chart, self.scene.n_items)

    def rank(self, histories: Histories, n: int, among: Ints | None = None, near: int | None = None) -> Ranking:
        order = self.order if among is None else self.best(self.chart, len(among), among)
        ranking = Ranking.blank(len(histories), n)
        for row in range(len(histories)):
            barred = histories.barred[row]
            head = order[: n + len(barred)]
            items = head[~np.isin(head, barred)][:n]
            ranking.put(row, items, self.chart[items], self.why)
        return ranking


class Popularity(Chart):
    """The chart of all time, which also predicts."""

    def __init__(self, arrays: Arrays, scene: Scene) -> None:
        super().__init__(scene, attention(arrays, np.inf, scene), Why.POPULAR)
        self.averages = Averages(part("averages", arrays), scene)

    def predict(self, histories: Histories, positions: Ints, items: Ints) -> Floats:
        return self.averages.predict(histories, positions, items)


def fit_popularity(data: Dataset) -> Arrays:
    return {**fit_attention(data, np.inf), **nest("averages", fit_averages(data))}


def fit_attention(data: Dataset, half_life: float) -> Arrays:
    return {"attention": fit_trend(data, [half_life])}


def attention(arrays: Arrays, half_life: float, scene: Scene) -> Floats:
    """Each item's attention, or NaN where there is next to none."""
    [counts] = live_trend(arrays["attention"], [half_life], scene)
    return np.where(counts >= FAINTEST_TREND, counts, np.nan)


def newest(scene: Scene) -> Chart:
    """Scores fall from 1 with age. Items without a date come last, and those added later lead among them."""
    age = np.maximum(scene.now - scene.published, 0) / DAY
    undated = np.arange(-scene.n_items, 0) / max(scene.n_items, 1)
    return Chart(scene, np.where(scene.published != 0, 1 / (1 + age), undated), Why.NEWEST)
