"""Items that go with one item: close in text, chosen by the same readers, and a little the better known."""

from functools import cached_property

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints, Ragged, best_first, spans
from recommender.core.codes import Why
from recommender.core.data import Dataset, Scene
from recommender.core.scoring import Ranking
from recommender.core.text.distinct import add_up, without
from recommender.core.text.matcher import SHORTLIST, Matcher, shortlist

POPULARITY_POWER = 0.1
SHRINK = 5.0  # readers added to each item's count, so that one chance co-reader proves little

# The cost of a list is bounded by these, and not by the size of the site.
MAX_READERS = 150
MAX_PAIRS = 12_000
MAX_HISTORY = 1000  # someone who chose more than this says little about any two items


def fit_related(data: Dataset) -> Arrays:
    """Who chose what, both ways round. Co-readers are counted when a list is asked for."""
    reader, item = data.interest.reader, data.interest.item
    popularity = np.bincount(item, minlength=data.n_items)
    lengths = np.bincount(reader, minlength=data.n_readers)
    telling = (lengths <= MAX_HISTORY)[reader]
    reader, item = reader[telling], item[telling]
    by_item = np.sort((item.astype(np.int64) << 32) | reader)
    return {
        "popularity": popularity.astype(np.int32),
        "reader_starts": np.append(0, np.where(lengths <= MAX_HISTORY, lengths, 0).cumsum()),
        "items": item,
        "item_starts": np.append(0, np.bincount(item, minlength=data.n_items).cumsum()),
        "readers": by_item.astype(np.int32),
    }


class Related:
    """The blend, facing a scene. Feedback since the build counts, and so do fresh items."""

    def __init__(self, arrays: Arrays, text: Matcher, scene: Scene) -> None:
        self._text, self._scene = text, scene
        self._built_popularity = arrays["popularity"]
        self._items_of = Ragged(np.asarray(arrays["reader_starts"]), np.asarray(arrays["items"]))
        self._readers_of = Ragged(np.asarray(arrays["item_starts"]), np.asarray(arrays["readers"]))

    @cached_property
    def _recent(self) -> tuple[Ints, Ints]:
        """The readers and items of the interest since the build, ordered by reader."""
        interest = self._scene.recent.interest(self._scene.scale)
        return interest.reader, interest.item

    @cached_property
    def _popularity(self) -> Ints:
        counts = np.bincount(self._recent[1], minlength=self._scene.n_items)
        counts[: self._scene.n_built] += self._built_popularity
        return counts

    def similar(self, item: int, n: int, among: Ints | None = None) -> Ranking:
        items, scores = self.candidates(item, among, n)
        best = best_first(scores, n)
        return Ranking.single(items[best], scores[best], Why.RELATED, item)

    def candidates(self, item: int, among: Ints | None = None, n: int = 0) -> tuple[Ints, Floats]:
        """Other items, listed or in `among`, with their positive scores. There are `n` or more if it finds so many."""
        others, overlap = self._co_read(item)
        page = np.array([item])
        by_text = shortlist(self._text, page, np.ones(1), self._scene, among, n, page)
        allowed = self._scene.eligible(others, among)
        co_read = others[allowed][best_first(overlap[allowed], max(SHORTLIST, 2 * n) + 1)]
        items = np.sort(np.append(by_text, without(co_read, np.append(by_text, item), self._scene.n_items)))
        by_readers = np.empty(self._scene.n_items)  # only the cells that are written are read
        by_readers[items] = 0
        by_readers[others] = overlap
        scores = self._text.score(page, np.ones(1), items) + by_readers[items]
        scores *= (1 + self._popularity[items]) ** POPULARITY_POWER
        return items[scores > 0], scores[scores > 0]

    def shares(self, item: int, items: Ints) -> dict[str, Floats]:
        """The parts that add up to the score of each of these items."""
        others, overlap = self._co_read(item)
        by_readers = np.bincount(others, overlap, self._scene.n_items)[items].astype(np.float64)
        by_text = self._text.score(np.array([item]), np.ones(1), items)
        by_popularity = (by_text + by_readers) * ((1 + self._popularity[items]) ** POPULARITY_POWER - 1)
        return {"same readers": by_readers, "popularity": by_popularity, "text": by_text}

    def _co_read(self, item: int) -> tuple[Ints, Floats]:
        """The items that this one's readers chose, each with a shrunk cosine between the two sets of readers."""
        recent_readers, recent_items = self._recent
        everyone = recent_readers[recent_items == item]
        if item < len(self._readers_of):
            everyone = np.append(self._readers_of[item], everyone)
        readers = everyone[:: len(everyone) // MAX_READERS + 1].astype(np.intp)
        # A reader past the build gets the empty span at its end.
        starts, ends = (self._items_of.starts.take(rows, mode="clip") for rows in (readers, readers + 1))
        recent_starts, recent_ends = (recent_readers.searchsorted(rows) for rows in (readers, readers + 1))
        lengths, recent_lengths = ends - starts, np.minimum(recent_ends - recent_starts, MAX_HISTORY)
        sample = slice(None, None, int(lengths.sum() + recent_lengths.sum()) // MAX_PAIRS + 1)
        starts, lengths, recent_starts, recent_lengths = (
            column[sample] for column in (starts, lengths, recent_starts, recent_lengths)
        )
        chosen = np.append(
            self._items_of.values[spans(starts, lengths)], recent_items[spans(recent_starts, recent_lengths)]
        )
        votes = reader_weight(lengths + recent_lengths) * len(everyone) / max(len(lengths), 1)
        votes = np.append(votes.repeat(lengths), votes.repeat(recent_lengths))
        others, counts = add_up(chosen.astype(np.intp), votes, self._scene.n_items)
        popularity = self._popularity[others]
        # Scaling up a sample must not credit an item with more readers than it has.
        counts = np.minimum(counts, popularity)
        return others, counts / np.sqrt((self._popularity[item] + SHRINK) * (popularity + SHRINK))


def reader_weight(history: Ints) -> Floats:
    """Two items among a reader's few are more likely to belong together than two among hundreds."""
    weights: Floats = 1 / np.sqrt(1 + history / 50)
    return weights
