"""The reader whom a page's widgets are rendered for, and what those widgets share."""

import copy
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Self

from django.contrib.auth.models import AnonymousUser
from django.contrib.sessions.backends.signed_cookies import SessionStore
from django.http import HttpRequest
from django.middleware.csrf import get_token
from django.urls import reverse

from recommender.feedback.counts import ItemTally, tallies
from recommender.feedback.writes import may_give_feedback
from recommender.models.base import savepoints
from recommender.registry import Reader, Recommender


class Page:
    def __init__(self, request: HttpRequest | None, *, is_shared: bool = False, address: str = "") -> None:
        """A shared page is the same for everyone. `address` is where a form returns to."""
        self.request, self.is_shared, self.address = request, is_shared, address
        self.anchors: set[str] = set()
        self._tallies: dict[str, dict[str, ItemTally]] = {}

    @classmethod
    def shared(cls, request: HttpRequest | None) -> Self:
        """The site's hooks get the request's host and language, but nothing that tells who made it."""
        if request is not None:
            request = copy.copy(request)
            vars(request).update(user=AnonymousUser(), session=SessionStore(), COOKIES={})
            request.META = {name: value for name, value in request.META.items() if name not in _PERSONAL_HEADERS}
            vars(request).pop("headers", None)
        return cls(request, is_shared=True)

    def reader(self, language: str) -> Reader:
        return Reader(getattr(self.request, "user", None) or AnonymousUser(), language, self.request)

    def csrf_token_for(self, recommenders: Iterable[Recommender]) -> str:
        """Asking for a token sets a cookie, so only those who can use one get one."""
        reader = self.reader("")
        if self.is_shared or not (reader.identity or any(may_give_feedback(each, reader) for each in recommenders)):
            return ""
        return self._csrf_token

    @cached_property
    def _csrf_token(self) -> str:
        assert self.request is not None
        return get_token(self.request)

    @cached_property
    def submit_url(self) -> str:
        return reverse("recommender:widgets-submit")

    def tally(self, recommender: Recommender, key: str, others: Callable[[], Iterable[str]] = tuple) -> ItemTally:
        """`others` gives the keys that are likely to be asked for next, which are then counted in the same queries."""
        known = self._tallies.setdefault(recommender.label, {})
        if key not in known:
            with savepoints():
                known |= tallies(recommender, {key, *others()} - known.keys(), self.reader(""))
        return known[key]


_PERSONAL_HEADERS = {"HTTP_COOKIE", "HTTP_AUTHORIZATION", "CSRF_COOKIE", "REMOTE_USER"}
