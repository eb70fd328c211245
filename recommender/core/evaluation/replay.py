"""Replay by time: set the clock back, and judge each list on what its reader chose next."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from recommender.core.arrays import Floats, locate
from recommender.core.data import DAY, HOUR, Dataset
from recommender.core.evaluation.splits import Round, Split

REPLAYED_SHARE = 0.2  # of the feedback, at most
# Every moment costs a fit, so a larger site has fewer of them.
FEWEST_MOMENTS, MOST_MOMENTS, EVENTS_TO_FIT = 4, 30, 6_000_000
# The last weeks say most about today's site. A quiet one goes further back, and then looks further ahead.
PERIODS, HORIZON_DAYS, ENOUGH_CASES = (28 * DAY, 84 * DAY, np.inf), (1, 3, 7), 400
LATELY = 7 * DAY


def replay(data: Dataset, days: float | None = None) -> Split:
    """`days` is how far ahead of each moment a choice counts."""
    history = _History(data)
    choices = [
        (each, history.moments(period, each * DAY)) for each in ([days] if days else HORIZON_DAYS) for period in PERIODS
    ]
    ahead, moments = max(choices, key=lambda choice: history.count_cases(choice[1], choice[0] * DAY))

    def rounds() -> Iterator[Round]:
        for moment in moments:
            yield history.round(moment, ahead * DAY)

    details = {"moments": len(moments), "days": ahead, "first": moments[0], "last": moments[-1]}
    return Split("replay", rounds(), len(moments), details)


class _History:
    def __init__(self, data: Dataset) -> None:
        self.data, log = data, data.log
        first = log.first_touches()
        #: For each event, when its reader first touched its item.
        self.met: Floats = first.time[locate(first.pairs(), log.pairs())]
        self.times = np.sort(log.time[log.time != 0])
        touched = np.full(data.n_items, np.inf)
        np.minimum.at(touched, first.item, first.time)
        # An item without a date is known to exist only from its first feedback on.
        self.appeared = np.where(data.published != 0, data.published, touched)

    def moments(self, period: float, horizon: float) -> list[float]:
        """Spread as the traffic is, and at least `horizon` apart, so that no choice counts twice."""
        most = int(np.clip(EVENTS_TO_FIT // len(self.data.log), FEWEST_MOMENTS, MOST_MOMENTS))
        start = max(1 - REPLAYED_SHARE, self.times.searchsorted(self.times[-1] - period) / len(self.times))
        shares = np.linspace(start, 1, most, endpoint=False)
        # Anonymous reads are counted by the hour, and a moment inside an hour would see the rest of it.
        candidates = (np.quantile(self.times, shares, method="higher") - 1) // HOUR * HOUR
        moments: list[float] = []
        for moment in candidates.tolist():
            if not moments or moment >= moments[-1] + horizon:
                moments.append(moment)
        return moments

    def count_cases(self, moments: Sequence[float], horizon: float) -> int:
        """Counting stops at enough."""
        log, cases = self.data.log, 0
        for moment in moments:
            ahead = log[(self.met > moment) & (log.time <= moment + horizon)]
            cases += len(np.unique(ahead.reader[self.appeared[ahead.item] <= moment]))
            if cases >= ENOUGH_CASES:
                return ENOUGH_CASES
        return cases

    def round(self, moment: float, horizon: float) -> Round:
        data, known = self.data, self.data.before(moment)
        # When an item was withdrawn is not recorded. One that had readers lately was still on offer.
        was_read = np.bincount(known.log.item[known.log.time > moment - LATELY], minlength=data.n_items) > 0
        known = replace(known, listed=(data.listed | was_read) & (self.appeared <= moment))
        return Round(known, data.log[(self.met > moment) & (data.log.time <= moment + horizon)])
