"""What a row's kind and value cells mean together."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress

from django.core.exceptions import ValidationError

from recommender.core.codes import Kind
from recommender.files.layout import Layout, plain
from recommender.files.problems import Problem

SKIPPED = 0  # in place of a kind
KINDS = ("like", "dislike", "rating", "read", "skip")
BOOLEANS = {"true": 1.0, "t": 1.0, "yes": 1.0, "y": 1.0, "false": -1.0, "f": -1.0, "no": -1.0, "n": -1.0}
# How databases, R and pandas write an empty cell.
BLANKS = frozenset(["", "null", "\\n", "na", "n/a", "nan", "nat", "none"])
MAX_RATING = 1e9

_NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},(?!000)\d{3}")


class Meanings:
    """`on_scale` gives the rating to store, or raises `ValidationError`. Without it, any number is a rating."""

    def __init__(self, layout: Layout, kinds: Mapping[str, str], on_scale: Callable[[float], float] | None) -> None:
        self.layout, self.on_scale, self.role = layout, on_scale, layout.value_role
        self.kinds = {kind: kind for kind in KINDS[:-1]} | {_event(name): kind for name, kind in kinds.items()}

    def of(self, kind_cell: str, value_cell: str) -> tuple[int, float] | Problem:
        name, text = _event(kind_cell), value_cell.strip().casefold()
        if name and name not in self.kinds:
            reason = "is not like, dislike, rating or read. Map other names with --kinds, as in --kinds VIEW=read."
            return Problem(reason, self.layout.name("kind"), kind_cell)
        column = self.layout.name(self.role)
        try:
            return self._vote(text) if self.role == "like" and not name else self._meaning(self.kinds.get(name), text)
        except ValidationError as error:
            hint = " If the column holds likes, say so with --columns like=NAME." * (not name and text in ("0", "-1"))
            return Problem(f"is off the scale. {error.messages[0]}{hint}", column, value_cell)
        except ValueError as error:
            return Problem(str(error), column, value_cell)

    def _vote(self, text: str) -> tuple[int, float]:
        with suppress(ValueError):
            if text not in BLANKS:
                return self._meaning("like", text)
        raise ValueError("is not true, false, 1, 0 or -1. If the column holds ratings, give --columns value=NAME.")

    def _meaning(self, kind: str | None, text: str) -> tuple[int, float]:
        if kind == "skip":
            return SKIPPED, 0.0
        if kind is None and text in BLANKS - {""}:
            raise ValueError("is not a number, true or false. For a like, leave the cell empty.")
        if kind == "rating" or (kind is None and text and text not in BOOLEANS):
            return Kind.RATING, self._rating(text)
        if text in BLANKS:
            return Kind.READ if kind == "read" else Kind.LIKE, -1.0 if kind == "dislike" else 1.0
        number = BOOLEANS.get(text) or _number(text)
        if kind == "read" and number > 0:  # perhaps a count of views
            return Kind.READ, 1.0
        if kind == "read" or number not in (-1, 0, 1):
            raise ValueError(f"does not go with a {kind}.")
        return Kind.LIKE, 1.0 if number > 0 and kind != "dislike" else -1.0

    def _rating(self, text: str) -> float:
        rating = _number(text)
        if self.on_scale:
            return self.on_scale(rating)
        if _THOUSANDS.fullmatch(text):
            raise ValueError("could hold a decimal comma or a thousands separator. Write it with a point, or without.")
        if abs(rating) > MAX_RATING:
            raise ValueError("is too large for a rating.")
        return rating


def _event(name: str) -> str:
    return plain(name) or name.strip()


def _number(text: str) -> float:
    text = unicodedata.normalize("NFKC", text).removeprefix("'").replace("−", "-")
    if not _NUMBER.fullmatch(text):
        raise ValueError("is not a number.")
    return float(text.replace(",", "."))
