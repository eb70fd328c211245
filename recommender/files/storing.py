"""Writing many rows of feedback at once, while readers write theirs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from django.db import connections

from recommender.core.arrays import Ints
from recommender.core.codes import Kind
from recommender.core.data import Log
from recommender.files.progress import progress_bar
from recommender.keys import batched
from recommender.models import Feedback, ItemKey, ReaderKey
from recommender.models.base import own_database, write_transaction
from recommender.models.keys import KeyManager

ROWS_PER_STATEMENT = 2000


def store(label: str, log: Log, users: Sequence[str], items: Sequence[str], progress: bool = False) -> None:
    """Store settled rows in one transaction. Against a stored row, the rule of `standing` applies."""
    log = replace(
        log,
        reader=_ids(ReaderKey.objects, users, log.reader, is_visitor=False),
        item=_ids(ItemKey.objects, items, log.item, label=label),
    )
    log = log[np.lexsort((log.kind, log.item, log.reader))]
    connection = connections[own_database()]
    with write_transaction(), connection.cursor() as cursor, progress_bar(progress, "Storing", len(log)) as bar:
        for start in range(0, len(log), ROWS_PER_STATEMENT):
            part = log[start : start + ROWS_PER_STATEMENT]
            rows = zip(*(column.tolist() for column in part.columns()), strict=True)
            cursor.execute(_upsert(connection.vendor, ",".join(map(repr, rows))))
            bar.update(len(part))


def _ids(table: KeyManager[Any], keys: Sequence[str], positions: Ints, **scope: Any) -> Ints:
    ids = np.zeros(len(keys), np.int64)
    for batch in batched(np.flatnonzero(np.bincount(positions)).tolist()):
        found = table.ids([keys[at] for at in batch], **scope)
        ids[batch] = [found[keys[at]] for at in batch]
    return ids[positions]


def _upsert(vendor: str, rows: str) -> str:
    table = Feedback._meta.db_table
    insert = f"INSERT INTO {table} (reader_key_id, item_key_id, kind, value, timestamp) VALUES {rows}"
    new = "VALUES({})" if vendor == "mysql" else "excluded.{}"
    time, value, old = new.format("timestamp"), new.format("value"), f"{table}.timestamp"
    wins = (
        f"CASE WHEN {table}.kind = {Kind.READ} THEN {time} > 0 AND ({time} < {old} OR {old} = 0)"
        f" ELSE {time} > {old} OR ({time} = {old} AND {value} <> {table}.value) END"
    )
    if vendor == "mysql":
        changes = f"value = IF({wins}, {value}, value), timestamp = IF({wins}, {time}, timestamp)"
        return f"{insert} ON DUPLICATE KEY UPDATE {changes}"
    changes = f"value = {value}, timestamp = {time}"
    return f"{insert} ON CONFLICT (reader_key_id, item_key_id, kind) DO UPDATE SET {changes} WHERE {wins}"
