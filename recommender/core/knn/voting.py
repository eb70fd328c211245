"""Counts the votes of the k nearest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recommender.core.arrays import Floats, Ints, Mask, Ragged, best_first, locate
from recommender.core.knn.measures import Crowd
from recommender.core.knn.settings import Settings
from recommender.core.knn.table import Table, ones

# No page asks for this many predictions at once, and past it the compiled loop is worth loading.
LARGEST_PLAIN_BATCH = 100


class Tally(NamedTuple):
    """For each question: the sum of its weighted votes, and the weight that the sum is divided by."""

    total: Floats
    weight: Floats

    def mean(self) -> Floats:
        return np.divide(self.total, self.weight, np.zeros(len(self.total)), where=self.weight > 0)


def weights_of(similarities: Floats, settings: Settings) -> Floats:
    return similarities.astype(np.float64) if settings.aggregate == "weighted" else ones(len(similarities))


def nearest_in_groups(groups: Ints, similarities: Floats, k: int) -> Mask:
    """Marks each group's `k` highest similarities, which are positive float32. Of equals, the earlier wins."""
    sizes = np.bincount(groups)
    if sizes.max(initial=0) <= k:
        return np.ones(len(groups), np.bool_)
    # Positive floats sort as their bits do, and sorting values is many times faster than sorting positions.
    keys = (groups.astype(np.int64) << 32) - similarities.view(np.int32)
    last = np.sort(keys)[sizes.cumsum() - sizes + np.minimum(sizes, k) - 1][groups]
    kept: Mask = keys < last
    room = k - np.bincount(groups[kept], minlength=len(sizes))
    tied = np.flatnonzero(keys == last)
    tied = tied[groups[tied].argsort(kind="stable")]
    place = np.arange(len(tied)) - groups[tied].searchsorted(groups[tied])
    kept[tied[place < room[groups[tied]]]] = True
    return kept


@dataclass(frozen=True, slots=True)
class Poll:
    """Asks what the neighbours of a row of `anchors` have in a row of `ballots`.

    With neighbouring readers, an anchor is a reader and a ballot holds an item's ratings.
    With neighbouring items, an anchor is an item and a ballot holds a reader's ratings.
    """

    crowd: Crowd
    anchors: Table
    selves: Ints  # each anchor's own number in the crowd, or -1
    ballots: Table  # each row in order
    settings: Settings

    def ask(self, anchors: Ints, ballots: Ints) -> Tally:
        """One answer for each pair of rows. If either row is missing or empty, it has no weight."""
        tally = Tally(np.zeros(len(anchors)), np.zeros(len(anchors)))
        known = np.flatnonzero((self.anchors.lengths(anchors) > 0) & (self.ballots.lengths(ballots) > 0))
        asked, places = np.unique(anchors[known], return_inverse=True)
        questions = Ragged.group(places, known, len(asked))
        if len(known) > LARGEST_PLAIN_BATCH:
            from recommender.core.knn.batch import ask_many

            ask_many(self, asked, questions, ballots, tally)
            return tally
        for place, anchor in enumerate(asked):
            mine = questions[place]
            tally.total[mine], tally.weight[mine] = self._ask_one(anchor, ballots[mine])
        return tally

    def _ask_one(self, anchor: int, ballots: Ints) -> Tally:
        members, similarities = self.crowd.similar_to(self.anchors, anchor, self.selves[anchor])
        if self.settings.unrated == "zero":
            nearest = np.sort(best_first(similarities, self.settings.k))
            members, similarities = members[nearest], similarities[nearest]
        at, lengths = self.ballots.entries(ballots)
        voters = locate(members, self.ballots.columns[at])
        counted = np.flatnonzero(voters >= 0)
        questions = np.arange(len(ballots)).repeat(lengths)[counted]
        votes = self.ballots.votes[at[counted]]
        tally = tally_nearest(questions, similarities[voters[counted]], votes, len(ballots), self.settings)
        if self.settings.unrated == "zero":
            tally.weight[:] = weights_of(similarities, self.settings).sum()
        return tally


def tally_nearest(questions: Ints, similarities: Floats, votes: Floats, size: int, settings: Settings) -> Tally:
    """Add up the votes of each question's `k` nearest voters."""
    weights = weights_of(similarities, settings) * nearest_in_groups(questions, similarities, settings.k)
    return tally_all(questions, weights, votes, size)


def tally_all(questions: Ints, weights: Floats, votes: Floats, size: int) -> Tally:
    # With no votes at all, bincount answers in integers.
    return Tally(*(np.bincount(questions, each, size).astype(np.float64) for each in (weights * votes, weights)))
