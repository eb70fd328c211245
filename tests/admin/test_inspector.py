import numpy as np
import pytest
from django.contrib.admin.models import LogEntry

from recommender import shortcuts
from recommender.models import Like, Rule
from recommender.registry import get_recommender
from recommender.serving.current import current_stage
from tests.admin.pages import LABEL, inspect, url, words
from tests.site.models import Article, Book, User
from tests.site.planted import WORDS, article, listed, pks, reader


def shown(response):
    return [int(entry["mark"][1:]) for entry in response.context["found"].entries]


def why_not(client, pk, **query):
    return inspect(client, missing=f"#{pk}", **{"reader": "reader1", **query}).context["explanation"]["answer"]


def test_a_readers_list_is_the_served_one_with_its_shares_and_keywords(built, boss):
    response = inspect(boss, reader="READER1")
    found = response.context["found"]
    assert shown(response) == listed(reader(1), 10)
    for entry in found.entries:
        assert sum(float(part["width"][:-1]) for part in entry["strip"]) == pytest.approx(100, abs=0.5)
    assert found.keywords[0]["word"] in WORDS[1]
    assert "the latest 8 of 8" in words(response) and "Similar readers" in words(response)
    assert shown(inspect(boss, reader="r1@example.com", strategy="newest")) == listed(reader(1), 10, strategy="newest")
    assert shown(inspect(boss, reader="1", item="2")) == listed(reader(1), 10, near=article(2))


def test_an_items_list_has_shares_that_add_up_to_its_scores(built, staff):
    response, similar = inspect(staff("view_dashboard"), item="n2n"), shortcuts.similar(article(2))
    assert shown(response) == pks(similar)
    assert "Same readers" in words(response) and response.context["found"].keywords
    stage = current_stage(get_recommender(LABEL))
    page, *rows = stage.index.rows([str(pk) for pk in [2, *pks(similar)]])
    shares = stage.lineup.scorer("auto").similar_shares(page, np.array(rows))
    assert sum(shares.values()) == pytest.approx([entry.score for entry in similar], rel=1e-4)


def test_it_works_with_no_build_and_with_no_items(planted, boss):
    assert len(shown(inspect(boss))) == len(shown(inspect(boss, reader="reader1", item="5", missing="6"))) == 10
    assert "There is nothing to list" in words(inspect(boss, model="site.book", reader="reader1"))


def test_every_reason_for_not_being_listed(built, boss, declare):
    first, second, *_ = listed(reader(1), 10)
    Article.objects.filter(pk=0).update(is_draft=True)
    Article.objects.filter(pk=3).update(members_only=True)
    Article.objects.filter(pk=6).update(language="de")
    Article.objects.filter(pk__in=[first, second]).update(story="twins")
    shortcuts.dislike(reader(1), article(9))
    Rule.objects.create(label=LABEL, action="block", key="12")
    Rule.objects.create(label=LABEL, action="pin", key=str(min(first, second)))
    declare(
        story_field="story",
        restrict=lambda self, rows, reader: rows.filter(members_only=False),
        filter_candidates=lambda self, rows, reader: rows.filter(language="en"),
    )
    shortcuts.rebuild(Article)
    expected = {
        0: "get_queryset()",
        3: "restrict()",
        6: "filter_candidates()",
        9: "history (disliked)",
        12: "blocks it",
    }
    expected |= {min(first, second): "listed, in place 1", 15: "others score higher: it takes place"}
    assert {pk: phrase for pk, phrase in expected.items() if phrase not in why_not(boss, pk)} == {}
    assert "the item on the page" in why_not(boss, 15, item="15")
    assert "Block: never list" in words(inspect(boss)) and article(12).title in words(inspect(boss))


def test_a_rule_for_letters_alone_is_shown_as_such_and_marks_no_entry(built, boss):
    first = listed(reader(1), 1)[0]
    Rule.objects.create(label=LABEL, action="block", key=str(first), in_pages=False)
    response = inspect(boss, reader="reader1")
    assert "Block: never list · in letters only" in words(response)
    assert (shown(response)[0], response.context["found"].entries[0]["rules"]) == (first, [])


def test_it_explains_the_signals_that_it_names(built, boss):
    assert "Similar readers Chosen by readers with the same taste" in words(inspect(boss, reader="reader1"))


def test_another_version_of_the_story_is_listed(planted, boss, declare):
    Article.objects.filter(pk__in=[0, 3]).update(story="twins")
    Rule.objects.create(label=LABEL, action="pin", key="0")
    declare(story_field="story")
    shortcuts.rebuild(Article)
    assert "Another version" in why_not(boss, 3)


def test_several_matches_are_offered_and_bad_text_matches_nothing(built, boss):
    User.objects.create(pk=500, username="7")
    response = inspect(boss, reader="7")
    assert [name for _, name in response.context["form"].choices] == ["reader7 (#7)", "7 (#500)"]
    assert boss.get(f"{url('inspector')}?{response.context['form'].choices[1][0]}").context["found"].user.pk == 500
    for text in "nobody", "9" * 40, "x" * 5000, "%", "a\0b":
        assert set(inspect(boss, reader=text, item=text).context["form"].errors) == {"reader", "item"}


def test_titles_and_keys_stay_text(db, boss):
    key = '"><b>/?&#'
    shortcuts.like(reader(1), Book.objects.create(pk=key, title="<script>alert(1)</script>"))
    pages = [
        inspect(boss, model="site.book", reader="1", item=f"#{key}", missing=key),
        boss.get(url("like_changelist")),
    ]
    for response in [*pages, inspect(boss, model="site.book")]:
        assert (
            "&lt;script&gt;alert" in response.text
            and "<script>alert" not in response.text
            and "<b>" not in response.text
        )


def test_a_history_takes_its_own_permission(built, staff):
    viewer, trusted = staff("view_dashboard"), staff("view_dashboard", "view_reader_history")
    assert inspect(viewer, reader="reader1").status_code == 403
    assert viewer.get(url("export_reader"), {"user": 1}).status_code == 403
    assert "reader59" not in inspect(viewer).text and "reader59" in inspect(trusted).text
    assert url("erase_reader") not in inspect(trusted, reader="reader1").text
    assert trusted.post(f"{url('erase_reader')}?user=1").status_code == 403


def test_export_and_erasure(built, boss):
    export = boss.get(url("export_reader"), {"user": 1})
    assert export.json() == shortcuts.export_reader(reader(1)) and len(export.json()["likes"]) == 8
    assert "attachment" in export["Content-Disposition"] and "no-store" in export["Cache-Control"]

    erase = f"{url('erase_reader')}?user=1"
    assert "Erase the 8 likes, ratings and reads of reader1?" in words(boss.get(erase))
    assert Like.objects.for_user(reader(1)).count() == 8
    assert "was erased" in words(boss.post(erase, follow=True))
    assert (Like.objects.for_user(reader(1)).count(), Like.objects.count()) == (0, 472)
    assert list(LogEntry.objects.values_list("object_repr", flat=True)) == ["user 1", "user 1"]
    assert {boss.get(url("export_reader"), {"user": bad}).status_code for bad in ("", "x", 777)} == {404}
