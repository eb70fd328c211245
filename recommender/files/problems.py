"""What is wrong with a file, or with some of its rows."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from django.core.exceptions import ValidationError

SHOWN = 10
# Unless the bad rows are wanted, reading stops once there are this many.
ENOUGH = 1000


class BadFile(ValidationError):
    """A file that cannot be used as it is."""

    def __init__(self, path: str | Path, reason: str) -> None:
        super().__init__(f"{path}: {reason}", code="file")


class Problem(NamedTuple):
    reason: str
    column: str = ""
    value: str = ""

    def __str__(self) -> str:
        return f"column {quoted(self.column)}: {quoted(self.value)} {self.reason}" if self.column else self.reason


class Problems:
    """The first problem of each bad row, by its line."""

    def __init__(self, path: str | Path, tolerated: bool = False) -> None:
        self.path, self.tolerated = path, tolerated
        self.by_line: dict[int, Problem] = {}

    def add(self, line: int, problem: Problem) -> None:
        self.by_line.setdefault(line, problem)
        if len(self.by_line) >= ENOUGH:
            self.refuse_any()

    def refuse_any(self) -> None:
        if self.by_line and not self.tolerated:
            count = "at least " * (len(self.by_line) >= ENOUGH) + counted(len(self.by_line), "bad row")
            shown = (f"\n  line {line}, {self.by_line[line]}" for line in sorted(self.by_line)[:SHOWN])
            raise BadFile(self.path, count + "".join(shown))


def quoted(text: str) -> str:
    """Short, and harmless to a terminal."""
    return repr(text if len(text) <= 60 else text[:60] + "…")


def listed(names: Iterable[str]) -> str:
    every = list(names)
    return ", ".join(map(quoted, every[:SHOWN])) + (f" and {len(every) - SHOWN:,} more" if every[SHOWN:] else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
