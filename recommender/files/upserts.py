"""Each database's quickest way to take many rows of feedback, with the rule of `rows.standing` against stored ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from django.db.backends.utils import CursorWrapper

from recommender.core.codes import Kind
from recommender.core.data import Log
from recommender.models import Feedback, ItemKey, ReaderKey
from recommender.models.base import binary_copy, can_copy

TABLE = Feedback._meta.db_table
UNIQUE = "reader_key_id, item_key_id, kind"
COLUMNS = f"{TABLE} ({UNIQUE}, value, timestamp)"
# From this many rows on, it pays to prepare the database or to tidy up after.
BULK = 20_000


def _wins(new: str) -> str:
    time, value, old_time = new.format("timestamp"), new.format("value"), f"{TABLE}.timestamp"
    return (
        f"CASE WHEN {TABLE}.kind = {Kind.READ} THEN {time} > 0 AND ({time} < {old_time} OR {old_time} = 0)"
        f" ELSE {time} > {old_time} OR ({time} = {old_time} AND {value} <> {TABLE}.value) END"
    )


ON_CONFLICT = (
    f"ON CONFLICT ({UNIQUE})"
    f" DO UPDATE SET value = excluded.value, timestamp = excluded.timestamp WHERE {_wins('excluded.{}')}"
)


class Upserts:
    """Works inside a transaction, on rows in the order of the unique index."""

    rows_per_statement: int

    def __init__(self, cursor: CursorWrapper, is_hopeful: bool) -> None:
        """A hopeful writer may raise `IntegrityError` if another stores one of its rows at the same moment."""
        self.cursor, self.is_hopeful = cursor, is_hopeful

    @contextmanager
    def expecting(self, n_rows: int) -> Iterator[None]:
        yield

    def write(self, log: Log) -> None:
        raise NotImplementedError


class SQLite(Upserts):
    rows_per_statement = 199  # old versions take 999 parameters
    CACHE_KILOBYTES = 256_000

    @contextmanager
    def expecting(self, n_rows: int) -> Iterator[None]:
        """Every other writer waits for this transaction, so it must be short."""
        [(cache_size,)] = self._fetch("PRAGMA cache_size")
        [(last_id,)] = self._fetch(f"SELECT MAX(id) FROM {TABLE}")
        # Sorting an index anew is several times as fast as growing it. A rollback brings the old one back.
        indexes = self._fetch(f"SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = '{TABLE}'")
        own = {index.name for index in Feedback._meta.indexes} if n_rows >= max(BULK, (last_id or 0) / 2) else set()
        remade = {name: sql for name, sql in indexes if name in own}
        # Until the cache overflows, others can still read.
        self.cursor.execute(f"PRAGMA cache_size = -{self.CACHE_KILOBYTES}")
        try:
            for name in remade:
                self.cursor.execute(f"DROP INDEX {name}")
            yield
            for sql in remade.values():
                self.cursor.execute(sql)
        finally:
            self.cursor.execute(f"PRAGMA cache_size = {cache_size}")

    def write(self, log: Log) -> None:
        cells: list[Any] = [None] * (5 * len(log))
        for at, column in enumerate(log.columns()):
            cells[at::5] = column.tolist()
        # OR FAIL spares a journal for each statement. A failure rolls the whole transaction back anyway.
        marks = ",".join(["(?,?,?,?,?)"] * len(log))
        self.cursor.execute(f"INSERT OR FAIL INTO {COLUMNS} VALUES {marks} {ON_CONFLICT}", cells)

    def _fetch(self, sql: str) -> list[Any]:
        self.cursor.execute(sql)
        return list(self.cursor.fetchall())


class PostgreSQL(Upserts):
    rows_per_statement = 20_000

    @contextmanager
    def expecting(self, n_rows: int) -> Iterator[None]:
        yield
        if n_rows >= BULK:  # or the next queries are planned for the tables as they were
            self.cursor.execute(f"ANALYZE {TABLE}, {ReaderKey._meta.db_table}, {ItemKey._meta.db_table}")

    def write(self, log: Log) -> None:
        # COPY takes little more than half the time of an upsert.
        if self.is_hopeful and can_copy(self.cursor) and self._is_vacant(log):
            with binary_copy(self.cursor, COLUMNS) as copy:
                copy.write(_as_binary_copy(log))
            return
        arrays = ["{" + repr(column.tolist())[1:-1] + "}" for column in log.columns()]
        columns = "%s::bigint[], %s::bigint[], %s::smallint[], %s::float8[], %s::float8[]"
        self.cursor.execute(f"INSERT INTO {COLUMNS} SELECT * FROM unnest({columns}) {ON_CONFLICT}", arrays)

    def _is_vacant(self, log: Log) -> bool:
        """Whether the unique index has nothing from the first of these rows to the last."""
        first, last = (tuple(int(column[at]) for column in log.columns()[:3]) for at in (0, -1))
        following = f"SELECT {UNIQUE} FROM {TABLE} WHERE ({UNIQUE}) >= (%s, %s, %s) ORDER BY {UNIQUE} LIMIT 1"
        self.cursor.execute(following, first)
        return all(row > last for row in self.cursor.fetchall())


def _as_binary_copy(log: Log) -> bytes:
    """A header, each row as its number of cells and then each cell's size and bytes, and an end mark."""
    types = [np.dtype(name) for name in (">i8", ">i8", ">i2", ">f8", ">f8")]
    fields = [np.full(len(log), len(types), ">i2")]
    for column, dtype in zip(log.columns(), types, strict=True):
        fields += [np.full(len(log), dtype.itemsize, ">i4"), column.astype(dtype)]
    return b"PGCOPY\n\xff\r\n\0" + bytes(8) + np.rec.fromarrays(fields).tobytes() + b"\xff\xff"


class MySQL(Upserts):
    rows_per_statement = 5000

    def write(self, log: Log) -> None:
        rows = ",".join(map(repr, zip(*(column.tolist() for column in log.columns()), strict=True)))  # only numbers
        wins = _wins("VALUES({})")
        # The second assignment sees the first. That changes `wins` only where the times are equal.
        changes = ", ".join(f"{name} = IF({wins}, VALUES({name}), {name})" for name in ("value", "timestamp"))
        self.cursor.execute(f"INSERT INTO {COLUMNS} VALUES {rows} ON DUPLICATE KEY UPDATE {changes}")


BY_VENDOR: dict[str, type[Upserts]] = {"sqlite": SQLite, "postgresql": PostgreSQL, "mysql": MySQL}
