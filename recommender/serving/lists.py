"""The lists. One reader and a batch of readers take the same way: history, ranking, selection, reasons."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db.models import Manager, Model, QuerySet

from recommender.core.arrays import Ints
from recommender.core.scoring import Ranking
from recommender.feedback import events
from recommender.keys import batched, parse_key
from recommender.registry import Reader, Recommender
from recommender.registry.reader import Identity
from recommender.serving.current import current_stage, knowing
from recommender.serving.history import Audience, Past
from recommender.serving.news import NEWEST_ITEMS
from recommender.serving.reasons import Explained
from recommender.serving.results import Recommendation
from recommender.serving.rules import Medium
from recommender.serving.selection import Picks, Selection
from recommender.serving.shelf import Shelf, added_conditions, narrowed, querysets, shares_rows
from recommender.serving.stage import Stage
from recommender.serving.traffic import strategy_chooser


@dataclass(frozen=True, slots=True)
class Ask:
    """What is wanted, whoever it is for."""

    n: int = 10
    strategy: str | None = None
    near: str | None = None  # the key of the item on the page
    personal: bool = True  # if not, the list is of items similar to `near`
    within: Any = None
    filters: Mapping[str, Any] = field(default_factory=dict)
    medium: Medium = "pages"
    lead: Sequence[str] = ()  # keys that come first, as if pinned

    def __post_init__(self) -> None:
        valid_length(self.n)

    @property
    def narrows(self) -> bool:
        return self.within is not None or bool(self.filters)


def valid_length(n: object) -> int:
    if not isinstance(n, Integral) or isinstance(n, bool) or int(n) < 1:
        raise ValidationError(f"n must be a whole number of at least 1, not {n!r:.40}.", code="n")
    return int(n)


def item_keys(recommender: Recommender, items: Any) -> list[str]:
    """The keys of an item or a primary key, or of a queryset, list or earlier recommendations of them."""
    if isinstance(items, Manager):
        items = items.all()
    # Another model's rows are not ours to exclude, but a column of theirs may hold our keys.
    is_foreign = isinstance(items, QuerySet) and not shares_rows(items.model, recommender.model)
    if is_foreign and set(items.query.values_select) <= {"pk", items.model._meta.pk.attname}:
        return []
    several = isinstance(items, Iterable) and not isinstance(items, str | bytes)
    found = [each.item if isinstance(each, Recommendation) else each for each in (items if several else [items])]
    return [
        recommender.key(each) if isinstance(each, Model) else parse_key(each, recommender.model)
        for each in found
        if each is not None and each != "" and (not isinstance(each, Model) or shares_rows(each, recommender.model))
    ]


def serve(recommender: Recommender, reader: Reader, ask: Ask, exclude: Any = ()) -> list[Recommendation]:
    """One reader's list."""
    if unknown := ask.filters.keys() - set(recommender.filter_fields):
        raise ValidationError(f"{min(unknown)!r} is not among the filter_fields of {recommender.label}.", code="filter")
    strategy = strategy_chooser(recommender, ask.strategy)(reader)
    published = recommender.get_queryset().all()
    visible, candidates = querysets(recommender, published, reader)
    eligible = narrowed(candidates, ask.within, ask.filters)
    shelf = Shelf(visible, eligible, condition=added_conditions(published, eligible))
    return serve_group(recommender, [reader.identity], [item_keys(recommender, exclude)], ask, strategy, shelf)[0]


def serve_group(
    recommender: Recommender,
    identities: Sequence[Identity | None],
    excluded: Sequence[Sequence[str]],
    ask: Ask,
    strategy: str,
    shelf: Shelf,
    seen: dict[int, str] | None = None,
) -> Explained:
    """The lists of different readers who have the same strategy and the same shelf."""
    stage = current_stage(recommender)
    if ask.near is not None or ask.lead:
        stage = knowing(stage, stage.strangers([*ask.lead, *([] if ask.near is None else [ask.near])]))
    if ask.near is not None:
        excluded = [[*keys, ask.near] for keys in excluded]
    if shares_rows(recommender.model, get_user_model()):  # nobody is offered themselves
        excluded = [
            [*keys, who.key] if who and not who.is_visitor else keys
            for keys, who in zip(excluded, identities, strict=True)
        ]
    limit = stage.attempt(strategy, lambda name: stage.lineup.scorer(name).history_limit)
    past = Past.read(recommender, identities if ask.personal else [None] * len(identities), limit, seen)
    audience, picks = _select(stage, past, excluded, ask, strategy, shelf)
    if not past.is_whole and not _is_sound(audience, picks, ask.n):
        audience, picks = _select(audience.stage, Past.read(recommender, identities), excluded, ask, strategy, shelf)
    return Explained(picks, audience, shelf, strategy, ask.near)


def _select(
    stage: Stage, past: Past, excluded: Sequence[Sequence[str]], ask: Ask, strategy: str, shelf: Shelf
) -> tuple[Audience, Picks]:
    audience = Audience(stage, past, excluded)
    if audience.has_strangers and not stage.is_crowded:
        wider = knowing(stage, stage.strangers(past.item_keys)[:NEWEST_ITEMS])
        audience = audience if wider is stage else Audience(wider, past, excluded)
    picks = _choose(audience, ask, strategy, shelf)
    # The database may know eligible items that the stage does not, such as ones that another process just published.
    for strangers in batched(shelf.strangers[::-1], max(ask.n, NEWEST_ITEMS)):
        if audience.stage.is_crowded and picks.are_full(ask.n).all():
            break
        audience = Audience(knowing(audience.stage, strangers), past, excluded)
        picks = _choose(audience, ask, strategy, shelf)
    return audience, picks


def _choose(audience: Audience, ask: Ask, strategy: str, shelf: Shelf) -> Picks:
    stage, lineup = audience.stage, audience.stage.lineup
    near = None if ask.near is None else int(stage.index.rows([ask.near])[0])
    near = None if near == -1 else near

    def rank(positions: Ints | None, width: int, among: Ints | None) -> Ranking:
        histories = audience.histories if positions is None else audience.histories.take(positions)
        width = min(width, lineup.scene.n_items if among is None else len(among))
        if not width:
            return Ranking.blank(len(histories), 0)
        if ask.personal or near is None:
            return stage.attempt(strategy, lambda name: lineup.recommend(name, histories, width, among, near))
        return stage.attempt(strategy, lambda name: lineup.similar(name, near, width, among, histories.barred[0]))

    selection = Selection(rank, stage, shelf, ask.medium, ask.lead)
    return selection.choose(len(audience.histories), int(ask.n), expect_few=ask.narrows)


def _is_sound(audience: Audience, picks: Picks, n: int) -> bool:
    """Whether a list made from the latest part of a long history is full, and holds nothing from the older part."""
    stage, [identity] = audience.stage, audience.past.identities
    assert identity is not None
    _, keys = stage.index.members(picks.ranking.item[0].tolist())
    return bool(picks.are_full(n)[0]) and not events.has_any(stage.recommender.label, identity, keys)
