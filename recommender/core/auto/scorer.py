"""Ranks items for readers by the blend."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recommender.core.arrays import NO_ROWS, Arrays, Floats, Ints, Ragged, best_first, part
from recommender.core.auto.engines import FOR_ONE_READER, Engine, for_many_readers
from recommender.core.auto.evidence import HISTORY_LIMIT, TEXT_HISTORY, Evidence, Witness
from recommender.core.auto.reasons import explain
from recommender.core.auto.signals import GROUPS, OF_VOTES
from recommender.core.auto.taste import Tastes
from recommender.core.auto.tuned import Tuned
from recommender.core.auto.variety import encouragement, redundancy
from recommender.core.codes import Why
from recommender.core.data import Histories, Log, Scene
from recommender.core.knn.peers import similar_peers
from recommender.core.ratings.stack import Stack
from recommender.core.related import Related
from recommender.core.scoring import Ranking, Scorer
from recommender.core.threads import usable_cpus

COMPILE_FROM = 200  # readers in one call; fewer are not worth loading numba for
BLOCK = 125  # readers whose signals fit in the processor's cache together
MAX_THREADS = 4  # more would only wait for the interpreter

# Beside a page, an item's score is this times the logarithm of how well it goes with the page, plus the blend's share.
RELATEDNESS, TASTE_BESIDE_A_PAGE = 2.0, 0.4
UNRELATED = 1e-3  # of the best relatedness
RELATED_CANDIDATES = 60


class Page(NamedTuple):
    """The item that a list stands beside, and the items that go with it."""

    item: int
    related: Ints
    closeness: Floats  # beside 1 for the closest


class AutoScorer(Scorer):
    history_limit = HISTORY_LIMIT

    def __init__(self, arrays: Arrays, scene: Scene, variety: float) -> None:
        super().__init__(scene)
        self._arrays, self._variety = arrays, float(variety)
        self._settings, self._blend, _ = Tuned.load(part("tuned", arrays))
        self._witness = Witness(arrays, scene, self._settings)
        self._keywords = self._witness.keywords

    @cached_property
    def _related(self) -> Related:
        return Related(part("related", self._arrays), self._keywords, self.scene)

    @cached_property
    def _stack(self) -> Stack | None:
        arrays = part("stack", self._arrays)
        return Stack(arrays, self.scene) if arrays else None

    def rank(self, histories: Histories, n: int, among: Ints | None = None, near: int | None = None) -> Ranking:
        if not n or not self.scene.n_items:
            return Ranking.blank(len(histories), n)
        page = None if near is None else self._page(near, n, among)
        if len(histories) == 1:
            return Ranking(*self._lists(histories, FOR_ONE_READER, n, among, page))
        ranking = Ranking.blank(len(histories), n)

        def fill(start: int, size: int, engine: Engine) -> None:
            rows = slice(start, min(start + size, len(histories)))
            block = histories.take(np.arange(rows.start, rows.stop))
            found = self._lists(block, engine, n, among, page)
            ranking.item[rows], ranking.score[rows], ranking.why[rows], ranking.because[rows] = found

        if len(histories) < COMPILE_FROM:
            for row in range(len(histories)):
                fill(row, 1, FOR_ONE_READER)
            return ranking
        engine = for_many_readers()
        with ThreadPoolExecutor(min(usable_cpus(), MAX_THREADS)) as pool:
            list(pool.map(lambda start: fill(start, BLOCK, engine), range(0, len(histories), BLOCK)))
        return ranking

    def similar(self, item: int, n: int, among: Ints | None = None) -> Ranking:
        return self._related.similar(item, n, among)

    def similar_readers(self, history: Histories, n: int, among: Ints | None = None) -> Ranking:
        return similar_peers(part("peers", self._arrays), self.scene, history, n, among)

    def predict(self, histories: Histories, positions: Ints, items: Ints) -> Floats | None:
        return None if self._stack is None else self._stack.predict(histories, positions, items)

    def shared_keywords(self, item: int, other: int) -> tuple[str, ...]:
        return self._keywords.shared(item, other)

    def profile(self, history: Log) -> list[tuple[str, float]]:
        one_reader = Log.of(0, *history.columns()[1:])
        tastes = Tastes(Histories.of(one_reader, np.array([-1])), self.scene.scale, self._settings)
        (liked, liking), (refused, aversion) = (tastes.latest(sign, TEXT_HISTORY) for sign in (+1, -1))
        return self._keywords.profile(np.append(liked.values, refused.values), np.append(liking, -aversion))

    def shares(self, history: Histories, items: Ints) -> dict[str, Floats]:
        """Beside a usual candidate for which nothing in the reader's history votes."""
        if not len(items):
            return {}
        distinct, places = np.unique(items, return_inverse=True)
        evidence = self._witness.gather(history.latest(HISTORY_LIMIT), FOR_ONE_READER, 10, extra=distinct)
        [shares] = self._blend.shares(evidence.signals[:, :, places], _usual(evidence))
        return dict(zip(GROUPS, shares.astype(np.float64), strict=True))

    def similar_shares(self, item: int, items: Ints) -> dict[str, Floats]:
        return self._related.shares(item, items)

    def relies_on(self) -> dict[str, float]:
        reliance = self._arrays["reliance"]
        return {group: float(size / reliance.sum()) for group, size in zip(GROUPS, reliance, strict=True) if size}

    def survey(self, histories: Histories) -> Floats:
        """How far each group of signals moves these readers' candidates apart."""
        spreads = np.zeros(len(GROUPS))
        for row in range(len(histories)):
            evidence = self._witness.gather(histories.take(np.array([row])).latest(HISTORY_LIMIT), FOR_ONE_READER, 10)
            if (real := evidence.items[0] >= 0).any():
                spreads += self._blend.shares(evidence.signals[:, :, real], _usual(evidence))[0].std(axis=1)
        return spreads.round(3)

    def _page(self, item: int, n: int, among: Ints | None) -> Page:
        related, closeness = self._related.candidates(item, among, n)
        best = best_first(closeness, RELATED_CANDIDATES + n)
        return Page(item, related[best], closeness[best] / closeness.max(initial=1e-12))

    def _lists(
        self, histories: Histories, engine: Engine, n: int, among: Ints | None, page: Page | None
    ) -> tuple[Ints, Floats, Ints, Ints]:
        """The four columns of a ranking."""
        evidence = self._witness.gather(histories, engine, n, among, NO_ROWS if page is None else page.related)
        scores = self._blend.scores(evidence.signals) + encouragement(evidence.signals, self._variety)
        if page is not None:
            scores = TASTE_BESIDE_A_PAGE * scores + RELATEDNESS * np.log(UNRELATED)
            scores[:, : len(page.related)] += RELATEDNESS * np.log1p(page.closeness / UNRELATED)
            scores[evidence.items == page.item] = -np.inf
            _bar_extras(scores, page.related, histories.barred)
        scores[evidence.items < 0] = -np.inf

        rows = np.arange(len(histories))[:, None]
        best = np.argsort(-scores, axis=1, kind="stable")[:, : 2 * n + 10]
        scores = scores[rows, best]
        items = np.where(scores > -np.inf, evidence.items[rows, best], -1)
        if self._variety and not self._keywords.empty:
            scores -= redundancy(items, engine.likeness(self._keywords), self._variety)
            order = np.argsort(-scores, axis=1, kind="stable")
            best, scores, items = best[rows, order], scores[rows, order], items[rows, order]
        best, scores, items = best[:, :n], scores[:, :n], items[:, :n]

        signals = evidence.signals[rows, :, best].transpose(0, 2, 1)
        why = explain(signals, self._blend.shares(signals, _usual(evidence)))
        because = np.where(why == Why.HISTORY.value, evidence.backers[rows, best], -1)
        if page is not None:
            related = best < len(page.related)
            why[related], because[related] = Why.RELATED.value, page.item
        if (padding := items < 0).any():
            why[padding], because[padding], scores[padding] = Why.SUGGESTED, -1, 0
        if (by_text := why == Why.KEYWORDS.value).any():
            asked = np.where(by_text, items, -1)
            because[by_text] = engine.likeness(self._keywords).closest(evidence.liked, evidence.liking, asked)[by_text]
        return items, scores, why, because


def _usual(evidence: Evidence) -> Floats:
    """The signals of each reader's mean candidate, less the votes: readers x signals x 1."""
    real = (evidence.items >= 0).astype(np.float32)[:, :, None]
    usual: Floats = evidence.signals @ real / np.maximum(real.sum(axis=1, keepdims=True), 1)
    usual[:, : len(OF_VOTES)] = 0
    return usual


def _bar_extras(scores: Floats, extra: Ints, barred: Ragged) -> None:
    for row in range(len(barred)):
        scores[row, : len(extra)][np.isin(extra, barred[row])] = -np.inf
