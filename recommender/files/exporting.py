"""Stored feedback as a file that imports again unchanged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from recommender.building import logs
from recommender.core.arrays import Floats, Ints
from recommender.core.codes import Kind
from recommender.core.data import Log
from recommender.core.ordering import order_by
from recommender.files.cells import as_text
from recommender.files.naming import key_order
from recommender.files.progress import progress_bar
from recommender.files.writing import ROWS_PER_WRITE, csv_text, number_text
from recommender.garbage import collection_paused
from recommender.models import Feedback
from recommender.models.base import own_database
from recommender.registry import Recommender

HEADER = ("user", "item", "kind", "value", "time")


@dataclass(frozen=True, eq=False)
class Export:
    """Users' rows by time, then by their keys, so that the same feedback gives the same file on any database."""

    log: Log  # `reader` and `item` are positions in `users` and `items`
    users: list[str]
    items: list[str]
    n_left_out: int  # visitors' rows, which mean nothing without their sessions

    @classmethod
    @collection_paused()
    def read(cls, recommender: Recommender) -> Export:
        with logs.of_everyone(recommender.label, own_database(), Feedback.objects.last_id()) as feedback:
            found = feedback()
        log = found.log[found.log.reader < len(found.users)]
        (users, user_places), (items, item_places) = _sorted(found.users), _sorted(found.items)
        log = replace(log, reader=user_places[log.reader], item=item_places[log.item])
        return cls(log[order_by(log.time, log.reader, log.item, log.kind)], users, items, len(found.log) - len(log))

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


def _sorted(keys: Sequence[str]) -> tuple[list[str], Ints]:
    """The keys in order, and the new place of each."""
    order = sorted(range(len(keys)), key=lambda at: key_order(keys[at]))
    return [keys[at] for at in order], np.argsort(order).astype(np.int32)


def _times(seconds: Floats) -> Any:
    """ISO 8601 in UTC, with a fraction only where there is one."""
    microseconds = np.rint(seconds * 1e6).astype(np.int64)
    texts = np.full(len(seconds), "", object)
    moments, has_fraction = microseconds.astype("datetime64[us]"), microseconds % 10**6 != 0
    whole = ~has_fraction & (seconds != 0)
    texts[whole] = np.datetime_as_string(moments[whole], "s", "UTC")
    texts[has_fraction] = np.datetime_as_string(moments[has_fraction], "us", "UTC")
    return texts
