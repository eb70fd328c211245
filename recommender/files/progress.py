import sys
import threading
from typing import NoReturn

from tqdm import tqdm


class _Bar(tqdm):  # type: ignore[type-arg]
    """tqdm's own lock is shared between processes, and starts one more to look after it."""

    _lock = threading.RLock()


def progress_bar(shown: bool, title: str, total: int | None, unit: str = " rows") -> tqdm[NoReturn]:
    """A bar on standard error, if that is a terminal."""
    hidden = not (shown and sys.stderr.isatty())
    return _Bar(desc=title, total=total, unit=unit, unit_scale=True, leave=False, disable=hidden)
