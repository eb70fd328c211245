"""The user and item columns: from cells to keys, and from keys to small numbers."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from django.core.exceptions import ValidationError
from django.db.models import Model

from recommender.core.arrays import Ints
from recommender.files.cells import from_text
from recommender.files.problems import Problem, Problems
from recommender.keys import MAX_KEY_LENGTH, has_integer_keys, parse_key

# A column of whole numbers that once had a gap comes out of pandas as 12.0. Past 15 digits that loses some.
_WHOLE = re.compile(r"\s*(-?[0-9]+|-?[0-9]{1,15}(?=[.,]))(?:(?<![0-9]{16})[.,]0{1,2})?\s*")
_ROUNDED = re.compile(r"\s*-?[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+\s*")


def free_key(cell: str) -> str:
    """A key that no model has a say in."""
    if _ROUNDED.fullmatch(cell):
        raise ValueError("was rounded by a spreadsheet. Save the column as text.")
    if len(cell) > MAX_KEY_LENGTH:
        raise ValueError(f"is longer than a key's {MAX_KEY_LENGTH} characters.")
    return whole[1] if (whole := _WHOLE.fullmatch(cell)) else cell


def key_parser(model: type[Model] | None, lenient: bool = False) -> Callable[[str], str]:
    """If `lenient`, a key that the model could not have becomes the empty one."""
    if model is None:
        return free_key
    is_integer = has_integer_keys(model)

    def parse(cell: str) -> str:
        try:
            return parse_key(free_key(cell) if is_integer else cell, model)
        except ValidationError as error:
            if lenient:
                return ""
            raise ValueError(f"is not a valid key for {model._meta.label}.") from error

    return parse


class Numbering(dict[str, int]):
    """Numbers one column's keys from 0, as they first appear. A cell that is no key gets a negative number."""

    def __init__(self, column: str, parse: Callable[[str], str], problems: Problems) -> None:
        self.column, self.parse, self.problems = column, parse, problems
        self.numbers: dict[str, int] = {}
        self.faults: list[Problem] = []

    def __missing__(self, cell: str) -> int:
        try:
            if not cell:
                raise ValueError("is empty.")
            self[cell] = self.numbers.setdefault(self.parse(from_text(cell)), len(self.numbers))
        except ValueError as error:
            self[cell] = ~len(self.faults)
            self.faults.append(Problem(str(error), self.column, cell))
        return self[cell]

    def of(self, lines: Sequence[int], cells: Sequence[str]) -> Ints:
        numbers = np.fromiter(map(self.__getitem__, cells), np.int32, len(cells))
        for at in np.flatnonzero(numbers < 0).tolist():
            self.problems.add(lines[at], self.faults[~numbers[at]])
        return numbers
