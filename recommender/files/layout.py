"""Finding a file's separator, its header and the columns that matter."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from recommender.files.problems import listed, quoted

if TYPE_CHECKING:
    from _csv import Reader

# A comma comes late, since it may be a decimal comma.
SEPARATORS = ("::", "\t", ";", "|", ",", " ")
HEADER_WITHIN = 100  # lines
NAMES = {
    "user": ("user", "userid", "reader", "readerid"),
    "item": ("item", "itemid", "document", "documentid", "movie", "movieid", "article", "articleid"),
    "kind": ("kind",),
    "value": ("value", "rating", "rate"),
    "like": ("like", "liked", "vote"),
    "time": ("time", "timestamp"),
    "id": ("id", "rowid"),
}
# These count only in a file that has none of the role's names above.
SECOND_NAMES = {
    "kind": ("event", "eventtype", "action"),
    "value": ("stars", "score"),
    "time": ("date", "datetime", "created", "createdat"),
}
ROLES = {name: role for table in (NAMES, SECOND_NAMES) for role, names in table.items() for name in names}
UNUSED = ("", "-", "_")


@dataclass(frozen=True)
class Layout:
    separator: str
    skipped: int  # lines before the first row
    names: Sequence[str]
    positions: dict[str, int]  # of each role that the file has
    is_padded: bool = False  # the header has blanks around its names, so those around cells mean nothing either

    def name(self, role: str) -> str:
        return self.names[self.positions[role]] if role in self.positions else role

    @property
    def value_role(self) -> str:
        """A like column stands in for the value column. Its 1 and 0 are no ratings."""
        return "like" if "like" in self.positions else "value"

    @property
    def ignored(self) -> list[str]:
        used = self.positions.values()
        return [name for at, name in enumerate(self.names) if at not in used and plain(name) not in ("", *NAMES["id"])]


def split(lines: Iterable[str], separator: str, is_padded: bool = False, strict: bool = False) -> Reader:
    if separator == "::":  # the csv module takes one character, and no line holds a NUL
        lines, separator = (line.replace("::", "\0") for line in lines), "\0"
    return csv.reader(lines, delimiter=separator, skipinitialspace=is_padded or separator == " ", strict=strict)


def plain(name: str) -> str:
    """A name without its case, blanks and punctuation."""
    return "".join(filter(str.isalnum, name.casefold()))


def find_layout(lines: Sequence[str], columns: str, roles: Sequence[str]) -> Layout:
    """The layout of a file that starts with these lines. Raises `ValueError` with the reason if there is none."""
    lines, parts = lines[:HEADER_WITHIN], [part.strip() for part in columns.split(",")]
    if not any(map(str.strip, lines)):
        raise ValueError("it is empty.")
    if not columns:
        return _with_header(lines, {}, roles)
    if {"like", "value"} <= {ROLES.get(plain(part.partition("=")[0])) for part in parts if not part.endswith("-")}:
        raise ValueError("--columns may name a like or a value, but not both.")
    if "=" not in columns:
        return _without_header(lines, parts, roles)
    pairs = [part.partition("=") for part in parts]
    return _with_header(lines, {_role(role): name.strip() for role, _, name in pairs}, roles)


def _role(name: str) -> str:
    if plain(name) not in ROLES:
        raise ValueError(f"--columns has {quoted(name)}, which is none of {', '.join(NAMES)}, or - for one to ignore.")
    return ROLES[plain(name)]


def _with_header(lines: Sequence[str], renamed: dict[str, str], roles: Sequence[str]) -> Layout:
    wanted = {name: role for name, role in ROLES.items() if role not in renamed}
    wanted |= {plain(name): role for role, name in renamed.items() if name not in UNUSED}
    closest: tuple[int, list[str]] = (-1, [])
    for number, line in enumerate(lines, 1):
        for separator in SEPARATORS:
            cells = next(split([line], separator))
            found = {role: [at for at, cell in enumerate(cells) if wanted.get(plain(cell)) == role] for role in roles}
            # A title such as "User item ratings" is no header.
            is_title = separator == " " and not _as_wide(lines[number:], len(cells))
            if found["user"] and found["item"] and not is_title:
                names = [cell.strip() for cell in next(split([line], separator, is_padded=True))]
                return Layout(separator, number, names, _positions(found, names, renamed), names != cells)
            if (score := 2 * sum(map(bool, found.values())) + (len(cells) > 1)) > closest[0]:
                closest = score, cells
    raise ValueError(
        f"no line names both a user and an item column. The nearest has {listed(closest[1])}. Map other names with "
        "--columns user=personId,item=contentId, or name the columns of a file with no header with "
        "--columns user,item,value,time."
    )


def _as_wide(lines: Sequence[str], width: int) -> bool:
    return any(len(line.split()) == width for line in lines) and not any("," in line for line in lines[:2])


def _positions(found: dict[str, list[int]], names: Sequence[str], renamed: dict[str, str]) -> dict[str, int]:
    positions = {}
    if renamed.get("like", "") not in UNUSED:
        found = found | {"value": []}
    elif found.get("kind") or found.get("value"):
        found = found | {"like": []}
    for role, places in found.items():
        places = [at for at in places if plain(names[at]) in NAMES[role]] or places
        if not places and renamed.get(role, "") not in UNUSED:
            raise ValueError(f"it has no column {quoted(renamed[role])}. Its columns are {listed(names)}.")
        if len(places) > 1:
            rivals = listed(names[at] for at in places)
            raise ValueError(f"each of the columns {rivals} could be the {role}. Choose with --columns {role}=NAME.")
        if places:
            positions[role] = places[0]
    if found.get("id") == [] and not names[0]:  # pandas and R leave their index unnamed
        positions["id"] = 0
    if {plain(names[at]) for at in found.get("time", ())} == {"date", "time"}:
        positions["day"] = next(at for at in found["time"] if at != positions["time"])
    return positions


def _without_header(lines: Sequence[str], names: list[str], roles: Sequence[str]) -> Layout:
    given = [None if name in UNUSED else _role(name) for name in names]
    if not {"user", "item"} <= set(given) or any(role and given.count(role) > 1 for role in given):
        raise ValueError("--columns must name a user and an item, and nothing twice.")

    def fit(separator: str) -> tuple[int, int]:
        widths = [len(next(split([line], separator))) for line in lines]
        return sum(width > 1 for width in widths), widths.count(len(names))

    separator = max(SEPARATORS, key=fit)
    if {"user", "item"} <= {ROLES.get(plain(cell)) for cell in next(split(lines[:1], separator))}:
        return _with_header(lines, {}, roles)  # the names were meant for the command's other file
    return Layout(separator, 0, names, {role: given.index(role) for role in roles if role in given})
