"""A file's rows, as chunks of columns."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, compress, islice
from pathlib import Path
from typing import NamedTuple

from recommender.files.format import Format
from recommender.files.layout import find_layout, split
from recommender.files.lines import blocks_of_lines
from recommender.files.problems import BadFile, Problem, Problems, counted, listed

# A quoted cell may hold line breaks, but no row gets to span more blocks than this.
MAX_BLOCKS_IN_ROW = 3


class Chunk(NamedTuple):
    lines: list[int]  # where each row starts
    columns: dict[str, Sequence[str]]  # by role

    def only(self, wanted: Sequence[bool]) -> "Chunk":
        columns = self.columns.items()
        return Chunk(list(compress(self.lines, wanted)), {role: list(compress(each, wanted)) for role, each in columns})


class Table:
    """It can be gone through once."""

    def __init__(self, path: str | Path, blocks: Iterator[list[str]], columns: str, roles: Sequence[str]) -> None:
        first = next(blocks, [])
        try:
            self.layout = find_layout(first, columns, roles)
        except (ValueError, csv.Error) as error:
            raise BadFile(path, str(error)) from error
        self.path, self._blocks = path, chain([first], blocks)
        self._blocks_in_hand = 0

    def records(self) -> Iterator[tuple[list[int], list[list[str]]]]:
        """The first line and the cells of each row, about a block at a time."""
        layout, line = self.layout, self.layout.skipped + 1
        lines = islice(chain.from_iterable(self._counted_blocks()), layout.skipped, None)
        reader = split(lines, layout.separator, layout.is_padded, strict=not layout.is_padded)
        starts: list[int] = []
        rows: list[list[str]] = []
        after_header = line
        try:
            for row in reader:
                starts.append(line)
                rows.append(row)
                line = after_header + reader.line_num
                if self._blocks_in_hand:
                    self._blocks_in_hand = 0
                    yield starts, rows
                    starts, rows = [], []
        except csv.Error as error:
            raise BadFile(self.path, f"line {line} has a quote that is not closed properly ({error}).") from error
        yield starts, rows

    def chunks(self, problems: Problems) -> Iterator[Chunk]:
        """Empty rows are left out, and so are those with the wrong number of cells, which go to `problems`."""
        width, positions = len(self.layout.names), self.layout.positions
        for lines, rows in self.records():
            if set(map(len, rows)) != {width} or not all([row[0].strip() for row in rows]):  # noqa: C419
                lines, rows = self._evened(lines, rows, problems)
            if rows:
                columns = {role: [row[at] for row in rows] for role, at in positions.items()}
                if self.layout.is_padded:
                    columns = {role: list(map(str.strip, cells)) for role, cells in columns.items()}
                yield Chunk(lines, dict(columns))

    def _evened(self, lines: list[int], rows: list[list[str]], problems: Problems) -> tuple[list[int], list[list[str]]]:
        width, positions = len(self.layout.names), self.layout.positions
        # Some programs drop a row's last empty cells. But a rating that was cut off must not pass for a like.
        least = 1 + max(positions["user"], positions["item"], positions.get("kind", positions.get("value", 0)))
        least = least if self.layout.skipped else width  # with no header, only the width shows that the names fit
        kept = {}
        for line, row in zip(lines, rows, strict=True):
            if not "".join(row).strip():
                continue
            if len(row) < least or "".join(row[width:]).strip():
                hint = " A cell with a comma in it needs quotes." * (len(row) > width and self.layout.separator == ",")
                problems.add(line, Problem(f"{counted(len(row), 'cell')} for {width} columns: {listed(row)}.{hint}"))
            else:
                kept[line] = row + [""] * (width - len(row))
        return list(kept), list(kept.values())

    def _counted_blocks(self) -> Iterator[list[str]]:
        for block in self._blocks:
            self._blocks_in_hand += 1
            if self._blocks_in_hand > MAX_BLOCKS_IN_ROW:
                raise csv.Error("the row never ends")
            yield block


@contextmanager
def open_table(path: str | Path, form: Format, roles: Sequence[str], progress: bool = False) -> Iterator[Table]:
    with closing(blocks_of_lines(path, form.encoding, progress)) as blocks:
        yield Table(path, blocks, form.columns, roles)
