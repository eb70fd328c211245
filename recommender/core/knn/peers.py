"""Readers with the same opinions, for a strategy that has no measure of its own. What they read stays private."""

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints, best_first, locate
from recommender.core.codes import Kind, Why
from recommender.core.data import Dataset, Histories, Log, Scale, Scene
from recommender.core.knn.measures import Crowd
from recommender.core.knn.table import Table, ones
from recommender.core.scoring import Ranking


def fit_peers(data: Dataset) -> Arrays:
    opinions = _opinions(data.log, data.scale, data.n_readers)
    if not len(opinions.columns):
        return {}
    return {"squares": opinions.squares(), **opinions.transposed(data.n_items).stored()}


def similar_peers(arrays: Arrays, scene: Scene, history: Histories, n: int, among: Ints | None = None) -> Ranking:
    """The readers whose likes and ratings have the highest cosine with this reader's."""
    if not arrays:
        return Ranking.blank(1, 0)
    crowd = Crowd(Table.load(arrays), arrays["squares"])
    own = _opinions(history.events.settled(), scene.scale, 1)
    return closest_readers(*crowd.similar_to(own, 0, history.readers[0]), n, among)


def closest_readers(readers: Ints, similarities: Floats, n: int, among: Ints | None) -> Ranking:
    if among is not None:
        similarities = np.where(locate(np.sort(among), readers) >= 0, similarities, np.nan)
    best = best_first(similarities, n)
    return Ranking.single(readers[best], similarities[best], Why.SIMILAR_READER)


def _opinions(log: Log, scale: Scale, n_readers: int) -> Table:
    """Likes and ratings from -1 to 1. No rating is 0, since even agreeing on three stars is something in common."""
    stated = log.kind != Kind.READ
    log = log if stated.all() else log[stated]
    rated = log.kind == Kind.RATING
    if rated.any():
        if not rated.all():  # One opinion of an item: the like, if there are both.
            log = log[~(rated & np.isin(log.pairs(), log.pairs()[~rated]))]
        share = np.interp(log.value, scale, (0, 1)) - log.negative(scale)
        values = np.where(log.kind == Kind.RATING, share, log.value)
    else:
        values = ones(len(log)) if (log.value == 1).all() else log.value.astype(np.float64)
    return Table.of(log.reader, log.item, values, values, n_readers)
