"""From picks to recommendations that say why."""

from functools import partial

from recommender.core.codes import Kind, Why
from recommender.serving.history import Audience
from recommender.serving.results import Reason, Recommendation
from recommender.serving.selection import Picks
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
THE_PAGE = -2  # in place of an event, as the evidence for a reason


class Explained:
    """Each reader's list, made when it is asked for, so that a batch never holds them all.

    A reason names only the item on the page or one of this reader's own, and only if they may see it.
    """

    def __init__(self, picks: Picks, audience: Audience, shelf: Shelf, strategy: str, near: str | None) -> None:
        self._stage, self._strategy, self._items = audience.stage, strategy, shelf.instances
        ranking, events = picks.ranking, audience.past.events
        evidence = audience.evidence(ranking.because)
        if near is not None:
            evidence[(ranking.because == self._stage.index.rows([near])[0]) & (ranking.because >= 0)] = THE_PAGE
        causes = {
            at: ("related", near or "") if at == THE_PAGE else (CODES[events[at][3]], events[at][2])
            for at in set(evidence.ravel().tolist()) - {-1}
        }
        listed = {row: picks.keys[row] for row in set(ranking.item.ravel().tolist()) - {-1}}
        shelf.fetch(listed.values(), {key for _, key in causes.values()})
        self._keys = {row: key for row, key in listed.items() if key in self._items}
        self._causes = {at: each for at, each in causes.items() if each[1] in shelf.nameable and each[1] in self._items}
        self._columns = *ranking.columns(), evidence

    def __getitem__(self, position: int) -> list[Recommendation]:
        keys, items = self._keys, self._items
        return [
            Recommendation(items[keys[row]], score, PLAIN.get(why) or self._reason(row, why, cause, at), self._strategy)
            for row, score, why, cause, at in zip(*(each[position].tolist() for each in self._columns), strict=True)
            if row in keys
        ]

    def _reason(self, row: int, why: int, cause: int, evidence: int) -> Reason:
        if evidence not in self._causes:
            return SUGGESTED
        code, key = self._causes[evidence]
        if why in _WITH_KEYWORDS:
            return Reason(code, self._items[key], partial(_shared_keywords, self._stage, self._strategy, row, cause))
        return Reason(code, self._items[key])


def _shared_keywords(stage: Stage, strategy: str, row: int, other: int) -> tuple[str, ...]:
    return stage.attempt(strategy, lambda name: stage.lineup.scorer(name).shared_keywords(row, other))
