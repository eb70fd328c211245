"""TF-IDF vectors, by item and by term. The build has one index of them, and the fresh items another."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from hashlib import blake2b
from typing import Self

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints, locate, nest, part, spans
from recommender.core.data import Corpus
from recommender.core.text.counts import Counts, count_terms, plain

# These two bound the cost of a live list, whatever the size of the catalogue.
TERMS_PER_ITEM = 64
ITEMS_PER_TERM = 300

LONE_TERM = 0.01  # the worth of a term that only one item has, beside that of a shared one
BLOCK = 1000  # items weighed in one step


@dataclass(frozen=True, slots=True)
class Lists:
    """Weighted lists of numbers, each with its heaviest first."""

    starts: Ints
    values: Ints
    weights: Floats

    @classmethod
    def heaviest(cls, owners: Ints, values: Ints, weights: Floats, size: int, limit: int) -> Self:
        """Each owner's `limit` heaviest values. Weights are positive, and of equal ones the earlier leads."""
        # One plain sort of owner, rounded weight and position together is several times as fast as an argsort.
        position_bits = len(values).bit_length()
        weight_bits = min(63 - position_bits - size.bit_length(), 23)
        order = owners.astype(np.int64)
        order <<= weight_bits
        order |= ((1 - weights / weights.max(initial=1)) * (2**weight_bits - 1)).astype(np.int32)
        order <<= position_bits
        order |= np.arange(len(values))
        order.sort()
        lengths = np.bincount(owners, minlength=size)
        kept = np.minimum(lengths, limit)
        order = order[spans(lengths.cumsum() - lengths, kept)] & (2**position_bits - 1)
        return cls(np.append(0, kept.cumsum()), values[order], weights[order])

    @classmethod
    def join(cls, blocks: Sequence[Lists]) -> Self:
        starts = np.concatenate([[0], *(np.diff(block.starts) for block in blocks)]).cumsum()
        values, weights = zip(*((block.values, block.weights) for block in blocks), strict=True)
        return cls(starts, np.concatenate(values), np.concatenate(weights))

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
class KeywordIndex:
    """Some items' keywords. Items and terms are numbered within the index."""

    counts: Counts
    terms: Ints  # sorted
    frequency: Ints  # how many items have each term
    vectors: Lists  # each item's terms, of unit length
    postings: Lists  # each term's items

    @classmethod
    def of(cls, counts: Counts, beside: KeywordIndex | None = None) -> Self:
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
        # A term that no other item has matches nothing, so it is the first to make room.
        use = np.where(everywhere > 1, 1, LONE_TERM).astype(np.float32)

        def vectors_of(starts: Ints) -> Lists:
            entries = slice(starts[0], starts[-1])
            weights = (1 + np.log(counts.count[entries], dtype=np.float32)) * rarity[term[entries]]
            item = np.arange(len(starts) - 1).repeat(np.diff(starts))
            ranked = weights * use[term[entries]]
            kept = Lists.heaviest(item, np.arange(len(item)), ranked, len(starts) - 1, TERMS_PER_ITEM)
            item, weights = item[kept.values], weights[kept.values]
            weights /= np.sqrt(np.bincount(item, weights**2))[item]
            return Lists(kept.starts, term[entries][kept.values], weights)

        vectors = Lists.join(
            [vectors_of(counts.starts[at : at + BLOCK + 1]) for at in range(0, len(counts) + 1, BLOCK)]
        )
        # Reversed, so that the later item wins a tie.
        by_term = vectors.values[::-1], vectors.owners()[::-1], vectors.weights[::-1]
        postings = Lists.heaviest(*by_term, len(terms), ITEMS_PER_TERM)
        return cls(counts, terms, frequency.astype(np.int32), vectors, postings)

    @classmethod
    def load(cls, arrays: Arrays) -> Self:
        arrays = plain(arrays)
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
        counts, digests = count_terms(corpus if corpus.read else Corpus(0), previous or {})
        languages = " ".join(corpus.languages).encode()
        # Items without text have no digests, and their number still decides the rows of the fresh ones.
        identity = blake2b(digests.tobytes() + languages + b" %d" % corpus.size, digest_size=16).digest()
        corpus.analyses["keywords"] = {
            **KeywordIndex.of(counts).arrays(),
            "digests": digests,
            "languages": np.frombuffer(languages, np.uint8),
            "identity": np.frombuffer(identity, np.uint8),
        }
        if not corpus.read:
            corpus.analyses["keywords"]["vectors/starts"] = np.zeros(corpus.size + 1, np.int64)
    fitted: Arrays = corpus.analyses["keywords"]
    return fitted
