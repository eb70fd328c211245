"""A feedback file as arrays."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress, count

import numpy as np

from recommender.core.arrays import Floats, Ints
from recommender.core.codes import Kind
from recommender.core.data import Log
from recommender.feedback.writes import valid_rating
from recommender.files.format import Format
from recommender.files.layout import Layout
from recommender.files.naming import numberings
from recommender.files.problems import Problem, Problems
from recommender.files.table import Chunk, open_table
from recommender.files.times import Times
from recommender.files.values import BLANKS, SKIPPED, Meanings
from recommender.registry import Recommender

ROLES = ("user", "item", "kind", "value", "like", "time")


@dataclass(frozen=True, eq=False)
class Rows:
    """The good rows, in the file's order. `log.reader` and `log.item` are positions in `users` and `items`."""

    log: Log  # its values are float64, as the database's are
    lines: Ints
    users: list[str]
    items: list[str]
    layout: Layout
    n_skipped: int  # of kinds that the format says to skip


def read_rows(problems: Problems, form: Format, recommender: Recommender | None, progress: bool = False) -> Rows:
    """Reads `problems.path`. With a recommender, keys must suit its models, and ratings its scale."""
    with open_table(problems.path, form, ROLES, progress) as table:
        layout = table.layout
        users, items = numberings(layout, recommender, problems)
        meanings = Meanings(layout, form.kinds, partial(valid_rating, recommender) if recommender else None)
        times = Times(layout.name("time"), form.dates, problems)
        parts, lines, n_skipped = [Log.empty()], [np.zeros(0, np.int64)], 0
        for chunk in table.chunks(problems):
            kinds, values = _kinds_and_values(chunk, meanings, problems)
            if not (wanted := kinds != SKIPPED).all():
                n_skipped += sum(line not in problems.by_line for line in compress(chunk.lines, ~wanted))
                chunk, kinds, values = chunk.only(wanted.tolist()), kinds[wanted], values[wanted]
            at, cells = chunk
            parts.append(Log(users.of(at, cells["user"]), items.of(at, cells["item"]), kinds, values, np.zeros(0)))
            times.add(at, _time_cells(chunk))
            lines.append(np.array(at, np.int64))
    problems.refuse_any()
    log, starts = replace(Log.join(parts), time=times.seconds()), np.concatenate(lines)
    if problems.by_line:
        good = ~np.isin(starts, list(problems.by_line))
        log, starts = log[good], starts[good]
    return Rows(log, starts, list(users.numbers), list(items.numbers), layout, n_skipped)


def standing(log: Log) -> Log:
    """Of repeats, the latest like or rating and the first read. A known time beats none, and a later row a tie."""
    log = log[::-1]
    log = replace(log, time=np.where((log.kind == Kind.READ) & (log.time == 0), np.inf, log.time)).settled()
    return replace(log, time=np.where(log.time == np.inf, 0.0, log.time))


def _time_cells(chunk: Chunk) -> Sequence[str]:
    """A column of days is joined with one of times of day."""
    times = chunk.columns.get("time", [""] * len(chunk.lines))
    if "day" not in chunk.columns:
        return times
    return list(map(_joined, chunk.columns["day"], times, strict=True))


def _joined(day: str, time: str) -> str:
    if time.strip().casefold() in BLANKS:
        return day
    is_time_of_day = ":" in time[:3] or len(time) <= len("10.30 PM")
    return f"{day} {time}".strip() if is_time_of_day else time


def _kinds_and_values(chunk: Chunk, meanings: Meanings, problems: Problems) -> tuple[Ints, Floats]:
    """A bad row is `SKIPPED` too."""
    blank: Sequence[str] = [""] * len(chunk.lines)
    numbers: defaultdict[tuple[str, str], int] = defaultdict(count().__next__)
    pairs = zip(chunk.columns.get("kind", blank), chunk.columns.get(meanings.role, blank), strict=True)
    which = np.fromiter(map(numbers.__getitem__, pairs), np.intp, len(blank))
    found = [meanings.of(*pair) for pair in numbers]
    table = np.array([(SKIPPED, 0.0) if isinstance(each, Problem) else each for each in found], np.float64)
    for at in np.flatnonzero(table[which, 0] == SKIPPED).tolist():
        if isinstance(problem := found[which[at]], Problem):
            problems.add(chunk.lines[at], problem)
    return table[which, 0].astype(np.uint8), table[which, 1]
