"""Readers who have a session but no account."""

import logging
import uuid
from typing import Any

from django.http import HttpRequest

from recommender.core.codes import Kind
from recommender.keys import batched
from recommender.models import Feedback, ReaderKey
from recommender.models.base import write_transaction
from recommender.registry import Reader, as_reader
from recommender.registry.reader import VISITOR_SESSION_KEY, Identity

logger = logging.getLogger(__name__)


def start_visit(reader: Reader) -> Identity:
    assert reader.request is not None
    return Identity(True, reader.request.session.setdefault(VISITOR_SESSION_KEY, uuid.uuid4().hex))


def merge_at_login(request: HttpRequest | None, user: Any, **_: Any) -> None:
    session = getattr(request, "session", {})
    if VISITOR_SESSION_KEY not in session:
        return
    try:
        _merge(Identity(True, session[VISITOR_SESSION_KEY]), as_reader(user).identity)
    except Exception:
        logger.exception("A visitor's feedback could not be merged into their account.")
    else:
        del session[VISITOR_SESSION_KEY]


def _merge(visitor: Identity, account: Identity | None) -> None:
    """Of two rows for one item and kind, the newer like or rating and the first read stand."""
    assert account is not None
    with write_transaction():
        standing: dict[tuple[int, int], int] = {}
        beaten = []
        both = Feedback.objects.for_identity(account) | Feedback.objects.for_identity(visitor)
        for pk, item, kind in both.order_by("timestamp", "pk").values_list("pk", "item_key", "kind"):
            earlier = standing.setdefault((item, kind), pk)
            if earlier != pk and kind == Kind.READ:
                beaten.append(pk)
            elif earlier != pk:
                beaten.append(earlier)
        for batch in batched(beaten):
            Feedback.objects.filter(pk__in=batch).delete()
        visitor_id = ReaderKey.objects.ids([visitor.key], is_visitor=True)[visitor.key]
        account_id = ReaderKey.objects.ids([account.key], is_visitor=False)[account.key]
        Feedback.objects.filter(reader_key=visitor_id).update(reader_key=account_id)
        ReaderKey.objects.filter(pk=visitor_id).delete()
