"""A rating scale as a row of stars."""

from functools import cache
from typing import Literal, NamedTuple

MOST_STARS = 10


class Star(NamedTuple):
    value: float
    #: The value for an attribute: never localised.
    text: str
    part: Literal["zero", "whole", "start", "end"]


@cache
def stars_of(low: float, high: float, step: float) -> tuple[Star, ...]:
    """A button for each rating, or none if stars cannot show the scale."""
    if step not in (0.5, 1) or low not in (0, step, 1) or high % 1 or high > MOST_STARS:
        return ()
    values = [low + step * at for at in range(round((high - low) / step) + 1)]
    return tuple(Star(value, plain_number(value), _part(value, low, step)) for value in values)


def plain_number(value: float | None) -> str:
    return "" if value is None else f"{value:.12g}"


def _part(value: float, low: float, step: float) -> Literal["zero", "whole", "start", "end"]:
    if value == 0:
        return "zero"
    if value % 1:
        return "start"
    return "whole" if step == 1 or value == low else "end"
