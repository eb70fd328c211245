"""What the two neighbour models do alike: order a list, name similar readers and items, and predict."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints, best_first, locate, nest, part
from recommender.core.codes import Kind, Why
from recommender.core.data import Dataset, Histories, Scene
from recommender.core.knn.measures import FAINTEST
from recommender.core.knn.model import Live, Model, fit_model
from recommender.core.knn.peers import closest_readers
from recommender.core.knn.settings import Settings
from recommender.core.knn.voting import Tally
from recommender.core.ratings.averages import LIKE_SCALE, Averages, fit_averages, scale_of
from recommender.core.ratings.normalize import BY_ITEM, BY_READER
from recommender.core.scoring import Ranking, Scorer

# Scores that agree to this many decimals are tied, and then the one with more weight behind it leads.
DECIMALS = 6


def fit(data: Dataset, settings: Settings) -> Arrays:
    model = fit_model(data.log, data.n_readers, data.n_items, settings)
    return {**model, **nest("averages", fit_averages(data))} if model else {}


def sums_votes(kind: int, settings: Settings) -> bool:
    """Whether lists go by the sum of the votes. The mean of the likes that were given would be 1 for every item."""
    return kind != Kind.RATING and settings.unrated == "skip"


class Votes(NamedTuple):
    """What the neighbours say of some items, for one reader. The items are in order."""

    items: Ints
    tally: Tally


class Untrained(Scorer):
    """A model with nothing to learn from, which leaves everything to the baselines."""

    def rank(self, histories: Histories, n: int, among: Ints | None = None, near: int | None = None) -> Ranking:
        return Ranking.blank(len(histories), n)


class NeighbourScorer(Scorer, ABC):
    def __init__(self, arrays: Arrays, scene: Scene, settings: Settings) -> None:
        super().__init__(scene)
        self.settings, self.model = settings, Model(arrays, settings)
        self.averages = Averages(part("averages", arrays), scene)

    @abstractmethod
    def ask(self, live: Live, positions: Ints, items: Ints) -> Tally:
        """The votes behind each prediction."""

    @abstractmethod
    def votes(self, live: Live, position: int) -> Votes:
        """The votes for every item that gets any, for one reader."""

    @abstractmethod
    def reasons(self, live: Live, position: int, items: Ints) -> tuple[Ints | int, Ints | int]:
        """Why these items are on one reader's list, and because of which items."""

    def rank(self, histories: Histories, n: int, among: Ints | None = None, near: int | None = None) -> Ranking:
        ranking, live = Ranking.blank(len(histories), n), self.model.live(histories)
        related = None if near is None else self.model.similar_items(near)
        for position in range(len(histories)):
            items, scores, weights = self._scores(live, position)
            if related is not None:
                items, scores = related[0], _related_scores(*related, items, scores)
                weights = scores
            eligible = self.scene.eligible(items, among)
            barred = locate(items, histories.barred[position])
            eligible[barred[barred >= 0]] = False
            order = scores + 0.5 * 10.0**-DECIMALS * weights / (1 + weights)
            best = best_first(np.where(eligible, order, np.nan), n)
            reasons = self.reasons(live, position, items[best]) if near is None else (Why.RELATED, near)
            ranking.put(position, items[best], scores[best], *reasons)
        return ranking

    def similar(self, item: int, n: int, among: Ints | None = None) -> Ranking:
        return self._closest_items(item, *self.model.similar_items(item), n, among)

    def similar_readers(self, history: Histories, n: int, among: Ints | None = None) -> Ranking:
        if self.model.kind == Kind.READ:
            return Ranking.blank(1, 0)
        return closest_readers(*self.model.similar_readers(self.model.live(history), 0), n, among)

    def predict(self, histories: Histories, positions: Ints, items: Ints) -> Floats | None:
        if self.model.kind == Kind.READ:
            return None
        live = self.model.live(histories)
        tally = self.ask(live, positions, items)
        predicted = live.habits.restore(positions, items, tally.mean())
        scale = scale_of(self.averages.kind(histories), self.scene.scale)
        if self.model.kind == Kind.LIKE:
            predicted = np.interp(predicted, LIKE_SCALE, scale)
        answered = tally.weight > 0
        # With no neighbour to say otherwise, a known habit stands.
        if self.settings.normalize in BY_READER:
            answered |= live.table.lengths(positions) > 0
        elif self.settings.normalize in BY_ITEM:
            answered |= self.model.by_item.lengths(items) > 0
        answered |= self.settings.normalize == "baseline"
        return np.where(answered, predicted.clip(*scale), self.averages.predict(histories, positions, items))

    def _scores(self, live: Live, position: int) -> tuple[Ints, Floats, Floats]:
        """The items that the neighbours speak for, their scores, and the weight behind each."""
        items, tally = self.votes(live, position)
        if sums_votes(self.model.kind, self.settings):
            scores = tally.total
        else:
            scores = live.habits.restore(position, items, tally.mean())
        backed = np.flatnonzero(tally.weight > 0 if self.model.kind == Kind.RATING else tally.mean() > FAINTEST)
        return items[backed], scores[backed].round(DECIMALS), tally.weight[backed]

    def _closest_items(self, item: int, items: Ints, similarities: Floats, n: int, among: Ints | None) -> Ranking:
        best = best_first(np.where(self.scene.eligible(items, among), similarities, np.nan), n)
        return Ranking.single(items[best], similarities[best], Why.RELATED, item)


def _related_scores(related: Ints, similarities: Floats, items: Ints, scores: Floats) -> Floats:
    """Each related item's similarity, up to doubled by its standing in the reader's own list."""
    standing = np.append(np.sort(scores).searchsorted(scores, side="right") / max(len(scores), 1), 0)
    raised: Floats = similarities * (1 + standing[locate(items, related)])
    return raised.round(DECIMALS)
