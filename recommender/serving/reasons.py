"""From picks to recommendations that say why."""

from collections.abc import Sequence
from functools import partial

from recommender.core.codes import Kind, Why
from recommender.serving.history import Audience
from recommender.serving.results import Reason, Recommendation
from recommender.serving.selection import Pick
from recommender.serving.shelf import Shelf
from recommender.serving.stage import Stage

SUGGESTED = Reason("suggested")
PLAIN = {
    Why.READERS.value: Reason("similar_readers"),
    Why.POPULAR.value: Reason("popular"),
    Why.TRENDING.value: Reason("trending"),
    Why.NEWEST.value: Reason("newest"),
    Why.PINNED.value: Reason("pinned"),
}
CODES = {Kind.LIKE.value: "liked", Kind.RATING.value: "rated", Kind.READ.value: "read"}
_WITH_KEYWORDS = {Why.KEYWORDS.value, Why.RELATED.value}


def explain(
    lists: Sequence[Sequence[Pick]], audience: Audience, shelf: Shelf, strategy: str, near: str | None
) -> list[list[Recommendation]]:
    """A reason names only the item on the page or one of this reader's own, and only if they may see it."""
    stage = audience.stage
    near_row = int(stage.index.rows([near])[0]) if near is not None else -1
    asked = list({(at, each[3]) for at, picks in enumerate(lists) for _, each in picks if each[3] >= 0})
    found = audience.evidence([at for at, _ in asked], [row for _, row in asked]) if asked else []
    causes = {pair: (CODES[event[3]], event[2]) for pair, event in zip(asked, found, strict=True) if event}
    if near is not None:
        causes |= {pair: ("related", near) for pair in asked if pair[1] == near_row}
    shelf.fetch({key for picks in lists for key, _ in picks}, {key for _, key in causes.values()})
    items, nameable = shelf.instances, shelf.nameable
    named = {pair: Reason(code, items[key]) for pair, (code, key) in causes.items() if key in nameable and key in items}

    def reason(at: int, row: int, why: int, cause: int) -> Reason:
        plain = named.get((at, cause))
        if plain is None or why in PLAIN:
            return PLAIN.get(why, SUGGESTED)
        if why in _WITH_KEYWORDS:
            return Reason(plain.code, plain.item, partial(_shared_keywords, stage, strategy, row, cause))
        return plain

    return [
        [
            Recommendation(items[key], score, reason(at, row, why, cause), strategy)
            for key, (row, score, why, cause) in picks
            if key in items
        ]
        for at, picks in enumerate(lists)
    ]


def _shared_keywords(stage: Stage, strategy: str, row: int, other: int) -> tuple[str, ...]:
    return stage.attempt(strategy, lambda name: stage.lineup.scorer(name).shared_keywords(row, other))
