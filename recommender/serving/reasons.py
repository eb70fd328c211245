"""From picks to recommendations that say why."""

from functools import partial

import numpy as np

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
THE_PAGE = -2  # as a cause


class Explained:
    """Each reader's list, made when it is asked for, so that a batch never holds them all.

    A reason names only the item on the page or one of this reader's own, and only if they may see it.
    """

    def __init__(self, picks: Picks, audience: Audience, shelf: Shelf, strategy: str, near: str | None) -> None:
        self._stage, self._strategy = audience.stage, strategy
        ranking, past, items = picks.ranking, audience.past, shelf.instances
        # A cause is four times the place of an item's key in the past, plus what the reader did to it.
        causes = np.append(past.log.item * 4 + past.log.kind, -1)[audience.evidence(ranking.because)]
        if near is not None:
            causes[(ranking.because == self._stage.index.rows([near])[0]) & (ranking.because >= 0)] = THE_PAGE
        named = {
            cause: str(near) if cause == THE_PAGE else past.item_keys[cause >> 2]
            for cause in set(causes.ravel().tolist()) - {-1}
        }
        listed = {row: picks.keys[row] for row in set(ranking.item.ravel().tolist()) - {-1}}
        shelf.fetch(listed.values(), set(named.values()))
        self._items = {row: items[key] for row, key in listed.items() if key in items}
        self._named = {cause: items.get(key) for cause, key in named.items() if key in shelf.nameable}
        self._scores, self._entries = ranking.score, np.dstack([ranking.item, ranking.why, ranking.because, causes])

    def __getitem__(self, position: int) -> list[Recommendation]:
        found = []
        entries = zip(self._scores[position].tolist(), self._entries[position].tolist(), strict=True)
        for score, (row, why, other, cause) in entries:
            if (item := self._items.get(row)) is not None:
                reason = PLAIN.get(why) or self._reason(row, why, other, cause)
                found.append(Recommendation(item, score, reason, self._strategy))
        return found

    def _reason(self, row: int, why: int, other: int, cause: int) -> Reason:
        if (item := self._named.get(cause)) is None:
            return SUGGESTED
        code = "related" if cause == THE_PAGE else CODES[cause & 3]
        if why in _WITH_KEYWORDS:
            return Reason(code, item, partial(_shared_keywords, self._stage, self._strategy, row, other))
        return Reason(code, item)


def _shared_keywords(stage: Stage, strategy: str, row: int, other: int) -> tuple[str, ...]:
    return stage.attempt(strategy, lambda name: stage.lineup.scorer(name).shared_keywords(row, other))
