"""What strategies learn from and score against.

Readers and items are row numbers from 0. An item is a story: translations share a row.
Times are Unix seconds, and 0 means unknown.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from recommender.core.arrays import NO_ROWS, Floats, Ints, Mask, Ragged, locate, run_starts, spans, starts_of
from recommender.core.codes import Kind
from recommender.core.ordering import order_by

HOUR = 3600.0
DAY = 24 * HOUR

Scale = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Log:
    """Feedback events, as columns. `value` is +1 or -1 for a like, the rating, or 1 for a read."""

    reader: Ints
    item: Ints
    kind: Ints
    value: Floats
    time: Floats

    @classmethod
    def of(cls, reader: ArrayLike, item: ArrayLike, kind: ArrayLike, value: ArrayLike, time: ArrayLike) -> Self:
        """A log in the standard types. A single number stands for a whole column."""
        items = np.asarray(item, np.int32)

        def column(values: ArrayLike, dtype: type[np.generic]) -> Any:
            array = np.asarray(values, dtype)
            return array if array.ndim else np.full(len(items), array)

        return cls(
            column(reader, np.int32), items, column(kind, np.uint8), column(value, np.float32), column(time, np.float64)
        )

    @classmethod
    def empty(cls) -> Self:
        return cls.of([], [], [], [], [])

    @classmethod
    def join(cls, logs: Sequence[Log]) -> Self:
        return cls(*map(np.concatenate, zip(*(log.columns() for log in logs or [cls.empty()]), strict=True)))

    def columns(self) -> tuple[Any, ...]:
        return self.reader, self.item, self.kind, self.value, self.time

    def __len__(self) -> int:
        return len(self.item)

    def __getitem__(self, chosen: Mask | Ints | slice) -> Log:
        return Log(self.reader[chosen], self.item[chosen], self.kind[chosen], self.value[chosen], self.time[chosen])

    def pairs(self) -> Ints:
        """One number for each event's reader and item."""
        return (self.reader.astype(np.int64) << 32) | self.item

    def starts(self, n_readers: int) -> Ints:
        """In a log that is grouped by reader: where each one's events start, and where the last one's end."""
        return starts_of(self.reader, n_readers)

    def in_order(self) -> Log:
        """Grouped by reader and oldest first; ties go by item, then kind."""
        return self[order_by(self.reader, self.time, self.item, self.kind)]

    def settled(self) -> Log:
        """One event for a reader, an item and a kind: the latest like or rating, and the first read."""
        slots = self.pairs() * 4 + self.kind
        if run_starts(np.sort(slots)).all():
            return self
        lateness = np.where(self.kind == Kind.READ.value, self.time, -self.time)
        order = order_by(self.reader, self.item, self.kind, lateness)
        return self[np.sort(order[run_starts(slots[order])])]

    def negative(self, scale: Scale) -> Mask:
        """Dislikes, and ratings below the middle of the scale."""
        below: Mask = self.value < (self.kind == Kind.RATING.value) * (sum(scale) / 2)
        return below

    def first_touches(self) -> Log:
        """Each reader's first event on each item, ordered by reader and item."""
        pairs = self.pairs()
        if (pairs[1:] > pairs[:-1]).all():
            return self
        order = order_by(self.reader, self.item)
        first, times = run_starts(pairs[order]), self.time[order]
        if not (first[1:] | (times[1:] >= times[:-1])).all():  # A log that is in order is spared this.
            order = order_by(self.reader, self.item, self.time)
        return self[order[first]]

    def interest(self, scale: Scale) -> Log:
        """The first touches, less the items that the reader turned down."""
        first, refused = self.first_touches(), self[np.flatnonzero(self.negative(scale))]
        if not len(refused):
            return first
        kept = np.ones(len(first), np.bool_)
        kept[first.pairs().searchsorted(refused.pairs())] = False
        return first[kept]


class Document(NamedTuple):
    """What describes an item: its text fields in the order declared, which may hold HTML, and its tags."""

    fields: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Corpus:
    """The items' documents, read a chunk at a time since they may not fit in memory together."""

    size: int
    read: Callable[[range], Sequence[Document]] | None = None  # None: the items have no text
    languages: tuple[str, ...] = ("en",)
    # Analyses of the text, kept for every strategy and every cut of the data that shares this corpus.
    analyses: dict[object, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, documents: Sequence[Document], languages: tuple[str, ...] = ("en",)) -> Self:
        return cls(len(documents), lambda rows: documents[rows.start : rows.stop], languages)

    def chunks(self, size: int = 2000) -> Iterator[Sequence[Document]]:
        for start in range(0, self.size, size):
            rows = range(start, min(start + size, self.size))
            yield self.read(rows) if self.read else [Document()] * len(rows)


