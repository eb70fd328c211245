"""The site's page is whole while Redis, the disk, a strategy or a connection is not."""

import os
import signal
import tempfile
import time
from dataclasses import dataclass

import pytest
from django.core.cache import cache
from django.db import connection, transaction
from django.template import engines
from django.test import Client
from redis import RedisError
from rest_framework.throttling import UserRateThrottle

from recommender import shortcuts
from recommender.admin import jobs
from recommender.building.activation import active_build
from recommender.building.health import health_of
from recommender.core.scoring import Scorer
from recommender.models import Like, Read
from recommender.registry import get_recommender
from recommender.strategies import Newest
from tests.admin.pages import LABEL, press, words
from tests.needs import require
from tests.pages.conftest import Visitor
from tests.production.urls import ENTRIES, ENTRY, PAGE
from tests.rest.conftest import Api
from tests.services import celery_client, redis_server
from tests.site.models import Article, Tag, User
from tests.site.planted import listed, plant, reader

# Longer than any of these tests takes, so that a single call to a frozen cache would show.
NEVER = 60


class Throttle(UserRateThrottle):
    rate = "1000/min"


def use_as_cache(settings, redis, timeout):
    backend = {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": redis.url}
    settings.CACHES = {"default": {**backend, "OPTIONS": {"socket_timeout": timeout}}}
    cache.set("connected", True)


def assert_readers_are_served():
    visitor, api = Visitor(100), Api(100)
    page = visitor.page("/article/1/")
    assert page.count(ENTRY) == Visitor().page().count(ENTRY) == ENTRIES
    assert visitor.press(page, like="true").status_code == 303
    assert api.put("site.article/4/like/", {"value": True}).json()["mine"]["like"]
    assert [int(pk) % 3 for pk in api.ids("site.article/recommendations/", n=3)] == [1] * 3
    assert Like.objects.for_user(reader(100)).count() == 2


@pytest.mark.parametrize("outage", [signal.SIGKILL, signal.SIGSTOP], ids=["stopped", "frozen"])
def test_redis_fails_as_broker_and_cache_at_once(planted, settings, outage):
    boss = Client()
    boss.force_login(User.objects.create(pk=999, username="boss", is_staff=True, is_superuser=True))
    with redis_server() as redis, celery_client(redis.url):
        use_as_cache(settings, redis, NEVER)
        redis.signal(outage)
        assert shortcuts.rebuild(Article).state == "ready"
        began = time.monotonic()
        assert_readers_are_served()
        assert time.monotonic() - began < NEVER
        began = time.monotonic()
        assert "broker cannot be reached" in words(press(boss, "rebuild"))
        assert time.monotonic() - began < 3 * jobs.PATIENCE_SECONDS


@pytest.mark.parametrize("outage", [signal.SIGKILL, signal.SIGSTOP], ids=["stopped", "frozen"])
def test_the_sites_throttles_lose_their_redis(built, settings, caplog, outage):
    settings.REST_FRAMEWORK = {"DEFAULT_THROTTLE_CLASSES": [f"{__name__}.Throttle"]}
    with redis_server() as redis:
        use_as_cache(settings, redis, 0.3)
        redis.signal(outage)
        with pytest.raises(RedisError):
            cache.get("connected")
        assert_readers_are_served()
    assert "throttles failed" in caplog.text


def test_a_full_cache_folder(planted, declare, settings, tmp_path, monkeypatch, caplog):
    require(os.path.exists("/dev/full"), "there is no device that is always full")
    settings.RECOMMENDER, make_file = {"CACHE_DIR": tmp_path}, tempfile.mkstemp

    def on_a_full_disk(*args, **kwargs):
        descriptor, path = make_file(*args, **kwargs)
        os.close(descriptor)
        return os.open("/dev/full", os.O_WRONLY), path

    monkeypatch.setattr(tempfile, "mkstemp", on_a_full_disk)
    declared = declare()
    assert shortcuts.rebuild(Article) == active_build(LABEL)
    assert_readers_are_served()
    assert "No space left" in caplog.text and "No space left" in health_of(declared).serving_error
    assert not list(tmp_path.iterdir())


def fail_in_sql(*args):
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM no_such_table")


class QueryingScorer(Scorer):
    rank = similar = fail_in_sql


@dataclass(frozen=True)
class Querying(Newest):
    early: bool

    def scorer(self, arrays, scene):
        return fail_in_sql() if self.early else QueryingScorer(scene)


@pytest.mark.parametrize("early", [True, False])
def test_a_strategys_sql_fails_inside_the_sites_transaction(planted, declare, caplog, early):
    declared = declare(strategies={"querying": Querying(early)})
    shortcuts.rebuild(Article)
    with transaction.atomic():
        Tag.objects.create(name="before")
        assert Visitor(100).page().count(ENTRY) == ENTRIES
        assert len(listed(reader(0))) == 5
        Tag.objects.create(name="after")
    assert Tag.objects.count() == 2 and Read.objects.count() == 1
    assert "no_such_table" in caplog.text and "no_such_table" in health_of(declared).serving_error


def test_the_tags_leave_a_test_that_forbids_queries_alone(rf, caplog):
    page = engines["django"].from_string(PAGE).render({"article": Article(pk=1, title="Title")}, rf.get("/"))
    assert "<h1>Title</h1>" in page and "left empty" in caplog.text


@dataclass(frozen=True)
class Idling(Newest):
    def fit(self, data, previous):
        """Have the server drop the connection, as it does one that is idle for too long."""
        statements = {"postgresql": "SET idle_session_timeout = 100", "mysql": "SET SESSION wait_timeout = 1"}
        if connection.vendor in statements:
            with connection.cursor() as cursor:
                cursor.execute(statements[connection.vendor])
            time.sleep(1.5)
        return super().fit(data, previous)


def test_a_rebuild_outlasts_an_idle_connection(transactional_db, declare):
    plant()
    declare(strategies={"idling": Idling()})
    assert shortcuts.rebuild(Article) == active_build(LABEL)
    assert not health_of(get_recommender(Article)).problems()
