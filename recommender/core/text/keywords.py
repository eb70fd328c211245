"""Live questions about keywords, for built and fresh items alike."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from recommender.core.arrays import NO_ROWS, Arrays, Floats, Ints, Mask, best_first
from recommender.core.data import Scene
from recommender.core.text.distinct import add_up, number_distinct
from recommender.core.text.fresh import Fresh, fresh_keywords
from recommender.core.text.index import LONE_TERM, KeywordIndex, Lists
from recommender.core.text.words import fold

SEARCH_TERMS = 32  # how many of a taste's strongest terms find its matches


class Keywords:
    """The keyword index, facing a scene. A taste is some items with a weight each, which is negative for a dislike."""

    def __init__(self, arrays: Arrays, scene: Scene) -> None:
        self._arrays, self._scene = arrays, scene
        self.built, self._n_built = KeywordIndex.load(arrays), scene.n_built
        self._has_fresh_text = any(any(document.fields) or document.tags for document in scene.fresh)
        self.empty = not len(self.built.terms) and not self._has_fresh_text

    @cached_property
    def _fresh(self) -> Fresh:
        return fresh_keywords(self._arrays, self._scene.fresh)

    @property
    def fresh(self) -> Fresh | None:
        return self._fresh if self._has_fresh_text else None

    @cached_property
    def n_terms(self) -> int:
        return self.fresh.n_terms if self.fresh else len(self.built.terms)

    @cached_property
    def is_shared(self) -> Mask:
        """Whether several items have each term. A term that only one has finds no other."""
        shared = np.append(self.built.frequency > 1, np.zeros(self.n_terms - len(self.built.terms), np.bool_))
        if fresh := self.fresh:
            shared[fresh.numbers] = (fresh.numbers < len(self.built.terms)) | (fresh.index.frequency > 1)
        return shared

    def vectors(self) -> tuple[Lists, Lists]:
        """The terms of the build's items, and of the fresh ones."""
        if self.fresh is None:
            return self.built.vectors, Lists(np.zeros(len(self._scene.fresh) + 1, np.int64), NO_ROWS, np.empty(0))
        return self.built.vectors, replace(self.fresh.index.vectors, values=self.fresh.by_item.term)

    def score(self, items: Ints, weights: Floats, candidates: Ints) -> Floats:
        """For each candidate, the weighted sum of its cosines with the items."""
        if self.empty or not len(items):
            return np.zeros(len(candidates), np.float32)
        liked_lengths, liked, strengths = self._vectors(items)
        lengths, terms, products = self._vectors(candidates)
        # Clearing only the cells in use keeps the cost apart from the size of the vocabulary.
        profile = np.empty(self.n_terms, np.float32)
        profile[terms] = profile[liked] = 0
        np.add.at(profile, liked, strengths * weights.astype(np.float32).repeat(liked_lengths))
        return _sums(products * profile.take(terms), lengths)

    def matches(self, items: Ints, weights: Floats, n: int) -> tuple[Ints, Floats]:
        """Up to `n` items, listed or not, that suit the taste, best first. Scores count its strongest terms only."""
        terms, strengths = self._strongest(items, weights, SEARCH_TERMS)
        built = terms < len(self.built.terms)
        lengths, found, products = self.built.postings.take(terms[built])
        products = products * strengths[built].repeat(lengths)
        if self.fresh:
            lengths, fresh, more = self.fresh.postings(terms)
            found, products = np.append(found, fresh), np.append(products, more * strengths.repeat(lengths))
        found, scores = add_up(found, products, self._scene.n_items)
        best = best_first(scores, n)
        return found[best], scores[best]

    def cosines(self, items: Ints, others: Ints) -> Floats:
        """Each item's cosine with each of the others. It is quickest when `items` is the shorter."""
        lengths, terms, weights = self._vectors(items)
        other_lengths, other_terms, other_weights = self._vectors(others)
        distinct, columns = number_distinct(terms, self.n_terms)
        column_of = np.empty(self.n_terms, np.intp)
        column_of[other_terms] = -1
        column_of[distinct] = np.arange(len(distinct))
        other_columns = column_of[other_terms]
        common = np.flatnonzero(other_columns >= 0)
        by_term = np.zeros((len(distinct), len(items)), np.float32)
        by_term[columns, np.arange(len(items)).repeat(lengths)] = weights
        products = by_term[other_columns[common]] * other_weights[common, None]
        return _sums(products, np.diff(common.searchsorted(other_lengths.cumsum()), prepend=0)).T

    def pairwise(self, items: Ints) -> Floats:
        """The cosines among a few dozen items."""
        lengths, terms, weights = self._vectors(items)
        owners = np.arange(len(items)).repeat(lengths)
        _, columns = number_distinct(terms, self.n_terms)
        # Only shared terms count. That keeps the product too small for BLAS to wake threads, which stall a busy host.
        is_shared = np.bincount(columns) > 1
        [kept] = is_shared.take(columns).nonzero()
        dense = np.zeros((len(items), np.count_nonzero(is_shared)), np.float32)
        dense[owners.take(kept), is_shared.cumsum().take(columns.take(kept)) - 1] = weights.take(kept)
        cosines: Floats = dense @ dense.T.copy()
        np.fill_diagonal(cosines, lengths > 0)
        return cosines

    def shared(self, item: int, other: int, n: int = 3) -> tuple[str, ...]:
        """The words that add most to the two items' cosine, as `item` writes them."""
        (_, terms, weights), (_, others, other_weights) = (self._vectors(np.array([row])) for row in (item, other))
        common, here, there = np.intersect1d(terms, others, assume_unique=True, return_indices=True)
        strongest = common[best_first(weights[here] * other_weights[there], 4 * n)]
        words = self._written(item, strongest) if len(strongest) else []
        return tuple(_unrepeated(words).values())[:n]

    def profile(self, items: Ints, weights: Floats, n: int = 20) -> list[tuple[str, float]]:
        """A taste's strongest words with their weights. Each is written as in one of the items that it favours."""
        terms, strengths = self._strongest(items, weights, 3 * n)
        favoured = items[weights > 0]
        lengths, their_terms, _ = self._vectors(favoured)
        source = dict(zip(their_terms.tolist(), favoured.repeat(lengths).tolist(), strict=True))
        words = [self._written(source[term], np.array([term]))[0] for term in terms.tolist()]
        return [(word, float(strengths[at])) for at, word in _unrepeated(words).items()][:n]

    def _vectors(self, items: Ints) -> tuple[Ints, Ints, Floats]:
        """How many terms each item has, then the terms' numbers and their weights, end to end."""
        if not self._scene.fresh or not (is_fresh := items >= self._n_built).any():
            return self.built.vectors.take(items)
        built = self.built.vectors.take(items[~is_fresh])
        fresh = self._fresh.index.vectors.take(items[is_fresh] - self._n_built)
        lengths = np.empty(len(items), np.intp)
        lengths[~is_fresh], lengths[is_fresh] = built[0], fresh[0]
        from_fresh = is_fresh.repeat(lengths)
        from_built = ~from_fresh
        terms, weights = np.empty(len(from_fresh), np.intp), np.empty(len(from_fresh), np.float32)
        terms[from_built], terms[from_fresh] = built[1], self._fresh.numbers[fresh[1]]
        weights[from_built], weights[from_fresh] = built[2], fresh[2]
        return lengths, terms, weights

    def _strongest(self, items: Ints, weights: Floats, n: int) -> tuple[Ints, Floats]:
        if self.empty:
            return NO_ROWS, np.empty(0)
        lengths, terms, strengths = self._vectors(items)
        terms, totals = add_up(terms, strengths * weights.repeat(lengths), self.n_terms)
        best = best_first(totals * np.where(self.is_shared[terms], 1, LONE_TERM), n)
        best = best[totals[best] > 0]
        return terms[best], totals[best]

    def _written(self, item: int, terms: Ints) -> list[str]:
        """How the item writes these terms, all of which it has."""
        if item < self._n_built:
            return self.built.counts.written(item, self.built.terms[terms])
        return self._fresh.written(item - self._n_built, terms)


def _sums(values: Floats, lengths: Ints) -> Floats:
    """The sum of each run of rows."""
    sums = np.zeros((len(lengths), *values.shape[1:]), np.float32)
    filled = lengths > 0
    sums[filled] = np.add.reduceat(values, (lengths.cumsum() - lengths)[filled])
    return sums


def _unrepeated(words: Sequence[str]) -> dict[int, str]:
    """What is worth saying, by position. Beside "neural-networks", "neural" is not, and a small number never is."""
    pieces = [{piece.removesuffix("s") for piece in re.split("[-_ ]", fold(word))} for word in words]
    said: set[str] = set()
    kept = {}
    for at, word in enumerate(words):
        fullest = next((other for other in range(len(words)) if pieces[other] > pieces[at]), at)
        if not pieces[fullest] & said and not (word.isdigit() and len(word) < 3):
            kept[at] = words[fullest]
            said |= pieces[fullest]
    return kept
