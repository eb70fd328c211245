"""Who gets letters, and what is kept about them."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db.models import Manager, Model, QuerySet
from django.db.models.query import ModelIterable
from django.dispatch import Signal
from django.utils.translation import gettext

from recommender.keys import batched, by_key, key_of
from recommender.models import Delivery, Unsubscription
from recommender.registry import Recommender, get_recommender

#: Sent with `user` and `subscribed`. The sender is the registered model. A receiver that raises is logged.
subscription_changed = Signal()


def unsubscribe(user: Any, model: type[Model]) -> None:
    """Stop this model's letters to the user, whatever `get_subscribers()` says."""
    _, is_new = Unsubscription.objects.get_or_create(**_naming(user, model))
    if is_new:
        subscription_changed.send_robust(model, user=user, subscribed=False)


def resubscribe(user: Any, model: type[Model]) -> None:
    """Undo `unsubscribe`. The user must still be among `get_subscribers()`."""
    if Unsubscription.objects.filter(**_naming(user, model)).delete()[0]:
        subscription_changed.send_robust(model, user=user, subscribed=True)


def is_unsubscribed(user: Any, model: type[Model]) -> bool:
    return Unsubscription.objects.filter(**_naming(user, model)).exists()


def _naming(user: Any, model: type[Model]) -> dict[str, Any]:
    return {"label": get_recommender(model).label, "user_key": _key_of_user(user)}


def check_subscribers(recommender: Recommender) -> None:
    if not recommender.overrides("get_subscribers"):
        message = gettext("%(model)s has no subscribers. Define get_subscribers() on its Recommender.")
        raise ValidationError(message % {"model": recommender.label}, code="subscribers")


def subscriber_keys(recommender: Recommender) -> list[str]:
    """Each subscriber once, however often a join repeats them."""
    users = _subscribers(recommender)
    if _can_filter(users):
        return list(dict.fromkeys(map(str, users.prefetch_related(None).values_list("pk", flat=True))))
    return list(dict.fromkeys(_key_of_user(user) for user in users))


def load_subscribers(recommender: Recommender, keys: Sequence[str]) -> dict[str, Any]:
    """The users with these keys. A queryset is asked again, so consent that was withdrawn in mid-send counts."""
    users = _subscribers(recommender)
    return by_key(users if _can_filter(users) else get_user_model()._default_manager.all(), keys)


def _key_of_user(user: object) -> str:
    if not isinstance(user, get_user_model()):
        raise ValidationError(f"A subscriber must be a user, not {user!r:.80}.", code="subscribers")
    return key_of(user, get_user_model())


def _can_filter(users: Any) -> bool:
    is_users = isinstance(users, QuerySet) and issubclass(users.model, get_user_model())
    return (
        is_users
        and issubclass(users._iterable_class, ModelIterable)
        and not (users.query.is_sliced or users.query.combinator)
    )


def _subscribers(recommender: Recommender) -> Any:
    users = recommender.get_subscribers()
    if not isinstance(users, Manager | Iterable):
        raise ValidationError(f"get_subscribers() must return users, not {users!r:.80}.", code="subscribers")
    return users.all() if isinstance(users, Manager) else users


def export_user(key: str, **_: Any) -> dict[str, Any]:
    rows = Delivery.objects.filter(user_key=key).order_by("pk")
    columns = rows.values_list("issue__label", "issue__name", "state", "items", "problem")
    stored = {
        "letters": [dict(zip(("model", "issue", "state", "items", "problem"), row, strict=True)) for row in columns],
        "unsubscribed": list(Unsubscription.objects.filter(user_key=key).values_list("label", flat=True)),
    }
    return {name: rows for name, rows in stored.items() if rows}


def erase_users(keys: Sequence[str], deleted: bool, **_: Any) -> None:
    """While the account lives, two bare facts stay: that it unsubscribed, and which issues it was sent."""
    for batch in batched(keys):
        deliveries = Delivery.objects.filter(user_key__in=batch)
        if deleted:
            deliveries.delete()
            Unsubscription.objects.filter(user_key__in=batch).delete()
        else:
            deliveries.exclude(state__in=Delivery.HANDED_OVER).delete()
            deliveries.update(items=[], problem="")
