"""HTML to the text that a reader sees."""

import re
import unicodedata

from selectolax.lexbor import LexborHTMLParser

# A field is read up to here: about 3,000 words.
MAX_CHARACTERS = 20_000
# Room for inlined images. Parsing is quadratic in the depth of nesting, hence the limit on tags.
MAX_MARKUP, MAX_TAGS = 2_000_000, 4_000

UNSEEN = ["script", "style", "template", "noscript", "iframe", "svg", "rt", "rp"]
# These can stand inside a word. Every other tag parts words.
INLINE_TAG = re.compile(
    r"</?(?:a|abbr|b|big|code|em|font|i|mark|nobr|s|small|span|strike|strong|sub|tt|u|wbr)"
    r"""(?:\s(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+)?/?>""",
    re.IGNORECASE,
)
# Soft hyphens, joiners and direction marks do not change a word; surrogates cannot be encoded.
INVISIBLE = re.compile("[\u00ad\u200c-\u200f\u2060\ufeff\ud800-\udfff]")


def plain_text(field: str) -> str:
    """The beginning of a field, without tags, scripts or entities."""
    text = field[:MAX_MARKUP]
    if "<" in text or "&" in text:
        markup = "<".join(INLINE_TAG.sub("", text).split("<", MAX_TAGS)[:MAX_TAGS])
        tree = LexborHTMLParser(markup.encode(errors="ignore"))
        tree.strip_tags(UNSEEN)
        text = tree.text(separator=" ", strip=True)
    return unicodedata.normalize("NFC", INVISIBLE.sub("", text[:MAX_CHARACTERS]))
