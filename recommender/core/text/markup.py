"""HTML to the text that a reader sees, in one pass whatever the input. No tree is needed for that."""

import html
import re
import unicodedata
from collections.abc import Iterator

MAX_CHARACTERS = 20_000  # of a field's text: about 3,000 words
MAX_MARKUP = 2_000_000  # room for inlined images

# Once begun, each branch runs to its end or to the end of the input, so nothing is scanned twice.
MARKUP = re.compile(
    r"""
    <!--(?:-?>|.*?(?:--!?>|\Z))
    | <(?P<unseen>script|style|template|noscript|iframe)(?=[\s/>]).*?(?:</(?P=unseen)\s*+>|\Z)
    | <r[tp]>[^<]*+  # the reading above a Japanese word
    | <[!?][^>]*+>?
    | </?(?P<name>[a-z][^\s/>]*+)(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))*+(?P<closed>>)?
    """,
    re.ASCII | re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
# These can stand inside a word. Every other tag parts words.
INLINE = {
    *("a", "abbr", "b", "big", "code", "em", "font", "i", "mark", "nobr", "rb", "rp", "rt", "ruby"),
    *("s", "small", "span", "strike", "strong", "sub", "tt", "u", "wbr"),
}
# `html.unescape` raises on a number with thousands of digits.
OVERLONG_ENTITY = re.compile(r"&#[0-9]{20,}")
# Soft hyphens, joiners and direction marks do not change a word; surrogates cannot be encoded.
INVISIBLE = re.compile("[\u00ad\u200c-\u200f\u2060\ufeff\ud800-\udfff]")


def plain_text(field: str) -> str:
    """The beginning of a field, without tags, scripts or entities."""
    pieces, room = [], MAX_CHARACTERS
    for piece in _visible(field[:MAX_MARKUP]):
        if "&" in piece:
            piece = html.unescape(OVERLONG_ENTITY.sub(" ", piece[: 10 * MAX_CHARACTERS]))
        if piece.isspace():
            pieces.append(" ")
            continue
        pieces.append(piece[:room])
        room -= len(piece)
        if room <= 0:
            break
    return unicodedata.normalize("NFC", INVISIBLE.sub("", "".join(pieces)))


def _visible(markup: str) -> Iterator[str]:
    at = 0
    for found in MARKUP.finditer(markup):
        name = found["name"]
        if name and not found["closed"] and '="' not in found[0]:
            break  # plain text, as in "x<y"
        yield markup[at : found.start()]
        if name and name.lower() not in INLINE:
            yield " "
        at = found.end()
    yield markup[at:]
