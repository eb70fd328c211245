"""Gives up a little of the score for lists with fewer look-alikes and more new and little-known items."""

import numpy as np

from recommender.core.arrays import Floats, Ints
from recommender.core.auto.likeness import Comparer
from recommender.core.auto.signals import ROW

# All in units of the score, at a variety of 1.
CHANCE = 1.5  # for an item published just now that nobody has chosen
FAME = 0.6  # for each e-fold of readers; it grows with the square of the variety
LIKENESS = 2.5  # times the squared cosine with a better item
DUPLICATE = 20.0  # for the same text as a better item, falling to nothing at this cosine:
NEAR_DUPLICATE = 0.8

MAX_COMPARED = 210  # enough for a list of 100
CHANCE_DAYS, CHANCE_READERS = 2.0, 3.0  # at which an item has had half of its chance


def encouragement(signals: Floats, variety: float) -> Floats:
    """What to add to the score of each candidate."""
    fame = signals[:, ROW["readers"]]
    days, readers = np.exp(signals[:, ROW["days old"]]), np.exp(fame) - 1
    chance = CHANCE / ((1 + days / CHANCE_DAYS) * (1 + readers / CHANCE_READERS))
    bonus: Floats = variety * (chance - variety * FAME * fame)
    return bonus


def redundancy(ranked: Ints, likeness: Comparer, variety: float) -> Floats:
    """What to take from each item's score for resembling one before it in its row. Rows may end in -1."""
    closest = np.zeros(ranked.shape, np.float32)
    closest[:, :MAX_COMPARED] = likeness.to_earlier(ranked[:, :MAX_COMPARED])
    duplication = np.maximum(closest - NEAR_DUPLICATE, 0) / (1 - NEAR_DUPLICATE)
    penalty: Floats = variety * (LIKENESS * closest**2 + DUPLICATE * duplication)
    return penalty
