"""Limits on how often one client may write. Each process counts for itself, so no cache outage can slow a request."""

import hashlib

from django.core.cache.backends.locmem import LocMemCache
from django.http import HttpRequest

from recommender import clock
from recommender.conf import options
from recommender.registry import Reader

counters = LocMemCache("recommender-limits", {"TIMEOUT": 3600, "OPTIONS": {"MAX_ENTRIES": 50_000}})


def may_write(reader: Reader, channel: str = "feedback") -> bool:
    """Count one write by a request, and tell whether it is within `WRITES_PER_MINUTE`."""
    most = options().WRITES_PER_MINUTE
    if most is None or reader.request is None:
        return True
    return is_allowed(most, 60, channel, reader.identity or client_of(reader.request))


def is_allowed(most: int, seconds: int, *subject: object) -> bool:
    """Count one more for the subject, and tell whether this period has had at most `most`."""
    name = hashlib.blake2s(repr((clock.now() // seconds, subject)).encode()).hexdigest()
    count = counters.get(name, 0) + 1
    counters.set(name, count)
    return bool(count <= most)


def client_of(request: HttpRequest) -> tuple[str, str]:
    """Tells apart readers who have no session: their address, by the site's `NUM_PROXIES`, and their browser."""
    from rest_framework.throttling import BaseThrottle  # slow to import, and start-up does not need it

    return BaseThrottle().get_ident(request), request.headers.get("User-Agent", "")  # type: ignore[arg-type]
