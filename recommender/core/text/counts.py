"""The analyses of many documents, as arrays. They are stored, so that a rebuild analyses only what changed."""

import itertools
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from recommender.core.arrays import Arrays, Ints, Ragged, part, spans
from recommender.core.data import Corpus
from recommender.core.shards import Step, Work, spread
from recommender.core.text.batches import as_shards, documents_of
from recommender.core.text.changes import Changes
from recommender.core.text.words import VERSION, Analysis, analyser


@dataclass(frozen=True, slots=True)
class Counts:
    """How often each document has each term. An entry names a word, as written there, and the word has the term."""

    starts: Ints
    word: Ints
    count: Ints
    word_term: Ints
    word_starts: Ints
    word_bytes: Ints

    @classmethod
    def of(cls, analyses: Iterable[Analysis]) -> Self:
        numbers = defaultdict[tuple[int, str], int](itertools.count().__next__)
        starts, words, counts = [0], array("i"), array("B")
        for analysis in analyses:
            pairs = zip(analysis.terms, analysis.words, strict=True)
            words.extend(map(numbers.__getitem__, pairs))
            counts.extend(analysis.counts)
            starts.append(len(words))
        vocabulary = _vocabulary([(term, word.encode()) for term, word in numbers])
        return cls(np.array(starts), np.array(words, np.int32), np.array(counts, np.uint8), *vocabulary)

    @classmethod
    def merge(cls, tables: Iterable[Counts]) -> Self:
        """The table that `of` would make of all these tables' documents."""
        numbers = defaultdict[tuple[int, bytes], int](itertools.count().__next__)
        lengths, words = [np.zeros(1, np.int64)], [np.empty(0, np.int32)]
        counts: list[Ints] = [np.empty(0, np.uint8)]
        for table in tables:
            spelt = table.word_bytes.tobytes()
            spellings = (spelt[start:end] for start, end in itertools.pairwise(table.word_starts.tolist()))
            pairs = zip(table.word_term.tolist(), spellings, strict=True)
            words.append(np.fromiter(map(numbers.__getitem__, pairs), np.int32)[table.word])
            lengths.append(np.diff(table.starts))
            counts.append(table.count)
        return cls(
            np.concatenate(lengths).cumsum(), np.concatenate(words), np.concatenate(counts), *_vocabulary(numbers)
        )

    @classmethod
    def join(cls, tables: Sequence[Counts]) -> Self:
        """One or more tables, end to end. A word that several have is kept once for each."""

        def joined(name: str) -> Ints:
            return np.concatenate([getattr(table, name) for table in tables])

        def shifted(columns: list[Ints], sizes: list[int]) -> Ints:
            """Each table's numbers, raised past those of the tables before it."""
            offsets = np.cumsum([0, *sizes[:-1]]).astype(columns[0].dtype)
            return np.concatenate(columns) + offsets.repeat([len(column) for column in columns])

        return cls(
            np.append(0, shifted([table.starts[1:] for table in tables], [len(table.word) for table in tables])),
            shifted([table.word for table in tables], [len(table.word_term) for table in tables]),
            joined("count"),
            joined("word_term"),
            np.append(0, shifted([t.word_starts[1:] for t in tables], [len(t.word_bytes) for t in tables])),
            joined("word_bytes"),
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    def spelling(self, word: int) -> str:
        return self.word_bytes[self.word_starts[word] : self.word_starts[word + 1]].tobytes().decode()

    def written(self, row: int, terms: Ints) -> list[str]:
        """How a document writes these terms, all of which it has."""
        words = self.word[self.starts[row] : self.starts[row + 1]]
        by_term = dict(zip(self.word_term[words].tolist(), words.tolist(), strict=True))
        return [self.spelling(by_term[term]) for term in terms.tolist()]

    def spliced(self, more: Counts, rows: Ints) -> Counts:
        """These rows of this table followed by `more`. Words that they do not use are forgotten."""
        both = Counts.join([self, more])
        both.word[len(self.word) :] = self._numbers_of(more)[more.word]
        lengths = np.diff(both.starts)[rows]
        entries = spans(both.starts[rows], lengths)
        word = both.word[entries]
        used = np.zeros(len(both.word_term), np.bool_)
        used[word] = True
        spelt = Ragged(both.word_starts, both.word_bytes).take(np.flatnonzero(used))
        renumbered = (used.cumsum(dtype=np.int32) - 1)[word]
        starts = np.append(0, lengths.cumsum())
        return Counts(starts, renumbered, both.count[entries], both.word_term[used], spelt.starts, spelt.values)

    def _numbers_of(self, more: Counts) -> Ints:
        """The number that each word of `more` has here, or else its place after this table's words."""
        suspects = np.flatnonzero(np.isin(self.word_term, more.word_term)).tolist()
        known = {(int(self.word_term[word]), self.spelling(word)): word for word in suspects}
        past = len(self.word_term)
        return np.array(
            [known.get((term, more.spelling(word)), past + word) for word, term in enumerate(more.word_term.tolist())],
            np.int32,
        )


def _vocabulary(words: Collection[tuple[int, bytes]]) -> tuple[Ints, Ints, Ints]:
    spelt = [spelling for _, spelling in words]
    terms = np.array([term for term, _ in words], np.int64)
    return terms, np.cumsum([0, *map(len, spelt)]), np.frombuffer(b"".join(spelt), np.uint8)


def plain(arrays: Arrays) -> Arrays:
    """Slicing a memory map is slow, and a plain view of it is not."""
    return {name: np.asarray(array) for name, array in arrays.items()}


def count_terms(corpus: Corpus, previous: Arrays) -> tuple[Counts, Ints]:
    """The corpus's counts and digests. `previous` is empty, or holds the last ones."""
    changes = Changes(previous, (VERSION, corpus.languages))
    shared = {"languages": np.array(corpus.languages, np.str_), "version": np.array(repr(VERSION))}
    results = spread(Work(step_from(shared), "analysis", shared), as_shards(changes.scan(corpus)))
    counts = Counts.merge(Counts(**result) for result in results)
    if "digests" in previous:
        counts = Counts(**part("counts", plain(previous))).spliced(counts, changes.rows)
    return counts, changes.digests


def step_from(shared: Arrays) -> Step:
    if str(shared["version"]) != repr(VERSION):
        raise RuntimeError(f"The rebuild analyses text by version {shared['version']}, and this host by {VERSION}.")
    analyse = analyser(tuple(shared["languages"].tolist())).analyse

    def step(shard: Arrays) -> Arrays:
        counts = Counts.of(map(analyse, documents_of(shard)))
        return {field.name: getattr(counts, field.name) for field in fields(counts)}

    return step