@dataclass(frozen=True, slots=True)
class Histories:
    """The readers to serve in one call, numbered from 0 by their position."""

    events: Log  # in order, and `reader` is the position; may reach past the build and name fresh items
    readers: Ints  # each one's row in the build, or -1, so that nobody is their own neighbour
    barred: Ragged  # the items that each must not be offered, in any order and with repeats

    @classmethod
    def of(cls, events: Log, readers: Ints) -> Self:
        """Histories that bar exactly the items in them."""
        return cls(events, readers, Ragged(events.starts(len(readers)), events.item))

    @classmethod
    def blank(cls, barred: Ints = NO_ROWS) -> Self:
        """One reader of whom nothing is known."""
        return cls(Log.empty(), np.array([-1]), Ragged(np.array([0, len(barred)]), barred))

    def __len__(self) -> int:
        return len(self.readers)

    def each(self) -> Iterator[Log]:
        """Each reader's events."""
        return (self.events[start:end] for start, end in pairwise(self.events.starts(len(self)).tolist()))

    def take(self, positions: Ints) -> Histories:
        owners = self.events.reader
        starts, ends = (owners.searchsorted(positions.astype(owners.dtype), side) for side in ("left", "right"))
        events = self.events[spans(starts, ends - starts)]
        events = replace(events, reader=np.arange(len(positions)).repeat(ends - starts))
        return Histories(events, self.readers[positions], self.barred.take(positions))

    def latest(self, limit: int | None) -> Histories:
        """Only each reader's last `limit` events. What is barred stays barred."""
        if limit is None or len(self.events) <= limit:
            return self
        ends = self.events.reader.searchsorted(self.events.reader, side="right")
        return replace(self, events=self.events[ends - np.arange(len(ends)) <= limit])


@dataclass(frozen=True, eq=False)
class Scene:
    """The site as it is now: the build's items, then the fresh ones that the build has not seen."""

    now: float
    built_at: float
    published: Floats
    listed: Mask  # believed to be published; the database has the last word
    scale: Scale
    fresh: Sequence[Document] = ()  # of the last `len(fresh)` items
    # Feedback since the build, on pairs that it lacks. Readers that it lacks have rows past its own.
    recent: Log = field(default_factory=Log.empty)
    recent_anonymous: Log = field(default_factory=Log.empty)

    @property
    def n_items(self) -> int:
        return len(self.published)

    @property
    def n_built(self) -> int:
        return self.n_items - len(self.fresh)

    def eligible(self, items: Ints, among: Ints | None) -> Mask:
        """Whether each item is in `among`, which is sorted, or is listed if that is not given."""
        return self.listed[items] if among is None else locate(among, items) >= 0


@dataclass(frozen=True, eq=False)
class Dataset:
    """Everything known at one moment."""

    log: Log  # settled and in order
    n_readers: int
    published: Floats
    listed: Mask
    corpus: Corpus
    scale: Scale
    now: float
    anonymous: Log = field(default_factory=Log.empty)  # reads without a session: `value` counts them

    @classmethod
    def of(cls, log: Log, n_readers: int, n_items: int, scale: Scale = (1, 5), now: float = 0) -> Self:
        """Feedback alone: every item is listed, and has no date and no text."""
        published, listed = np.zeros(n_items), np.ones(n_items, np.bool_)
        return cls(log.settled().in_order(), n_readers, published, listed, Corpus(n_items), scale, now)

    @property
    def n_items(self) -> int:
        return len(self.published)

    @cached_property
    def interest(self) -> Log:
        return self.log.interest(self.scale)

    def before(self, moment: float) -> Dataset:
        """The data as it stood at `moment`. Feedback without a time is taken to be older."""
        return replace(
            self,
            log=self.log[self.log.time <= moment],
            anonymous=self.anonymous[self.anonymous.time <= moment],
            listed=self.listed & (self.published <= moment),
            now=moment,
        )

    def scene(self) -> Scene:
        """The scene right after a build on this data."""
        return Scene(self.now, self.now, self.published, self.listed, self.scale)

    def histories(self, readers: Ints) -> Histories:
        """These readers' histories. -1 is a reader with none."""
        everyone = Histories.of(self.log, np.append(np.arange(self.n_readers), -1))
        return everyone.take(np.where(readers < 0, self.n_readers, readers))
