"""Lists for many users, a chunk at a time."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db.models import Lookup, Manager, QuerySet

from recommender.garbage import collection_paused
from recommender.registry import Reader, Recommender, Who
from recommender.registry.reader import Identity, as_readers
from recommender.serving.lists import Ask, serve_group
from recommender.serving.reasons import Explained
from recommender.serving.results import Recommendation
from recommender.serving.shelf import Shelf, narrowed, querysets
from recommender.serving.traffic import strategy_chooser

USERS_PER_CHUNK = 4000
# Instances and keys are kept from one chunk to the next, until there are this many.
CACHED_ITEMS, CACHED_KEYS = 50_000, 1_000_000

# Given a chunk's readers, the items that each must not be offered.
Exclusions = Callable[[Sequence[Reader]], Mapping[Identity | None, Sequence[str]]]


@dataclass
class _Group:
    """Readers with the same rights and the same strategy, who share their queries."""

    visible: QuerySet[Any]
    candidates: QuerySet[Any]
    members: dict[Identity | None, list[int]] = field(default_factory=dict)


@dataclass
class _Kept:
    """What one chunk leaves for the next."""

    instances: dict[str, Any] = field(default_factory=dict)
    keys_by_id: dict[int, str] = field(default_factory=dict)

    def trim(self) -> None:
        for cache, most in (self.instances, CACHED_ITEMS), (self.keys_by_id, CACHED_KEYS):
            if len(cache) > most:
                cache.clear()


def serve_many(
    recommender: Recommender, users: Iterable[Who] | Manager[Any], ask: Ask, exclusions: Exclusions | None = None
) -> Iterator[tuple[Any, list[Recommendation]]]:
    """Each user with their list, in order. What is published is asked again for each chunk."""
    remaining, kept = _one_by_one(users), _Kept()
    while True:
        with collection_paused():
            if not (chunk := list(islice(remaining, USERS_PER_CHUNK))):
                return
            lists = _serve_chunk(recommender, list(as_readers(chunk, recommender)), ask, exclusions, kept)
        for position, user in enumerate(chunk):
            served, member = lists[position]
            yield user, served[member]
        kept.trim()


def _serve_chunk(
    recommender: Recommender, readers: Sequence[Reader], ask: Ask, exclusions: Exclusions | None, kept: _Kept
) -> dict[int, tuple[Explained, int]]:
    """For each reader's position, the lists of their group and their place in it."""
    excluded = exclusions(readers) if exclusions else {}
    lists: dict[int, tuple[Explained, int]] = {}
    for (rights, strategy), group in _groups(recommender, readers, ask).items():
        # A reader's own annotations must not reach another, so only unrestricted instances are kept.
        cache = kept.instances if rights == (None, None) else None
        shelf = Shelf(group.visible, narrowed(group.candidates, ask.within, ask.filters), cache)
        barred = [excluded.get(identity, ()) for identity in group.members]
        served = serve_group(recommender, list(group.members), barred, ask, strategy, shelf, kept.keys_by_id)
        for member, positions in enumerate(group.members.values()):
            lists.update(dict.fromkeys(positions, (served, member)))
    return lists


def _one_by_one(users: Iterable[Who] | Manager[Any]) -> Iterator[Who]:
    users = users.all() if isinstance(users, Manager) else users
    if isinstance(users, QuerySet) and users._result_cache is None:
        return users.iterator(USERS_PER_CHUNK)
    return iter(users)


def _groups(recommender: Recommender, readers: Sequence[Reader], ask: Ask) -> dict[tuple[Hashable, str], _Group]:
    published = recommender.get_queryset().all()
    groups: dict[tuple[Hashable, str], _Group] = {}
    strategy_for = strategy_chooser(recommender, ask.strategy)
    for position, reader in enumerate(readers):
        visible, candidates = querysets(recommender, published, reader)
        rights = (
            None if visible is published else _signature(visible),
            None if candidates is visible else _signature(candidates),
        )
        name = rights, strategy_for(reader)
        if name not in groups:
            groups[name] = _Group(visible, candidates)
        groups[name].members.setdefault(reader.identity, []).append(position)
    return groups


def _signature(items: QuerySet[Any]) -> Hashable:
    """Equal only for querysets that ask the database the same thing."""
    query = items.query
    # A prefetch may be filtered for the reader. It is held here, so that no other can take its id.
    prefetches = tuple((id(each), each) for each in items._prefetch_related_lookups)  # type: ignore[attr-defined]
    has_subquery = any(not isinstance(each, Lookup) or each.contains_subquery for each in query.where.leaves())
    if not (has_subquery or query.annotations or query.extra):
        # Comparing the conditions is several times as fast as compiling them.
        return items.db, query.where, tuple(query.alias_map.items()), prefetches
    try:
        sql, parameters = query.chain().get_compiler(items.db).as_sql()
    except EmptyResultSet:
        return "nothing"
    return items.db, sql, repr(parameters), prefetches
