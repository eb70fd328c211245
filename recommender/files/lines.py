"""A file's lines, a block at a time, within limits."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Generator
from pathlib import Path

from recommender.files.problems import BadFile, quoted
from recommender.files.progress import progress_bar

MAX_LINE = 100_000  # characters
MAX_EXPANSION = 200
# A gzip file may always expand to this many bytes.
FREE_EXPANSION = 8_000_000
BLOCK = 128_000

_UNDECODED = re.compile("[\0\ud800-\udfff]")


def blocks_of_lines(path: str | Path, encoding: str, progress: bool = False) -> Generator[list[str]]:
    """Each line keeps its ending."""
    try:
        with open(path, "rb") as raw:
            unpacked = gzip.GzipFile(fileobj=raw) if str(path).lower().endswith(".gz") else raw
            size = os.fstat(raw.fileno()).st_size
            with (
                io.TextIOWrapper(unpacked, encoding, errors="surrogateescape", newline="") as text,
                progress_bar(progress, "Reading", size, "B") as bar,
            ):
                done = 0
                while block := text.read(BLOCK) + text.readline(MAX_LINE + 1):
                    if unpacked is not raw and unpacked.tell() > max(FREE_EXPANSION, MAX_EXPANSION * raw.tell()):
                        raise BadFile(
                            path, f"it expands over {MAX_EXPANSION} times. If that is right, unpack it first."
                        )
                    lines = io.StringIO(block if done else block.removeprefix("\ufeff"), newline="").readlines()
                    if reason := _fault(block, lines, done + 1, encoding):
                        raise BadFile(path, reason)
                    if size:
                        bar.update(raw.tell() - bar.n)
                    done += len(lines)
                    yield lines
    except LookupError as error:
        raise BadFile(path, f"{quoted(encoding)} is not a known text encoding.") from error
    except UnicodeError as error:
        raise BadFile(path, f"it is not {encoding} text. Name its encoding with --encoding.") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadFile(path, f"it is not a whole gzip file. {error}") from error
    except OSError as error:
        raise BadFile(path, f"it cannot be read. {error.strerror}.") from error


def _fault(block: str, lines: list[str], first: int, encoding: str) -> str | None:
    if ("\0" in block or not block.isascii()) and _UNDECODED.search(block):
        number = next(number for number, line in enumerate(lines, first) if _UNDECODED.search(line))
        return f"line {number} is not {encoding} text. Save the file as CSV, or try --encoding cp1252 or utf-16."
    if max(map(len, lines), default=0) > MAX_LINE:
        number = next(number for number, line in enumerate(lines, first) if len(line) > MAX_LINE)
        return f"line {number} is longer than the limit of {MAX_LINE:,} characters."
    return None
