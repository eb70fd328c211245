"""Names what raised an item most, among the things that are true of it."""

import numpy as np

from recommender.core.arrays import Floats, Ints
from recommender.core.auto.signals import AGE, GROUPS, HISTORY, POPULARITY, READERS, ROW, TEXT, TREND
from recommender.core.codes import Why

# A reason, the groups of signals that speak for it, and the signal that must be in this range for it to be true.
_REASONS = (
    (Why.HISTORY, (HISTORY, READERS), "strongest item vote", 1.0, np.inf),  # a tenth of the best candidate's
    (Why.READERS, (HISTORY, READERS), "reader votes", 0.5, np.inf),
    (Why.KEYWORDS, (TEXT,), "keywords", 1.5, np.inf),
    (Why.TRENDING, (TREND,), "day's trend", 1.0, np.inf),  # about one reader today, and more on a busy site
    (Why.NEWEST, (AGE,), "days old", -np.inf, np.log(14)),
    (Why.POPULAR, (POPULARITY, TREND), "readers", np.log(1 + 2.5), np.inf),
)
_WHYS = np.array([*(reason[0] for reason in _REASONS), Why.SUGGESTED], np.uint8)
_ROWS = np.array([ROW[reason[2]] for reason in _REASONS])
_LOW, _HIGH = (np.array([[reason[at]] for reason in _REASONS]) for at in (3, 4))
_GROUPS = np.array([[group in reason[1] for group in GROUPS] for reason in _REASONS], np.float32)
# Of two reasons with much the same share, the one that tells the reader more wins.
_PREFERENCE = np.array([[0.31], [0.3], [0.3], [0.0], [0.0], [-1.0]], np.float32)


def explain(signals: Floats, shares: Floats) -> Ints:
    """A `Why` for each reader and item, from its signals and each group's share in its score."""
    tested = signals[:, _ROWS]
    true = (tested > _LOW) & (tested < _HIGH)
    strongest = np.where(true, _GROUPS @ shares + _PREFERENCE, -np.inf).argmax(axis=1)
    whys: Ints = _WHYS[np.where(true.any(axis=1), strongest, -1)]
    return whys
