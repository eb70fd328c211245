"""The app's feedback table as logs, read in bulk."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from django.db.models import BigIntegerField, F, QuerySet
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast

from recommender.building.columns import MILLION, millionths, read_pages
from recommender.core.arrays import Ints, locate
from recommender.core.data import Log
from recommender.keys import batched, unprepared
from recommender.models import Feedback, ItemKey, ReaderKey
from recommender.registry.reader import Identity


def of_everyone(label: str, database: str, last_id: int) -> tuple[Log, list[tuple[str, bool]], list[str]]:
    """A model's feedback, whose readers and items are positions in the two lists of keys."""
    rows = Feedback.objects.using(database).filter(pk__lte=last_id)
    all_items = ItemKey.objects.using(database)
    item_ids, item_keys = _key_table(all_items.filter(label=label), "key")
    reader_ids, reader_keys = _key_table(ReaderKey.objects.using(database), "key", "is_visitor")
    # A scan that skips the join is faster, and other models' rows then fall away below.
    if len(item_ids) * 2 < all_items.count():
        rows = rows.filter(item_key__label=label)
    log = Log.join([_renumbered(page, reader_ids, item_ids) for page in _read(rows, "pk")])
    (reader, readers), (item, items) = _used(log.reader, reader_keys), _used(log.item, item_keys)
    return replace(log, reader=reader, item=item), readers, [key for (key,) in items]


def of_readers(label: str, identities: Sequence[Identity | None], seen: dict[int, str]) -> tuple[Log, list[str]]:
    """Their feedback, whose readers are positions among them, and whose items are positions in the list of keys.

    `seen` keeps the items' keys by id, from one chunk of a batch to the next.
    """
    places: dict[int, int] = {}
    for is_visitor in False, True:
        asked = {who.key: at for at, who in enumerate(identities) if who and who.is_visitor == is_visitor}
        places |= {pk: asked[key] for key, pk in ReaderKey.objects.known_ids([*asked], is_visitor=is_visitor).items()}
    reader_ids = sorted(places)
    selections = (Feedback.objects.filter(reader_key__in=unprepared(batch)) for batch in batched(reader_ids))
    log = Log.join([page for rows in selections for page in _read(rows, "reader_key")])
    item_ids = np.unique(log.item).tolist()
    for batch in batched([pk for pk in item_ids if pk not in seen]):
        # The label is checked here, or SQLite would start from every item that has it.
        found = ItemKey.objects.filter(pk__in=unprepared(batch)).values_list("pk", "key", "label")
        seen.update({pk: key for pk, key, owner in found if owner == label})
    item_ids = [pk for pk in item_ids if pk in seen]
    log = _renumbered(log, np.array(reader_ids, np.int64), np.array(item_ids, np.int64))
    positions = np.array([places[pk] for pk in reader_ids], np.int32)
    return replace(log, reader=positions[log.reader]), [seen[pk] for pk in item_ids]


def _read(rows: QuerySet[Any], along: str) -> Iterator[Log]:
    """Readers and items are the ids of their keys."""
    columns: dict[str, Combinable] = {
        "reader": F("reader_key"),
        "item": Cast(F("item_key"), BigIntegerField()) * 4 + F("kind"),
        "value": millionths("value"),
        "time": millionths("timestamp"),
    }
    for page in read_pages(rows, columns, along):
        yield Log(page["reader"], page["item"] >> 2, page["item"] & 3, page["value"] / MILLION, page["time"] / MILLION)


def _renumbered(log: Log, reader_ids: Ints, item_ids: Ints) -> Log:
    """From ids to positions among these sorted ones. Events with any other id fall away."""
    log = Log.of(_positions(reader_ids, log.reader), _positions(item_ids, log.item), *log.columns()[2:])
    known = (log.item >= 0) & (log.reader >= 0)
    return log if known.all() else log[known]


def _positions(ids: Ints, wanted: Ints) -> Ints:
    """Like `locate`, but ids mostly lie close together, and then a table finds them."""
    if not len(ids) or ids[-1] - ids[0] > 50 * len(wanted):
        return locate(ids, wanted)
    table = np.full(ids[-1] - ids[0] + 3, -1, np.int32)
    table[ids - ids[0] + 1] = np.arange(len(ids))
    found: Ints = table.take(wanted - ids[0] + 1, mode="clip")
    return found


def _key_table(keys: QuerySet[Any], *columns: str) -> tuple[Ints, list[Any]]:
    rows = list(keys.order_by("pk").values_list("pk", *columns))
    return np.array([row[0] for row in rows], np.int64), [row[1:] for row in rows]


def _used(positions: Ints, keys: list[Any]) -> tuple[Ints, list[Any]]:
    """Drop the keys that no event has, and renumber."""
    used = np.bincount(positions, minlength=len(keys)) > 0
    return (used.cumsum() - 1)[positions], [keys[at] for at in np.flatnonzero(used).tolist()]
