"""Finding readers and items, by key or from what was typed. A site has too many of both for a menu."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db.models import CharField, F, Model, Q, QuerySet, TextField

from recommender.keys import by_key, parse_key
from recommender.registry import NotRegistered, Recommender, get_recommender

# Links name a row as "#" and its key, which no other row's name or title can be mistaken for.
KEY_MARK = "#"
MOST_CHOICES = 10


def with_key(model: type[Model], text: str) -> Any:
    try:
        return model._base_manager.filter(pk=parse_key(text, model)).first()
    except ValidationError:
        return None


def find_users(text: str) -> list[Any]:
    """By key, username or email address."""
    model = get_user_model()
    names = [model.USERNAME_FIELD, model.get_email_field_name()]
    return _find(model._base_manager.all(), text, _text_columns(model, names), "iexact")


def find_items(recommender: Recommender, text: str) -> list[Any]:
    """By key, or by words of the first text field, whether published or not."""
    model = recommender.model
    names = _text_columns(model, [*recommender.text_fields, "title", "name"])[:1]
    return _find(model._base_manager.all(), text, names, "icontains")


def _find(rows: QuerySet[Any], text: str, names: Sequence[str], lookup: str) -> list[Any]:
    if "\0" in text:
        return []
    if text.startswith(KEY_MARK) and (marked := with_key(rows.model, text[1:])):
        return [marked]
    keyed = with_key(rows.model, text)
    # A number is part of too many titles to be meant as one, but it may well be another user's whole name.
    if not names or (keyed and lookup == "icontains"):
        return [keyed] if keyed else []
    matches = rows.filter(reduce(or_, (Q((f"{name}__{lookup}", text)) for name in names)))
    return list(dict.fromkeys(filter(None, [keyed, *matches.order_by("-pk")[:MOST_CHOICES]])))


def _text_columns(model: type[Model], names: Sequence[str]) -> list[str]:
    columns = {field.name for field in model._meta.concrete_fields if isinstance(field, CharField | TextField)}
    return [name for name in names if name in columns]


def newest_items(recommender: Recommender, n: int) -> QuerySet[Any]:
    return recommender.get_queryset().order_by(F(recommender.date_field or "pk").desc(nulls_last=True))[:n]


def titles_of(label: str, keys: Sequence[str]) -> dict[str, str]:
    """A row whose item or model is gone goes by its key."""
    titles = {key: f"{label} {key}" for key in keys}
    try:
        recommender = get_recommender(label)
    except NotRegistered:
        return titles
    # The site's own queryset comes first, since it may fetch along what the titles need.
    items = by_key(recommender.get_queryset().all(), titles)
    items |= by_key(recommender.model._base_manager.all(), titles.keys() - items.keys())
    return titles | {key: recommender.get_title(item) for key, item in items.items()}
