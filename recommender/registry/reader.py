from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils import translation

from recommender.keys import key_of

if TYPE_CHECKING:
    from django.contrib.auth.models import AbstractBaseUser, AnonymousUser
    from rest_framework.request import Request

    from recommender.registry.declaration import Recommender

type Who = Reader | AbstractBaseUser | AnonymousUser | HttpRequest | Request | None

# The session's own key changes at login, so a visitor's key is kept inside the session.
VISITOR_SESSION_KEY = "recommender_visitor"


class Identity(NamedTuple):
    is_visitor: bool
    key: str


@dataclass(frozen=True, slots=True)
class Reader:
    """Whom a list is for. `user` may be an `AnonymousUser`, and `request` is `None` outside a request."""

    user: Any
    language: str
    request: HttpRequest | None = None

    @property
    def identity(self) -> Identity | None:
        """What this reader's feedback is stored under, if anything."""
        if self.user.is_authenticated:
            return Identity(False, key_of(self.user, get_user_model()))
        visitor = getattr(self.request, "session", {}).get(VISITOR_SESSION_KEY)
        return Identity(True, visitor) if visitor else None


def as_reader(who: Who, recommender: Recommender | None = None) -> Reader:
    """The reader behind a user, a request or `None`."""
    return who if isinstance(who, Reader) else next(as_readers([who], recommender))


def as_readers(people: Iterable[Who], recommender: Recommender | None = None) -> Iterator[Reader]:
    from django.contrib.auth.models import AnonymousUser  # models cannot be imported while the apps load

    language, user_model = translation.get_language() or settings.LANGUAGE_CODE, get_user_model()
    get_language = recommender.get_language if recommender and recommender.overrides("get_language") else None
    for who in people:
        if isinstance(who, Reader):
            yield who
        elif isinstance(who, user_model):
            yield Reader(who, (get_language and get_language(who)) or language)
        elif isinstance(request := getattr(who, "_request", who), HttpRequest):
            yield Reader(getattr(who, "user", None) or AnonymousUser(), language, request)
        elif who is None or isinstance(who, AnonymousUser):
            yield Reader(AnonymousUser(), language)
        else:
            raise ValidationError(f"A reader is a user, a request or None, not {who!r:.80}.", code="reader")
