"""What has happened on the site since a build."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from recommender import clock
from recommender.building.trained import Trained
from recommender.feedback import events
from recommender.feedback.sources import source_events
from recommender.keys import has_integer_keys
from recommender.models import AnonymousReads, Rule
from recommender.registry import Recommender

# How many of the newest items are looked at, and how much of the latest feedback.
NEWEST_ITEMS = 2000
LATEST_EVENTS = 100_000


@dataclass(frozen=True, eq=False)
class News:
    now: float
    newest: list[str]  # published items
    is_whole_catalogue: bool
    events: list[events.Event]
    anonymous: list[tuple[str, int, int]]  # an item's key, an hour and a count
    rules: list[tuple[Rule, list[str]]]  # with the keys that each covers


def gather_news(recommender: Recommender, trained: Trained) -> News:
    now, published = clock.now(), recommender.get_queryset().all()
    newest = _keys(published.order_by("-pk")[:NEWEST_ITEMS])
    is_whole = len(newest) < NEWEST_ITEMS
    if not is_whole and (date := recommender.date_field):
        by_date = _keys(published.filter(**{f"{date}__isnull": False}).order_by(f"-{date}")[:NEWEST_ITEMS])
        # Integer keys also tell what was added last, whatever its date.
        newest = by_date + newest if has_integer_keys(recommender.model) or not by_date else by_date
    return News(
        now=now,
        newest=newest,
        is_whole_catalogue=is_whole,
        events=_events(recommender, trained),
        anonymous=_anonymous(recommender.label, trained.first_open_hour),
        rules=_rules(recommender, now),
    )


def _keys(items: QuerySet[Any]) -> list[str]:
    return list(map(str, items.values_list("pk", flat=True)))


def _events(recommender: Recommender, trained: Trained) -> list[events.Event]:
    found = events.after(recommender.label, trained.last_feedback_id, LATEST_EVENTS)
    for source in recommender.sources:
        if not trained.directory.n_items:
            found += source_events(source, recommender.model, limit=LATEST_EVENTS)
        elif source.time:
            since: dict[str, Any] = {f"{source.time}__gte": clock.to_datetime(trained.built_at)}
            found += source_events(source, recommender.model, limit=LATEST_EVENTS, **since)
    return found


def _anonymous(label: str, first_hour: int) -> list[tuple[str, int, int]]:
    # The label is checked here, or SQLite would start from every item that has it.
    counters = AnonymousReads.objects.filter(hour__gte=first_hour).order_by("-hour")
    rows = counters.values_list("item_key__label", "item_key__key", "hour", "count")[:LATEST_EVENTS]
    return [(key, hour, count) for owner, key, hour, count in rows if owner == label]


def _rules(recommender: Recommender, now: float) -> list[tuple[Rule, list[str]]]:
    rules = Rule.objects.filter(label=recommender.label).exclude(ends__lte=clock.to_datetime(now)).order_by("-pk")
    return [(rule, [rule.key] if rule.key else tagged(recommender, rule.tag)) for rule in rules]


def tagged(recommender: Recommender, tag: str) -> list[str]:
    """The items that have the tag in any of their tag fields, in any case."""
    items = recommender.model._base_manager.order_by()
    return [key for lookup in recommender.tag_fields for key in _keys(items.filter(**{f"{lookup}__iexact": tag}))]
