from collections.abc import Iterable
from difflib import get_close_matches


def suggest(given: object, known: Iterable[str]) -> str:
    names = sorted(known)
    close = get_close_matches(str(given), names, 1) or get_close_matches(str(given).upper(), names, 1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(names)}."
