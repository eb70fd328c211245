"""A column of times, to Unix seconds."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import repeat

import numpy as np
from django.utils import timezone

from recommender.core.arrays import Floats
from recommender.files.dates import NOT_A_TIME, moment, readings
from recommender.files.format import Dates
from recommender.files.problems import BadFile, Problem, Problems
from recommender.files.values import BLANKS

LATEST = datetime(2200, 1, 1, tzinfo=UTC).timestamp()
MAX_LENGTH = 80
SPREADSHEET_EPOCH = datetime(1899, 12, 30)
# As a spreadsheet's days these are 1982 to 2064, and as Unix seconds a few hours of 1 January 1970.
SPREADSHEET_DAYS = (30_000, 60_000)

_NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)?")
# `fromisoformat` would read 10.30 as 0.3 seconds past ten.
_DOTTED_CLOCK = re.compile(r"-[0-9][0-9][ T][0-9][0-9]\.")
_COMPACT = re.compile(r"(?:19|20)[0-9]{6}(?:[0-9]{6})?")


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
        seconds: Floats = np.zeros(len(cells))
        try:
            seconds[np.fromiter(map(bool, cells), np.bool_, len(cells))] = self._plain(list(filter(None, cells)))
        except ValueError:
            seconds = self._one_by_one(lines, cells)
        self._chunks.append(seconds)

    def _one_by_one(self, lines: Sequence[int], cells: Sequence[str]) -> Floats:
        seconds: dict[str, float] = {}
        others: dict[str, float] = {}
        faults: dict[str, Problem] = {}

        def place(cell: str) -> str:
            return f"line {lines[cells.index(cell)]}, {Problem('', self.column, cell)}"

        for cell in dict.fromkeys(cells):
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
        for line, cell in zip(lines, cells, strict=True) if faults else ():
            if cell in faults:
                self.problems.add(line, faults[cell])
        return np.array(list(map(seconds.__getitem__, cells)))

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

    def _plain(self, cells: list[str]) -> Floats:
        """The quick way, for a chunk that is all Unix seconds or all ISO 8601."""
        if set(map(len, cells)) <= {9, 10} and all(map(str.isdigit, cells)):
            seconds = np.array(list(map(float, cells)))
        elif all(map(str.__contains__, cells, repeat("-"))) and not _DOTTED_CLOCK.search("\n".join(cells)):
            moments = map(datetime.fromisoformat, cells)
            seconds = np.array([(at if at.tzinfo else at.replace(tzinfo=self.zone)).timestamp() for at in moments])
        else:
            raise ValueError
        if ((seconds < 0) | (seconds >= LATEST)).any():
            raise ValueError
        return seconds

    def _written(self, text: str) -> tuple[float, float, str]:
        """The time with the day first, the time with the month first, and the order if the text fits only one."""
        if text.casefold() in BLANKS:
            return 0.0, 0.0, ""
        if len(text) > MAX_LENGTH:
            raise ValueError(NOT_A_TIME)
        if _NUMBER.fullmatch(text):
            seconds = self._numeric(text)
            return seconds, seconds, ""
        found = readings(text, self.dates)
        times = list(map(self._checked, found.values()))
        return times[0], times[-1], next(iter(found)) if len(found) == 1 else ""

    def _numeric(self, text: str) -> float:
        number = float(text.replace(",", "."))
        if self.dates == "spreadsheet" and number < 200_000:
            return self._checked(SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400)))
        if self.dates != "unix" and _COMPACT.fullmatch(text):
            return self._checked(moment(text))
        # Milliseconds, microseconds and nanoseconds of any day since 1980 are far past the last second.
        for per_second in (1, 1e3, 1e6, 1e9):
            if (0 if per_second == 1 else 3e8) <= number / per_second < LATEST:
                return number / per_second
        raise ValueError(NOT_A_TIME)

    def _checked(self, when: datetime) -> float:
        seconds = (when if when.tzinfo else when.replace(tzinfo=self.zone)).timestamp()
        if not 0 <= seconds < LATEST:
            raise ValueError("is not between 1970 and 2200.")
        return seconds
