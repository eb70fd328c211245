import csv

import pytest
from django.core import mail
from django.core.management import CommandError
from django.db.models import Sum

from recommender.models import Delivery, Issue, Tally
from recommender.newsletter import composing, is_unsubscribed, unsubscribe
from tests.newsletter.letters import EVERYONE, run, send
from tests.site.models import Article, User
from tests.site.planted import reader


@pytest.fixture
def export(tmp_path):
    def export(*arguments, issue="one"):
        run(f"--csv={tmp_path / 'letters.csv'}", *arguments, issue=issue)
        with open(tmp_path / "letters.csv", encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return export


def titles(row):
    return {title for name, title in row.items() if name.startswith("title_")}


def test_a_row_for_each_letter_with_links_that_work(export, client):
    unsubscribe(reader(5), Article)
    rows = export("--n=2")
    assert [row["email"] for row in rows] == EVERYONE[:5]
    assert list(rows[0])[:7] == ["email", "language", "strategy", "unsubscribe_url", "title_1", "url_1", "link_1"]
    article = Article.objects.get(title=rows[1]["title_2"])
    assert rows[1]["url_2"] == f"https://example.com/article/{article.pk}/"
    assert client.get(rows[1]["link_2"]).url == article.get_absolute_url()
    client.post(rows[1]["unsubscribe_url"])
    assert is_unsubscribed(reader(1), Article)
    assert not mail.outbox


def test_cells_stay_text_and_short_letters_are_padded(export, declare):
    Article.objects.update(is_draft=True)
    Article.objects.create(pk=100, title='=HYPERLINK("x"),\nmore')
    User.objects.filter(pk=0).update(email="+plus@example.com")
    declare(get_url=lambda *_: "javascript:alert(1)")
    row = export()[0]
    assert (row["email"], row["title_1"]) == ("'+plus@example.com", '\'=HYPERLINK("x"), more')
    assert (row["url_1"], row["title_5"], row["link_5"]) == ("", "", "")


def test_writing_again_gives_the_same_file_and_the_next_issue_repeats_nothing(built, export):
    first = export()
    assert export() == first
    assert Tally.objects.aggregate(Sum("shown")) == {"shown__sum": 6}
    for one, two in zip(first, export("--since=2001-01-01", issue="two"), strict=True):
        assert len(titles(one) | titles(two)) == 10


def test_a_written_issue_can_still_be_sent_but_a_sent_one_is_not_written(export):
    export()
    assert len(send()) == 6
    assert Tally.objects.aggregate(Sum("shown")) == {"shown__sum": 6}
    assert export() == []
    assert send() == {}


def test_a_file_that_cannot_be_written_starts_nothing(tmp_path):
    with pytest.raises(CommandError, match="cannot be written"):
        run(f"--csv={tmp_path / 'missing' / 'letters.csv'}")
    assert not Issue.objects.exists()


def test_a_file_that_fails_halfway_marks_nothing_as_written(export, declare, monkeypatch, tmp_path):
    def get_language(self, user):
        if user.pk == 4:
            raise KeyError(user.pk)

    monkeypatch.setattr(composing, "USERS_PER_CHUNK", 2)
    declare(get_language=get_language)
    with pytest.raises(KeyError):
        export()
    assert not list(tmp_path.iterdir())
    assert not Delivery.objects.exists() and not Tally.objects.exists()


def test_a_comma_in_the_sites_address_stays_in_its_cell(export, monkeypatch):
    monkeypatch.setattr("recommender.newsletter.links.reverse", lambda name, args: "/a,b/token/")
    row = export()[0]
    assert None not in row
    assert "/a%2Cb/" in row["unsubscribe_url"] and "/a%2Cb/" in row["link_5"]
