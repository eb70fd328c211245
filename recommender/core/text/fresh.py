"""The keywords of items that the build has not seen. A web process asks for the same ones every few seconds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints, locate
from recommender.core.data import Document
from recommender.core.text.counts import Counts
from recommender.core.text.index import Shelf
from recommender.core.text.words import analyser


class Entries(NamedTuple):
    """Which item has which term, by the scene's numbers for both."""

    item: Ints
    term: Ints
    weight: Floats


@dataclass(frozen=True, slots=True)
class Fresh:
    """A shelf beside the build's. A term has the build's number, or one past the build's if it is new."""

    shelf: Shelf
    numbers: Ints  # of the shelf's terms
    ordered: Ints  # the same, sorted
    order: Ints
    n_terms: int  # on both shelves together
    by_item: Entries
    by_term: Entries

    def find(self, numbers: Ints) -> tuple[Ints, Ints]:
        """The positions of the terms that this shelf has, and its own numbers for them."""
        at = locate(self.ordered, numbers)
        known = np.flatnonzero(at >= 0)
        return known, self.order[at[known]]


def fresh_keywords(arrays: Arrays, documents: Sequence[Document]) -> Fresh:
    kept = _place_for(arrays["identity"].tobytes(), tuple(documents))
    if not kept:
        languages = tuple(arrays["languages"].tobytes().decode().split())
        built = Shelf.load(arrays)
        shelf = Shelf.of(Counts.join([_counts(document, languages) for document in documents]), built)
        numbers = locate(built.terms, shelf.terms)
        new = np.flatnonzero(numbers < 0)
        numbers[new] = len(built.terms) + np.arange(len(new))
        order = numbers.argsort()
        rows, vectors = len(built.vectors), shelf.vectors
        by_item = Entries(
            vectors.owners().astype(np.intp) + rows, numbers[vectors.values].astype(np.int32), vectors.weights
        )
        lengths, items, weights = shelf.postings.take(order)
        by_term = Entries((items + rows).astype(np.int32), numbers[order].repeat(lengths), weights)
        kept.append(Fresh(shelf, numbers, numbers[order], order, len(built.terms) + len(new), by_item, by_term))
    return kept[0]


@lru_cache(8)
def _place_for(build: bytes, documents: tuple[Document, ...]) -> list[Fresh]:
    """Keyed by the build's identity rather than its arrays, which would keep old builds in memory."""
    return []


@lru_cache(8192)
def _counts(document: Document, languages: tuple[str, ...]) -> Counts:
    return Counts.of([analyser(languages).analyse(document)])
