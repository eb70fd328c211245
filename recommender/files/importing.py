"""From a file to stored feedback: everything is read and checked before anything is written."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from django.contrib.auth import get_user_model
from django.db import router
from django.db.models import Model

from recommender import clock
from recommender.core.arrays import Ints, Mask
from recommender.core.codes import Kind
from recommender.core.data import DAY
from recommender.files.cells import as_text, from_text
from recommender.files.format import Format
from recommender.files.problems import BadFile, Problem, Problems, counted, listed
from recommender.files.rows import ROLES, read_rows, standing
from recommender.files.storing import store
from recommender.files.table import open_table
from recommender.files.writing import refuse_overwriting, whole_file
from recommender.garbage import collection_paused
from recommender.keys import existing
from recommender.registry import Recommender


@dataclass(frozen=True)
class Unknown:
    """The keys in one column that the site has no row for."""

    role: str
    keys: list[str]
    rows: Mask
    first_line: int

    def __str__(self) -> str:
        found = f"{counted(len(self.keys), f'unknown {self.role}')} in {counted(int(self.rows.sum()), 'row')}"
        return f"{found}, from line {self.first_line}: {listed(self.keys)}"


@dataclass(frozen=True)
class Outcome:
    counts: dict[str, int]  # of likes, dislikes, ratings and reads, after repeats
    n_repeats: int
    n_skipped: int
    n_rejected: int
    n_future: int
    unknown: list[Unknown]
    ignored_columns: list[str]
    has_meanings: bool  # whether any column says what its row is


@collection_paused()
def import_file(
    recommender: Recommender,
    path: str | Path,
    form: Format,
    *,
    dry_run: bool = False,
    skip_unknown: bool = False,
    rejects: str | Path | None = None,
    progress: bool = False,
) -> Outcome:
    """Raises `BadFile`, having stored nothing. With `rejects`, bad and unknown rows go there instead."""
    refuse_overwriting(rejects, path)
    if rejects and Path(path).is_fifo():
        raise BadFile(path, "--rejects reads the file twice, so it cannot be a pipe.")
    problems = Problems(path, tolerated=bool(rejects))
    rows = read_rows(problems, form, recommender, progress)
    log, unknown = rows.log, []
    for role, model, keys, positions in [
        ("user", get_user_model(), rows.users, log.reader),
        ("item", recommender.model, rows.items, log.item),
    ]:
        missing = _missing(model, keys, positions)
        if (affected := missing[positions]).any():
            names = [keys[at] for at in np.flatnonzero(missing)]
            unknown.append(Unknown(role, names, affected, int(rows.lines[affected.argmax()])))
            faults = {key: Problem(f"is an unknown {role}.", rows.layout.name(role), key) for key in names}
            for line, at in zip(rows.lines[affected].tolist(), positions[affected], strict=True) if rejects else ():
                problems.add(line, faults[keys[at]])
    named = "".join(f"\n  {each}" for each in unknown)
    if unknown and not (skip_unknown or rejects):
        raise BadFile(path, f"the site lacks some of its keys. Use --skip-unknown to store the other rows.{named}")
    if unknown:
        log = log[~np.any([each.rows for each in unknown], axis=0)]
    if rejects:
        _write_rejects(rejects, form, problems)
    if not len(log) and (unknown or problems.by_line):
        raise BadFile(
            path, "none of its rows can be stored." + f" The reasons are in {rejects}." * bool(rejects) + named
        )
    n_rows, log = len(log), standing(log)
    if not dry_run:
        store(recommender.label, log, rows.users, rows.items, progress)
    likes = log.kind == Kind.LIKE
    masks = likes & (log.value > 0), likes & (log.value < 0), log.kind == Kind.RATING, log.kind == Kind.READ
    return Outcome(
        counts={name: int(mask.sum()) for name, mask in zip(("like", "dislike", "rating", "read"), masks, strict=True)},
        n_repeats=n_rows - len(log),
        n_skipped=rows.n_skipped,
        n_rejected=len(problems.by_line),
        n_future=int((log.time > clock.now() + DAY).sum()),
        unknown=unknown,
        ignored_columns=rows.layout.ignored,
        has_meanings=bool({"kind", "value", "like"} & rows.layout.positions.keys()),
    )


def _missing(model: type[Model], keys: list[str], positions: Ints) -> Mask:
    """For each key, whether some row uses it and the site lacks it. Hidden items count as there."""
    found = existing(model._base_manager.using(router.db_for_write(model)), keys)
    return np.array([key not in found for key in keys], np.bool_) & (np.bincount(positions, minlength=len(keys)) > 0)


def _write_rejects(target: str | Path, form: Format, problems: Problems) -> None:
    """The bad rows under the file's own header, so that they can be mended and imported in turn."""
    with open_table(problems.path, form, ROLES) as table, whole_file(target) as out:
        writer = csv.writer(out)
        writer.writerow(map(as_text, ["line", "reason", *table.layout.names]))
        for records in table.records():
            for line, cells in records.rows():
                if problem := problems.by_line.get(line):
                    writer.writerow([line, str(problem), *(as_text(from_text(cell)) for cell in cells)])
