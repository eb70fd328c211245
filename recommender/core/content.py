"""Lists from what items are about. They need nobody else's feedback."""

import numpy as np

from recommender.core.arrays import NO_ROWS, Arrays, Floats, Ints, best_first, nest, part, run_starts
from recommender.core.codes import Kind, Why
from recommender.core.data import Dataset, Histories, Log, Scale, Scene
from recommender.core.scoring import Ranking, Scorer
from recommender.core.text import Keywords, fit_keywords
from recommender.core.text.matcher import Matcher, closest, shortlist
from recommender.core.text.meaning import Meaning, fit_meaning

READ_WEIGHT = 0.3  # beside 1 for a like
HALF_LIFE = 50  # an item counts half as much after this many later ones
TASTE_SIZE = 40
TASTE_PULL = 0.5  # how far a reader's taste can raise or lower an item that goes with the page


def fit_content(data: Dataset, previous: Arrays, encoder: str | None) -> Arrays:
    keywords = fit_keywords(data.corpus, part("keywords", previous))
    arrays = nest("keywords", keywords)
    # A web process fits an empty corpus until there is a build, and must not load the encoder.
    if encoder and len(keywords["terms"]):
        arrays |= nest("meaning", fit_meaning(data, part("meaning", previous), encoder, keywords))
    return arrays


def taste(history: Log, scale: Scale) -> tuple[Ints, Floats]:
    """The items that say most about one reader, with weights whose sizes add up to 1."""
    middle, reach = sum(scale) / 2, (scale[1] - scale[0]) / 2 or 1
    rated = (history.value - middle) / reach
    # A rating in the middle of the scale still shows as much interest as a read.
    rated = np.where(rated < 0, rated, READ_WEIGHT + (1 - READ_WEIGHT) * rated)
    read = history.kind == Kind.READ
    weights = np.where(read, READ_WEIGHT, np.where(history.kind == Kind.RATING, rated, history.value))
    # An item's latest like or rating speaks for it, and its read only if it has neither.
    order = np.lexsort((-np.arange(len(history)), read, history.item))
    speaking = np.sort(order[run_starts(history.item[order])])
    dated = history.time[speaking] != 0
    weights = weights[speaking] * 0.5 ** ((np.count_nonzero(dated) - dated.cumsum()) / HALF_LIFE)
    strongest = best_first(np.abs(weights), TASTE_SIZE)
    return history.item[speaking[strongest]], weights[strongest] / np.abs(weights[strongest]).sum()


class ContentScorer(Scorer):
    history_limit = 300

    def __init__(self, arrays: Arrays, scene: Scene) -> None:
        super().__init__(scene)
        self._keywords = Keywords(part("keywords", arrays), scene)
        meaning = part("meaning", arrays)
        self._text: Matcher = Meaning(meaning, self._keywords, scene) if meaning else self._keywords

    def scores(self, history: Log) -> Floats:
        return self._text.score(*taste(history, self.scene.scale), np.arange(self.scene.n_items))

    def rank(self, histories: Histories, n: int, among: Ints | None = None, near: int | None = None) -> Ranking:
        ranking = Ranking.blank(len(histories), n)
        for row, history in enumerate(() if self._keywords.empty else histories.each()):
            items, weights = taste(history, self.scene.scale)
            if near is None:
                found, scores = self._suiting(items, weights, n, among, histories.barred[row])
                best = best_first(scores, n)
                because = closest(self._text, items, weights, found[best])
                ranking.put(row, found[best], scores[best], Why.KEYWORDS, because)
            else:
                found, scores = self._suiting(np.array([near]), np.ones(1), n, among, histories.barred[row])
                liking = self._text.score(items, weights, found)
                scores = scores * (1 + TASTE_PULL * liking / (np.abs(liking).max(initial=0) or 1))
                best = best_first(scores, n)
                ranking.put(row, found[best], scores[best], Why.RELATED, near)
        return ranking

    def shared_keywords(self, item: int, other: int) -> tuple[str, ...]:
        return self._keywords.shared(item, other)

    def profile(self, history: Log) -> list[tuple[str, float]]:
        return self._keywords.profile(*taste(history, self.scene.scale))

    def shares(self, history: Histories, items: Ints) -> dict[str, Floats]:
        return {"text": self._text.score(*taste(history.events, self.scene.scale), items)}

    def relies_on(self) -> dict[str, float]:
        return {"text": 1.0}

    def _suiting(self, items: Ints, weights: Floats, n: int, among: Ints | None, barred: Ints) -> tuple[Ints, Floats]:
        """Eligible items that suit a taste and are not part of it, with their positive scores."""
        if not (weights > 0).any():
            return NO_ROWS, np.empty(0)
        found = shortlist(self._text, items, weights, self.scene, among, n, np.append(barred, items))
        scores = self._text.score(items, weights, found)
        return found[scores > 0], scores[scores > 0]
