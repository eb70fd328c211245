"""The `RECOMMENDER` setting."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.signals import setting_changed


@dataclass(frozen=True)
class Options:
    DEFERRED: bool = False
    BASE_URL: str | None = None
    READ_DATABASE: str | None = None
    READ_RETENTION_DAYS: int | None = None
    CACHE_DIR: str | Path | None = None
    KEEP_BUILDS: int = 3
    SHARD_REBUILDS: bool = False
    WRITES_PER_MINUTE: int | None = 300
    NEWSLETTER_FROM: str | None = None
    NEWSLETTER_PER_MINUTE: int | None = None


OPTION_TYPES: dict[str, Any] = {field.name: field.type for field in fields(Options)}


@cache
def options() -> Options:
    """The site's options. The system checks report names that are not among them."""
    given = getattr(settings, "RECOMMENDER", {})
    return Options(**{name: given[name] for name in OPTION_TYPES if name in given})


setting_changed.connect(lambda **_: options.cache_clear(), weak=False)
