"""A test file of users and items to predict for, and the file of answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from recommender.core.arrays import Floats, Ints
from recommender.files.cells import as_text, from_text
from recommender.files.format import Format
from recommender.files.naming import numberings
from recommender.files.problems import Problems
from recommender.files.table import open_table
from recommender.files.writing import ROWS_PER_WRITE, csv_text, number_text
from recommender.registry import Recommender

DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Questions:
    """`user` and `item` have a position in `users` and `items` for each row."""

    ids: list[str]
    user: Ints
    item: Ints
    users: list[str]
    items: list[str]


def read_questions(path: str | Path, form: Format, recommender: Recommender | None, progress: bool) -> Questions:
    """Without an id column, rows are numbered from 1. A key that the model could not have becomes empty."""
    problems = Problems(path)
    ids: list[str] = []
    user: list[Ints] = [np.zeros(0, np.int32)]
    item = user.copy()
    with open_table(path, form, ("id", "user", "item"), progress) as table:
        users, items = numberings(table.layout, recommender, problems, lenient=True)
        for lines, cells in table.chunks(problems):
            ids += cells.get("id") or map(str, range(len(ids) + 1, len(ids) + 1 + len(lines)))
            user.append(users.of(lines, cells["user"]))
            item.append(items.of(lines, cells["item"]))
    problems.refuse_any()
    return Questions(ids, np.concatenate(user), np.concatenate(item), list(users.numbers), list(items.numbers))


def answers_text(questions: Questions, ratings: Floats, header: bool) -> Iterator[str]:
    if header:
        yield csv_text([("id", "rating")])
    for start in range(0, len(ratings), ROWS_PER_WRITE):
        part = slice(start, start + ROWS_PER_WRITE)
        ids = (cell if cell.isdigit() else as_text(from_text(cell.strip())) for cell in questions.ids[part])
        yield csv_text(zip(ids, map(number_text, ratings[part].round(DECIMALS).tolist()), strict=True))
