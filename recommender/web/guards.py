"""What a request must pass, whichever door it comes to."""

import json
import re
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model
from django.http import Http404, HttpRequest
from django.utils.translation import gettext as _

from recommender.keys import by_key, parse_key
from recommender.registry import Reader, Recommender

MAX_BODY_BYTES = 256 * 1024
MAX_IDS = 500
MAX_LENGTH = 100
TOO_LARGE = f"The body may hold at most {MAX_BODY_BYTES} bytes."

# Cubot makes phones.
_ROBOT = re.compile(r"(?<!cu)bot\b|crawl|spider|slurp|preview|facebookexternalhit|lighthouse|googleother", re.I)
_PURPOSE_HEADERS = ("Sec-Purpose", "Purpose", "X-Purpose", "X-Moz")


def non_atomic[View: Callable[..., Any]](view: View) -> View:
    """Opt out of ATOMIC_REQUESTS: on SQLite, a transaction that has read cannot wait for the write lock."""
    for alias in settings.DATABASES:
        view = transaction.non_atomic_requests(alias)(view)
    return view


def is_too_large(request: HttpRequest) -> bool:
    length = str(request.META.get("CONTENT_LENGTH") or "")
    return length.isdecimal() and (len(length) > 9 or int(length) > MAX_BODY_BYTES)


def read_json(stream: Any) -> dict[str, Any]:
    try:
        body = json.loads(stream.read(MAX_BODY_BYTES))
    except (ValueError, RecursionError) as error:
        raise ValidationError(f"The body is not JSON: {error}", code="body") from error
    if not isinstance(body, dict):
        raise ValidationError("The body must be a JSON object.", code="body")
    return body


def is_robot(request: HttpRequest) -> bool:
    """Whether this is a crawler, a link preview, or a page that a browser loads ahead of time."""
    purpose = " ".join(request.headers.get(name, "") for name in _PURPOSE_HEADERS).lower()
    return "pre" in purpose or bool(_ROBOT.search(request.headers.get("User-Agent", "")[:500]))


def forget_ended_session(request: HttpRequest) -> bool:
    """Whether the request's cookie names a session that is gone, as when a login overtook it.

    Django would answer by deleting the cookie, which by now is the login's. So the request forgets that it had one.
    """
    session = getattr(request, "session", None)
    if session is None or session.keys() or not session.is_empty():  # `keys` loads it
        return False
    return bool(request.COOKIES.pop(settings.SESSION_COOKIE_NAME, None))


def visible_item(recommender: Recommender, reader: Reader, given: object) -> Model:
    """A hidden item and an unknown one get the same answer."""
    try:
        key = parse_key(given, recommender.model)
        item: Model = by_key(recommender.visible_to(reader), [key])[key]
    except ValidationError, KeyError:
        raise Http404(_("This item is not available.")) from None
    return item
