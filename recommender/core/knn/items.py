"""Neighbouring items. Lists come from a table of each item's nearest, which the kernel makes at a rebuild."""

import numpy as np

from recommender.core.arrays import Arrays, Ints, locate, nest, part
from recommender.core.codes import Kind, Why
from recommender.core.data import Dataset, Scene
from recommender.core.knn import scorer
from recommender.core.knn.measures import FAINTEST, grouped
from recommender.core.knn.model import Live, Model
from recommender.core.knn.scorer import NeighbourScorer, Votes, sums_votes
from recommender.core.knn.settings import Settings
from recommender.core.knn.table import Table
from recommender.core.knn.voting import Tally, tally_all, tally_nearest, weights_of
from recommender.core.scoring import Ranking

# Any rated item can be among the k nearest that a reader has rated. This many pairs are all of 2,000 items'.
MOST_PAIRS = 4_000_000


def fit(data: Dataset, settings: Settings) -> Arrays:
    """Row j of the table holds the items that a rating of j votes on, with their similarities."""
    arrays = scorer.fit(data, settings)
    if not arrays:
        return arrays
    from recommender.core.kernel import neighbours

    model, k = Model(arrays, settings), settings.k
    if model.kind == Kind.RATING and settings.unrated == "skip":
        k = max(k, MOST_PAIRS // int(np.count_nonzero(np.diff(model.by_item.starts))))
    values = np.ones(len(model.by_item.columns), np.float32) if model.by_item.plain else model.by_item.compared
    matrix = model.by_item.matrix(values, data.n_readers)
    nearest = neighbours(matrix, k, similarity=settings.similarity, shrink=settings.shrink)
    if nearest.data.min(initial=1) <= FAINTEST:
        nearest.data[nearest.data <= FAINTEST] = 0
        nearest.eliminate_zeros()
    table = Table(nearest.indptr, nearest.indices, nearest.data, nearest.data)
    if settings.unrated == "zero":
        owners = np.arange(data.n_items).repeat(np.diff(table.starts))
        arrays = {**arrays, "weights": np.bincount(owners, weights_of(table.compared, settings), data.n_items)}
        table = table.transposed(data.n_items)
    return {**arrays, **nest("nearest", table.stored())}


class ItemScorer(NeighbourScorer):
    def __init__(self, arrays: Arrays, scene: Scene, settings: Settings) -> None:
        super().__init__(arrays, scene, settings)
        self.arrays, self.nearest = arrays, Table.load(part("nearest", arrays))

    def ask(self, live: Live, positions: Ints, items: Ints) -> Tally:
        return self.model.ask_items(live, positions, items)

    def votes(self, live: Live, position: int) -> Votes:
        own = live.table.row(position)
        at, lengths = self.nearest.entries(live.table.columns[own])
        items, places = grouped(self.nearest.columns[at], self.scene.n_built)
        similarities, votes = self.nearest.compared[at], live.table.votes[own].repeat(lengths)
        if sums_votes(self.model.kind, self.settings):
            return Votes(items, tally_all(places, weights_of(similarities, self.settings), votes, len(items)))
        tally = tally_nearest(places, similarities, votes, len(items), self.settings)
        if self.settings.unrated == "zero":
            tally = tally._replace(weight=self.arrays["weights"][items] * (tally.weight > 0))
        return Votes(items, tally)

    def reasons(self, live: Live, position: int, items: Ints) -> tuple[Ints, Ints]:
        """Each item's nearest among those that the reader thought well of."""
        history = live.log[live.table.row(position)]
        sources = history.item[~history.negative(self.scene.scale)]
        at, lengths = self.nearest.entries(sources)
        found = np.flatnonzero(np.isin(self.nearest.columns[at], items, kind="table"))
        found = found[np.argsort(-self.nearest.compared[at[found]], kind="stable")]
        targets, first = np.unique(self.nearest.columns[at[found]], return_index=True)
        because = np.append(sources.repeat(lengths)[found[first]], -1)[locate(targets, items)]
        return np.where(because >= 0, Why.HISTORY, Why.SUGGESTED), because

    def similar(self, item: int, n: int, among: Ints | None = None) -> Ranking:
        if self.settings.unrated == "skip" and item < self.nearest.height:
            own = self.nearest.row(item)
            order = self.nearest.columns[own].argsort()
            stored = self._closest_items(
                item, self.nearest.columns[own][order], self.nearest.compared[own][order], n, among
            )
            if stored.item.size == n:
                return stored
        return super().similar(item, n, among)
