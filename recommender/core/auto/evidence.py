"""Finds each reader's candidates, and measures every signal for them. Tuning and serving both come through here."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from recommender.core.arrays import NO_ROWS, Arrays, Floats, Ints, Mask, Ragged, nest, part
from recommender.core.auto.ballot import Count, Voters, rows_of, values_of
from recommender.core.auto.catalogue import Catalogue, fit_catalogue
from recommender.core.auto.engines import Engine
from recommender.core.auto.graph import Graph, TextGraph, fit_graph
from recommender.core.auto.likeness import Comparer
from recommender.core.auto.settings import Settings
from recommender.core.auto.signals import OF_ITEMS, OF_READERS, OF_VOTES, ROW, SIGNALS
from recommender.core.auto.taste import Tastes
from recommender.core.data import DAY, Dataset, Histories, Scene
from recommender.core.text import Keywords, fit_keywords
from recommender.core.text.index import ITEMS_PER_TERM, TERMS_PER_ITEM
from recommender.core.text.keywords import SEARCH_TERMS

HISTORY_LIMIT = 250  # events

# How many candidates each source adds, for a short list.
FROM_TEXT, FROM_CHART, FROM_READERS, FROM_ITEMS = 20, 40, 60, 20

# The cost of a list is bounded by these, and not by the size of the site.
CO_READER_VOTES = 12_000  # shared among the items of a history
ITEMS_PER_NEIGHBOUR = 120
TEXT_HISTORY = 50

FAINT = 0.05  # of the best candidate's votes: below this the logarithm levels off
ITEM_ROWS = slice(len(OF_VOTES), len(OF_VOTES) + len(OF_ITEMS))


class Evidence(NamedTuple):
    items: Ints  # readers x candidates, with -1 for none
    signals: Floats  # readers x signals x candidates
    backers: Ints  # for each candidate, the item of the history that votes most for it, or -1
    liked: Ragged  # each reader's items whose text counts for a candidate
    liking: Floats  # the weights of those


def fit_evidence(data: Dataset, settings: Settings) -> Arrays:
    graph = fit_graph(data, settings)
    catalogue = fit_catalogue(data, graph)
    return nest("graph", graph) | nest("catalogue", catalogue) | nest("keywords", fit_keywords(data.corpus))


class Witness:
    """A build's graph, catalogue and keywords, facing a scene."""

    def __init__(self, arrays: Arrays, scene: Scene, settings: Settings) -> None:
        self.scene, self.settings = scene, settings
        self.graph = Graph(part("graph", arrays), scene, settings)
        self.catalogue = Catalogue(part("catalogue", arrays), scene)
        self.keywords = Keywords(part("keywords", arrays), scene)

    @cached_property
    def _text(self) -> TextGraph:
        return TextGraph.of(self.keywords)

    def gather(
        self, histories: Histories, engine: Engine, n: int, among: Ints | None = None, extra: Ints = NO_ROWS
    ) -> Evidence:
        """The evidence for lists of `n`. The first candidates are the `extra` ones, even if barred."""
        tastes = Tastes(histories, self.scene.scale, self.settings)
        liked, liking = (tastes.items, tastes.lasting) if self.keywords.empty else tastes.latest(+1, TEXT_HISTORY)
        size, ballot = self.scene.n_items, engine.ballot
        by_items = ballot(self.graph.neighbours, Voters(tastes.items, tastes.lasting, tastes.lately, size), size)
        by_readers = ballot(self.graph.chosen, self._neighbours(histories, tastes, ballot), size)

        allowed = self.scene.listed
        if among is not None:
            allowed = np.zeros(size, np.bool_)
            allowed[among] = True
        items = extra[None].repeat(len(histories), axis=0)
        if not self.keywords.empty:
            by_text = ballot(self._text.items, self._terms(liked, liking, ballot), size)
            matches = by_text.leaders(max(FROM_TEXT, n // 2), allowed, histories.barred, items)
            items = np.concatenate([items, rows_of(matches)], axis=1)
        # The chart alone can fill the list.
        items = np.concatenate([items, self._chart(max(FROM_CHART, 2 * n), allowed, histories.barred, items)], axis=1)
        for source, wanted in (by_readers, max(FROM_READERS, 2 * n)), (by_items, max(FROM_ITEMS, n // 2)):
            leaders = source.leaders(wanted, allowed, histories.barred, items)
            items = np.concatenate([items, rows_of(leaders)], axis=1)

        signals = np.zeros((len(histories), len(SIGNALS), items.shape[1]), np.float32)
        if not self.keywords.empty:
            _compare_texts(signals, items, engine.likeness(self.keywords), tastes, liked, liking)
        backers, best_votes = _count_votes(signals, items, by_items, by_readers)
        self._describe(signals, np.maximum(items, 0), tastes, best_votes)
        return Evidence(items, signals, backers, liked, liking)

    def _neighbours(self, histories: Histories, tastes: Tastes, ballot: type[Count]) -> Voters:
        """The readers who agreed most with each reader, as voters."""
        reach = (CO_READER_VOTES // np.maximum(tastes.lengths, 1))[tastes.owners]
        size, k = self.graph.n_readers, int(self.settings.reader_neighbours)
        shared = ballot(self.graph.readers, Voters(tastes.items, tastes.lasting, tastes.lasting, reach), size)
        nearest = shared.leaders(k, None, _nothing(len(histories)), np.minimum(histories.readers, size)[:, None])
        return _as_voters(nearest, values_of(nearest) ** np.float32(self.settings.sharpness), ITEMS_PER_NEIGHBOUR)

    def _chart(self, n: int, allowed: Mask, barred: Ragged, taken: Ints) -> Ints:
        """For each reader, the chart's first `n` items that are neither barred nor taken, padded with -1."""
        readers, lengths = np.arange(len(taken)), barred.starts[1:] - barred.starts[:-1]
        chart = self.catalogue.chart(n + taken.shape[1] + int(lengths.max()), allowed)
        # The padding follows the chart, and then comes one place for every item that is not in it.
        ranked = np.full(len(chart) + n + 1, -1)
        ranked[: len(chart)] = chart
        places = np.empty(self.scene.n_items + 1, np.int32)
        places[barred.values] = places[taken] = -1
        places[chart] = np.arange(len(chart))
        closed = np.zeros((len(taken), len(ranked)), np.bool_)
        closed[readers.repeat(lengths), places[barred.values]] = closed[readers[:, None], places[taken]] = True
        first: Ints = ranked.take(closed.argsort(kind="stable")[:, :n])
        return first

    def _terms(self, liked: Ragged, liking: Floats, ballot: type[Count]) -> Voters:
        """Each reader's strongest terms, as voters."""
        terms = ballot(self._text.terms, Voters(liked, liking, liking, TERMS_PER_ITEM), self.keywords.n_terms)
        nobody = np.empty((len(liked), 0), np.int64)
        strongest = terms.leaders(SEARCH_TERMS, self.keywords.is_shared, _nothing(len(liked)), nobody)
        return _as_voters(strongest, values_of(strongest), ITEMS_PER_TERM)

    def _describe(self, signals: Floats, items: Ints, tastes: Tastes, best_votes: Floats) -> None:
        """Fill in the signals that follow those of the votes."""
        signals[:, ITEM_ROWS] = self.catalogue.signals(items).transpose(0, 2, 1)
        lengths, away = tastes.lengths, np.full(len(tastes), 365.0)
        if tastes.times.any():
            passed = tastes.chosen_after(np.arange(len(tastes))[:, None], self.catalogue.born(items))
            signals[:, ROW["chosen since publication"]] = np.log(passed.astype(np.float32) + 1)
            last = tastes.times[tastes.items.starts[1:] - 1] * (lengths > 0)
            away = np.minimum(np.maximum(self.scene.now - last, 0) / DAY, away)
        popularity = self.catalogue.signals(tastes.items.values)[:, ROW["readers"] - ITEM_ROWS.start]
        context = (
            np.log(lengths + 1),
            np.bincount(tastes.owners, popularity, len(tastes)) / np.maximum(lengths, 1),
            np.log(best_votes[:, ROW["item votes"]] + 0.01),
            np.log(best_votes[:, ROW["reader votes"]] + 0.001),
            np.log(away + 0.05),
        )
        signals[:, -len(OF_READERS) :] = np.array(context).T[:, :, None]


def _nothing(readers: int) -> Ragged:
    return Ragged(np.zeros(readers + 1, np.int64), NO_ROWS)


def _as_voters(leaders: Ints, weights: Floats, reach: int) -> Voters:
    rows = Ragged(np.arange(len(leaders) + 1) * leaders.shape[1], rows_of(leaders).ravel())
    return Voters(rows, weights.ravel(), weights.ravel(), reach)


def _compare_texts(
    signals: Floats, items: Ints, likeness: Comparer, tastes: Tastes, liked: Ragged, liking: Floats
) -> None:
    signals[:, ROW["keywords"]] = likeness.to_tastes(liked, liking, items)
    if tastes.lasting.min(initial=0) < 0:
        signals[:, ROW["keywords of refused items"]] = likeness.to_tastes(*tastes.latest(-1, TEXT_HISTORY), items)


def _count_votes(signals: Floats, items: Ints, by_items: Count, by_readers: Count) -> tuple[Ints, Floats]:
    """Finish the signals `OF_VOTES`. Returns the backers, and the best candidate's amount of each signal."""
    votes = signals[:, : len(OF_VOTES)]
    for first, against, count in (
        (ROW["reader votes"], ROW["refused by similar readers"], by_readers),
        (ROW["item votes"], ROW["close to refused items"], by_items),
    ):
        sums, strongest = count.tally(items)
        votes[:, first : first + 2], votes[:, against] = sums[:, :2], sums[:, 2]
        votes[:, first + 2] = values_of(strongest)
    best = votes.max(axis=2, keepdims=True)
    # Votes against are measured beside the votes for, so that one dislike does not outweigh a long history.
    best[:, _AGAINST] = np.maximum(best[:, _AGAINST], best[:, _FOR])
    np.log(1 + votes / (FAINT * best + _LEAST), out=votes)
    return rows_of(strongest), best[:, :, 0]


_FOR = slice(ROW["item votes"], ROW["keywords"] + 1, 3)  # and "reader votes" between them
_AGAINST = slice(ROW["close to refused items"], len(OF_VOTES))
# One common word in two texts is no evidence, even when it is the best there is.
_LEAST = np.array([[0.005 if "keywords" in signal.name else 1e-12] for signal in OF_VOTES], np.float32)
