"""Each database's quickest way to take many rows of feedback, with the rule of `rows.standing` against stored ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.backends.utils import CursorWrapper

from recommender.core.codes import Kind
from recommender.core.data import Log
from recommender.models import Feedback, ItemKey, ReaderKey

TABLE = Feedback._meta.db_table
INTO = f"INTO {TABLE} (reader_key_id, item_key_id, kind, value, timestamp)"
# From this many rows on, it pays to prepare the database or to tidy up after.
BULK = 20_000


def _wins(new: str) -> str:
    time, value, old_time = new.format("timestamp"), new.format("value"), f"{TABLE}.timestamp"
    return (
        f"CASE WHEN {TABLE}.kind = {Kind.READ} THEN {time} > 0 AND ({time} < {old_time} OR {old_time} = 0)"
        f" ELSE {time} > {old_time} OR ({time} = {old_time} AND {value} <> {TABLE}.value) END"
    )


ON_CONFLICT = (
    "ON CONFLICT (reader_key_id, item_key_id, kind)"
    f" DO UPDATE SET value = excluded.value, timestamp = excluded.timestamp WHERE {_wins('excluded.{}')}"
)


class Upserts:
    """Works inside a transaction."""

    rows_per_statement: int

    def __init__(self, cursor: CursorWrapper) -> None:
        self.cursor = cursor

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
        self.cursor.execute(f"INSERT OR FAIL {INTO} VALUES {','.join(['(?,?,?,?,?)'] * len(log))} {ON_CONFLICT}", cells)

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
        arrays = ["{" + repr(column.tolist())[1:-1] + "}" for column in log.columns()]
        columns = "%s::bigint[], %s::bigint[], %s::smallint[], %s::float8[], %s::float8[]"
        self.cursor.execute(f"INSERT {INTO} SELECT * FROM unnest({columns}) {ON_CONFLICT}", arrays)


class MySQL(Upserts):
    rows_per_statement = 5000

    def write(self, log: Log) -> None:
        rows = ",".join(map(repr, zip(*(column.tolist() for column in log.columns()), strict=True)))  # only numbers
        wins = _wins("VALUES({})")
        # The second assignment sees the first. That changes `wins` only where the times are equal.
        changes = ", ".join(f"{name} = IF({wins}, VALUES({name}), {name})" for name in ("value", "timestamp"))
        self.cursor.execute(f"INSERT {INTO} VALUES {rows} ON DUPLICATE KEY UPDATE {changes}")


BY_VENDOR: dict[str, type[Upserts]] = {"sqlite": SQLite, "postgresql": PostgreSQL, "mysql": MySQL}
