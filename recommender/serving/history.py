"""Readers' histories, read live, so that feedback counts in the very next list."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recommender.building.snapshot import scale_of, with_sourced
from recommender.core.arrays import Ints, Ragged, locate
from recommender.core.data import Histories, Log
from recommender.feedback import events
from recommender.feedback.sources import source_events
from recommender.keys import batched
from recommender.registry import Recommender
from recommender.registry.reader import Identity
from recommender.serving.stage import Stage


@dataclass(frozen=True, eq=False)
class Past:
    """The events of some readers, who are all different, as the database has them."""

    identities: Sequence[Identity | None]
    events: Sequence[events.Event]
    n_own: int  # the rest came from sources
    is_whole: bool = True

    @classmethod
    def read(cls, recommender: Recommender, identities: Sequence[Identity | None], limit: int | None = None) -> "Past":
        """A single reader's history stops at their latest `limit` events."""
        known = [identity for identity in identities if identity]
        users = [identity.key for identity in known if not identity.is_visitor]
        if limit and len(identities) == len(known) == 1:
            found = events.latest_of_reader(recommender.label, known[0], limit)
        else:
            limit, visitors = None, [identity.key for identity in known if identity.is_visitor]
            found = events.of_readers(recommender.label, users, False)
            found += events.of_readers(recommender.label, visitors, True)
        n_own = len(found)
        for source in recommender.sources:
            for batch in batched(users):
                # A database that ignores case may answer for a reader who was not asked about.
                wanted = set(batch)
                rows = source_events(source, recommender.model, None, None, **{f"{source.user}__in": batch})
                found += (each for each in rows if each[0] in wanted)
        return cls(identities, found, n_own, is_whole=limit is None or n_own < limit)

    @cached_property
    def columns(self) -> tuple[Sequence[int], Sequence[str], Sequence[int], Sequence[float], Sequence[float]]:
        """Each event's reader, as a position, and its item key, kind, value and time."""
        readers, is_visitor, items, kinds, values, times = events.columns(self.events)
        if len(self.identities) == 1:
            return [0] * len(items), items, kinds, values, times
        positions: dict[object, int] = {identity: at for at, identity in enumerate(self.identities)}
        return list(map(positions.__getitem__, zip(is_visitor, readers, strict=True))), items, kinds, values, times

    @property
    def item_keys(self) -> Sequence[str]:
        return self.columns[1]


class Audience:
    """Readers' pasts in terms of one stage's rows."""

    def __init__(self, stage: Stage, past: Past, excluded: Sequence[Sequence[str]] = ()) -> None:
        """`excluded` has, for each reader, more items that they must not be offered."""
        self.stage, self.past = stage, past
        positions, keys, kinds, values, times = past.columns
        self.log = log = Log.of(positions, stage.index.rows(keys), kinds, values, times)
        self.has_strangers = bool((log.item < 0).any())
        if past.n_own < len(log):
            log = with_sourced(log[: past.n_own], log[past.n_own :])
        if self.has_strangers:
            log = log[log.item >= 0]
        if stage.recommender.story_field:
            log = log.settled()
        log = log.in_order()
        identities = [identity or Identity(False, "") for identity in past.identities]
        rows = stage.trained.directory.reader_rows([key for _, key in identities], [guest for guest, _ in identities])
        self.histories = Histories.of(log, rows)
        if not past.is_whole or any(excluded):
            self.histories = Histories(log, rows, self._barred(log, rows, excluded))

    def _barred(self, log: Log, reader_rows: Ints, excluded: Sequence[Sequence[str]]) -> Ragged:
        rows = self.stage.index.rows([key for keys in excluded for key in keys])
        owners = np.arange(len(excluded)).repeat([len(keys) for keys in excluded])
        items, readers = [log.item, rows[rows >= 0]], [log.reader, owners[rows >= 0]]
        if not self.past.is_whole and reader_rows[0] >= 0:
            # The build knows the older part of a long history. The caller checks the list against the database.
            items.append(self.stage.trained.items_of(int(reader_rows[0])))
            readers.append(np.zeros(len(items[-1]), np.int32))
        return Ragged.group(np.concatenate(readers), np.concatenate(items), len(reader_rows))

    def evidence(self, rows: Ints) -> Ints:
        """For each item in each reader's row, where their strongest sign of interest in it is in the past, or -1.

        That is a like, else a good rating, else a read.
        """
        log = self.log
        fond = np.flatnonzero(~log.negative(scale_of(self.stage.recommender)) & (log.item >= 0))
        pairs = log.pairs()[fond]
        order = (pairs * 4 + log.kind[fond]).argsort(kind="stable")
        at = locate(pairs[order], (np.arange(len(rows))[:, None] << 32) | rows)
        found: Ints = np.append(fond[order], -1)[at]
        return found
