import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommender.core.text.markup import MAX_CHARACTERS, plain_text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>One</p><p>two<br>three</p>", "One two three"),
        ("<B>un</B>likely", "unlikely"),
        ("Caf&eacute; &amp; th&#233; &lt;b&gt;", "Café & thé <b>"),
        ("a<script>if (1 < 2) hide('</p>')</script> b <STYLE media=x>p {}</style >c", "a b c"),
        ("a <script>never closed", "a"),
        ("a <!-- <p>hidden</p> --> b <!--> c", "a b c"),
        ("<!DOCTYPE html><?xml x?>a", "a"),
        ("<a title=\"1 > 0\" href='>'>link</a>", "link"),
        ("<img alt=it's>a <i>b</i>'s", "a b's"),
        ("<scripture>a</scripture>", "a"),
        ("1 < 2 and x<y still", "1 < 2 and x<y still"),
        ('cut <img src="data:AAAA', "cut"),
        ("<ruby>東<rp>(</rp><rt>とう</rt></ruby><ruby>京<rt>きょう</ruby>", "東京"),
        ("hy\u00adphen cafe\u0301 \ud800", "hyphen café"),
        ("a &#" + "9" * 5000 + " b", "a b"),
    ],
)
def test_markup_gives_the_text_that_a_reader_sees(markup, text):
    assert " ".join(plain_text(markup).split()) == text


def test_a_long_field_is_read_on_its_beginning():
    assert plain_text("word " * MAX_CHARACTERS) == ("word " * MAX_CHARACTERS)[:MAX_CHARACTERS]


def test_an_inlined_image_does_not_use_up_the_limit():
    assert plain_text(f'<img src="data:{"A" * 1_000_000}">after').split() == ["after"]


@pytest.mark.parametrize("unit", ["<div>", "<a ", '<a "', "<a b='", "<a b=", "<!--", "<script>", "<script ></", "<!"])
def test_a_flood_of_broken_markup_comes_to_an_end(unit):
    assert plain_text("start " + unit * 100_000).startswith("start")


PIECES = ["<", ">", "</", "<!--", "-->", "<p", "<b", "<script", "</script>", "<rt>", "=", '"', "'", "&", "&#", "&#x"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, " ", ";", "9" * 10, "\0", "\udc00"]) | st.text(max_size=3)).map("".join))
def test_any_input_gives_text_that_can_be_stored(markup):
    assert plain_text("start " + markup).encode().startswith(b"start")


WORDS = st.text("abé<>&\"'=/", min_size=1, max_size=5)
NOISE = st.text("ab <>&'=/!", max_size=8)


def element(children):
    def write(name, value, inner):
        return f'<{name} title="{value}">{"".join(m for m, _ in inner)}</{name}>', [w for _, ws in inner for w in ws]

    return st.builds(write, st.sampled_from(["p", "DIV", "li", "x-card"]), NOISE, st.lists(children, max_size=4))


LEAVES = (
    WORDS.map(lambda word: (f" {html.escape(word)} ", [word]))
    | NOISE.map(lambda noise: (f"<!-- {noise} -->", []))
    | NOISE.map(lambda noise: (f"<script>{noise}</script>", []))
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.recursive(LEAVES, element, max_leaves=12))
def test_a_generated_page_gives_back_exactly_its_words(page):
    markup, words = page
    assert plain_text(markup).split() == words
