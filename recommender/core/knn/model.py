"""One kind of feedback, normalised and held by reader and by item: all that either neighbour model learns."""

from typing import NamedTuple

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints, nest, part
from recommender.core.codes import Kind
from recommender.core.data import Histories, Log
from recommender.core.knn.measures import MEASURES, Crowd
from recommender.core.knn.settings import Settings
from recommender.core.knn.table import Table, ones
from recommender.core.knn.voting import Poll, Tally
from recommender.core.ratings.averages import of_kind
from recommender.core.ratings.normalize import Habits, fit_habits

KINDS = {"ratings": Kind.RATING, "likes": Kind.LIKE, "reads": Kind.READ}


def chosen_kind(log: Log, settings: Settings) -> Kind:
    if settings.feedback:
        return KINDS[settings.feedback]
    return max(Kind.RATING, Kind.LIKE, key=lambda kind: np.count_nonzero(log.kind == kind))


def fit_model(log: Log, n_readers: int, n_items: int, settings: Settings) -> Arrays:
    """Learn from a log that is grouped by reader. With no feedback of the chosen kind, there is no model."""
    kind = chosen_kind(log, settings)
    log = of_kind(log, kind)
    if not len(log):
        return {}
    habits = fit_habits(settings.normalize, log, n_readers, n_items)
    by_reader = _tabulate(log, Habits.of(settings.normalize, habits, log, n_readers), settings)
    by_item = by_reader.transposed(n_items)
    return {
        "kind": np.array([kind]),
        "reader_squares": by_reader.squares(),
        "item_squares": by_item.squares(),
        **nest("habits", habits),
        **nest("by_reader", by_reader.stored()),
        **nest("by_item", by_item.stored()),
    }


def _tabulate(log: Log, habits: Habits, settings: Settings) -> Table:
    raw = ones(len(log)) if (log.value == 1).all() else log.value.astype(np.float64)
    votes = habits.remove(log) if settings.normalize else raw
    compared: Floats
    if settings.min_rating is not None:
        compared = (log.value >= np.float32(settings.min_rating)).astype(np.float64)
    elif settings.similarity == "jaccard":
        compared = ones(len(log))
    else:
        compared = raw if settings.compare == "raw" else votes
    return Table.of(log.reader, log.item, compared, votes, len(habits.level))


class Live(NamedTuple):
    """The readers of one call, treated as a rebuild would treat them."""

    log: Log
    table: Table  # entry for entry as the log, each row in order
    habits: Habits
    rows: Ints  # in the build, or -1


class Model:
    def __init__(self, arrays: Arrays, settings: Settings) -> None:
        self.settings, self.kind, self.habits = settings, int(arrays["kind"][0]), part("habits", arrays)
        self.by_reader, self.by_item = Table.load(part("by_reader", arrays)), Table.load(part("by_item", arrays))
        self.readers = Crowd(self.by_item, arrays["reader_squares"], MEASURES[settings.similarity], settings.shrink)
        self.items = Crowd(self.by_reader, arrays["item_squares"], MEASURES[settings.similarity], settings.shrink)

    def live(self, histories: Histories) -> Live:
        log = of_kind(histories.events, self.kind).settled()
        log = log[log.pairs().argsort(kind="stable")]
        habits = Habits.of(self.settings.normalize, self.habits, log, len(histories))
        return Live(log, _tabulate(log, habits, self.settings), habits, histories.readers)

    def similar_readers(self, live: Live, position: int) -> tuple[Ints, Floats]:
        return self.readers.similar_to(live.table, position, live.rows[position])

    def similar_items(self, item: int) -> tuple[Ints, Floats]:
        if item >= self.by_item.height:
            return np.empty(0, np.intp), np.empty(0, np.float32)
        return self.items.similar_to(self.by_item, item, item)

    def ask_readers(self, live: Live, positions: Ints, items: Ints) -> Tally:
        """What each reader's neighbours gave each item."""
        return Poll(self.readers, live.table, live.rows, self.by_item, self.settings).ask(positions, items)

    def ask_items(self, live: Live, positions: Ints, items: Ints) -> Tally:
        """What each reader gave each item's neighbours."""
        built = live.table.columns < self.by_item.height
        votes = live.table.votes[built]
        ballots = Table.of(live.log.reader[built], live.log.item[built], votes, votes, live.table.height)
        selves = np.arange(self.by_item.height)
        return Poll(self.items, self.by_item, selves, ballots, self.settings).ask(items, positions)
