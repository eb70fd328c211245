"""From a scorer's list to a full one. Pages, batches and the evaluation all come through here."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from recommender.core.arrays import NO_ROWS, Arrays, Floats, Ints, Ragged
from recommender.core.data import Histories, Scene
from recommender.core.scoring import Method, Ranking, Scorer

FILLERS = ("trending", "newest")
PREDICTOR = "popular"


class Lineup:
    """A build's strategies, facing one scene. `methods` includes the baselines, under their usual names."""

    def __init__(self, methods: Mapping[str, Method], fitted: Mapping[str, Arrays], scene: Scene) -> None:
        self.methods, self.fitted, self.scene = methods, fitted, scene
        self._scorers: dict[str, Scorer] = {}

    def scorer(self, name: str) -> Scorer:
        if name not in self._scorers:
            self._scorers[name] = self.methods[name].scorer(self.fitted[name], self.scene)
        return self._scorers[name]

    def recommend(
        self, name: str, histories: Histories, n: int, among: Ints | None = None, near: int | None = None
    ) -> Ranking:
        scorer = self.scorer(name)
        return self._fill(scorer.rank(histories.latest(scorer.history_limit), n, among, near), histories, n, among)

    def similar(self, name: str, item: int, n: int, among: Ints | None = None, barred: Ints = NO_ROWS) -> Ranking:
        others = barred[barred != item]
        ranking = self.scorer(name).similar(item, n + len(others), among)
        if len(others):
            ranking = ranking.first(n, ~np.isin(ranking.item, others))
        return self._fill(ranking, Histories.blank(np.append(others, item)), n, among)

    def predict(self, name: str, histories: Histories, positions: Ints, items: Ints) -> Floats:
        predicted = self.scorer(name).predict(histories, positions, items)
        if predicted is None:
            predicted = self.scorer(PREDICTOR).predict(histories, positions, items)
        assert predicted is not None, "the baseline predicts"
        return predicted

    def _fill(self, ranking: Ranking, histories: Histories, n: int, among: Ints | None) -> Ranking:
        ranking = ranking.widened(n)
        for name in FILLERS:
            short = np.flatnonzero(ranking.item[:, -1:] < 0)
            if not len(short):
                break
            extra = self.scorer(name).rank(_barring(histories.take(short), ranking.item[short]), n, among)
            for found, why, row in zip(extra.item, extra.why, short.tolist(), strict=True):
                have = int(np.count_nonzero(ranking.item[row] >= 0))
                # Scores never rise down a list, though a filler's own are on another scale.
                floor = min(ranking.score[row, have - 1], 0) if have else 0
                ranking.put(row, found[: n - have], np.full(n - have, floor), why[: n - have], at=have)
        return ranking


def _barring(histories: Histories, listed: Ints) -> Histories:
    owners = np.concatenate([histories.barred.owners(), np.nonzero(listed >= 0)[0]])
    items = np.concatenate([histories.barred.values, listed[listed >= 0]])
    return replace(histories, barred=Ragged.group(owners, items, len(histories)))
