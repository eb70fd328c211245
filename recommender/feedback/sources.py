"""Reading the site's own tables of feedback."""

from collections.abc import Iterator
from typing import Any

from django.db import router

from recommender import clock
from recommender.core.codes import Kind
from recommender.feedback.events import Event
from recommender.registry import Source

KINDS = {"like": Kind.LIKE, "dislike": Kind.LIKE, "rating": Kind.RATING, "read": Kind.READ}


def source_events(
    source: Source, database: str | None = None, limit: int | None = None, **lookups: Any
) -> Iterator[Event]:
    """The source's rows that match the lookups, or the latest `limit`. One that lacks a needed column says nothing."""
    rows = source.queryset.all().filter(**lookups).order_by(*([f"-{source.time or 'pk'}"] if limit else []))
    rows = rows.using(database or rows._db or router.db_for_write(rows.model))  # type: ignore[attr-defined]
    columns = [source.user, source.item, *filter(None, [source.value, source.time])]
    kind, fixed = KINDS[source.kind], -1.0 if source.kind == "dislike" else 1.0
    for user, item, *rest in rows.values_list(*columns)[:limit].iterator(10_000):
        given = rest[0] if source.value else fixed
        if user is None or item is None or given is None or (kind == Kind.READ and not given):
            continue
        value = float(given) if kind == Kind.RATING else 1.0 if given > 0 else -1.0
        yield str(user), False, str(item), kind, value, clock.to_seconds(rest[-1]) if source.time else 0.0
