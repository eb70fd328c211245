"""What all of the app's tables share. They live together in one database, and hold no foreign key out of the app."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import Any

from django.apps import apps
from django.db import connections, models, router, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from django.db.models.constants import OnConflict

from recommender.keys import KEYS_PER_QUERY, MAX_KEY_LENGTH, batched


def own_database() -> str:
    """The database that takes the app's writes."""
    return router.db_for_write(apps.get_model("recommender", "Feedback"))


class PrimaryManager[Row: models.Model](models.Manager[Row]):
    """Reads where it writes, so that a lagging replica never hides what a reader just did."""

    def get_queryset(self) -> models.QuerySet[Row]:
        return super().get_queryset().using(self._db or own_database())


@contextmanager
def write_transaction() -> Iterator[None]:
    """A transaction on the app's tables that waits for other writers."""
    with transaction.atomic(own_database()):
        if connections[own_database()].vendor == "sqlite":
            # SQLite waits for the write lock only if the transaction has not read anything yet.
            apps.get_model("recommender", "Lease").objects.filter(name="").update(name="")
        yield


@contextmanager
def savepoints() -> Iterator[None]:
    """Keep the site's open transactions usable if a query in the block fails."""
    with ExitStack() as stack:
        for connection in connections.all(initialized_only=True):
            if connection.in_atomic_block:
                stack.enter_context(transaction.atomic(connection.alias))
        yield


def insert_new(table: type[models.Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """As `bulk_create(ignore_conflicts=True)`, but much faster, for values that need no conversion."""
    with connections[own_database()].cursor() as cursor:
        ops = cursor.db.ops
        names = ", ".join(map(ops.quote_name, columns))
        into = f"{ops.insert_statement(OnConflict.IGNORE)} {ops.quote_name(table._meta.db_table)} ({names})"
        suffix = ops.on_conflict_suffix_sql([], OnConflict.IGNORE, [], [])
        batches = batched(rows, KEYS_PER_QUERY // len(columns))
        if cursor.db.vendor == "postgresql":  # whose driver is slow with many parameters
            arrays = ", ".join(f"%s::{_unsized_type(table, name, cursor.db)}[]" for name in columns)
            statement = f"{into} SELECT * FROM unnest({arrays}) {suffix}"
            for batch in batches:
                cursor.execute(statement, [*map(list, zip(*batch, strict=True))])
        else:
            marks = f"({','.join(['%s'] * len(columns))})"
            for batch in batches:
                cursor.execute(f"{into} VALUES {','.join([marks] * len(batch))} {suffix}", list(chain(*batch)))


def _unsized_type(table: type[models.Model], column: str, connection: BaseDatabaseWrapper) -> str:
    """A cast to `varchar(n)` would cut longer text without a word."""
    [field] = (field for field in table._meta.concrete_fields if field.column == column)
    return str(field.db_type(connection)).partition("(")[0]


def can_copy(cursor: CursorWrapper) -> bool:
    return cursor.db.vendor == "postgresql" and hasattr(cursor, "copy")  # which psycopg2 lacks


@contextmanager
def binary_copy(cursor: CursorWrapper, target: str) -> Iterator[Any]:
    """psycopg's writer for a table and its columns. It fails with Django's errors, as a query would."""
    with cursor.db.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN (FORMAT BINARY)") as copy:
        yield copy


class KeyField(models.CharField):
    """Text that is compared exactly. By default MySQL and MariaDB ignore case, accents and trailing spaces."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{"max_length": MAX_KEY_LENGTH, **kwargs})

    def db_parameters(self, connection: BaseDatabaseWrapper) -> Any:
        parameters: dict[str, Any] = dict(super().db_parameters(connection))
        if connection.vendor == "mysql":
            is_mariadb = connection.mysql_is_mariadb  # type: ignore[attr-defined]
            parameters["collation"] = "utf8mb4_nopad_bin" if is_mariadb else "utf8mb4_0900_bin"
        return parameters
