"""Cells that a spreadsheet shows as text and never runs."""

import re

# Starts as a formula does, perhaps behind blanks or the guards of an earlier round.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?")


def as_text(cell: str) -> str:
    """The cell, behind an apostrophe if a spreadsheet could take it for a formula. Plain numbers stay as they are."""
    return "'" + cell if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell


def from_text(cell: str) -> str:
    """Undoes `as_text`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
