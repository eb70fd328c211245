"""Readers' histories, read live, so that feedback counts in the very next list."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from recommender.building import logs
from recommender.building.snapshot import scale_of, with_sourced
from recommender.core.arrays import Ints, Ragged, locate
from recommender.core.data import Histories, Log
from recommender.feedback import events
from recommender.feedback.sources import source_events
from recommender.keys import batched
from recommender.registry import Recommender, Source
from recommender.registry.reader import Identity
from recommender.serving.stage import Stage

# From this many readers, a few queries for whole columns are quicker than one for rows.
BULK_FROM = 100
NOBODY = Identity(False, "")


@dataclass(frozen=True, eq=False)
class Past:
    """The events of some readers, who are all different, as the database has them."""

    identities: Sequence[Identity | None]
    log: Log  # whose readers are positions in `identities`, and items in `item_keys`
    item_keys: Sequence[str]
    n_own: int  # the later events came from sources
    is_whole: bool = True

    @classmethod
    def read(
        cls,
        recommender: Recommender,
        identities: Sequence[Identity | None],
        limit: int | None = None,
        seen: dict[int, str] | None = None,
    ) -> Past:
        """A single reader's history stops at their latest `limit` events."""
        label, known = recommender.label, [identity for identity in identities if identity]
        users = [identity.key for identity in known if not identity.is_visitor]
        limit = limit if len(identities) == len(known) == 1 else None
        if limit:
            log, keys = _as_log(events.latest_of_reader(label, known[0], limit), identities)
        elif len(known) >= BULK_FROM:
            log, keys = logs.of_readers(label, identities, {} if seen is None else seen)
        else:
            visitors = [identity.key for identity in known if identity.is_visitor]
            found = events.of_readers(label, users, False) + events.of_readers(label, visitors, True)
            log, keys = _as_log(found, identities)
        n_own = len(log)
        if sourced := [event for source in recommender.sources for event in _sourced(source, recommender, users)]:
            more, more_keys = _as_log(sourced, identities)
            log, keys = Log.join([log, replace(more, item=more.item + len(keys))]), keys + more_keys
        return cls(identities, log, keys, n_own, is_whole=not limit or n_own < limit)

    @cached_property
    def events(self) -> list[events.Event]:
        who = [identity or NOBODY for identity in self.identities]
        return [
            (who[reader].key, who[reader].is_visitor, self.item_keys[item], kind, value, time)
            for reader, item, kind, value, time in zip(*(each.tolist() for each in self.log.columns()), strict=True)
        ]


def _as_log(found: Sequence[events.Event], identities: Sequence[Identity | None]) -> tuple[Log, list[str]]:
    readers, is_visitor, items, *rest = events.columns(found)
    positions: dict[object, int] = {identity: at for at, identity in enumerate(identities)}
    owners = 0 if len(identities) == 1 else [positions[who] for who in zip(is_visitor, readers, strict=True)]
    return Log.of(owners, np.arange(len(items)), *rest), items


def _sourced(source: Source, recommender: Recommender, users: Sequence[str]) -> Iterator[events.Event]:
    for batch in batched(users):
        lookups: dict[str, Any] = {f"{source.user}__in": batch}
        # A database that ignores case may answer for a reader who was not asked about.
        wanted = set(batch)
        yield from (event for event in source_events(source, recommender.model, **lookups) if event[0] in wanted)


class Audience:
    """Readers' pasts in terms of one stage's rows."""

    def __init__(self, stage: Stage, past: Past, excluded: Sequence[Sequence[str]] = ()) -> None:
        """`excluded` has, for each reader, more items that they must not be offered."""
        self.stage, self.past = stage, past
        items = stage.index.rows(past.item_keys).astype(np.int32)[past.log.item]
        self.log = log = Log(past.log.reader, items, *past.log.columns()[2:])
        self.has_strangers = bool((log.item < 0).any())
        if past.n_own < len(log):
            log = with_sourced(log[: past.n_own], log[past.n_own :])
        if self.has_strangers:
            log = log[log.item >= 0]
        if stage.recommender.story_field:
            log = log.settled()
        log = log.in_order()
        identities = [identity or NOBODY for identity in past.identities]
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
