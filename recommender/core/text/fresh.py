"""The keywords of items that the build has not seen. A web process asks for the same ones every few seconds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints, locate, spans
from recommender.core.data import Document
from recommender.core.text.counts import Counts
from recommender.core.text.index import KeywordIndex
from recommender.core.text.words import analyser


class Entries(NamedTuple):
    """Which item has which term, by the scene's numbers for both."""

    item: Ints
    term: Ints
    weight: Floats


@dataclass(frozen=True, slots=True)
class Fresh:
    """An index beside the build's. A term has the build's number, or one past the build's if it is new."""

    index: KeywordIndex
    numbers: Ints  # of the index's terms
    n_terms: int  # in both indexes together
    by_item: Entries
    by_term: Entries

    @classmethod
    def of(cls, counts: Counts, built: KeywordIndex) -> Self:
        index, first_row = KeywordIndex.of(counts, built), len(built.vectors)
        numbers = locate(built.terms, index.terms)
        new = np.flatnonzero(numbers < 0)
        numbers[new] = len(built.terms) + np.arange(len(new))
        vectors, order = index.vectors, numbers.argsort()
        owners = vectors.owners().astype(np.intp) + first_row
        by_item = Entries(owners, numbers[vectors.values].astype(np.int32), vectors.weights)
        lengths, items, weights = index.postings.take(order)
        by_term = Entries((items + first_row).astype(np.int32), numbers[order].repeat(lengths), weights)
        return cls(index, numbers, len(built.terms) + len(new), by_item, by_term)

    def postings(self, terms: Ints) -> tuple[Ints, Ints, Floats]:
        """How many items have each term, then those items and their weights, end to end."""
        starts = self.by_term.term.searchsorted(terms)
        lengths = self.by_term.term.searchsorted(terms, "right") - starts
        at = spans(starts, lengths)
        return lengths, self.by_term.item[at], self.by_term.weight[at]

    def written(self, row: int, terms: Ints) -> list[str]:
        """How a fresh item writes these terms, all of which are in its vector."""
        vectors = self.index.vectors
        own = vectors.values[vectors.starts[row] : vectors.starts[row + 1]]
        matching = (terms[:, None] == self.numbers[own]).argmax(axis=1)
        return self.index.counts.written(row, self.index.terms[own[matching]])


def fresh_keywords(arrays: Arrays, documents: Sequence[Document]) -> Fresh:
    kept = _place_for(arrays["identity"].tobytes(), tuple(documents))
    if not kept:
        languages = tuple(arrays["languages"].tobytes().decode().split())
        counts = Counts.join([_counts(document, languages) for document in documents])
        kept.append(Fresh.of(counts, KeywordIndex.load(arrays)))
    return kept[0]


@lru_cache(8)
def _place_for(build: bytes, documents: tuple[Document, ...]) -> list[Fresh]:
    """Keyed by the build's identity rather than its arrays, which would keep old builds in memory."""
    return []


@lru_cache(8192)
def _counts(document: Document, languages: tuple[str, ...]) -> Counts:
    return Counts.of([analyser(languages).analyse(document)])
