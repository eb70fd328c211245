"""The signals that the blend weighs, in the order of their rows, with the weights that a new site starts from."""

from typing import NamedTuple

import numpy as np

HISTORY, READERS, TEXT = "similar items", "similar readers", "text"
TREND, AGE, POPULARITY = "trend", "age", "popularity"
PASSED_OVER, DISLIKES, CONTEXT = "passed over", "dislikes", "context"


class Signal(NamedTuple):
    name: str
    group: str  # as the admin shows it
    prior: float
    # Learning keeps the weight within these, so that the product's promises hold on any site.
    least: float = -np.inf
    most: float = np.inf


# Votes and keyword matches, each as a logarithm of its share of the best candidate's.
OF_VOTES = (
    Signal("item votes", HISTORY, 0.35),
    Signal("recent item votes", HISTORY, 0.15),
    Signal("strongest item vote", HISTORY, 0.1),
    Signal("reader votes", READERS, 0.4),
    Signal("recent reader votes", READERS, 0.25),
    Signal("strongest reader vote", READERS, 0.0),
    Signal("keywords", TEXT, 0.5, least=0.15),
    Signal("close to refused items", DISLIKES, -0.6, most=-0.3),
    Signal("refused by similar readers", DISLIKES, -0.3, most=0.0),
    Signal("keywords of refused items", DISLIKES, -0.5, most=-0.25),
)
OF_ITEMS = (
    Signal("hour's trend", TREND, 0.05),
    Signal("six hours' trend", TREND, 0.15),
    Signal("day's trend", TREND, 0.2),
    Signal("ten days' trend", TREND, 0.2),
    Signal("readers", POPULARITY, 0.0),
    Signal("days old", AGE, -0.2),
    Signal("weeks old", AGE, 0.0),
    Signal("traffic since publication", AGE, -0.4),
    Signal("share of likes", POPULARITY, 0.2),
    Signal("share of refusals", DISLIKES, -1.0, most=0.0),
    Signal("votes received", POPULARITY, 0.0),
    Signal("votes given", POPULARITY, 0.0),
    Signal("its readers' activity", POPULARITY, 0.0),
)
OF_BOTH = (Signal("chosen since publication", PASSED_OVER, -0.2),)
# The same for all of a reader's candidates, so they only change what the others count.
OF_READERS = (
    Signal("history length", CONTEXT, 0.0),
    Signal("popularity of the history", CONTEXT, 0.0),
    Signal("best item votes", CONTEXT, 0.0),
    Signal("best reader votes", CONTEXT, 0.0),
    Signal("days away", CONTEXT, 0.0),
)
SIGNALS = OF_VOTES + OF_ITEMS + OF_BOTH + OF_READERS

ROW = {signal.name: row for row, signal in enumerate(SIGNALS)}
PRIOR = np.array([signal.prior for signal in SIGNALS], np.float32)
GROUPS = (HISTORY, READERS, TEXT, TREND, AGE, POPULARITY, PASSED_OVER, DISLIKES)
MEMBERS = np.array([[signal.group == group for signal in SIGNALS] for group in GROUPS], np.float32)
