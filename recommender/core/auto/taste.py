"""How strongly, and how lately, each reader took to each item."""

from dataclasses import replace

import numpy as np

from recommender.core.arrays import Floats, Ints, Ragged, run_starts
from recommender.core.auto.settings import Settings
from recommender.core.codes import Kind
from recommender.core.data import Histories, Log, Scale
from recommender.core.ordering import order_by

MIDDLE_RATING = 0.4  # what a rating in the middle of the scale counts, beside 1 for the top
LATELY = 3  # for the short-term taste, an item counts half as much after this many later ones
FAINTEST_HEAT = 0.1  # what remains of anything old, beside 1.1 for something that has just happened
_READER_SHIFT = 35  # bits that hold a time in seconds


def verdicts(log: Log, scale: Scale, settings: Settings) -> Log:
    """One event for each reader and item, in the log's order. Its value is its strength, below 0 for a refusal."""
    if (log.kind == Kind.LIKE.value).all():
        return log
    above = (log.value - sum(scale) / 2) / ((scale[1] - scale[0]) / 2 or 1)
    rated = settings.rating_weight * np.where(above < 0, above, MIDDLE_RATING + (1 - MIDDLE_RATING) * above)
    strength = np.where(
        log.kind == Kind.READ.value, settings.read_weight, np.where(log.kind == Kind.LIKE.value, log.value, rated)
    )
    # A refusal speaks for the pair if there is one, and otherwise a like before a rating before a read.
    order = order_by(log.reader, log.item, strength > 0, log.kind)
    return replace(log, value=strength.astype(np.float32))[np.sort(order[run_starts(log.pairs()[order])])]


class Tastes:
    """Some readers' items, oldest first, with a lasting and a short-term weight for each."""

    def __init__(self, histories: Histories, scale: Scale, settings: Settings) -> None:
        events = verdicts(histories.events, scale, settings)
        self.owners, self.times = events.reader, events.time
        self.items = Ragged(events.starts(len(histories)), events.item)
        self.lengths = self.items.starts[1:] - self.items.starts[:-1]
        self._clock = _stamps(events.reader, events.time)
        # Counting events, not days, keeps a taste the same however long the reader stays away.
        later = self.chosen_after(events.reader, events.time).astype(np.float32)
        self.lasting: Floats = events.value / (1 + later / settings.memory)
        self.lately: Floats = events.value * (FAINTEST_HEAT + np.exp2(-later / LATELY) * (events.time != 0))

    def __len__(self) -> int:
        return len(self.items)

    def chosen_after(self, readers: Ints, times: Floats) -> Ints:
        """How many of its items each reader chose after each time."""
        later: Ints = self.items.starts[readers + 1] - self._clock.searchsorted(_stamps(readers, times), side="right")
        return later

    def latest(self, sign: int, limit: int) -> tuple[Ragged, Floats]:
        """Each reader's last `limit` welcome (+1) or refused (-1) items, with the sizes of their weights."""
        kept = np.flatnonzero(sign * self.lasting > 0)
        ends = kept.searchsorted(self.items.starts[1:])
        kept = kept[ends[self.owners[kept]] - np.arange(len(kept)) <= limit]
        return Ragged(kept.searchsorted(self.items.starts), self.items.values[kept]), np.abs(self.lasting[kept])


def _stamps(readers: Ints, times: Floats) -> Ints:
    """Numbers that sort by reader, then by time."""
    stamps: Ints = (readers.astype(np.int64) << _READER_SHIFT) + np.maximum(times, 0).astype(np.int64)
    return stamps
