"""Writing many rows of feedback at once, while readers write theirs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from django.db import IntegrityError, OperationalError, connections
from django.db.backends.utils import CursorWrapper

from recommender.core.arrays import Ints
from recommender.core.data import Log
from recommender.core.ordering import order_by
from recommender.files.progress import progress_bar
from recommender.files.upserts import BY_VENDOR
from recommender.keys import batched, existing
from recommender.models import Feedback, ItemKey, ReaderKey
from recommender.models.base import insert_new, own_database, write_transaction
from recommender.models.keys import KeyManager

ATTEMPTS = 3


def store(label: str, log: Log, users: Sequence[str], items: Sequence[str], progress: bool = False) -> None:
    """Store rows without repeats, all in one transaction.

    The keys' numbers are made before it, so that nobody's first like waits for the import. Alone they mean nothing.
    """
    readers = _ids(ReaderKey.objects, users, log.reader, "is_visitor", False)
    stories = _ids(ItemKey.objects, items, log.item, "label", label)
    log = replace(log, reader=readers[log.reader], item=stories[log.item])
    # In the order of the unique index: that is quickest, and no two writers can wait for each other.
    log = log[order_by(log.reader, log.item, log.kind)]
    for attempts_left in reversed(range(ATTEMPTS)):
        try:
            _write(log, progress)
            break
        except OperationalError:
            # Chosen to end a deadlock with a transaction of several writes, or tired of waiting for another import.
            if not attempts_left or connections[own_database()].in_atomic_block:
                raise
    _drop_orphans(ReaderKey.objects, readers, "reader_key")
    _drop_orphans(ItemKey.objects, stories, "item_key")


def _write(log: Log, progress: bool, is_hopeful: bool = True) -> None:
    try:
        with write_transaction(), _cursor() as cursor, progress_bar(progress, "Storing", len(log)) as bar:
            upserts = BY_VENDOR[cursor.db.vendor](cursor, is_hopeful)
            with upserts.expecting(len(log)):
                for start in range(0, len(log), upserts.rows_per_statement):
                    upserts.write(part := log[start : start + upserts.rows_per_statement])
                    bar.update(len(part))
    except IntegrityError:
        if not is_hopeful:
            raise
        _write(log, progress, is_hopeful=False)


@contextmanager
def _cursor() -> Iterator[CursorWrapper]:
    """One that keeps no copy of its statements when DEBUG is on."""
    with connections[own_database()].cursor() as cursor:
        yield CursorWrapper(cursor.cursor, cursor.db)


def _ids(table: KeyManager[Any], keys: Sequence[str], used: Ints, column: str, scope: str | bool) -> Ints:
    """The id of each key that is used, and 0 for the others. As `KeyManager.ids`, without building instances."""
    wanted = [keys[at] for at in np.flatnonzero(np.bincount(used)).tolist()]
    found = table.known_ids(wanted, **{column: scope})
    for missing in batched([key for key in wanted if key not in found]):
        with write_transaction():
            insert_new(table.model, ["key", column], [(key, scope) for key in sorted(missing)])
        found |= table.known_ids(list(missing), **{column: scope})
    return np.array([found.get(key, 0) for key in keys], np.int64)


def _drop_orphans(table: KeyManager[Any], ids: Ints, field: str) -> None:
    """Erasing a reader or deleting an item during the import could not reach rows that were not committed yet."""
    used = set(map(str, ids[ids > 0].tolist()))
    for batch in batched(sorted(used - existing(table.all(), used))):
        Feedback.objects.filter(**{f"{field}__in": batch}).delete()
