"""Writing a file, whole or not at all."""

import csv
import gzip
import io
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from recommender.files.problems import BadFile

ROWS_PER_WRITE = 20_000


def csv_text(rows: Iterable[Iterable[str]]) -> str:
    """Lines end in a bare line feed, yet a cell that holds a carriage return is quoted."""
    text = io.StringIO()
    # The csv module quotes only the line breaks of its own terminator. No cell holds a NUL.
    csv.writer(text, lineterminator="\0\r\n").writerows(rows)
    return text.getvalue().replace("\0\r\n", "\n")


def number_text(number: float) -> str:
    return repr(number + 0.0).removesuffix(".0")


@contextmanager
def whole_file(path: str | Path) -> Iterator[TextIO]:
    """UTF-8 text, gzipped if the name ends in .gz. A failure leaves the file that was there before."""
    is_device = os.path.exists(path) and not os.path.isfile(path)
    target = Path(path if is_device else os.path.realpath(path))
    draft = target if is_device else target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with open(draft, "wb") as raw:
            if target.is_file():
                shutil.copymode(target, draft)
            packed = gzip.GzipFile("", "wb", 6, raw) if str(path).lower().endswith(".gz") else raw
            with io.TextIOWrapper(packed, "utf-8", newline="") as text:
                yield text
        if not is_device:
            draft.replace(target)
    except OSError as error:
        raise BadFile(path, f"it cannot be written. {error.strerror}.") from error
    finally:
        if not is_device and draft.exists():
            draft.unlink()


def refuse_overwriting(output: str | Path | None, *inputs: str | Path | None) -> None:
    if output and any(given and os.path.realpath(given) == os.path.realpath(output) for given in inputs):
        raise BadFile(output, "it is being read, so choose another file to write.")
