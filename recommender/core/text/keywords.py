"""Live questions about keywords, for built and fresh items alike."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from recommender.core.arrays import NO_ROWS, Arrays, Floats, Ints, Ragged, best_first
from recommender.core.data import Scene
from recommender.core.text.fresh import Fresh, fresh_keywords
from recommender.core.text.index import LONE_TERM, Shelf
from recommender.core.text.matcher import add_up, closest, number_distinct
from recommender.core.text.words import fold

SEARCH_TERMS = 32  # how many of a taste's strongest terms find its matches
BATCH_CELLS = 1 << 19  # readers times terms in one step of a batch


class Keywords:
    """The keyword index, facing a scene. A taste is some items with a weight each, which is negative for a dislike."""

    def __init__(self, arrays: Arrays, scene: Scene) -> None:
        self._arrays, self._scene = arrays, scene
        self._built, self._n_built = Shelf.load(arrays), scene.n_built
        self._fresh_text = any(any(document.fields) or document.tags for document in scene.fresh)
        self.empty = not len(self._built.terms) and not self._fresh_text

    @cached_property
    def _fresh(self) -> Fresh:
        return fresh_keywords(self._arrays, self._scene.fresh)

    @cached_property
    def _n_terms(self) -> int:
        return self._fresh.n_terms if self._fresh_text else len(self._built.terms)

    def score(self, items: Ints, weights: Floats, candidates: Ints) -> Floats:
        """For each candidate, the weighted sum of its cosines with the items."""
        return self._score(items, weights, candidates)

    def score_many(self, tastes: Ragged, weights: Floats, candidates: Ints) -> Floats:
        """`score` for a row of candidates per reader, where -1 scores 0. `weights` go with `tastes.values`."""
        scores = np.zeros(candidates.shape, np.float32)
        owners, step = tastes.owners(), max(BATCH_CELLS // max(self._n_terms, 16 * candidates.shape[1], 1), 1)
        for start in range(0, 0 if self.empty else len(tastes), step):
            block = candidates[start : start + step]
            mine = slice(tastes.starts[start], tastes.starts[start + len(block)])
            real = block >= 0
            readers = owners[mine] - start, real.nonzero()[0], len(block)
            scores[start : start + step][real] = self._score(tastes.values[mine], weights[mine], block[real], readers)
        return scores

    def matches(self, items: Ints, weights: Floats, n: int) -> tuple[Ints, Floats]:
        """Up to `n` items, listed or not, that suit the taste, best first. Scores count its strongest terms only."""
        terms, strengths = self._strongest(items, weights, SEARCH_TERMS)
        built = terms < len(self._built.terms)
        lengths, found, products = self._built.postings.take(terms[built])
        products = products * strengths[built].repeat(lengths)
        if self._fresh_text:
            known, own = self._fresh.find(terms)
            lengths, fresh, more = self._fresh.shelf.postings.take(own)
            found = np.append(found, fresh + self._n_built)
            products = np.append(products, more * strengths[known].repeat(lengths))
        found, scores = add_up(found, products, self._scene.n_items)
        best = best_first(scores, n)
        return found[best], scores[best]

    def cosines(self, items: Ints, others: Ints) -> Floats:
        """Each item's cosine with each of the others. It is quickest when `items` is the shorter."""
        lengths, terms, weights = self._vectors(items)
        other_lengths, other_terms, other_weights = self._vectors(others)
        distinct, columns = number_distinct(terms, self._n_terms)
        column_of = np.empty(self._n_terms, np.intp)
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
        _, columns = number_distinct(terms, self._n_terms)
        # Only shared terms count. That keeps the product too small for BLAS to wake threads, which stall a busy host.
        is_shared = np.bincount(columns) > 1
        [kept] = is_shared.take(columns).nonzero()
        dense = np.zeros((len(items), np.count_nonzero(is_shared)), np.float32)
        dense[owners.take(kept), is_shared.cumsum().take(columns.take(kept)) - 1] = weights.take(kept)
        cosines: Floats = dense @ dense.T.copy()
        np.fill_diagonal(cosines, lengths > 0)
        return cosines

    def closest(self, items: Ints, weights: Floats, candidates: Ints) -> Ints:
        """For each candidate, the item of the taste that adds most to its score, or -1."""
        return closest(self, items, weights, candidates)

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
            return self._built.vectors.take(items)
        built = self._built.vectors.take(items[~is_fresh])
        fresh = self._fresh.shelf.vectors.take(items[is_fresh] - self._n_built)
        lengths = np.empty(len(items), np.intp)
        lengths[~is_fresh], lengths[is_fresh] = built[0], fresh[0]
        from_fresh = is_fresh.repeat(lengths)
        from_built = ~from_fresh
        terms, weights = np.empty(len(from_fresh), np.intp), np.empty(len(from_fresh), np.float32)
        terms[from_built], terms[from_fresh] = built[1], self._fresh.numbers[fresh[1]]
        weights[from_built], weights[from_fresh] = built[2], fresh[2]
        return lengths, terms, weights

    def _score(
        self, items: Ints, weights: Floats, candidates: Ints, readers: tuple[Ints, Ints, int] | None = None
    ) -> Floats:
        """In a batch, `readers` has the reader of each item, that of each candidate, and how many there are."""
        if self.empty or not len(items):
            return np.zeros(len(candidates), np.float32)
        liked_lengths, liked, strengths = self._vectors(items)
        lengths, terms, products = self._vectors(candidates)
        if readers:
            liked += (readers[0] * self._n_terms).repeat(liked_lengths)
            terms += (readers[1] * self._n_terms).repeat(lengths)
        # Clearing only the cells in use keeps the cost apart from the size of the vocabulary.
        profile = np.empty(self._n_terms * (readers[2] if readers else 1), np.float32)
        profile[terms] = profile[liked] = 0
        np.add.at(profile, liked, strengths * weights.astype(np.float32).repeat(liked_lengths))
        return _sums(products * profile.take(terms), lengths)

    def _strongest(self, items: Ints, weights: Floats, n: int) -> tuple[Ints, Floats]:
        if self.empty:
            return NO_ROWS, np.empty(0)
        lengths, terms, strengths = self._vectors(items)
        terms, totals = add_up(terms, strengths * weights.repeat(lengths), self._n_terms)
        best = best_first(totals * self._usefulness(terms), n)
        best = best[totals[best] > 0]
        return terms[best], totals[best]

    def _usefulness(self, terms: Ints) -> Floats:
        """Next to nothing for a term that only one item has, since it finds no other."""
        built = terms < len(self._built.terms)
        frequency = np.zeros(len(terms))
        frequency[built] = self._built.frequency[terms[built]]
        if self._fresh_text:
            known, own = self._fresh.find(terms)
            frequency[known] += self._fresh.shelf.frequency[own]
        return np.where(frequency > 1, 1, LONE_TERM)

    def _written(self, item: int, terms: Ints) -> list[str]:
        """How the item writes these terms, all of which it has."""
        if item < self._n_built:
            return self._built.counts.written(item, self._built.terms[terms])
        shelf = self._fresh.shelf
        return shelf.counts.written(item - self._n_built, shelf.terms[self._fresh.find(terms)[1]])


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
