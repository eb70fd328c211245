import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from recommender import shortcuts
from recommender.admin import feedback
from recommender.models import Feedback, ItemKey, Like, ReaderKey
from tests.admin.pages import url, words
from tests.site.models import Video
from tests.site.planted import article, reader

LIKES = "like_changelist"


def test_each_list_has_its_own_kind_of_every_model(planted, boss):
    shortcuts.rate(reader(1), Video.objects.create(title="Moving pictures"), 4)
    shortcuts.record_read(reader(2), article(5))
    shortcuts.dislike(reader(3), article(7))
    assert "Moving pictures reader1 rated 4" in words(boss.get(url("rating_changelist")))
    assert f"{article(5).title} reader2 read" in words(boss.get(url("read_changelist")))
    likes = boss.get(url(LIKES))
    assert f"{article(7).title} reader3 disliked" in words(likes) and likes.context["cl"].result_count == 481


@pytest.mark.parametrize("value", [3.25, 0.5, 10])
def test_a_rating_is_shown_as_it_was_given(planted, boss, declare, value):
    declare(rating_scale=(0, 10), rating_step=0.25)
    shortcuts.rate(reader(1), article(0), value)
    assert f"reader1 rated {value} " in words(boss.get(url("rating_changelist")))


def test_a_full_page_costs_no_more_queries_than_one_row(planted, boss):
    def queries(name):
        with CaptureQueriesContext(connection) as captured:
            boss.get(url(name))
        return len(captured)

    shortcuts.record_read(reader(2), article(5))
    assert queries(LIKES) == queries("read_changelist")


@pytest.mark.parametrize("recent_ids", [10, 100])
def test_only_the_latest_rows_are_listed_or_deleted_together(planted, boss, monkeypatch, recent_ids):
    monkeypatch.setattr(feedback, "RECENT_IDS", recent_ids)
    monkeypatch.setattr(feedback, "MOST_ROWS", 60)
    latest = list(Like.objects.order_by("-pk")[:60])
    assert list(boss.get(url(LIKES), {"p": 2}).context["cl"].result_list) == latest[50:]
    chosen = {"action": "delete_selected", "select_across": 1, "_selected_action": latest[0].pk, "index": 0}
    assert dict(boss.post(url(LIKES), chosen).context["model_count"]) == {"likes": 60}
    boss.post(url(LIKES), {"action": "delete_selected", "_selected_action": latest[0].pk, "post": "yes"})
    assert Like.objects.count() == 479


def test_search_by_item_and_by_reader(planted, boss):
    assert set(boss.get(url(LIKES), {"q": "n7n"}).context["cl"].result_list) == set(Like.objects.for_item(article(7)))
    assert set(boss.get(url(LIKES), {"q": "reader7"}).context["cl"].result_list) == set(
        Like.objects.for_user(reader(7))
    )
    assert boss.get(url(LIKES), {"q": "nothing\0"}, follow=True).status_code == 200


def test_without_the_permission_no_row_can_be_tied_to_a_reader(planted, staff):
    clerk, row = staff("view_like"), Like.objects.last()
    assert "reader59" not in clerk.get(url(LIKES)).text
    assert clerk.get(url(LIKES), {"q": "reader7"}).context["cl"].result_count == 0
    for lookup in "reader_key", "reader_key__key", "reader_key__id__exact":
        assert clerk.get(url(LIKES), {lookup: 7}).status_code == 400
    assert "user 59" not in words(clerk.get(f"{url(LIKES)}{row.pk}/change/"))


def test_visitors_and_models_that_are_gone(db, boss):
    visitor, gone = (
        ReaderKey.objects.create(key="secret", is_visitor=True),
        ItemKey.objects.create(label="old.post", key="3"),
    )
    Feedback.objects.create(reader_key=visitor, item_key=gone, kind=1, value=1, timestamp=0)
    response = boss.get(url(LIKES))
    assert "old.post 3 a visitor liked" in words(response) and "secret" not in response.text
