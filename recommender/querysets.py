"""Counts and averages as columns of the site's own querysets, to sort and filter by."""

from typing import Any

from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.db import models, router
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Func, Model, OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Cast, Concat, Substr
from django.db.models.sql.compiler import SQLCompiler

from recommender.core.codes import Kind
from recommender.models import Feedback, ItemKey
from recommender.models.base import own_database
from recommender.registry import get_recommender

_COUNT = Func("kind", function="COUNT", output_field=models.IntegerField())
_MEAN = Func("value", function="AVG", output_field=models.FloatField())
COLUMNS: dict[str, tuple[dict[str, Any], Func]] = {
    "like_count": ({"kind": Kind.LIKE, "value__gt": 0}, _COUNT),
    "dislike_count": ({"kind": Kind.LIKE, "value__lt": 0}, _COUNT),
    "rating_count": ({"kind": Kind.RATING}, _COUNT),
    "rating_mean": ({"kind": Kind.RATING}, _MEAN),
}
# Where each group of a UUID's digits starts, and its length.
UUID_GROUPS = (1, 8), (9, 4), (13, 4), (17, 4), (21, 12)


def with_feedback[Rows: QuerySet[Any, Any]](queryset: Rows, *names: str, prefix: str = "") -> Rows:
    """Annotate `like_count`, `dislike_count`, `rating_count` and `rating_mean`, or only those named.

    The mean is `None` for an item with no rating. `prefix` goes before each name, for a model that has such a field.
    """
    if not isinstance(queryset, QuerySet | models.Manager):
        raise ValidationError(f"with_feedback() takes a queryset, not {queryset!r:.80}.", code="queryset")
    if unknown := [name for name in names if name not in COLUMNS]:
        raise ValidationError(f"There is no column {unknown[0]!r:.80}. Choose from: {', '.join(COLUMNS)}.", code="name")
    recommender = get_recommender(queryset.model)
    _check_same_database(queryset)
    pk = recommender.model._meta.pk
    item = ItemKey.objects.filter(label=recommender.label, key=_KeyOf(OuterRef(OuterRef(pk.attname)), pk))
    # A subquery for each column, so that the site's own joins cannot multiply the counts.
    rows = Feedback.objects.filter(item_key=Subquery(item.values("pk")[:1]))
    columns = {
        prefix + name: Subquery(rows.filter(**chosen).values(total=total))
        for name, (chosen, total) in COLUMNS.items()
        if name in names or not names
    }
    return queryset.annotate(**columns)


def _check_same_database(queryset: QuerySet[Any]) -> None:
    model: type[Model] = queryset.model
    ours, theirs = own_database(), queryset._db or router.db_for_write(model)  # type: ignore[attr-defined]
    # A replica of the database that holds both has both.
    if ours != router.db_for_write(model) and ours != theirs:
        raise ImproperlyConfigured(
            f"with_feedback() needs both in one database, but {model._meta.label} is in {theirs!r} and the "
            f"recommender's tables are in {ours!r}."
        )


class _KeyOf(Func):
    """A primary key spelt as `ItemKey.key` spells it. The site's side is converted, so that our index is used."""

    def __init__(self, pk: OuterRef, field: models.Field[Any, Any]) -> None:
        super().__init__(pk, output_field=models.TextField())
        while isinstance(field, models.ForeignKey):
            field = field.target_field
        self.is_uuid = isinstance(field, models.UUIDField)

    def as_sql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, *args: Any, **kwargs: Any) -> Any:
        text: Func = Cast(self.source_expressions[0], models.TextField())
        if self.is_uuid and not connection.features.has_native_uuid_field:
            pieces = [piece for start, length in UUID_GROUPS for piece in (Value("-"), Substr(text, start, length))]
            text = Concat(*pieces[1:], output_field=models.TextField())
        sql, params = compiler.compile(text)
        # Compared in any collation but the index's own, a key would be looked for row by row.
        collation = ItemKey._meta.get_field("key").db_parameters(connection).get("collation")
        if connection.vendor == "postgresql":
            collation = "default"
        return (f"{sql} COLLATE {connection.ops.quote_name(collation)}" if collation else sql), params
