"""Many requests at once, through the app's views and through a site's own."""

import random
import shutil
import threading
import time
from functools import partial

import pytest
from django.db import transaction
from django.db.models import Sum
from django.test import Client

from recommender import shortcuts
from recommender.building import storage
from recommender.models import AnonymousReads, Like, Rating, ReaderKey
from tests.files.samples import run, write
from tests.pages.conftest import Visitor
from tests.production.threads import at_once
from tests.production.urls import ENTRIES, ENTRY
from tests.rest.conftest import Api
from tests.site.models import Article
from tests.site.planted import article, plant, reader

pytestmark = pytest.mark.django_db(transaction=True)


def succeeds(answer):
    assert answer.status_code in (200, 303), answer.text


@pytest.mark.parametrize("door", ["REST", "form", "the site's view"])
def test_twenty_first_likes_at_once_are_one_like(either_way, door):
    Article.objects.create(pk=0)

    def tab():
        if door == "form":
            client = Visitor(1)
            client.cookies["csrftoken"] = token = "t" * 32
            return partial(client.press, html, like="true", csrfmiddlewaretoken=token)
        return partial(Api(1).put, "site.article/0/like/" if door == "REST" else "/article/0/like/", {"value": True})

    html = Visitor(2).page()
    for answer in at_once(*(tab() for _ in range(20))):
        succeeds(answer)
    assert [like.user.pk for like in Like.objects.all()] == [1]
    assert ReaderKey.objects.filter(key="1").count() == Api().get("site.article/0/feedback/").json()["likes"] == 1


def test_the_first_anonymous_reads_of_an_hour_all_count(either_way):
    Article.objects.create(pk=0)
    succeeds(Visitor(1).get("/article/0/"))  # so that the visitors do not queue for the item's key
    at_once(*(partial(Client(headers={"User-Agent": f"browser {n}"}).get, "/article/0/") for n in range(20)))
    assert AnonymousReads.objects.aggregate(reads=Sum("count"))["reads"] == 20


def test_stale_tabs_both_succeed_and_the_later_stands(either_way):
    Article.objects.create(pk=0)
    client = Visitor(1)
    tabs = [client.page(), client.page()]
    for tab, stars in zip(tabs, "52", strict=True):
        succeeds(client.press(tab, like="true"))
        succeeds(client.press(tab[tab.index('data-recommender="rating_stars"') :], rating=stars))
    assert [row.value for row in (*Like.objects.all(), *Rating.objects.all())] == [1, 2]


def test_eight_writers_during_a_rebuild_and_an_import(either_way, settings, tmp_path, caplog):
    settings.RECOMMENDER = {"WRITES_PER_MINUTE": None}
    plant()
    readers, articles = range(3), range(4)
    rows = [f"{user},{item},rating,1,1000\n" for user in range(60) for item in range(12)]
    file = write(tmp_path, "user,item,kind,value,time\n" + "".join(rows))
    finished = []

    def keep_writing(client, user, seed):
        choose, rated = random.Random(seed).choice, set()
        while len(finished) < 2 or len(rated) < 2:
            item = choose(articles)
            like = choose([f"site.article/{item}/like/", f"/article/{item}/like/"])
            succeeds(choose([client.put, client.delete])(like, {"value": True}))
            succeeds(client.put(f"site.article/{item}/rating/", {"value": choose([4, 5])}))
            assert client.get(f"/article/{item}/").text.count(ENTRY) == ENTRIES
            rated.add((str(user), str(item)))
            time.sleep(0.1)
        return rated

    def job(*command):
        try:
            run(*command)
        finally:
            finished.append(command)
        return set()

    writers = [partial(keep_writing, Api(readers[n % 3]), readers[n % 3], n) for n in range(8)]
    jobs = partial(job, "rebuild", "site.Article"), partial(job, "import", "site.Article", file)
    rated = set().union(*at_once(*writers, *jobs))

    assert not [record.message for record in caplog.records if record.levelname == "ERROR"]
    assert Rating.objects.count() == len(rows)
    assert set(Rating.objects.filter(value__gt=1).values_list("reader_key__key", "item_key__key")) == rated
    for item in articles:
        counts = Api().get(f"site.article/{item}/feedback/").json()
        assert (counts["likes"], counts["rating_count"]) == (Like.objects.for_item(article(item)).count(), 60)


@pytest.mark.parametrize("commits", [True, False])
def test_a_transaction_that_has_read_writes_while_another_does(commits):
    first, second = Article.objects.bulk_create(Article(pk=pk) for pk in range(2))
    me, other = reader(1), reader(2)
    has_read, is_locked, has_written = (threading.Event() for _ in range(3))

    def view():
        with transaction.atomic():
            item = article(0)
            has_read.set()
            assert is_locked.wait(30)
            try:
                shortcuts.like(me, item)
            finally:
                has_written.set()
            time.sleep(0.2)  # The lock is free again, and still these must come after the like.
            shortcuts.unlike(me, item)
            shortcuts.rate(me, item, 4)
            assert article(0) == first
            transaction.set_rollback(not commits)

    def rival():
        assert has_read.wait(30)
        with transaction.atomic():
            shortcuts.like(other, second)
            is_locked.set()
            has_written.wait(1)  # InnoDB may make the view wait instead
            transaction.set_rollback(True)

    at_once(view, rival)
    assert not Like.objects.exists()
    assert [rating.value for rating in Rating.objects.all()] == [4] * commits


def test_a_hosts_processes_fetch_a_new_build_together(settings, tmp_path):
    settings.RECOMMENDER = {"CACHE_DIR": tmp_path / "cache"}
    plant()
    build, warnings = shortcuts.rebuild(Article), []
    for _ in range(5):
        shutil.rmtree(tmp_path / "cache")
        loaded = at_once(*[partial(storage.load, build, warnings.append)] * 8)
        assert {len(arrays["touched"]) for arrays in loaded} == {build.n_feedback}
    assert not warnings and len(list((tmp_path / "cache").iterdir())) == 1
