"""What a list holds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext, gettext_noop

from recommender.registry import get_recommender

TEXTS = {
    "liked": gettext_noop("Because you liked “%(title)s”"),
    "rated": gettext_noop("Because you rated “%(title)s”"),
    "read": gettext_noop("Because you read “%(title)s”"),
    "related": gettext_noop("Related to “%(title)s”"),
    "similar_readers": gettext_noop("Chosen by readers with your taste"),
    "similar_taste": gettext_noop("Has a taste like yours"),
    "popular": gettext_noop("Popular with readers"),
    "trending": gettext_noop("Trending now"),
    "newest": gettext_noop("Recently published"),
    "pinned": gettext_noop("Editor’s pick"),
    "suggested": gettext_noop("Suggested for you"),
}


class Reason:
    """Why an item is listed. `item` is the other item behind it, if there is one that the reader may see."""

    __slots__ = ("_keywords", "code", "item")

    def __init__(self, code: str, item: Any = None, keywords: tuple[str, ...] | Callable[[], tuple[str, ...]] = ()):
        self.code, self.item, self._keywords = code, item, keywords

    @property
    def keywords(self) -> tuple[str, ...]:
        """The words that the two items share, where their text is the reason."""
        if callable(self._keywords):
            self._keywords = self._keywords()
        return self._keywords

    def __str__(self) -> str:
        text = gettext(TEXTS[self.code])
        if self.item is not None:
            text %= {"title": get_recommender(self.item).get_title(self.item)}
        if self.keywords:
            words = gettext(", ").join(self.keywords)
            return gettext("%(reason)s (also about %(keywords)s)") % {"reason": text, "keywords": words}
        return text

    def __repr__(self) -> str:
        return f"Reason({self.code!r}, {self.item!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reason) and (self.code, self.item) == (other.code, other.item)

    def __hash__(self) -> int:
        return hash((self.code, self.item))

    def __reduce__(self) -> tuple[Any, ...]:
        # A site may cache a list, and must not drag the build along.
        return Reason, (self.code, self.item, self.keywords)


@dataclass(slots=True)
class Recommendation:
    item: Any
    score: float
    reason: Reason
    strategy: str = ""
