"""One document to its terms. A term is a 64-bit hash of a word's stem, or of a whole tag."""

import threading
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from hashlib import blake2b
from importlib.resources import files
from operator import itemgetter
from typing import NamedTuple

import regex
import Stemmer
from icu4py.breakers import WordBreaker

from recommender.core.data import Document
from recommender.core.text.markup import plain_text

# Stored analyses are reused only under the same version, so raise it with any change to what `analyse` returns.
VERSION = 3, Stemmer.version()

MAX_TERMS = 128  # the most frequent terms of a document's text
MAX_WORD = 60  # characters; anything longer is not a word
MAX_TAGS = 100
MAX_COUNT = 255
TITLE_COUNT = 2  # a word of the first field counts as this many of the others
SECOND_LANGUAGE = 5  # so many stop words of another language show that a document is partly in it
WORDS_PER_TAG = 100  # a tag counts once more for each so many words, or a long text would drown it

SCRIPTS = {
    # ICU would cut up a loanword that its dictionary lacks, and a run of Katakana is nearly always one word.
    "katakana": r"\p{Katakana}ーｰﾞﾟ",
    "hangul": r"\p{Hangul}",
    "unspaced": r"\p{Han}々\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}",
}
LETTER = rf"[[\p{{L}}\p{{N}}]--[{''.join(SCRIPTS.values())}]]"
RUN = regex.compile(
    rf"(?P<spaced>{LETTER}(?:{LETTER}|\p{{M}})*+(?:(?:\+\+|#)(?!\w))?)|"
    + "|".join(rf"(?P<{name}>[[{script}]&&[\p{{L}}\p{{M}}]]+)" for name, script in SCRIPTS.items()),
    regex.V1,
)
PUNCTUATION = ',;!?()"'  # none of it is part of a word or begins an address
HAN = regex.compile(r"\p{Han}")
GRAMMAR = regex.compile(r"\p{Hiragana}{1,3}")  # Japanese particles and endings
ADDRESS = regex.compile(r"(?:https?://|\bwww\.)[!-~]*")
# In other scripts, such as Devanagari, a combining mark is a vowel or makes another letter.
ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}е])\p{M}+")
STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
NORWEGIAN = {"nb": "no", "nn": "no"}


# The term, the word as written, and the word in lower case. A named tuple is slower to make and to unpack.
Token = tuple[int, str, str]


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


@cache
def stop_lists() -> dict[str, frozenset[str]]:
    lines = files(__package__).joinpath("stop_words.txt").read_text("utf-8").splitlines()
    lists: dict[str, frozenset[str]] = {}
    for code, *words in (line.split() for line in lines if not line.startswith("#")):
        lists[code] = lists.get(code, frozenset()).union(words)
    return lists


