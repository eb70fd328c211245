"""Ranks items for readers by the blend."""

import numpy as np

from recommender.core.arrays import Arrays, Ints, spans
from recommender.core.auto.fitting import HALF_LIVES
from recommender.core.codes import Why
from recommender.core.data import DAY, Histories, Scene
from recommender.core.scoring import Ranking, Scorer
from recommender.core.trend import live_trend


class AutoScorer(Scorer):
    history_limit = 300

    def __init__(self, arrays: Arrays, scene: Scene, variety: float) -> None:
        super().__init__(scene)
        self.arrays = arrays
        trend, popularity = live_trend(arrays["trend"], HALF_LIVES, scene)
        age = np.where(scene.published != 0, np.maximum(scene.now - scene.published, 0) / DAY, 365)
        self.common = 0.3 * np.log(trend + 0.5) + 0.1 * np.log1p(popularity) - 0.3 * np.log(age + 0.5)
        self.whys = np.select([trend > 0.5, popularity > 0], [Why.TRENDING, Why.POPULAR], Why.NEWEST)

    def rank(self, histories: Histories, n: int, among: Ints | None = None, near: int | None = None) -> Ranking:
        ranking, starts = Ranking.blank(len(histories), n), self.arrays["starts"]
        bounds = histories.events.reader.searchsorted(np.arange(len(histories) + 1))
        for row in range(len(histories)):
            events = histories.events[bounds[row] : bounds[row + 1]]
            items, signs = events.item, np.where(events.negative(self.scene.scale), -1.0, 1.0)
            if near is not None:
                items, signs = np.append(items, near), np.append(signs, len(signs) + 1)
            items, signs = items[items < self.scene.n_built], signs[items < self.scene.n_built]
            lengths = starts[items + 1] - starts[items]
            at = spans(starts[items], lengths)
            voted, votes = self.arrays["items"][at], self.arrays["weights"][at] * signs.repeat(lengths)
            totals = np.bincount(voted, votes, self.scene.n_items)
            scores = self.common + 2 * np.arcsinh(20 * totals / (np.abs(totals).max(initial=0) + 1e-9))
            barred = histories.barred[row] if near is None else np.append(histories.barred[row], near)
            best = self.best(scores, n, among, barred)
            because, order = np.full(self.scene.n_items, -1), votes.argsort(kind="stable")
            because[voted[order]] = items.repeat(lengths)[order]
            personal = totals[best] > 0
            why = np.where(personal, Why.HISTORY if near is None else Why.RELATED, self.whys[best])
            ranking.put(row, best, scores[best], why, np.where(personal, because[best] if near is None else near, -1))
        return ranking
