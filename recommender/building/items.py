"""Reading what the site's table says about its items."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat, zip_longest
from operator import itemgetter
from typing import Any, NamedTuple

from django.conf import global_settings, settings
from django.db.models import Model, QuerySet

from recommender import clock
from recommender.core.data import Document
from recommender.keys import batched, by_key, existing, with_keys
from recommender.registry import Recommender

# Longer text is cut as it is read, so that a chunk of items always fits in memory.
MAX_FIELD_CHARACTERS = 200_000
_INLINED_FILE = re.compile(r";base64,[A-Za-z0-9+/=\r\n]++")  # one pasted image can be longer than that
# A story is described by this many of its translations or revisions.
MEMBERS_DESCRIBED = 4


class Item(NamedTuple):
    key: str
    published: float
    story: str  # a digest of the story's value; empty for a story of its own
    listed: bool


def published_items(recommender: Recommender, database: str | None = None) -> list[Item]:
    rows = recommender.get_queryset().using(database) if database else recommender.get_queryset()
    # A join in the site's queryset may repeat a row.
    return list({item.key: item for item in _items(recommender, rows.order_by("pk"), listed=True)}.values())


def items_by_key(recommender: Recommender, keys: Sequence[str], database: str | None = None) -> list[Item]:
    """The items that exist among these keys, whether published or not."""
    listed = existing(recommender.get_queryset().using(database) if database else recommender.get_queryset(), keys)
    everything = recommender.model._base_manager.using(database).order_by("pk")
    found = (item for rows in with_keys(everything, keys) for item in _items(recommender, rows, listed=False))
    return [item._replace(listed=item.key in listed) for item in found]


def _items(recommender: Recommender, rows: QuerySet[Any], listed: bool) -> Iterator[Item]:
    date, story = recommender.date_field, recommender.story_field
    found = list(rows.values_list("pk", *filter(None, [date, story])))
    keys = map(str, map(itemgetter(0), found))
    times = map(clock.to_seconds, map(itemgetter(1), found)) if date else repeat(0.0)
    stories = map(_digest, map(itemgetter(-1), found)) if story else repeat("")
    return map(Item._make, zip(keys, times, stories, repeat(listed), strict=False))


def _digest(story: object) -> str:
    return "" if story in (None, "") else hashlib.blake2b(str(story).encode(), digest_size=12).hexdigest()


def story_mates(recommender: Recommender, keys: Sequence[str]) -> list[str]:
    """The keys of every item that shares a story with one of these."""
    if not (field := recommender.story_field):
        return []
    rows = recommender.model._base_manager.order_by()
    stories = list({story for _, story in _values(rows, keys, field) if story not in (None, "")})
    mates = (rows.filter(**{f"{field}__in": batch}).values_list("pk", flat=True) for batch in batched(stories))
    return [str(pk) for found in mates for pk in found]


def has_text(recommender: Recommender) -> bool:
    return bool(recommender.text_fields or recommender.tag_fields or recommender.overrides("get_text"))


def site_languages() -> tuple[str, ...]:
    """`LANGUAGES` lists every language unless the site set it."""
    declared = [code for code, _ in settings.LANGUAGES] if settings.LANGUAGES != global_settings.LANGUAGES else []
    return tuple(dict.fromkeys([settings.LANGUAGE_CODE, *declared]))


def read_documents(recommender: Recommender, keys: Sequence[str], database: str | None = None) -> list[Document]:
    rows = recommender.model._base_manager.using(database).order_by()
    fields: dict[str, tuple[str, ...]]
    if recommender.overrides("get_text"):
        # The site's own queryset comes first, so that what it prefetches saves a query for each item.
        published = recommender.get_queryset().using(database) if database else recommender.get_queryset()
        found = by_key(published.defer(None), keys)
        items = (found | by_key(rows, [key for key in keys if key not in found])).items()
        fields = {key: (_text(recommender.get_title(item)), _text(recommender.get_text(item))) for key, item in items}
    else:
        fields = _text_fields(rows, keys, recommender.text_fields)
    tags: dict[str, set[str]] = {}
    for lookup in recommender.tag_fields:
        for key, value in _values(rows.filter(**{f"{lookup}__isnull": False}), keys, lookup):
            # A JSON or array field holds several tags in one value.
            tags.setdefault(key, set()).update(filter(None, map(_text, value if isinstance(value, list) else [value])))
    return [Document(fields.get(key, ()), tuple(sorted(tags.get(key, ())))) for key in keys]


def story_document(members: Sequence[Document]) -> Document:
    if len(members) == 1:
        return members[0]
    fields = tuple(map("\n".join, zip_longest(*(member.fields for member in members), fillvalue="")))
    return Document(fields, tuple(sorted({tag for member in members for tag in member.tags})))


def _text_fields(rows: QuerySet[Any], keys: Sequence[str], lookups: Sequence[str]) -> dict[str, tuple[str, ...]]:
    own = [lookup for lookup in lookups if _is_own_column(rows.model, lookup)]
    found = {key: tuple(map(_text, values)) for key, *values in _values(rows, keys, *own)} if lookups else {}
    # Each related lookup has its own query, since two in one would multiply each other's rows.
    for position, lookup in enumerate(lookups):
        if lookup not in own:
            related: dict[str, list[str]] = {}
            for key, value in _values(rows, keys, lookup):
                related.setdefault(key, []).append(_text(value))
            for key, texts in found.items():
                found[key] = (*texts[:position], _text("\n".join(sorted(related.get(key, ())))), *texts[position:])
    return found


def _is_own_column(model: type[Model], lookup: str) -> bool:
    return any(lookup in (field.name, field.attname) for field in model._meta.concrete_fields)


def _values(rows: QuerySet[Any], keys: Iterable[str], *lookups: str) -> Iterator[tuple[Any, ...]]:
    return ((str(row[0]), *row[1:]) for batch in with_keys(rows, keys) for row in batch.values_list("pk", *lookups))


def _text(value: object) -> str:
    text = "" if value is None else str(value)
    return text if len(text) <= MAX_FIELD_CHARACTERS else _INLINED_FILE.sub("", text)[:MAX_FIELD_CHARACTERS]
