from urllib.parse import quote

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import resolve

from recommender.models import AnonymousReads, Like, Rating, Read
from recommender.web.guards import MAX_BODY_BYTES, MAX_IDS
from tests.site.models import Article, Book
from tests.site.planted import article, reader

LIKE, RATING, READ = (f"site.article/0/{name}/" for name in ("like", "rating", "read"))
SECRET = "s" * 32


def test_like_dislike_and_clear(api):
    client, before = api(100), Like.objects.for_item(article(0)).count()
    answers = [client.put(LIKE, {"value": value}).json() for value in (True, True, False)] + [
        client.delete(LIKE).json()
    ]
    assert [(each["likes"] - before, each["dislikes"], each["mine"]["like"]) for each in answers] == [
        (1, 0, True),
        (1, 0, True),
        (0, 1, False),
        (0, 0, None),
    ]


def test_rate_and_clear(api, declare):
    declare(rating_scale=(0, 5), rating_step=0.5)
    api(101).put(RATING, {"value": "4.5"}, format="multipart")
    answer = api(100).put(RATING, {"value": 0}).json()
    assert (answer["rating_count"], answer["rating_mean"], answer["mine"]["rating"]) == (2, 2.25, 0)
    assert api(100).get("site.article/0/feedback/").json() == answer
    assert api(100).delete(RATING).json()["mine"] == {"like": None, "rating": None}


@pytest.mark.parametrize("path", [LIKE, RATING])
def test_bad_bodies_store_nothing(api, path):
    bodies = ["", "{", "[1]", "null", '{"value": NaN}', '{"value": 1e999}', '{"value": "4"}', "[" * 100_000, b"\xff"]
    client = api(100)
    for body in [*bodies, '{"value": "\\ud800"}', '{"value": %s}' % ("9" * 400), '{"value": 0}']:
        assert client.put(path, body, content_type="application/json").status_code == 400, body[:20]
    assert client.put(path, "4", content_type="text/plain").status_code == 415
    assert client.put(path, {"value": 4, "padding": "x" * MAX_BODY_BYTES}).status_code == 413
    assert client.get(path).status_code == 405
    assert not Like.objects.for_user(reader(100)) and not Rating.objects.exists()


@pytest.mark.parametrize("key", ["a/b", "a/like", "🌱 ü?#%", "a,b", "x" * 255])
def test_any_text_is_a_key(api, key):
    Book.objects.create(pk=key)
    client = api(1)
    assert client.put(f"site.book/{quote(key)}/like/", {"value": True}).json()["likes"] == 1
    assert client.ids("site.book/feedback/", ids=[key, "other"]) == [key]
    assert client.get(f"site.book/{quote(key.upper())}/feedback/").status_code == 404


def test_feedback_of_many_costs_the_same_for_any_number(api):
    Article.objects.filter(pk=2).update(is_draft=True)
    client, costs = api(1), []
    for ids in (range(5), range(50)):
        with CaptureQueriesContext(connection) as queries:
            assert client.ids("site.article/feedback/", ids=",".join(map(str, ids))) == [str(x) for x in ids if x != 2]
        costs.append(len(queries))
    assert costs[0] == costs[1]
    for query in ({}, {"ids": "x"}, {"ids": "1," * (MAX_IDS + 1)}):
        assert client.get("site.article/feedback/", query).status_code == 400


def test_a_visitors_read_is_counted_without_a_cookie(api):
    client = api(enforce_csrf_checks=True)
    assert client.put(LIKE, {"value": True}).status_code == 403
    assert client.post(READ).status_code == 204
    assert AnonymousReads.objects.get().count == 1 and not client.cookies


@pytest.mark.parametrize(
    "headers, counts",
    [
        ({"User-Agent": "Mozilla/5.0 (compatible; bingbot/2.0)"}, False),
        ({"User-Agent": "facebookexternalhit/1.1"}, False),
        ({"Sec-Purpose": "prefetch;prerender"}, False),
        ({"X-Purpose": "preview"}, False),
        ({"User-Agent": "Mozilla/5.0 (Linux; Android 12; CUBOT P80) Chrome/120"}, True),
    ],
)
def test_only_a_person_reads(api, headers, counts):
    assert api(1).post(READ, headers=headers).status_code == 204
    assert Read.objects.exists() == counts


def test_no_read_without_consent(api, declare):
    declare(may_track=lambda self, request: "consent" in request.COOKIES)
    client = api(1)
    assert client.post(READ).status_code == 204 and not Read.objects.exists()
    client.cookies["consent"] = "yes"
    assert client.post(READ).status_code == 204 and Read.objects.exists()


@pytest.mark.parametrize("pk", [None, 100])
def test_every_write_of_a_session_needs_its_token(api, declare, pk):
    declare(allow_anonymous=True)
    client = api(pk, enforce_csrf_checks=True)
    client.cookies["csrftoken"] = SECRET
    writes = [("put", LIKE), ("delete", RATING), ("post", READ), ("post", "events/"), ("delete", "me/data/")]
    for method, path in writes:
        assert getattr(client, method)(path, {"value": True}).status_code == 403, path
        assert getattr(client, method)(path, {"value": True}, headers={"X-CSRFToken": SECRET}).status_code < 300, path


def test_a_visitors_feedback_follows_them_into_their_account(api, declare):
    declare(allow_anonymous=True)
    client = api()
    client.put(LIKE, {"value": True})
    assert "0" not in client.ids("site.article/recommendations/", n=100)
    client.force_login(reader(100))
    assert [like.item.pk for like in Like.objects.for_user(reader(100))] == [0]


def test_a_reader_exports_and_erases_their_data(api):
    assert api().get("me/data/").status_code == api().delete("me/data/").status_code == 403
    assert len(api(1).get("me/data/").json()["likes"]) == 8
    assert api(1).delete("me/data/").status_code == 204
    assert api(1).get("me/data/").json()["likes"] == [] and len(api(2).get("me/data/").json()["likes"]) == 8


def test_writes_are_limited_for_each_reader(api, settings, time_machine):
    time_machine.move_to("2030-01-01", tick=False)
    settings.RECOMMENDER = {"WRITES_PER_MINUTE": 2}
    answers = [api(1).put(LIKE, {"value": True}) for _ in range(3)]
    assert [each.status_code for each in answers] == [200, 200, 429] and answers[2]["Retry-After"] == "60"
    assert api(2).put(LIKE, {"value": True}).status_code == 200


@pytest.mark.parametrize("path", [LIKE, READ, "events/", "me/data/", "widgets/submit/", "widgets/report/"])
def test_writes_run_outside_the_requests_transaction(path, settings):
    assert resolve(f"/recommender/{path}").func._non_atomic_requests == set(settings.DATABASES)
