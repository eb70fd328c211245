"""The app's feedback table as logs, read in bulk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Any

import numpy as np
from django.db.models import BigIntegerField, Case, F, Q, QuerySet, When
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast

from recommender.building.columns import MILLION, millionths, read_pages
from recommender.building.directory import Directory
from recommender.core.arrays import Ints, locate
from recommender.core.data import Log
from recommender.keys import batched, unprepared
from recommender.models import Feedback, ItemKey, ReaderKey
from recommender.registry.reader import Identity

_HAS_VALUE, _HAS_TIME = 4, 8


@dataclass(frozen=True, eq=False)
class KeyedLog:
    """A log whose readers are positions in its users and then its visitors, and whose items are in its items."""

    log: Log
    users: Sequence[str]
    visitors: Sequence[str]
    items: Sequence[str]

    def in_rows_of(self, directory: Directory) -> Log:
        is_visitor = [False] * len(self.users) + [True] * len(self.visitors)
        log, readers = self.log, directory.reader_rows([*self.users, *self.visitors], is_visitor).astype(np.int32)
        reader = readers[log.reader] if len(readers) else log.reader
        log = replace(log, reader=reader, item=directory.rows(self.items).astype(np.int32)[log.item])
        return log if (log.item >= 0).all() else log[log.item >= 0]


def of_everyone(label: str, database: str, last_id: int) -> KeyedLog:
    rows = Feedback.objects.using(database).all()
    all_items, all_readers = ItemKey.objects.using(database), ReaderKey.objects.using(database)
    item_ids, items = _key_table(all_items.filter(label=label))
    (user_ids, users), (visitor_ids, visitors) = (_key_table(all_readers.filter(is_visitor=b)) for b in (False, True))
    # A scan that skips the join is faster, and other models' rows then fall away below.
    if len(item_ids) * 2 < all_items.count():
        rows = rows.filter(item_key__label=label)
    reader_ids = np.append(user_ids, visitor_ids)
    log = Log.join([_renumbered(page, reader_ids, item_ids) for page in _read(rows, "pk", last_id)])
    (reader, used_readers), (item, used_items) = _used(log.reader, len(reader_ids)), _used(log.item, len(item_ids))
    return KeyedLog(
        replace(log, reader=reader, item=item),
        list(compress(users, used_readers)),
        list(compress(visitors, used_readers[len(users) :])),
        list(compress(items, used_items)),
    )


def of_readers(label: str, identities: Sequence[Identity | None], seen: dict[int, str]) -> tuple[Log, list[str]]:
    """Their feedback, whose readers are positions among them, and whose items are positions in the list of keys.

    `seen` keeps the items' keys by id, from one chunk of a batch to the next.
    """
    places: dict[int, int] = {}
    for is_visitor in False, True:
        asked = {who.key: at for at, who in enumerate(identities) if who and who.is_visitor == is_visitor}
        places |= {pk: asked[key] for key, pk in ReaderKey.objects.known_ids([*asked], is_visitor=is_visitor).items()}
    reader_ids = sorted(places)
    pages: list[Log] = []
    for ids in batched(reader_ids):
        pages += _read(Feedback.objects.filter(reader_key__in=unprepared(ids)), "reader_key", ids[-1])
    log = Log.join(pages)
    item_ids = np.unique(log.item).tolist()
    for batch in batched([pk for pk in item_ids if pk not in seen]):
        # The label is checked here, or SQLite would start from every item that has it.
        found = ItemKey.objects.filter(pk__in=unprepared(batch)).values_list("pk", "key", "label")
        seen.update({pk: key for pk, key, owner in found if owner == label})
    item_ids = [pk for pk in item_ids if pk in seen]
    log = _renumbered(log, np.array(reader_ids, np.int64), np.array(item_ids, np.int64))
    positions = np.array([places[pk] for pk in reader_ids], np.int32)
    return replace(log, reader=positions[log.reader]), [seen[pk] for pk in item_ids]


def _read(rows: QuerySet[Any], along: str, last: int) -> Iterator[Log]:
    """Readers and items are the ids of their keys."""
    # Most values are 1, and many logs have no times. Two bits say which rows have either to send.
    has_value, has_time = ~Q(value=1), ~Q(timestamp=0)
    marks = Case(When(has_value, then=_HAS_VALUE), default=0) + Case(When(has_time, then=_HAS_TIME), default=0)
    columns: dict[str, Combinable] = {
        "reader": F("reader_key"),
        "item": Cast(F("item_key"), BigIntegerField()) * 16 + F("kind") + marks,
        "value": Case(When(has_value, then=millionths("value"))),
        "time": Case(When(has_time, then=millionths("timestamp"))),
    }
    for size, page in read_pages(rows, columns, along, last):
        valued, timed = (page["item"] & mark > 0 for mark in (_HAS_VALUE, _HAS_TIME))
        if list(map(len, page.values())) != [size, size, valued.sum(), timed.sum()]:
            raise RuntimeError("The database cut a column short. On MySQL or MariaDB, raise max_allowed_packet.")
        values, times = np.ones(size, np.float32), np.zeros(size)
        values[valued], times[timed] = page["value"] / MILLION, page["time"] / MILLION
        yield Log(page["reader"], page["item"] >> 4, page["item"] & 3, values, times)


def _renumbered(log: Log, reader_ids: Ints, item_ids: Ints) -> Log:
    """From ids to positions among these. Events with any other id fall away."""
    log = Log.of(_positions(reader_ids, log.reader), _positions(item_ids, log.item), *log.columns()[2:])
    known = (log.item >= 0) & (log.reader >= 0)
    return log if known.all() else log[known]


def _positions(ids: Ints, wanted: Ints) -> Ints:
    """Or -1. Ids mostly lie close together, and then a table finds them sooner than a search."""
    found: Ints
    if not len(ids) or np.ptp(ids) > 50 * len(wanted):
        order = ids.argsort(kind="stable")
        found = np.append(order, -1)[locate(ids[order], wanted)]
    else:
        below, table = ids.min() - 1, np.full(np.ptp(ids) + 3, -1, np.int32)
        table[ids - below] = np.arange(len(ids))
        found = table.take(wanted - below, mode="clip")
    return found


def _key_table(keys: QuerySet[Any]) -> tuple[Ints, list[str]]:
    cells = list(chain.from_iterable(keys.values_list("pk", "key")))
    return np.array(cells[::2], np.int64), cells[1::2]


def _used(positions: Ints, size: int) -> tuple[Ints, list[bool]]:
    """Which positions any event has, and the positions among those alone."""
    used = np.bincount(positions, minlength=size) > 0
    return (used.cumsum(dtype=np.int32) - 1)[positions], used.tolist()
