"""The user and item columns: from cells to keys, and from keys to small numbers."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db.models import Model, UUIDField

from recommender.core.arrays import Ints
from recommender.files.cells import from_text
from recommender.files.layout import Layout
from recommender.files.problems import Problem, Problems
from recommender.keys import MAX_KEY_LENGTH, has_integer_keys, parse_key
from recommender.registry import Recommender

# Taken for a key, one of these would make a single reader of everyone who was not logged in.
NO_KEY = ("NULL", "\\N", "NaN")
_PLAIN = re.compile(r"-?[1-9][0-9]{0,17}")
# pandas writes 12.0 for a column that once had a gap, and R writes 1e+05. Past these lengths, digits have been lost.
_WITH_POINT = re.compile(r"(-?[0-9]{1,15})[.,]0{1,2}")
_WITH_EXPONENT = re.compile(r"-?[0-9](?:[.,][0-9]+)?[eE]\+[0-9]{1,2}")
SMALL_INTEGERS = 2**24
_EMPTY_OR_PADDED = re.compile(r",(?:,|0[0-9])")
LARGEST_UNROUNDED = 10**11
_GROUPED = re.compile(r"(?![0-9]{1,3}\.000$)[1-9][0-9]{0,2}([,. '])[0-9]{3}(?:\1[0-9]{3}){0,3}")


def free_key(cell: str) -> str:
    """The one spelling of a key that no text field has a say in."""
    if _PLAIN.fullmatch(cell):
        return cell
    key = unicodedata.normalize("NFKC", cell).strip()
    if not key:
        raise ValueError("is empty.")
    if key in NO_KEY:
        raise ValueError("stands for an empty cell.")
    if len(key) > MAX_KEY_LENGTH:
        raise ValueError(f"is longer than a key's {MAX_KEY_LENGTH} characters.")
    if match := _WITH_POINT.fullmatch(key):
        return match[1]
    if match := _GROUPED.fullmatch(key):
        return key.replace(match[1], "")
    if _WITH_EXPONENT.fullmatch(key):
        number = float(key.replace(",", "."))
        if abs(number) >= LARGEST_UNROUNDED or not number.is_integer():
            raise ValueError("was rounded by a spreadsheet. Save the column as text.")
        return str(int(number))
    return key


def key_order(key: str) -> tuple[int, str]:
    """To sort by. Whole numbers come out in their own order."""
    return len(key), key


def key_parser(model: type[Model] | None, lenient: bool) -> Callable[[str], str]:
    """If `lenient`, a key that the model could not have becomes the empty one."""
    if model is None:
        return free_key
    is_integer, is_uuid = has_integer_keys(model), isinstance(model._meta.pk, UUIDField)

    def parse(cell: str) -> str:
        if is_integer and _PLAIN.fullmatch(cell):
            return cell
        try:
            return parse_key(free_key(cell) if is_integer else cell.strip() if is_uuid else cell, model)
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
        self._table = np.zeros(0, np.int32)  # the number of each small integer, plus 1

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
        numbers = self._of_small_integers(cells)
        if numbers is None:
            numbers = np.fromiter(map(self.__getitem__, cells), np.int32, len(cells))
        for at in np.flatnonzero(numbers < 0).tolist():
            self.problems.add(lines[at], self.faults[~numbers[at]])
        return numbers

    def _of_small_integers(self, cells: Sequence[str]) -> Ints | None:
        """Usual keys are looked up in a table, which stays in the processor's cache long after a dict has left it."""
        text = f",{','.join(cells)},"
        if not (text.isascii() and text.encode().replace(b",", b"").isdigit()) or _EMPTY_OR_PADDED.search(text):
            return None
        values = np.fromstring(text[1:-1], np.int64, sep=",")
        if len(values) != len(cells) or (largest := int(values.max())) >= SMALL_INTEGERS:
            return None
        if largest >= len(self._table):
            self._table = np.pad(self._table, (0, 2 ** largest.bit_length() - len(self._table)))
        numbers: Ints = self._table[values] - 1
        new = np.flatnonzero(numbers < 0)
        numbers[new] = [self[cells[at]] for at in new.tolist()]
        self._table[values[new]] = numbers[new] + 1
        return numbers


def numberings(
    layout: Layout, recommender: Recommender | None, problems: Problems, lenient: bool = False
) -> tuple[Numbering, Numbering]:
    """For the user column and the item column."""
    user_model, item_model = (get_user_model(), recommender.model) if recommender else (None, None)
    return (
        Numbering(layout.name("user"), key_parser(user_model, lenient), problems),
        Numbering(layout.name("item"), key_parser(item_model, lenient), problems),
    )
