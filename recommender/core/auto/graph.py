"""The links that votes travel along: between items and items, readers or terms."""

from typing import NamedTuple, Self

import numpy as np

from recommender.core.arrays import NO_ROWS, Arrays, Floats, Ints, nest, part
from recommender.core.auto.settings import Settings
from recommender.core.auto.taste import FAINTEST_HEAT, verdicts
from recommender.core.data import DAY, Dataset, Log, Scene
from recommender.core.ordering import order_by
from recommender.core.text import Keywords

HEAT_HALF_LIFE = 3 * DAY
MAX_HISTORY = 500  # of a reader's latest items, which bounds the pairs that one reader adds
MAX_ITEM_LINKS = 16_000_000  # in all: a huge catalogue keeps fewer neighbours for each item

# Each divides a link by a count of readers or items to this power, since busy ones meet by chance.
VOTER_DAMPING = 0.7
CO_READER_DAMPING = 0.6
SHARED_ITEM_DAMPING = 0.4
CHOSEN_ITEM_DAMPING = 0.2


class Links(NamedTuple):
    """Weighted links, grouped by where they start. Within a group, the last matter most."""

    targets: Ints
    values: Floats
    hot_values: Floats  # the values again, with more weight on what happened lately
    starts: Ints  # where each owner's links begin; or, if `sparse`, the owner of each link
    sparse: bool = False

    def ranges(self, owners: Ints) -> tuple[Ints, Ints]:
        """Where these owners' links begin and end. An unknown owner, and -1, have none."""
        if self.sparse:
            return self.starts.searchsorted(owners), self.starts.searchsorted(owners, side="right")
        return self.starts.take(owners, mode="clip"), self.starts.take(owners + 1, mode="clip")


def fit_graph(data: Dataset, settings: Settings) -> Arrays:
    log = verdicts(data.log, data.scale, settings)
    by_reader = np.bincount(log.reader, minlength=data.n_readers)
    by_item = np.bincount(log.item, minlength=data.n_items)
    ends = by_reader.cumsum()
    log = log[ends[log.reader] - np.arange(len(log)) <= MAX_HISTORY]
    lengths, popularity = by_reader.astype(np.float32)[log.reader], by_item.astype(np.float32)[log.item]
    to_reader, to_item = _link_values(log, lengths, popularity, settings)
    heat = np.exp2((log.time - log.time.max(initial=0)) / HEAT_HALF_LIFE, dtype=np.float32) * (log.time != 0)
    # Every item lists its readers in one order, the last active last, so that cutting the lists keeps the same ones.
    last_seen = log.time[_starts(log.reader, data.n_readers)[1:][log.reader] - 1]
    order = order_by(log.item, last_seen)
    readers = {"starts": _starts(log.item, data.n_items), "targets": log.reader[order], "values": to_reader[order]}
    chosen = {"starts": _starts(log.reader, data.n_readers), "targets": log.item, "values": to_item}
    if heat.any():
        chosen["hot_values"] = to_item * (FAINTEST_HEAT + heat)
    neighbours = _neighbours(log[log.value > 0], by_reader, by_item, settings)
    return nest("neighbours", neighbours) | nest("readers", readers) | nest("chosen", chosen)


class Graph:
    """The build's links, and beside them those made by the feedback since. Each kind is a tuple of such layers."""

    def __init__(self, arrays: Arrays, scene: Scene, settings: Settings) -> None:
        neighbours, readers, chosen = (_load(part(name, arrays)) for name in ("neighbours", "readers", "chosen"))
        self.n_readers = max(len(chosen.starts) - 1, int(scene.recent.reader.max(initial=-1)) + 1)
        self.neighbours: tuple[Links, ...] = (neighbours,)
        self.readers: tuple[Links, ...] = (readers,)
        self.chosen: tuple[Links, ...] = (chosen,)
        if len(scene.recent):
            log = verdicts(scene.recent.in_order(), scene.scale, settings)
            lengths, popularity = _degrees(chosen, log.reader), _degrees(readers, log.item)
            to_reader, to_item = _link_values(log, lengths, popularity, settings)
            order = order_by(log.item, log.time)
            self.readers += (Links(log.reader[order], to_reader[order], to_reader[order], log.item[order], True),)
            self.chosen += (Links(log.item, to_item, to_item * (FAINTEST_HEAT + 1), log.reader, True),)


class TextGraph(NamedTuple):
    """The keyword index as links, with a second layer for the fresh items."""

    terms: tuple[Links, ...]  # of each item
    items: tuple[Links, ...]  # of each term

    @classmethod
    def of(cls, keywords: Keywords) -> Self:
        lists = keywords.built.vectors, keywords.built.postings
        terms, items = (Links(each.values, each.weights, each.weights, each.starts) for each in lists)
        if keywords.fresh is None:
            return cls((terms,), (items,))
        by_item, by_term = keywords.fresh.by_item, keywords.fresh.by_term
        return cls(
            (terms, Links(by_item.term, by_item.weight, by_item.weight, by_item.item, sparse=True)),
            (items, Links(by_term.item, by_term.weight, by_term.weight, by_term.term, sparse=True)),
        )


def _link_values(log: Log, lengths: Floats, popularity: Floats, settings: Settings) -> tuple[Floats, Floats]:
    """Each event as a link from the item to the reader, and as one from the reader to the item."""
    to_reader = log.value * lengths**-settings.reader_damping * popularity**-SHARED_ITEM_DAMPING
    return to_reader, log.value * popularity**-CHOSEN_ITEM_DAMPING


def _neighbours(log: Log, by_reader: Ints, by_item: Ints, settings: Settings) -> Arrays:
    """For each item, those that its readers chose more than chance would have it."""
    shape = len(by_reader), len(by_item)
    if not len(log):
        return {"starts": _starts(NO_ROWS, shape[1]), "targets": NO_ROWS, "values": np.empty(0, np.float32)}
    from scipy import sparse

    from recommender.core.kernel import top_product

    chosen = sparse.csr_array((log.value, (log.reader, log.item)), shape)
    damped = chosen.T.tocsr()
    damped.data *= (np.maximum(by_reader, 1) ** -CO_READER_DAMPING)[damped.indices]
    popularity = np.maximum(by_item, 1)
    found = top_product(
        damped,
        chosen,
        int(np.clip(MAX_ITEM_LINKS // np.count_nonzero(by_item), 10, settings.item_neighbours)),
        row_scale=popularity**-VOTER_DAMPING,
        column_scale=popularity**-settings.item_damping,
        skip_diagonal=True,
    )
    return {"starts": found.indptr.astype(np.int64), "targets": found.indices.astype(np.int32), "values": found.data}


def _load(arrays: Arrays) -> Links:
    # Indexing a memory map is slow, and a plain view of it is not.
    plain = {name: np.asarray(array) for name, array in arrays.items()}
    return Links(plain["targets"], plain["values"], plain.get("hot_values", plain["values"]), plain["starts"])


def _starts(owners: Ints, size: int) -> Ints:
    return np.append(0, np.bincount(owners, minlength=size).cumsum())


def _degrees(built: Links, owners: Ints) -> Floats:
    """For each of these new links, how many its owner now has."""
    _, places, added = np.unique(owners, return_inverse=True, return_counts=True)
    starts, ends = built.ranges(owners)
    return (ends - starts + added[places]).astype(np.float32)
