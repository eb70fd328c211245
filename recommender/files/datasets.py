"""Training data from files alone, with no database."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from recommender.core.arrays import Floats, Ints
from recommender.core.codes import Kind
from recommender.core.data import Dataset, Log, Scale
from recommender.files.format import Format
from recommender.files.naming import key_order
from recommender.files.problems import BadFile, Problems
from recommender.files.rows import Rows, read_rows, standing

DEFAULT_SCALE = (1.0, 5.0)
# Ratings that span no more than this are taken to have a step of 1 at most, whichever of them the file happens to have.
NARROW_SCALE = 10


@dataclass(frozen=True, eq=False)
class FileData:
    data: Dataset  # its scale is the train file's, and it stands at that file's last time
    test: Log | None  # settled, and in the same rows as `data`
    users: list[str]  # the key of each row
    items: list[str]
    step: float
    ignored_columns: list[str]


def read_dataset(
    train: str | Path,
    form: Format,
    test: str | Path | None = None,
    progress: bool = False,
    test_form: Format | None = None,
) -> FileData:
    """Users and items that only the test file has get rows too."""
    files = [_read(train, form, progress), *([_read(test, test_form or form, progress)] if test else [])]
    users, items = _in_order([each.users for each in files]), _in_order([each.items for each in files])
    logs = []
    for each in files:
        log = standing(each.log)
        readers, stories = rows_of(each.users, users)[log.reader], rows_of(each.items, items)[log.item]
        logs.append(Log.of(readers, stories, log.kind, log.value, log.time))
    ratings = np.unique(files[0].log.value[files[0].log.kind == Kind.RATING])
    scale: Scale = (float(ratings[0]), float(ratings[-1])) if len(ratings) else DEFAULT_SCALE
    data = Dataset.of(logs[0], len(users), len(items), scale, float(logs[0].time.max()))
    return FileData(data, logs[1].in_order() if test else None, users, items, _step(ratings), files[0].layout.ignored)


def rows_of(keys: Sequence[str], every_key: Sequence[str]) -> Ints:
    """-1 for an unknown key."""
    rows = {key: row for row, key in enumerate(every_key)}
    return np.array([rows.get(key, -1) for key in keys], np.int32)


def _read(path: str | Path, form: Format, progress: bool) -> Rows:
    rows = read_rows(Problems(path), form, None, progress)
    if not len(rows.log):
        raise BadFile(path, "it has no rows.")
    return rows


def _in_order(lists: Sequence[Sequence[str]]) -> list[str]:
    """Ties break by row, so rows must not depend on the file's order."""
    return sorted(set().union(*lists), key=key_order)


def _step(ratings: Floats) -> float:
    """The largest step that every rating is a multiple of."""
    millionths = np.rint(ratings * 1e6).astype(np.int64)
    is_narrow = len(ratings) < 2 or np.ptp(ratings) <= NARROW_SCALE
    return float(np.gcd.reduce(millionths, initial=10**6 if is_narrow else 0) / 1e6)
