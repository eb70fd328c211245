"""One reader's like, rating or read. Each step is a single statement, so that concurrent writes cannot deadlock."""

import math
from contextlib import suppress
from decimal import Decimal
from functools import partial
from numbers import Real

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connections
from django.db.models import Model
from django.utils.translation import gettext as _

from recommender import clock
from recommender.core.codes import Kind
from recommender.feedback import limits
from recommender.feedback.visitors import start_visit
from recommender.feedback.waiting import write_when_free
from recommender.models import AnonymousReads, Feedback, ItemKey, ReaderKey
from recommender.models.base import own_database, write_transaction
from recommender.registry import Reader, Recommender, Who, as_reader, get_recommender
from recommender.signals import feedback_changed

# Readers behind one address may each start a visit, but a loop that drops its cookies gets no further.
NEW_VISITS_PER_HOUR = 5


def set_like(who: Who, item: Model, liked: bool | None) -> None:
    """`False` is a dislike, and `None` clears either."""
    _write(as_reader(who), item, Kind.LIKE, None if liked is None else 1.0 if liked else -1.0)


def set_rating(who: Who, item: Model, rating: object) -> None:
    _write(as_reader(who), item, Kind.RATING, valid_rating(get_recommender(item), rating))


def clear_rating(who: Who, item: Model) -> None:
    _write(as_reader(who), item, Kind.RATING, None)


def record_read(who: Who, item: Model) -> None:
    reader, recommender = as_reader(who), get_recommender(item)
    if reader.request is not None and not recommender.may_track(reader.request):
        return
    keeps_history = may_give_feedback(recommender, reader)
    if reader.request is not None and not (keeps_history and reader.identity):
        subject = limits.client_of(reader.request), recommender.label, recommender.key(item)
        if not limits.is_allowed(NEW_VISITS_PER_HOUR if keeps_history else 1, 3600, *subject):
            return
    if keeps_history:
        _write(reader, item, Kind.READ, 1.0)
    else:
        write_when_free(partial(_count_anonymous_read, recommender, item))


def valid_rating(recommender: Recommender, rating: object) -> float:
    """The step of the scale that the rating stands on."""
    (low, high), step = map(float, recommender.rating_scale), float(recommender.rating_step)
    if not isinstance(rating, bool) and isinstance(rating, Real | Decimal):
        with suppress(OverflowError, ValueError):  # not finite
            steps = (float(rating) - low) / step
            nearest = round(low + round(steps) * step, 9)
            if math.isclose(steps, round(steps), abs_tol=1e-6) and low <= nearest <= high:
                return nearest
    message = _("A rating is a number from %(low)g to %(high)g in steps of %(step)g, not %(given).40r.")
    raise ValidationError(message % {"low": low, "high": high, "step": step, "given": rating}, code="rating")


def may_give_feedback(recommender: Recommender, reader: Reader) -> bool:
    return bool(reader.user.is_authenticated or (recommender.allow_anonymous and hasattr(reader.request, "session")))


def _write(reader: Reader, item: Model, kind: Kind, value: float | None) -> None:
    recommender = get_recommender(item)
    if not may_give_feedback(recommender, reader):
        raise PermissionDenied(_("Log in to like or rate."))
    write_when_free(partial(_store, recommender, reader, item, kind, value))


def _store(recommender: Recommender, reader: Reader, item: Model, kind: Kind, value: float | None) -> None:
    identity = reader.identity
    stored = Feedback.objects.for_identity(identity).filter(
        item_key__label=recommender.label, item_key__key=recommender.key(item), kind=kind
    )
    reader_id, item_id, before = next(iter(stored.values_list("reader_key", "item_key", "value")), (0, 0, None))
    if before == value:
        return
    if value is None:
        _delete(reader_id, item_id, kind)
    else:
        if before is None:
            is_visitor, key = identity or start_visit(reader)
            reader_id = ReaderKey.objects.ids([key], is_visitor=is_visitor)[key]
            item_id = _item_id(recommender, item)
        _upsert(Feedback(reader_key_id=reader_id, item_key_id=item_id, kind=kind, value=value, timestamp=clock.now()))
    feedback_changed.send_robust(recommender.model, item=item, user=reader.user, kind=kind.name.lower(), value=value)


def _upsert(row: Feedback) -> None:
    """Store the row, in place of one with the same reader, item and kind."""
    names_target = connections[own_database()].features.supports_update_conflicts_with_target
    target = ["reader_key", "item_key", "kind"] if names_target else None
    Feedback.objects.bulk_create(
        [row], update_conflicts=True, update_fields=["value", "timestamp"], unique_fields=target
    )


def _delete(reader_id: int, item_id: int, kind: Kind) -> None:
    row = Feedback.objects.filter(reader_key=reader_id, item_key=item_id, kind=kind)
    if connections[own_database()].vendor != "mysql":
        row.delete()
        return
    # An upsert locks the unique index and then the row. Left to itself, InnoDB's DELETE does the reverse: a deadlock.
    with write_transaction():
        Feedback.objects.filter(pk__in=list(row.select_for_update().values_list("pk", flat=True))).delete()


def _item_id(recommender: Recommender, item: Model) -> int:
    key = recommender.key(item)
    return ItemKey.objects.ids([key], label=recommender.label)[key]


def _count_anonymous_read(recommender: Recommender, item: Model) -> None:
    """The ORM cannot add in an upsert, and on InnoDB a separate UPDATE deadlocks with another reader's INSERT."""
    table, slot = AnonymousReads._meta.db_table, [_item_id(recommender, item), int(clock.now() // 3600)]
    with connections[own_database()].cursor() as cursor:
        is_mysql = cursor.db.vendor == "mysql"
        otherwise = "ON DUPLICATE KEY UPDATE" if is_mysql else "ON CONFLICT (item_key_id, hour) DO UPDATE SET"
        insert = f"INSERT INTO {table} (item_key_id, hour, count) VALUES (%s, %s, 1)"
        cursor.execute(f"{insert} {otherwise} count = {table}.count + 1", slot)
