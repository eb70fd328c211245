from io import StringIO

from django.core.management import call_command

from recommender import tasks
from recommender.building.activation import active_build
from recommender.serving.changes import announce
from tests.services import celery_client, celery_worker, redis_server
from tests.site.planted import listed, plant, reader


def test_a_prefork_worker_builds_what_the_command_builds(transactional_db):
    plant()
    with redis_server() as redis, celery_worker(redis.url), celery_client(redis.url):
        outcomes = tasks.rebuild.delay().get(timeout=240)
    by_worker = active_build("site.article")
    assert outcomes.keys() == {"site.article", "site.book", "site.video"}
    assert outcomes["site.article"] == f"Activated {by_worker}."
    announce("site.article")
    from_worker = [listed(reader(pk), 10) for pk in range(10)]

    call_command("recommender_rebuild", "site.Article", stdout=StringIO())
    assert active_build("site.article") != by_worker
    assert [listed(reader(pk), 10) for pk in range(10)] == from_worker
