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


class Records(NamedTuple):
    """Rows laid end to end. A list for each would keep the garbage collector busy."""

    lines: list[int]  # where each row starts
    widths: list[int]
    cells: list[str]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        cells = iter(self.cells)
        return ((line, list(islice(cells, width))) for line, width in zip(self.lines, self.widths, strict=True))


class Chunk(NamedTuple):
    lines: list[int]
    columns: dict[str, Sequence[str]]  # by role

    def only(self, wanted: Sequence[bool]) -> Chunk:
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

    def records(self) -> Iterator[Records]:
        """About a block at a time."""
        layout, line = self.layout, self.layout.skipped + 1
        text = islice(chain.from_iterable(self._counted_blocks()), layout.skipped, None)
        reader = split(text, layout.separator, layout.is_padded, strict=True)
        lines, widths, cells = records = Records([], [], [])
        after_header = line
        try:
            for row in reader:
                lines.append(line)
                widths.append(len(row))
                cells += row
                line = after_header + reader.line_num
                if self._blocks_in_hand:
                    self._blocks_in_hand = 0
                    yield records
                    lines, widths, cells = records = Records([], [], [])
        except csv.Error as error:
            raise BadFile(self.path, f"line {line} has a quote that is not closed properly ({error}).") from error
        yield records

    def chunks(self, problems: Problems) -> Iterator[Chunk]:
        """Empty rows are left out, and so are those with the wrong number of cells, which go to `problems`."""
        width, positions = len(self.layout.names), self.layout.positions
        for records in self.records():
            lines, widths, cells = records
            if set(widths) != {width} or not all(map(str.strip, cells[positions["user"] :: width])):
                lines, cells = self._evened(records, problems)
            if self.layout.is_padded:
                cells = list(map(str.strip, cells))
            if lines:
                yield Chunk(lines, {role: cells[at::width] for role, at in positions.items()})

    def _evened(self, records: Records, problems: Problems) -> tuple[list[int], list[str]]:
        width, positions = len(self.layout.names), self.layout.positions
        # Some programs drop a row's last empty cells. But a rating that was cut off must not pass for a like.
        meaning = positions.get("kind", positions.get(self.layout.value_role, 0))
        least = 1 + max(positions["user"], positions["item"], meaning)
        least = least if self.layout.skipped else width  # with no header, only the width shows that the names fit
        lines: list[int] = []
        cells: list[str] = []
        for line, row in records.rows():
            if not "".join(row).strip():
                continue
            if len(row) < least or "".join(row[width:]).strip():
                hint = " A cell with a comma in it needs quotes." * (len(row) > width and self.layout.separator == ",")
                problems.add(line, Problem(f"{counted(len(row), 'cell')} for {width} columns: {listed(row)}.{hint}"))
            else:
                lines.append(line)
                cells += row[:width] + [""] * (width - len(row))
        return lines, cells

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