class Analyser:
    """Finds terms for a site's languages. A word gives the same term wherever it stands."""

    def __init__(self, languages: tuple[str, ...]) -> None:
        bare = (regex.split("[-_]", language.lower())[0] for language in languages)
        codes = dict.fromkeys(NORWEGIAN.get(code, code) for code in bare)
        self._stemmers: list[Stemmer.Stemmer] = []
        for code in codes:
            with suppress(KeyError):  # Snowball lacks the language
                self._stemmers.append(Stemmer.Stemmer(code, 0))
        self._stemming = threading.Lock()  # a stemmer has state
        self._stop_lists = [stop_lists()[code] for code in codes if code in stop_lists()]
        self._chunk_tokens = lru_cache(50_000)(self._tokens)
        self._token = lru_cache(50_000)(self._new_token)
        self._tag_tokens = lru_cache(20_000)(self._new_tag_tokens)

    def analyse(self, document: Document) -> Analysis:
        found: list[tuple[Token, int]] = []
        for at, field in enumerate(document.fields):
            worth = TITLE_COUNT if at == 0 and len(document.fields) > 1 else 1
            found += [
                (token, count * worth)
                for chunk, count in Counter(plain_text(field).split()).items()
                for token in (self._chunk_tokens(chunk) if len(chunk) <= MAX_WORD else self._tokens(chunk))
            ]
        stop_words = self._stop_words(token for token, _ in found)
        words: dict[int, str] = {}
        totals: dict[int, int] = {}
        for (term, word, lowered), count in found:
            if lowered in stop_words:
                continue
            if term in totals:
                totals[term] += count
            else:
                words[term], totals[term] = word, count
        kept = dict(sorted(totals.items(), key=itemgetter(1), reverse=True)[:MAX_TERMS])
        tag_count = 1 + sum(totals.values()) // WORDS_PER_TAG
        for tag in sorted(set(document.tags))[:MAX_TAGS]:
            for term, word, _ in self._tag_tokens(tag[: 2 * MAX_WORD]):
                words.setdefault(term, word)
                kept[term] = kept.get(term, 0) + tag_count
        counts = [count if count < MAX_COUNT else MAX_COUNT for count in kept.values()]
        return Analysis(tuple(kept), tuple(map(words.__getitem__, kept)), tuple(counts))

    def _stop_words(self, tokens: Iterable[Token]) -> frozenset[str]:
        """Those of the document's own language, since "car" and "war" are stop words only in French and German."""
        if len(self._stop_lists) == 1:
            return self._stop_lists[0]
        words = {lowered for _, _, lowered in tokens}
        present = [stop_list & words for stop_list in self._stop_lists]
        best = max(present, key=len, default=frozenset())
        # A story holds its translations too.
        return best.union(*(other for other in present if len(other - best) >= SECOND_LANGUAGE))

    def _new_tag_tokens(self, tag: str) -> tuple[Token, ...]:
        """A tag's words, which match text too, and the whole of it, which matches only the same tag."""
        tag = " ".join(plain_text(tag).split())
        if not tag:
            return ()
        whole = " ".join(self._stem(run[0]) for run in RUN.finditer(tag)) or tag
        tokens = self._tokens(tag)
        stop_words = self._stop_words(tokens)
        return (_term_of(f"#{whole}"), tag, ""), *(token for token in tokens if token[2] not in stop_words)

    def _tokens(self, text: str) -> tuple[Token, ...]:
        if (word := text.strip(PUNCTUATION)).isascii() and word.isalnum():  # most words need no patterns
            return tuple(self._run_tokens(word, "spaced"))
        runs = RUN.finditer(ADDRESS.sub(" ", text))
        return tuple(token for run in runs for token in self._run_tokens(run[0], run.lastgroup))

    def _run_tokens(self, run: str, script: str | None) -> Iterator[Token]:
        if script == "unspaced":
            for word in WordBreaker(run, "und"):  # ICU picks its dictionary by the script
                telling = (1 < len(word) <= MAX_WORD or HAN.fullmatch(word)) and not GRAMMAR.fullmatch(word)
                if telling and word not in stop_lists()["unspaced"]:
                    yield self._token(word)
        elif 1 < len(run) <= MAX_WORD:
            if script == "hangul":  # particles are joined to the word, so pairs of syllables stand in for a stem
                yield from ((_term_of(run[at : at + 2]), run, run) for at in range(len(run) - 1))
            else:
                yield self._token(run)

    def _new_token(self, word: str) -> Token:
        return _term_of(self._stem(word)), word, word.lower()

    def _stem(self, word: str) -> str:
        """The shortest stem in any of the languages. Stemmers need the accents, but writers leave them out."""
        spellings = dict.fromkeys([fold(word), word.lower()])
        with self._stemming:
            stems = [stemmer.stemWord(spelling) for stemmer in self._stemmers for spelling in spellings]
        return min((fold(stem) for stem in stems if len(stem) > 1), key=len, default=fold(word))


@cache
def analyser(languages: tuple[str, ...]) -> Analyser:
    return Analyser(languages)


def _term_of(stem: str) -> int:
    return int.from_bytes(blake2b(stem.encode(), digest_size=8).digest(), signed=True)
