"""Reading the site's own tables of feedback."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from django.core.exceptions import ValidationError
from django.db import router
from django.db.models import Model

from recommender import clock
from recommender.core.codes import Kind
from recommender.feedback.events import Event
from recommender.keys import parse_key
from recommender.registry import Source

KINDS = {"like": Kind.LIKE, "dislike": Kind.LIKE, "rating": Kind.RATING, "read": Kind.READ}


def source_events(
    source: Source, model: type[Model], database: str | None = None, limit: int | None = None, **lookups: Any
) -> Iterator[Event]:
    """The source's rows that match the lookups, or the latest `limit`. One that lacks a needed column says nothing."""
    rows = source.queryset.all().filter(**lookups).order_by(*([f"-{source.time or 'pk'}"] if limit else []))
    rows = rows.using(database or rows._db or router.db_for_write(rows.model))  # type: ignore[attr-defined]
    columns = [source.user, source.item, *filter(None, [source.value, source.time])]
    kind, fixed = KINDS[source.kind], -1.0 if source.kind == "dislike" else 1.0
    # A generic relation keeps keys as text, which may be spelt in another way or be no key of this model at all.
    item_key = cache(partial(_key_or_none, model))
    for user, item, *rest in rows.values_list(*columns)[:limit].iterator(10_000):
        item = item_key(item) if isinstance(item, str) else item
        given = rest[0] if source.value else fixed
        if user is None or item is None or given is None or (kind == Kind.READ and not given):
            continue
        value = float(given) if kind == Kind.RATING else 1.0 if given > 0 else -1.0
        yield str(user), False, str(item), kind, value, clock.to_seconds(rest[-1]) if source.time else 0.0


def _key_or_none(model: type[Model], text: str) -> str | None:
    try:
        return parse_key(text, model)
    except ValidationError:
        return None
