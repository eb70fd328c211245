import pytest
from django.conf.global_settings import LANGUAGES
from hypothesis import given, settings
from hypothesis import strategies as st

from recommender.core.data import Document
from recommender.core.text.words import MAX_COUNT, MAX_TERMS, analyser


def analyse(*fields, tags=(), languages="en"):
    return analyser(tuple(languages.split())).analyse(Document(fields, tags))


@pytest.mark.parametrize(
    ("languages", "one", "other"),
    [
        ("en-us", "Running", "runs"),
        ("en", "Café", "cafe"),
        ("en", "Łódź", "lodz"),
        ("en", "ＰＹＴＨＯＮ", "python"),
        ("de", "Häuser", "Haus"),
        ("de", "Straße", "STRASSE"),
        ("fr", "l'élection", "elections"),
        ("pt-br", "Eleições", "eleicoes"),
        ("es", "canciones", "canción"),
        ("ru", "книги", "книгой"),
        ("nb", "bilene", "bil"),
        ("en de", "Zeitungen", "Zeitung"),
        ("ja", "ｶﾒﾗ", "カメラ"),
    ],
)
def test_forms_of_a_word_give_one_term(languages, one, other):
    terms = analyse(one, languages=languages).terms
    assert len(terms) == 1
    assert terms == analyse(other, languages=languages).terms


@pytest.mark.parametrize(("one", "other"), [("C++", "C#"), ("काम", "कम"), ("ข้าว", "ข่าว"), ("パン", "バン")])
def test_different_words_stay_apart(one, other):
    assert len(analyse(f"{one} {other}").terms) == 2


@pytest.mark.parametrize(
    ("languages", "text", "words"),
    [
        ("en", "The cat isn't on [my mat](https://example.com/rug)", "cat mat"),
        ("en fr", "The car is in the garage", "car garage"),
        ("en fr", "Il reste dans le garage car il pleut", "reste garage pleut"),
        ("en de", "It is in the box that we had. Es ist die Kiste, und wir hatten sie", "box Kiste"),
        ("en", "我们研究神经网络的历史", "研究 神经 网络 历史"),
        ("en", "東京の天気とニューラルネットワークとPython", "東京 天気 ニューラルネットワーク Python"),
        ("en", "ฟุตบอลและอาหารของญี่ปุ่น", "ฟุตบอล อาหาร ญี่ปุ่น"),
    ],
)
def test_keywords_are_whole_words_that_say_something(languages, text, words):
    assert sorted(analyse(text, languages=languages).words) == sorted(words.split())


def test_a_korean_word_matches_under_another_particle():
    assert set(analyse("학교에서").terms) & set(analyse("학교를").terms)


def test_the_title_counts_double():
    analysis = analyse("comet", "planet")
    assert dict(zip(analysis.words, analysis.counts, strict=True)) == {"comet": 2, "planet": 1}


def test_a_tag_matches_its_other_spellings_and_its_words_match_text():
    tagged = set(analyse(tags=("neural-networks",)).terms)
    assert tagged == set(analyse(tags=("Neural Network",)).terms)
    assert tagged > set(analyse("neural network").terms)
    assert analyse(tags=("History of Rome",)).words == ("History of Rome", "History", "Rome")


def test_a_long_text_does_not_crowd_out_its_tags():
    text = " ".join(f"word{number} " * 3 for number in range(2 * MAX_TERMS))
    assert "astronomy" in analyse(text, tags=("astronomy",)).words


def test_every_language_of_django_is_accepted():
    assert all(analyse("zebra", languages=code).words == ("zebra",) for code, _ in LANGUAGES)


TEXT = st.text(st.characters() | st.sampled_from("学习のカーำ้ก한𠮷 <&#+\u0301\ud800"), max_size=80)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXT, TEXT, TEXT)
def test_any_document_gives_distinct_terms_that_can_be_stored(title, body, tag):
    terms, words, counts = analyse(title, body, tags=(tag,), languages="en tr ar")
    assert len(set(terms)) == len(words) == len(counts)
    assert all(word.encode() for word in words)
    assert all(0 < count <= MAX_COUNT for count in counts)
