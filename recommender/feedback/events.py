"""Feedback with its keys, as plain tuples. Every list reads it, so it skips the ORM's query building."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from typing import Any

from django.db import connections

from recommender.keys import batched
from recommender.models import Feedback, ItemKey, ReaderKey
from recommender.models.base import own_database
from recommender.registry.reader import Identity

# The reader's key, whether that is a visitor's, the item's key, and the kind, value and time.
Event = tuple[str, bool, str, int, float, float]

# CROSS JOIN fixes the order for SQLite, which would otherwise start from every item of the label.
_READERS_FIRST = "{readers} r CROSS JOIN {feedback} f CROSS JOIN {items} i"
_FEEDBACK_FIRST = "{feedback} f CROSS JOIN {items} i CROSS JOIN {readers} r"
_OF_ONE_READER = "f.reader_key_id = (SELECT o.id FROM {readers} o WHERE o.{key} = %s AND o.is_visitor = %s)"


def latest_of_reader(label: str, identity: Identity, limit: int) -> list[Event]:
    condition = _OF_ONE_READER + " ORDER BY f.timestamp DESC LIMIT %s"
    return _select(_FEEDBACK_FIRST, condition, label, identity.key, identity.is_visitor, limit)


def of_readers(label: str, keys: Sequence[str], is_visitor: bool) -> list[Event]:
    return [
        event
        for batch in batched(keys)
        for event in _select(_READERS_FIRST, "r.is_visitor = %s AND r.{key} IN ({many})", label, is_visitor, many=batch)
    ]


def has_any(label: str, identity: Identity, item_keys: Sequence[str]) -> bool:
    """Whether the reader has feedback on any of these items."""
    tables, condition = (
        "{items} i CROSS JOIN {feedback} f CROSS JOIN {readers} r",
        _OF_ONE_READER + " AND i.{key} IN ({many})",
    )
    return any(
        _select(tables, condition, label, identity.key, identity.is_visitor, many=batch) for batch in batched(item_keys)
    )


def after(label: str, last_id: int, limit: int) -> list[Event]:
    """The latest rows that were stored after the one with this id."""
    return _select(_FEEDBACK_FIRST, "f.id > %s ORDER BY f.id DESC LIMIT %s", label, last_id, limit)


def columns(events: Iterable[Event]) -> list[list[Any]]:
    """As `zip(*events)`, whose iterator for each event would keep the garbage collector busy."""
    cells = list(chain.from_iterable(events))
    return [cells[column::6] for column in range(6)]


def _select(tables: str, condition: str, *parameters: Any, many: Sequence[str] = ()) -> list[Event]:
    alias = own_database()
    sql = _statement(alias, tables, condition).replace("{many}", ", ".join(["%s"] * len(many)))
    with connections[alias].cursor() as cursor:
        cursor.execute(sql, [*parameters, *many])
        return list(cursor.fetchall())


@cache
def _statement(alias: str, tables: str, condition: str) -> str:
    quote = connections[alias].ops.quote_name
    # On SQLite, a bare boolean column would call a Python function for each row.
    return (
        "SELECT r.{key}, r.is_visitor = TRUE, i.{key}, f.kind, f.value, f.timestamp"
        f" FROM {tables} WHERE r.id = f.reader_key_id AND i.id = f.item_key_id AND i.label = %s AND {condition}"
    ).format(
        key=quote("key"),
        readers=quote(ReaderKey._meta.db_table),
        feedback=quote(Feedback._meta.db_table),
        items=quote(ItemKey._meta.db_table),
        many="{many}",
    )
