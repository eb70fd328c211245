"""Reading a query string. A bad value raises a `ValidationError` that names the parameter."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.exceptions import EmptyResultSet, ValidationError
from django.db.models import BooleanField, F
from django.http import QueryDict
from django.utils import translation

from recommender.keys import parse_key
from recommender.registry import Recommender
from recommender.serving.shelf import narrowed
from recommender.web.guards import MAX_IDS, MAX_LENGTH

DEFAULT_LENGTH = 10


def length(query: QueryDict) -> int:
    given = query.get("n", str(DEFAULT_LENGTH))
    if not (given.isdecimal() and len(given) < 10 and 1 <= int(given) <= MAX_LENGTH):
        raise ValidationError(f"n must be a whole number from 1 to {MAX_LENGTH}, not {given!r:.40}.")
    return int(given)


def values(query: QueryDict, name: str) -> list[str]:
    """One parameter is split at its commas. Repeated ones are not, so that a key may hold a comma."""
    given = query.getlist(name)
    found = given[0].split(",", MAX_IDS) if len(given) == 1 else given
    if len(found) > MAX_IDS:
        raise ValidationError(f"{name} may hold at most {MAX_IDS} values.")
    return [value for value in found if value]


def keys(query: QueryDict, name: str, recommender: Recommender) -> list[str]:
    return list(dict.fromkeys(parse_key(value, recommender.model) for value in values(query, name)))


def language(query: QueryDict, default: str) -> str:
    given = query.get("language")
    if not given or given == settings.LANGUAGE_CODE:
        return given or default
    try:
        return translation.get_supported_language_variant(given.lower())
    except LookupError:
        raise ValidationError(f"language must be one of the site's LANGUAGES, not {given!r:.40}.") from None


def filters(query: QueryDict, recommenders: Sequence[Recommender]) -> dict[str, Any]:
    return {
        name: _typed(recommender, name, str(query[name]))
        for recommender in recommenders
        for name in recommender.filter_fields
        if name in query
    }


def _typed(recommender: Recommender, name: str, value: str) -> object:
    """The ORM reads numbers and dates from text, but not JSON's spelling of a boolean."""
    items = recommender.get_queryset().all()
    if value in ("true", "false"):
        column = F(name.removesuffix("__exact")).resolve_expression(items.all().query)
        if isinstance(column.output_field, BooleanField):
            return value == "true"
    try:
        # A date or a year that is out of range fails only when the query is compiled.
        with suppress(EmptyResultSet):
            narrowed(items, None, {name: value}).query.get_compiler(items.db).as_sql()
    except (ValueError, OverflowError) as error:
        raise ValidationError(f"{name} cannot be {value!r:.80}.") from error
    return value
