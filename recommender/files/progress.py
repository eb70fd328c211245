import sys
from typing import NoReturn

from tqdm import tqdm


def progress_bar(shown: bool, title: str, total: int | None, unit: str = " rows") -> tqdm[NoReturn]:
    """A bar on standard error, if that is a terminal."""
    hidden = not (shown and sys.stderr.isatty())
    return tqdm(desc=title, total=total, unit=unit, unit_scale=True, leave=False, disable=hidden)
