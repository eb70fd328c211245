"""The site's primary keys as text, and back. In this app, a "key" is always that text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL

MAX_KEY_LENGTH = 255
# Well within every supported database's limit on a query's parameters.
KEYS_PER_QUERY = 5000

_INLINE_FROM = 200  # integers; a shorter list has parameters, so that its statement is cached
_ANY_TYPE: models.Field[Any, Any] = models.Field()


def key_of(instance: Model, model: type[Model]) -> str:
    """The key of a saved instance of `model`, or of its proxy or child."""
    if not hasattr(instance, model._meta.pk.attname):
        raise ValidationError(f"An instance of {model._meta.label} is needed, not {instance!r:.80}.", code="invalid")
    pk = getattr(instance, model._meta.pk.attname)
    if pk is None:
        raise ValidationError(f"This {model._meta.verbose_name} has not been saved.", code="unsaved")
    return parse_key(pk, model)


def parse_key(given: object, model: type[Model]) -> str:
    """The one spelling of a key that came from outside. Whether such a row exists is not asked."""
    try:
        pk = model._meta.pk.to_python(given)
    except ValidationError, OverflowError:
        pk = None
    key = str(pk)
    storable = len(key) <= MAX_KEY_LENGTH and "\0" not in key and key == key.encode(errors="replace").decode()
    if pk is None or not storable or (isinstance(pk, int) and not -(2**63) <= pk < 2**63):
        raise ValidationError(f"{given!r:.80} is not a valid key for {model._meta.label}.", code="invalid")
    return key


def batched[T](values: Sequence[T], size: int = KEYS_PER_QUERY) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def with_keys[Rows: QuerySet[Any, Any]](queryset: Rows, keys: Iterable[str]) -> Iterator[Rows]:
    """The queryset's rows that have these keys, in no order, and in as many querysets as the database needs."""
    queryset = queryset.order_by() if queryset.ordered else queryset
    plain_integers = has_integer_keys(queryset.model)
    for batch in batched(list(keys)):
        yield queryset.filter(pk__in=unprepared(list(map(int, batch))) if plain_integers else batch)


def unprepared(values: Sequence[str] | Sequence[int]) -> RawSQL:
    """For an `in` lookup. The ORM would spend longer preparing each value than the database takes to find its row."""
    if len(values) > _INLINE_FROM and set(map(type, values)) == {int}:  # and so would psycopg
        return RawSQL(", ".join(map(str, values)), (), _ANY_TYPE)
    return RawSQL(", ".join(["%s"] * len(values)), values, _ANY_TYPE)


def existing(queryset: QuerySet[Any], keys: Iterable[str]) -> set[str]:
    """The keys that the queryset has, as the database spells them."""
    return {str(pk) for rows in with_keys(queryset, keys) for pk in rows.values_list("pk", flat=True)}


def by_key(queryset: QuerySet[Any], keys: Iterable[str]) -> dict[str, Any]:
    """The queryset's instances that have these keys."""
    name = queryset.model._meta.pk.attname
    return {str(getattr(item, name)): item for rows in with_keys(queryset, keys) for item in rows}


def has_integer_keys(model: type[Model]) -> bool:
    field = model._meta.pk
    while isinstance(field, models.ForeignKey):
        field = field.target_field
    return isinstance(field, models.IntegerField) and not hasattr(field, "from_db_value")
