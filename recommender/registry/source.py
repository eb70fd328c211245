from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from django.db.models import QuerySet


@dataclass(frozen=True, eq=False)
class Source:
    """A table of feedback that the site already has. It is read in place and never written.

    `user` and `item` are lookups that give primary keys. `value` gives a rating, or a boolean whose false is a dislike.
    """

    queryset: QuerySet[Any]
    _: KW_ONLY
    user: str
    item: str
    kind: Literal["like", "dislike", "rating", "read"] = "like"
    time: str | None = None
    value: str | None = None
