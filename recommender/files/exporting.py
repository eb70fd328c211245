"""Stored feedback as a file that imports again unchanged."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from django.db.models import Max, QuerySet

from recommender.core.arrays import Floats, Ints, locate
from recommender.core.codes import Kind
from recommender.core.data import Log
from recommender.files.cells import as_text
from recommender.files.progress import progress_bar
from recommender.files.writing import ROWS_PER_WRITE, csv_text, number_text
from recommender.models import Feedback, ItemKey, ReaderKey
from recommender.registry import Recommender

HEADER = ("user", "item", "kind", "value", "time")
# Short queries, since a long one would keep SQLite's writers waiting and fill a MariaDB client's memory.
ROWS_PER_QUERY = 50_000


@dataclass(frozen=True, eq=False)
class Export:
    """Users' rows by time, then by their keys, so that the same feedback gives the same file on any database."""

    log: Log  # `reader` and `item` are positions in `users` and `items`
    users: list[str]
    items: list[str]
    n_left_out: int  # visitors' rows, which mean nothing without their sessions

    @classmethod
    def read(cls, recommender: Recommender, progress: bool = False) -> Export:
        pages = Feedback.objects.values_list("pk", "reader_key", "item_key", "kind", "value", "timestamp")
        last = Feedback.objects.aggregate(last=Max("pk"))["last"] or 0
        users = _Keys(ReaderKey.objects.filter(is_visitor=False))
        items = _Keys(ItemKey.objects.filter(label=recommender.label))
        parts, n_left_out, done = [], 0, 0
        with progress_bar(progress, "Reading", last) as bar:
            while page := list(pages.filter(pk__gt=done, pk__lte=last).order_by("pk")[:ROWS_PER_QUERY]):
                _, readers, stories, kinds, values, times = np.array(page, np.float64).T
                log = Log.of(users.positions(readers), items.positions(stories), kinds, 0, times)
                log = replace(log, value=values)[log.item >= 0]
                parts.append(log[log.reader >= 0])
                n_left_out += len(log) - len(parts[-1])
                bar.update(page[-1][0] - done)
                done = page[-1][0]
        log = Log.join(parts)
        return cls(log[np.lexsort((log.pairs() * 4 + log.kind, log.time))], users.keys, items.keys, n_left_out)

    def text(self, progress: bool = False) -> Iterator[str]:
        users, items = (np.array(list(map(as_text, keys)), object) for keys in (self.users, self.items))
        yield csv_text([HEADER])
        with progress_bar(progress, "Writing", len(self.log)) as bar:
            for start in range(0, len(self.log), ROWS_PER_WRITE):
                log = self.log[start : start + ROWS_PER_WRITE]
                rated = log.kind == Kind.RATING
                kinds = np.select([rated, log.kind == Kind.READ, log.value > 0], ["rating", "read", "like"], "dislike")
                values = np.full(len(log), "", object)
                values[rated] = list(map(number_text, log.value[rated].tolist()))
                columns = users[log.reader], items[log.item], kinds, values, _times(log.time)
                yield csv_text(zip(*(column.tolist() for column in columns), strict=True))
                bar.update(len(log))


class _Keys:
    """A table of keys, sorted by key."""

    def __init__(self, rows: QuerySet[Any]) -> None:
        pairs = sorted(rows.values_list("key", "pk"), key=lambda pair: (len(pair[0]), pair[0]))
        self.keys: list[str] = [key for key, _ in pairs]
        ids = np.array([pk for _, pk in pairs], np.int64)
        self._ids, self._positions = np.sort(ids), np.append(ids.argsort(), -1)

    def positions(self, ids: Floats) -> Ints:
        """-1 for an id that is not among the rows."""
        return self._positions[locate(self._ids, ids.astype(np.int64))]


def _times(seconds: Floats) -> Any:
    """ISO 8601 in UTC, with a fraction only where there is one."""
    microseconds = np.rint(seconds * 1e6).astype(np.int64)
    texts = np.full(len(seconds), "", object)
    moments, has_fraction = microseconds.astype("datetime64[us]"), microseconds % 10**6 != 0
    whole = ~has_fraction & (seconds != 0)
    texts[whole] = np.datetime_as_string(moments[whole], "s", "UTC")
    texts[has_fraction] = np.datetime_as_string(moments[has_fraction], "us", "UTC")
    return texts
