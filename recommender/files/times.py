"""Times as people and programs write them, to Unix seconds."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache

import numpy as np
from dateutil import parser
from django.utils import timezone

from recommender.core.arrays import Floats
from recommender.files.format import Dates
from recommender.files.problems import BadFile, Problem, Problems
from recommender.files.values import BLANKS

LATEST = datetime(2200, 1, 1, tzinfo=UTC).timestamp()
MAX_LENGTH = 80
SPREADSHEET_EPOCH = datetime(1899, 12, 30)
# As a spreadsheet's days these are 1982 to 2064, and as Unix seconds a few hours of 1 January 1970.
SPREADSHEET_DAYS = (30_000, 60_000)

_NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)?")
_COMPACT = re.compile(r"(?:19|20)[0-9]{6}(?:[0-9]{6})?")
_YEAR_LAST = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?![\d:])[.,]?(.*)", re.ASCII | re.DOTALL)
_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)")
_NOT_A_TIME = "is not a date or Unix seconds."


class Times:
    """Reads one file's time column. Whether 01/02/2024 is in February is settled by the option, or by other rows."""

    def __init__(self, column: str, dates: Dates | None, problems: Problems) -> None:
        self.column, self.dates, self.problems = column, dates, problems
        self.zone = timezone.get_default_timezone()
        self._chunks: list[Floats] = []
        self._month_first: dict[int, Floats] = {}  # the other reading of each chunk that has two
        self._proofs: dict[str, str] = {}  # for each order, the first cell that can only be read in it
        self._doubt = self._first = ""

    def add(self, lines: Sequence[int], cells: Sequence[str]) -> None:
        if not any(cells):
            self._chunks.append(np.zeros(len(cells)))
            return
        seconds: dict[str, float] = {}
        others: dict[str, float] = {}
        faults: dict[str, Problem] = {}

        def place(cell: str) -> str:
            return f"line {lines[cells.index(cell)]}, {Problem('', self.column, cell)}"

        for cell in dict.fromkeys(cells):
            try:
                seconds[cell] = self._plain(cell)
            except ValueError:
                try:
                    seconds[cell], other, order = self._written(cell.strip())
                except ValueError as error:
                    seconds[cell], faults[cell] = 0.0, Problem(str(error), self.column, cell)
                    continue
                if other != seconds[cell]:
                    others[cell], self._doubt = other, self._doubt or place(cell)
                elif order and order not in self._proofs:
                    self._proofs[order] = place(cell)
            if not self._first and seconds[cell]:
                self._first = place(cell)
        if others:
            self._month_first[len(self._chunks)] = np.array(list(map((seconds | others).__getitem__, cells)))
        self._chunks.append(np.array(list(map(seconds.__getitem__, cells))))
        for line, cell in zip(lines, cells, strict=True) if faults else ():
            if cell in faults:
                self.problems.add(line, faults[cell])

    def seconds(self) -> Floats:
        if len(self._proofs) == 2:
            day, month = self._proofs["day-first"], self._proofs["month-first"]
            raise self._ask(f"{day}has the day first, but {month}has the month first", "day-first", "month-first")
        if self._doubt and not self._proofs:
            raise self._ask(f"{self._doubt}could have the day or the month first", "day-first", "month-first")
        others = self._month_first if "month-first" in self._proofs else {}
        seconds = np.concatenate([np.zeros(0), *(others.get(at, chunk) for at, chunk in enumerate(self._chunks))])
        if self._first and not self.dates:
            earliest, latest = seconds.min(initial=LATEST, where=seconds > 0), seconds.max()
            if SPREADSHEET_DAYS[0] <= earliest <= latest <= SPREADSHEET_DAYS[1]:
                raise self._ask(f"{self._first}could be a spreadsheet's day or Unix seconds", "spreadsheet", "unix")
        return seconds

    def _ask(self, doubt: str, one: Dates, other: Dates) -> BadFile:
        return BadFile(self.problems.path, f"{doubt}. Say which with --dates {one} or --dates {other}.")

    def _plain(self, cell: str) -> float:
        """The quick way for what programs write."""
        if cell[4:5] == "-":
            return self._checked(datetime.fromisoformat(cell))
        if 9 <= len(cell) <= 10 and cell.isdigit() and (seconds := float(cell)) < LATEST:
            return seconds
        raise ValueError

    def _written(self, text: str) -> tuple[float, float, str]:
        """The time with the day first, the time with the month first, and the order if the text fits only one."""
        if text.casefold() in BLANKS:
            return 0.0, 0.0, ""
        if len(text) > MAX_LENGTH:
            raise ValueError(_NOT_A_TIME)
        if match := _YEAR_LAST.fullmatch(text):
            first, second = int(match[1]), int(match[3])
            year = int(match[4]) if len(match[4]) == 4 else 1970 + (int(match[4]) - 70) % 100
            proven = "day-first" if first > 12 else "month-first" if second > 12 else ""
            order = self.dates if self.dates in ("day-first", "month-first") else proven
            times = [
                self._checked(_moment(f"{year}-{month:02}-{day:02} {match[5].strip()}".strip()))
                for name, day, month in [("day-first", first, second), ("month-first", second, first)]
                if order in (name, "")
            ]
            return times[0], times[-1], proven
        seconds = self._numeric(text) if _NUMBER.fullmatch(text) else self._checked(_moment(text))
        return seconds, seconds, ""

    def _numeric(self, text: str) -> float:
        number = float(text.replace(",", "."))
        if self.dates == "spreadsheet" and number < 200_000:
            return self._checked(SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400)))
        if self.dates != "unix" and _COMPACT.fullmatch(text):
            return self._checked(_moment(text))
        # Milliseconds, microseconds and nanoseconds of any day since 1980 are far past the last second.
        for per_second in (1, 1e3, 1e6, 1e9):
            if (0 if per_second == 1 else 3e8) <= number / per_second < LATEST:
                return number / per_second
        raise ValueError(_NOT_A_TIME)

    def _checked(self, moment: datetime) -> float:
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).timestamp()
        if not 0 <= seconds < LATEST:
            raise ValueError("is not between 1970 and 2200.")
        return seconds


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _spelled_out(text)


@lru_cache(maxsize=4096)
def _spelled_out(text: str) -> datetime:
    # dateutil reads GMT+2 as POSIX does, two hours west. People and browsers mean east.
    text = _OFFSET.sub("", re.sub(r"(?<=\d{4}) \(.*\)$", "", text))
    try:
        # What the text leaves out is taken from the default, so two defaults show it.
        one, other = (parser.parse(text, default=datetime(2000 + n * 4, n, n), tzinfos=_zone) for n in (1, 3))
    except LookupError as error:
        raise ValueError("names a zone that could be several. Write its offset, such as +02:00.") from error
    except (ValueError, ArithmeticError) as error:
        raise ValueError(_NOT_A_TIME) from error
    if one.date() != other.date():
        raise ValueError("lacks a day, a month or a year.")
    return one


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is None and name:
        raise LookupError(name)
    return None if offset is None else timezone.get_fixed_timezone(timedelta(seconds=offset))
