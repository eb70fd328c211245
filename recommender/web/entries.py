"""A list as a browser gets it: with titles, addresses and measuring tokens."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Model

from recommender import shortcuts
from recommender.measuring import make_tokens
from recommender.registry import Reader, Recommender, get_recommender
from recommender.serving.results import Recommendation

_IGNORED_BY_BROWSERS = re.compile(r"[\x00-\x20]")
_SCHEMES_THAT_RUN = ("javascript:", "vbscript:", "data:")


@dataclass(slots=True)
class Entry(Recommendation):
    model: str = ""
    id: str = ""
    title: str = ""
    url: str = ""
    token: str = ""


def list_entries(
    recommenders: Sequence[Recommender],
    reader: Reader,
    *,
    n: int,
    placement: str,
    near: Model | None = None,
    similar_to: Model | None = None,
    strategy: str | None = None,
    filters: Mapping[str, Any],
    exclude: Mapping[str, Sequence[str]],
    within: Any = None,
) -> list[Entry]:
    """`exclude` holds keys by label."""
    is_mixed = len(recommenders) > 1
    excluded = [stand_in(x, key) if is_mixed else key for x in recommenders for key in exclude.get(x.label, ())]
    options = {"strategy": strategy, "within": within, "exclude": excluded, **filters}
    if similar_to is not None:
        found = shortcuts.similar(similar_to, n, reader=reader, **options)
    else:
        models = [each.model for each in recommenders]
        found = shortcuts.recommend(reader, models if is_mixed else models[0], n, near=near, **options)
    entries = [Entry(each.item, each.score, each.reason, each.strategy) for each in found]
    for recommender in recommenders:
        own = [entry for entry in entries if not is_mixed or get_recommender(entry.item) is recommender]
        for entry, token in zip(own, make_tokens(recommender, reader, own, placement, strategy), strict=True):
            entry.model, entry.id, entry.token = recommender.label, recommender.key(entry.item), token
            entry.title = recommender.get_title(entry.item)
            entry.url = harmless_url(recommender.get_url(entry.item, reader.request))
    return entries


def harmless_url(url: object) -> str:
    """An item's address may be a user's text. One that would run as a script becomes empty."""
    text = str(url or "")
    return "" if _IGNORED_BY_BROWSERS.sub("", text).lower().startswith(_SCHEMES_THAT_RUN) else text


def stand_in(recommender: Recommender, key: str) -> Model:
    """An instance that holds only its key, to name an item without a query."""
    return recommender.model(pk=recommender.model._meta.pk.to_python(key))
