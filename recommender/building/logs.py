"""The app's feedback table as logs, read in bulk."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Any

import numpy as np
from django.db.models import BigIntegerField, Case, F, Q, QuerySet, When
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast

from recommender.building.ahead import reading_ahead
from recommender.building.columns import pages, read_columns, scaled
from recommender.building.directory import Directory
from recommender.core.arrays import Ints, locate
from recommender.core.data import Log
from recommender.keys import batched, unprepared
from recommender.models import Feedback, ItemKey, ReaderKey
from recommender.registry.reader import Identity

_HAS_VALUE, _HAS_TIME = 4, 8
_VALUE_STEPS, _TIME_STEPS = 10**9, 10**6  # as finely as they are stored
_WIDEST_GAP = 50  # between ids, on average
_READERS_PER_QUERY = 1000


class CutShort(RuntimeError):
    pass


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
        log = Log.of(reader, directory.rows(self.items).astype(np.int32)[log.item], log.kind, log.value, log.time)
        return log if (log.item >= 0).all() else log[log.item >= 0]


@contextmanager
def of_everyone(label: str, database: str, last_id: int) -> Iterator[Callable[[], KeyedLog]]:
    """Start reading a model's feedback, and give a function that waits for it. Values stay float64, as stored."""
    rows = Feedback.objects.using(database).all()
    all_items, all_readers = ItemKey.objects.using(database), ReaderKey.objects.using(database)
    # A scan that skips the join is faster, and other models' rows then fall away below.
    if all_items.filter(label=label).count() * 2 < all_items.count():
        rows = rows.filter(item_key__label=label)

    def finish() -> KeyedLog:
        (user_ids, users), (visitor_ids, visitors) = (_keys(all_readers.filter(is_visitor=b)) for b in (False, True))
        item_ids, items = _keys(all_items.filter(label=label))
        readers, stories = _Places(np.append(user_ids, visitor_ids)), _Places(item_ids)
        log = Log.join([_renumbered(page, readers, stories) for page in found])
        reader, used_readers = _used(log.reader, len(users) + len(visitors))
        item, used_items = _used(log.item, len(items))
        return KeyedLog(
            replace(log, reader=reader, item=item),
            list(compress(users, used_readers)),
            list(compress(visitors, used_readers[len(users) :])),
            list(compress(items, used_items)),
        )

    with reading_ahead(_read, pages(rows, last_id)) as found:
        yield finish


def of_readers(label: str, identities: Sequence[Identity | None], seen: dict[int, str]) -> tuple[Log, list[str]]:
    """Their feedback, whose readers are positions among them, and whose items are positions in the list of keys.

    `seen` keeps the items' keys by id, from one chunk of a batch to the next.
    """
    places: dict[int, int] = {}
    for is_visitor in False, True:
        asked = {who.key: at for at, who in enumerate(identities) if who and who.is_visitor == is_visitor}
        places |= {pk: asked[key] for key, pk in ReaderKey.objects.known_ids([*asked], is_visitor=is_visitor).items()}
    reader_ids = sorted(places)
    log = Log.join([_read_readers(ids) for ids in batched(reader_ids, _READERS_PER_QUERY)])
    item_ids = list(set(log.item.tolist()))
    for batch in batched([pk for pk in item_ids if pk not in seen]):
        # The label is checked here, or SQLite would start from every item that has it.
        found = ItemKey.objects.filter(pk__in=unprepared(batch)).values_list("pk", "key", "label")
        seen.update({pk: key for pk, key, owner in found if owner == label})
    item_ids = [pk for pk in item_ids if pk in seen]
    log = _renumbered(log, _Places(np.array(reader_ids, np.int64)), _Places(np.array(item_ids, np.int64)))
    positions = np.array([places[pk] for pk in reader_ids], np.int32)
    return Log.of(positions[log.reader], *log.columns()[1:]), [seen[pk] for pk in item_ids]


def _read_readers(ids: Sequence[int]) -> Log:
    rows = Feedback.objects.filter(reader_key__in=unprepared(ids))
    try:
        return _read(rows)
    except CutShort:  # their histories are very long
        return Log.join(list(map(_read, pages(rows, Feedback.objects.last_id()))))


def _read(page: QuerySet[Any]) -> Log:
    """Readers and items are the ids of their keys."""
    # Most values are 1, and many logs have no times. Two bits say which rows have either to send.
    has_value, has_time = ~Q(value=1), ~Q(timestamp=0)
    marks = Case(When(has_value, then=_HAS_VALUE), default=0) + Case(When(has_time, then=_HAS_TIME), default=0)
    columns: dict[str, Combinable] = {
        "reader": F("reader_key"),
        "item": Cast(F("item_key"), BigIntegerField()) * 16 + F("kind") + marks,
        "value": Case(When(has_value, then=scaled("value", _VALUE_STEPS))),
        "time": Case(When(has_time, then=scaled("timestamp", _TIME_STEPS))),
    }
    size, found = read_columns(page, columns)
    valued, timed = (found["item"] & mark > 0 for mark in (_HAS_VALUE, _HAS_TIME))
    if list(map(len, found.values())) != [size, size, valued.sum(), timed.sum()]:
        raise CutShort("The database cut a column short. On MySQL or MariaDB, raise max_allowed_packet.")
    values, times = np.ones(size), np.zeros(size)
    values[valued], times[timed] = found["value"] / _VALUE_STEPS, found["time"] / _TIME_STEPS
    return Log(found["reader"], found["item"] >> 4, (found["item"] & 3).astype(np.uint8), values, times)


class _Places:
    """Finds ids among these. They mostly lie close together, and then a table is quicker than a search."""

    def __init__(self, ids: Ints) -> None:
        self._ids, self._below = ids, int(ids.min()) - 1 if len(ids) else 0
        span = int(ids.max(initial=0)) - self._below
        self._is_dense = span <= _WIDEST_GAP * len(ids)
        if self._is_dense:
            self._table = np.full(span + 2, -1, np.int32)
            self._table[ids - self._below] = np.arange(len(ids))
        else:
            self._ids, self._table = np.sort(ids), np.append(ids.argsort(), -1).astype(np.int32)

    def of(self, wanted: Ints) -> Ints:
        """Or -1."""
        if self._is_dense:
            return self._table.take(wanted - self._below, mode="clip")
        return self._table[locate(self._ids, wanted)]


def _renumbered(log: Log, readers: _Places, items: _Places) -> Log:
    """From ids to positions. Events with any other id fall away."""
    log = replace(log, reader=readers.of(log.reader), item=items.of(log.item))
    known = (log.item >= 0) & (log.reader >= 0)
    return log if known.all() else log[known]


def _keys(rows: QuerySet[Any]) -> tuple[Ints, list[str]]:
    cells = list(chain.from_iterable(rows.values_list("pk", "key")))
    return np.array(cells[::2], np.int64), cells[1::2]


def _used(positions: Ints, size: int) -> tuple[Ints, list[bool]]:
    """Which positions any event has, and the positions among those alone."""
    used = np.bincount(positions, minlength=size) > 0
    return (used.cumsum(dtype=np.int32) - 1)[positions], used.tolist()
