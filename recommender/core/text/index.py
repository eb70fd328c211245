"""TF-IDF vectors, by item and by term. The build has one shelf of them, and the fresh items another."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from hashlib import blake2b
from typing import TYPE_CHECKING, Self

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints, locate, nest, part, spans
from recommender.core.data import Corpus, Document
from recommender.core.text.counts import Counts, count_terms
from recommender.core.text.words import Analysis, analyser

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# These two bound the cost of a live list, whatever the size of the catalogue.
TERMS_PER_ITEM = 64
ITEMS_PER_TERM = 300


@dataclass(frozen=True, slots=True)
class Lists:
    """Weighted lists of numbers, each with its heaviest first."""

    starts: Ints
    values: Ints
    weights: Floats

    @classmethod
    def heaviest(cls, owners: Ints, values: Ints, weights: Floats, size: int, limit: int) -> Self:
        """Each owner's `limit` heaviest values. Weights are positive, and of equal ones the earlier leads."""
        # Positive floats are ordered as their bits are, so one sort serves for both keys.
        order = ((owners.astype(np.int64) << 32) - weights.view(np.int32)).argsort(kind="stable")
        lengths = np.bincount(owners, minlength=size)
        kept = np.minimum(lengths, limit)
        order = order[spans(lengths.cumsum() - lengths, kept)]
        return cls(np.append(0, kept.cumsum()), values[order], weights[order])

    def __len__(self) -> int:
        return len(self.starts) - 1

    def owners(self) -> Ints:
        return np.arange(len(self), dtype=np.int32).repeat(np.diff(self.starts))

    def take(self, owners: Ints) -> tuple[Ints, Ints, Floats]:
        """The lengths of these owners' lists, then their values and their weights, end to end."""
        starts = self.starts[owners]
        lengths = self.starts[owners + 1] - starts
        at = spans(starts, lengths)
        return lengths, self.values.take(at).astype(np.intp), self.weights.take(at)


@dataclass(frozen=True, slots=True)
class Shelf:
    """Some items' keywords. Items and terms are numbered within the shelf."""

    counts: Counts
    terms: Ints  # sorted
    frequency: Ints  # how many items have each term
    vectors: Lists  # each item's terms, of unit length
    postings: Lists  # each term's items

    @classmethod
    def of(cls, counts: Counts, beside: Shelf | None = None) -> Self:
        """Weigh the counts. The items `beside` count towards how common a term is."""
        terms, term_of_word = np.unique(counts.word_term, return_inverse=True)
        term = term_of_word.astype(np.int32)[counts.word]
        frequency = np.bincount(term, minlength=len(terms))
        everywhere, size = frequency.copy(), len(counts)
        if beside is not None:
            known = locate(beside.terms, terms)
            everywhere[known >= 0] += beside.frequency[known[known >= 0]]
            size += len(beside.counts)
        rarity = np.log((size + 1) / everywhere).astype(np.float32)
        weights = (1 + np.log(counts.count, dtype=np.float32)) * rarity[term]
        item = np.arange(len(counts), dtype=np.int32).repeat(np.diff(counts.starts))
        # A term that no other item has matches nothing, so it is the first to make room.
        ranked = weights * np.where(everywhere > 1, np.float32(1), np.float32(0.01))[term]
        kept = Lists.heaviest(item, np.arange(len(term)), ranked, len(counts), TERMS_PER_ITEM)
        item, term, weights = kept.owners(), term[kept.values], weights[kept.values]
        weights /= np.sqrt(np.bincount(item, weights**2))[item]
        # Reversed, so that the later item wins a tie.
        postings = Lists.heaviest(term[::-1], item[::-1], weights[::-1], len(terms), ITEMS_PER_TERM)
        return cls(counts, terms, frequency.astype(np.int32), Lists(kept.starts, term, weights), postings)

    @classmethod
    def load(cls, arrays: Arrays) -> Self:
        # Slicing a memory map is slow, and a plain view of it is not.
        arrays = {name: np.asarray(array) for name, array in arrays.items()}
        vectors, postings = Lists(**part("vectors", arrays)), Lists(**part("postings", arrays))
        return cls(Counts(**part("counts", arrays)), arrays["terms"], arrays["frequency"], vectors, postings)

    def arrays(self) -> Arrays:
        arrays = {"terms": self.terms, "frequency": self.frequency}
        for name in ("counts", "vectors", "postings"):
            table = getattr(self, name)
            arrays |= nest(name, {field.name: getattr(table, field.name) for field in fields(table)})
        return arrays


def fit_keywords(corpus: Corpus, previous: Arrays | None = None) -> Arrays:
    """The keyword index of a corpus, made once however many strategies and cuts of the data ask for it."""
    if "keywords" not in corpus.analyses:
        previous = previous or {}
        last = part("counts", previous) | {"digests": previous["digests"]} if "digests" in previous else {}
        counts, digests = count_terms(corpus if corpus.read else Corpus(0), last)
        languages = " ".join(corpus.languages).encode()
        corpus.analyses["keywords"] = {
            **Shelf.of(counts).arrays(),
            "digests": digests,
            "languages": np.frombuffer(languages, np.uint8),
            "identity": np.frombuffer(blake2b(digests.tobytes() + languages, digest_size=16).digest(), np.uint8),
        }
        if not corpus.read:
            corpus.analyses["keywords"]["vectors/starts"] = np.zeros(corpus.size + 1, np.int64)
    fitted: Arrays = corpus.analyses["keywords"]
    return fitted


def term_matrix(arrays: Arrays) -> csr_array[np.float32]:
    """The built items by their terms. The product of two rows is their cosine."""
    from scipy.sparse import csr_array

    vectors = Shelf.load(arrays).vectors
    shape = len(vectors), len(arrays["terms"])
    return csr_array((vectors.weights.astype(np.float32), vectors.values.copy(), vectors.starts.copy()), shape=shape)


def fresh_shelf(arrays: Arrays, documents: Sequence[Document]) -> Shelf:
    """The keywords of items that the build has not seen. A web process asks for the same ones again and again."""
    kept = _place_for(arrays["identity"].tobytes(), tuple(documents))
    if not kept:
        languages = tuple(arrays["languages"].tobytes().decode().split())
        kept.append(Shelf.of(Counts.of(_analysis(document, languages) for document in documents), Shelf.load(arrays)))
    return kept[0]


@lru_cache(8)
def _place_for(build: bytes, documents: tuple[Document, ...]) -> list[Shelf]:
    """Keyed by the build's identity rather than its arrays, which would keep old builds in memory."""
    return []


@lru_cache(4096)
def _analysis(document: Document, languages: tuple[str, ...]) -> Analysis:
    return analyser(languages).analyse(document)
