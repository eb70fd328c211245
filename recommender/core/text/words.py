"""One document to its terms. A term is a 64-bit hash of a stem, of a few characters, or of a whole tag."""

import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from hashlib import blake2b
from typing import NamedTuple

import regex
import Stemmer
import stopwords

from recommender.core.data import Document
from recommender.core.text.markup import plain_text

# Stored analyses are reused only under the same version, so raise it with any change to what `analyse` returns.
VERSION = 1

MAX_TERMS = 200  # the most frequent terms of a document
MAX_WORD = 60  # characters; anything longer is not a word
MAX_TAGS = 200
TITLE_COUNT = 2  # a word of the first field counts as this many of the others
MAX_COUNT = 255

UNSPACED = {
    "han": r"\p{Han}々",
    "kana": r"\p{Katakana}ーｰﾞﾟ",
    "hangul": r"\p{Hangul}",
    "hiragana": r"\p{Hiragana}",
    "thai": r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}",
}
LETTER = rf"[[\p{{L}}\p{{N}}]--[{''.join(UNSPACED.values())}]]"
RUN = regex.compile(
    rf"(?P<word>{LETTER}(?:{LETTER}|\p{{M}})*+(?:(?:\+\+|#)(?!\w))?)|"
    + "|".join(rf"(?P<{name}>[[{script}]&&[\p{{L}}\p{{M}}]]+)" for name, script in UNSPACED.items()),
    regex.V1,
)
CHARACTER = regex.compile(r"\X")
ADDRESS = regex.compile(r"\W*(?:https?://|www\.)[!-~]*")
# In other scripts, such as Devanagari, a combining mark is a vowel or makes another letter.
ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}е])\p{M}+")
STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
NORWEGIAN = {"nb": "no", "nn": "no"}


class Token(NamedTuple):
    term: int
    word: str  # as written


class Analysis(NamedTuple):
    """A document's distinct terms, the first word that gave each, and how often each occurs."""

    terms: tuple[int, ...]
    words: tuple[str, ...]
    counts: tuple[int, ...]


def fold(word: str) -> str:
    """Without case or accents."""
    if word.isascii():
        return word.lower()
    bare = ACCENTS.sub("", unicodedata.normalize("NFKD", word).casefold())
    return unicodedata.normalize("NFC", bare).translate(STROKED)


def term_of(stem: str) -> int:
    return int.from_bytes(blake2b(stem.encode(), digest_size=8).digest(), signed=True)


class Analyser:
    """Finds terms for a site's languages. A word gives the same term wherever it stands."""

    def __init__(self, languages: tuple[str, ...]) -> None:
        bare = (regex.split("[-_]", language.lower())[0] for language in languages)
        self._stemmers: list[Stemmer.Stemmer] = []
        self._stop_lists: list[frozenset[str]] = []
        for code in dict.fromkeys(NORWEGIAN.get(code, code) for code in bare):
            with suppress(KeyError):  # Snowball lacks the language
                self._stemmers.append(Stemmer.Stemmer(code, 0))
            if code in stopwords.LANGUAGE_MAPPING:
                entries = (regex.split("['’]", entry.lower()) for entry in stopwords.get_stopwords(code))
                # Words end at an apostrophe, and the "won" of "won't" is a word of its own.
                self._stop_lists.append(frozenset(piece for entry in entries for piece in entry) - {"won"})
        self._stemming = threading.Lock()  # a stemmer has state
        self._cached_tokens = lru_cache(50_000)(self._tokens)

    def analyse(self, document: Document) -> Analysis:
        counts: dict[Token, int] = {}
        tags = [" ".join(plain_text(tag).split())[: 2 * MAX_WORD] for tag in sorted(set(document.tags))[:MAX_TAGS]]
        texts = [*map(plain_text, document.fields), " ".join(tags)]
        for at, text in enumerate(texts):
            is_title = at == 0 and len(document.fields) > 1
            for chunk, count in Counter(text.split()).items():
                for token in self._cached_tokens(chunk) if len(chunk) <= MAX_WORD else self._tokens(chunk):
                    counts[token] = counts.get(token, 0) + count * (TITLE_COUNT if is_title else 1)
        stop_words = self._stop_words({token.word.lower() for token in counts})
        kept = [(token, count) for token, count in counts.items() if token.word.lower() not in stop_words]
        kept += [(token, 1) for tag in tags for token in self._whole_tag(tag)]
        words: dict[int, str] = {}
        totals: dict[int, int] = {}
        for (term, word), count in kept:
            words.setdefault(term, word)
            totals[term] = totals.get(term, 0) + count
        terms = tuple(sorted(totals, key=totals.__getitem__, reverse=True)[:MAX_TERMS])
        return Analysis(terms, tuple(words[t] for t in terms), tuple(min(totals[t], MAX_COUNT) for t in terms))

    def _stop_words(self, words: set[str]) -> frozenset[str]:
        """The list that fits the document best, since "car" and "war" are stop words only in French and German."""
        return max(
            self._stop_lists,
            key=lambda stop_list: len(words & stop_list) + (stop_list is self._stop_lists[0]),
            default=frozenset(),
        )

    def _whole_tag(self, tag: str) -> list[Token]:
        runs = [self._stem(run[0]) for run in RUN.finditer(tag)]
        return [Token(term_of("#" + " ".join(runs)), tag)] if runs else []

    def _tokens(self, chunk: str) -> tuple[Token, ...]:
        """The tokens of some text without spaces."""
        address = ADDRESS.match(chunk)
        runs = RUN.finditer(chunk, address.end() if address else 0)
        return tuple(Token(term_of(stem), word) for run in runs for stem, word in self._stems(run[0], run.lastgroup))

    def _stems(self, run: str, script: str | None) -> Iterator[tuple[str, str]]:
        if script == "word":
            if 1 < len(run) <= MAX_WORD:
                yield self._stem(run), run
            return
        characters = CHARACTER.findall(run)
        size = 3 if script == "thai" else 2
        grams = ["".join(characters[at : at + size]) for at in range(len(characters) - size + 1)]
        if not grams and script != "hiragana":  # alone, that is a particle
            grams = [run]
        # A run of Katakana or Hangul is one word, which reads better than a piece of it.
        whole = script in ("kana", "hangul") and len(run) <= MAX_WORD
        yield from ((fold(gram), run if whole else gram) for gram in grams if len(gram) <= MAX_WORD)

    def _stem(self, word: str) -> str:
        """The shortest stem in any of the languages. Stemmers need the accents, but writers leave them out."""
        spellings = dict.fromkeys([fold(word), word.lower()])
        with self._stemming:
            stems = [stemmer.stemWord(spelling) for stemmer in self._stemmers for spelling in spellings]
        return min((fold(stem) for stem in stems if len(stem) > 1), key=len, default=fold(word))


@cache
def analyser(languages: tuple[str, ...]) -> Analyser:
    return Analyser(languages)
