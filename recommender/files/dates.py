"""One date as people write it. Each function raises `ValueError` with the reason if the text is none."""

import re
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache

from dateutil import parser
from django.utils import timezone

NOT_A_TIME = "is not a date or Unix seconds."

_IN_NUMBERS = re.compile(r"(?<![\d:.+-])(\d{1,2})([./ -]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?![\d:])[.,]?", re.ASCII)
_CLOCK = re.compile(r"(?<![\d+-])(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,6})\d*)?)?(?:\s*([ap])\.?m\b\.?)?", re.I)
# 10.30 after a date in numbers or after its year, and the words of Django's own format.
_ODD_CLOCK = re.compile(
    r"(?:(?<=\d{4} )|(?<=\d{4}, )|(?<=\d[./-]\d\d[ T]))\d{1,2}(?:\.\d\d){1,2}(?=(?: ?[ap]m)?$)|\b(?:noon|midnight)$",
    re.I,
)
_YEAR = re.compile(r"\d{4}")


def readings(text: str, order: str | None) -> dict[str, datetime]:
    """For a date such as 01/02/2024, what it means in the given order, or else in each order that it fits.

    Any other date has one meaning, under the empty name.
    """
    text = _ODD_CLOCK.sub(_with_colons, text)
    match = _IN_NUMBERS.search(text)
    if not match or _YEAR.search(text, 0, match.start()):
        return {"": moment(text)}
    first, separator, second, last = match.groups()
    fields = {"day-first": (last, second, first), "month-first": (last, first, second)}
    if order == "year-first" and len(last) == 2:
        fields = {order: (first, second, last)}
    elif order in fields:
        fields = {order: fields[order]}
    elif separator == "-" and len(last) == 2:
        raise ValueError("could start with the day, the month or the year. Say which, as in --dates year-first.")
    rest = f"{text[: match.start()]} {text[match.end() :]}".strip()
    found = {
        name: moment(f"{_full_year(year)}-{month:0>2}-{day:0>2} {rest}".strip())
        for name, (year, month, day) in fields.items()
        if int(month) <= 12
    }
    if not found:
        raise ValueError(f"is not a {order} date." if order in fields else NOT_A_TIME)
    return found


def moment(text: str) -> datetime:
    """Naive unless the text has a zone."""
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        clock = _CLOCK.search(text)
    if not clock:
        return _spelled_out(text)
    # dateutil is slow, so it sees each day once.
    day = _spelled_out(f"{text[: clock.start()]}00:00:00{text[clock.end() :]}")
    hour, minute, second, fraction, half = clock.groups("0")
    hours = int(hour) if half == "0" or int(hour) > 12 else int(hour) % 12 + 12 * (half in "pP")
    if hours > 23 or int(minute) > 59 or int(second) > 59:
        raise ValueError(NOT_A_TIME)
    return day.replace(hour=hours, minute=int(minute), second=int(second), microsecond=int(fraction.ljust(6, "0")))


def _with_colons(clock: re.Match[str]) -> str:
    return {"noon": "12:00", "midnight": "00:00"}.get(clock[0].lower(), clock[0].replace(".", ":"))


def _full_year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else 1970 + (int(digits) - 70) % 100


@lru_cache(maxsize=20_000)
def _spelled_out(text: str) -> datetime:
    # dateutil reads GMT+2 as POSIX does, two hours west. People and browsers mean east.
    text = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)|(?<=\d{4}) \(.*\)$", "", text)
    try:
        # What the text leaves out is taken from the default, so two defaults show it.
        one, other = (parser.parse(text, default=datetime(2000 + n * 4, n, n), tzinfos=_zone) for n in (1, 3))
    except KeyError as error:
        raise ValueError("names a zone that could be several. Write its offset, such as +02:00.") from error
    except (ValueError, ArithmeticError, IndexError) as error:
        raise ValueError(NOT_A_TIME) from error
    if one.date() != other.date():
        raise ValueError("lacks a day, a month or a year.")
    return one


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is None and name:
        raise KeyError(name)
    return None if offset is None else timezone.get_fixed_timezone(timedelta(seconds=offset))
