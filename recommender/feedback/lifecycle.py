"""Following the site's own rows: a deleted item or user leaves nothing behind, and a renamed model loses nothing."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.apps import apps
from django.contrib.auth import get_user_model
from django.db import connections, migrations, router, transaction
from django.db.migrations.operations.base import Operation
from django.db.models import Model
from django.db.models.signals import post_delete, pre_delete

from recommender.feedback.privacy import erase
from recommender.keys import batched
from recommender.models import ItemKey, Rule
from recommender.models.base import own_database
from recommender.registry import all_recommenders

logger = logging.getLogger(__name__)


def watch_deletions(model: type[Model]) -> None:
    """Deleting a child deletes its parent's row too, so only the model and its proxies need watching."""
    for sender in apps.get_models():
        if _same_table(sender, model):
            pre_delete.connect(_note, sender)
            post_delete.connect(_forget_noted, sender)


def _same_table(one: type[Model], other: type[Model]) -> bool:
    return one._meta.concrete_model is other._meta.concrete_model


def _noted(instance: Model, origin: object) -> dict[type[Model], list[str]]:
    """Django announces every row of a deletion before it deletes any, so a whole queryset is forgotten at once."""
    noted: dict[type[Model], list[str]] = vars(instance if origin is None else origin).setdefault("_recommender", {})
    return noted


def _note(sender: type[Model], instance: Model, origin: object = None, **_: Any) -> None:
    _noted(instance, origin).setdefault(sender, []).append(str(sender._meta.pk.to_python(instance.pk)))


def _forget_noted(sender: type[Model], instance: Model, using: str, origin: object = None, **_: Any) -> None:
    keys = _noted(instance, origin).pop(sender, None)
    # A row in an archive or a copy may have the key of one that lives on.
    if not keys or using != router.db_for_write(sender):
        return
    if using == own_database():
        _forget(sender, keys)
    else:
        # Not a partial: Django logs a failed callback by its __qualname__.
        transaction.on_commit(lambda: _forget(sender, keys), using, robust=True)


def _forget(model: type[Model], keys: Sequence[str]) -> None:
    labels = [recommender.label for recommender in all_recommenders() if _same_table(recommender.model, model)]
    for batch in batched(keys):
        ItemKey.objects.filter(label__in=labels, key__in=batch).delete()
        Rule.objects.filter(label__in=labels, key__in=batch).delete()
    if _same_table(model, get_user_model()):
        erase(keys, deleted=True)


def follow_renames(using: str, plan: Sequence[tuple[migrations.Migration, bool]] = (), **_: Any) -> None:
    renames = list(_renames(using, plan or ()))
    if renames and ItemKey._meta.db_table in connections[own_database()].introspection.table_names():
        for old, new in renames:
            relabel(old, new)


def _renames(using: str, plan: Sequence[tuple[migrations.Migration, bool]]) -> Iterator[tuple[str, str]]:
    """The old and new labels. Other databases replay the same history, a test database among them, and do not count."""
    created = set()
    for migration, backwards in plan:
        app, order = migration.app_label, -1 if backwards else 1
        if all(router.db_for_write(model) != using for model in apps.get_app_config(app).get_models()):
            continue
        for operation in list(_state_operations(migration.operations))[::order]:
            if isinstance(operation, migrations.CreateModel) and not backwards:
                created.add(f"{app}.{operation.name_lower}")
            elif isinstance(operation, migrations.RenameModel):
                old, new = [f"{app}.{name}" for name in (operation.old_name_lower, operation.new_name_lower)][::order]
                if old in created:
                    created.add(new)
                elif old != new:
                    yield old, new


def _state_operations(operations: Iterable[Operation]) -> Iterator[Operation]:
    for operation in operations:
        if isinstance(operation, migrations.SeparateDatabaseAndState):
            yield from _state_operations(operation.state_operations)
        else:
            yield operation


def relabel(old: str, new: str) -> None:
    """Move everything stored under one model's label to another, unless that one has feedback of its own."""
    if ItemKey.objects.filter(label=new).exists():
        logger.warning("Nothing was moved from %s to %s, which has feedback of its own.", old, new)
        return
    with transaction.atomic(own_database()):
        for table in apps.get_app_config("recommender").get_models():
            if any(field.name == "label" for field in table._meta.local_fields):
                rows = table._base_manager.using(own_database())
                if table._meta.get_field("label").unique and rows.filter(label=old).exists():  # type: ignore[union-attr]
                    rows.filter(label=new).delete()
                rows.filter(label=old).update(label=new)
