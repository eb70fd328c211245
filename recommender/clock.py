"""Times as Unix seconds, which is how the feedback table and the core hold them. 0 means unknown."""

from datetime import UTC, date, datetime, time

from django.conf import settings
from django.utils import timezone


def now() -> float:
    return timezone.now().timestamp()


def to_seconds(moment: date | None) -> float:
    """A date, or a time without a zone, is in the site's zone."""
    if moment is None:
        return 0.0
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    return (moment if moment.tzinfo else moment.replace(tzinfo=timezone.get_default_timezone())).timestamp()


def to_datetime(seconds: float) -> datetime:
    """A datetime as the ORM wants it: aware, or in the site's zone when `USE_TZ` is off."""
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment if settings.USE_TZ else timezone.make_naive(moment, timezone.get_default_timezone())
