"""Everything that the database knows about one model, as arrays."""

from dataclasses import dataclass, replace
from itertools import groupby, islice
from operator import itemgetter

import numpy as np
from django.db import router
from django.db.models import Model

from recommender import clock
from recommender.building import items as site
from recommender.building.directory import Directory
from recommender.building.logs import KeyedLog, of_everyone
from recommender.conf import options
from recommender.core.codes import Kind
from recommender.core.data import HOUR, Corpus, Dataset, Document, Log
from recommender.feedback.sources import source_events
from recommender.garbage import collection_paused
from recommender.models import AnonymousReads, Feedback
from recommender.models.base import own_database
from recommender.registry import Recommender

_EVENT = np.dtype([("reader", "i8"), ("item", "i8"), ("kind", "u1"), ("value", "f4"), ("time", "f8")])


@dataclass(frozen=True, eq=False)
class Snapshot:
    data: Dataset
    directory: Directory
    last_feedback_id: int
    first_open_hour: int  # anonymous reads from this hour on are left to the live count


@collection_paused()
def take_snapshot(recommender: Recommender) -> Snapshot:
    replica, now = replica_for(recommender.model), clock.now()
    database, hour = replica_for(Feedback) or own_database(), int(now // HOUR)
    last_id = Feedback.objects.db_manager(database).last_id()
    with of_everyone(recommender.label, database, last_id) as feedback:
        sourced = _read_sources(recommender)
        anonymous = _read_anonymous(recommender.label, database, hour)
        items = site.published_items(recommender, replica)
        own = feedback()

    hidden = {*own.items, *sourced.items}.difference(item.key for item in items)
    items += site.items_by_key(recommender, sorted(hidden), replica)
    directory = Directory.of(items, {*own.users, *sourced.users}, own.visitors)

    log = own.in_rows_of(directory)
    del own
    if recommender.story_field:
        log = log.settled()
    if len(sourced.log):
        log = with_sourced(log, sourced.in_rows_of(directory))
    data = Dataset(
        log=log.in_order(),
        n_readers=directory.n_readers,
        published=directory.published,
        listed=directory.listed,
        corpus=_corpus(recommender, directory, replica),
        scale=scale_of(recommender),
        now=now,
        anonymous=anonymous.in_rows_of(directory),
    )
    return Snapshot(data, directory, last_id, hour)


def replica_for(model: type[Model]) -> str | None:
    """`READ_DATABASE` is a copy of the app's own database, so it lacks the tables that a router puts elsewhere."""
    return options().READ_DATABASE if router.db_for_write(model) == own_database() else None


def blank_snapshot(recommender: Recommender) -> Snapshot:
    """A site that nothing is known of, so that every item and all feedback are news to it."""
    data = Dataset.of(Log.empty(), 0, 0, scale_of(recommender), clock.now())
    return Snapshot(replace(data, corpus=Corpus(0, None, site.site_languages())), Directory.of([], [], []), 0, 0)


def scale_of(recommender: Recommender) -> tuple[float, float]:
    return float(recommender.rating_scale[0]), float(recommender.rating_scale[1])


def with_sourced(own: Log, sourced: Log) -> Log:
    """Both logs, where the app's own row wins over a source's."""
    overruled = np.isin(sourced.pairs() * 4 + sourced.kind, own.pairs() * 4 + own.kind)
    return Log.join([own, sourced[~overruled].settled()])


def _read_sources(recommender: Recommender) -> KeyedLog:
    readers: dict[str, int] = {}
    items: dict[str, int] = {}
    numbered = (
        (readers.setdefault(user, len(readers)), items.setdefault(item, len(items)), kind, value, time)
        for source in recommender.sources
        for user, _, item, kind, value, time in source_events(
            source, recommender.model, replica_for(source.queryset.model)
        )
    )
    events = np.fromiter(numbered, _EVENT)
    return KeyedLog(Log.of(*(events[name] for name in _EVENT.names or ())), list(readers), [], list(items))


def _read_anonymous(label: str, database: str, open_hour: int) -> KeyedLog:
    counters = AnonymousReads.objects.using(database).filter(item_key__label=label, hour__lt=open_hour)
    items: dict[str, int] = {}
    rows = counters.values_list("item_key__key", "hour", "count").iterator(10_000)
    table = np.fromiter(((items.setdefault(key, len(items)), hour, count) for key, hour, count in rows), (np.int64, 3))
    return KeyedLog(Log.of(-1, table[:, 0], Kind.READ, table[:, 2], (table[:, 1] + 0.5) * HOUR), [], [], list(items))


def _corpus(recommender: Recommender, directory: Directory, database: str | None) -> Corpus:
    def read(rows: range) -> list[Document]:
        members = groupby(zip(*directory.members(np.array(rows)), strict=True), itemgetter(0))
        stories = [[key for _, key in story][: site.MEMBERS_DESCRIBED] for _, story in members]
        documents = iter(site.read_documents(recommender, [key for keys in stories for key in keys], database))
        return [site.story_document(list(islice(documents, len(keys)))) for keys in stories]

    return Corpus(directory.n_items, read if site.has_text(recommender) else None, site.site_languages())
