"""Neighbouring readers. They are found at each call, from the reader's live history."""

import numpy as np

from recommender.core.arrays import Ints, best_first
from recommender.core.codes import Kind, Why
from recommender.core.knn.measures import grouped
from recommender.core.knn.model import Live
from recommender.core.knn.scorer import NeighbourScorer, Votes
from recommender.core.knn.voting import Tally, tally_nearest, weights_of


class ReaderScorer(NeighbourScorer):
    def ask(self, live: Live, positions: Ints, items: Ints) -> Tally:
        return self.model.ask_readers(live, positions, items)

    def votes(self, live: Live, position: int) -> Votes:
        readers, similarities = self.model.similar_readers(live, position)
        settings, table = self.settings, self.model.by_reader
        if self.model.kind != Kind.RATING or settings.unrated == "zero":
            nearest = best_first(similarities, settings.k)
            readers, similarities = readers[nearest], similarities[nearest]
        at, lengths = table.entries(readers)
        items, places = grouped(table.columns[at], self.scene.n_built)
        tally = tally_nearest(places, similarities.repeat(lengths), table.votes[at], len(items), settings)
        if settings.unrated == "zero":
            tally.weight[np.flatnonzero(tally.weight)] = weights_of(similarities, settings).sum()
        return Votes(items, tally)

    def reasons(self, live: Live, position: int, items: Ints) -> tuple[int, int]:
        return Why.READERS, -1
