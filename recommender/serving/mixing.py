"""One list from several models. Their scores cannot be compared, so they take turns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Manager, Model, QuerySet

from recommender.feedback import events
from recommender.registry import Recommender, Who, as_reader
from recommender.serving.lists import Ask, serve
from recommender.serving.results import Recommendation
from recommender.serving.shelf import shares_rows

# Turns follow how much of each model is among the reader's latest events, starting from this many for each.
PRIOR_EVENTS = 10
LATEST_EVENTS = 100


def serve_mixed(
    recommenders: Sequence[Recommender], who: Who, ask: Ask, near: Model | None = None, exclude: Any = ()
) -> list[Recommendation]:
    """`near`, each queryset of `ask.within` and each excluded item apply to the model that they are of."""
    subsets = [ask.within] if isinstance(ask.within, QuerySet | Manager) else list(ask.within or ())
    for given in [*subsets, *([] if near is None else [near])]:
        model = given.model if isinstance(given, QuerySet | Manager) else given
        if not hasattr(model, "_meta") or not any(shares_rows(model, each.model) for each in recommenders):
            raise ValidationError("near and within must be of the models that are listed.", code="invalid")
    if unknown := ask.filters.keys() - {name for each in recommenders for name in each.filter_fields}:
        raise ValidationError(f"{min(unknown)!r} is not among the filter_fields of these models.", code="filter")
    turns = []
    for order, recommender in enumerate(recommenders):
        reader = as_reader(who, recommender)
        own = replace(
            ask,
            near=recommender.key(near) if near is not None and shares_rows(near, recommender.model) else None,
            within=next((subset for subset in subsets if shares_rows(subset.model, recommender.model)), None),
            filters={name: value for name, value in ask.filters.items() if name in recommender.filter_fields},
        )
        identity = reader.identity
        weight = PRIOR_EVENTS + len(
            events.latest_of_reader(recommender.label, identity, LATEST_EVENTS) if identity else ()
        )
        found = serve(recommender, reader, own, exclude)
        turns += [((place + 0.5) / weight, order, entry) for place, entry in enumerate(found)]
    turns.sort(key=lambda turn: turn[:2])
    return [replace(entry, score=1 / place) for place, (_, _, entry) in enumerate(turns[: ask.n], 1)]
