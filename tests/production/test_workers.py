"""Rebuilds in a real prefork worker, which is held or killed on the way."""

import os
import signal
from datetime import timedelta

import pytest
import time_machine
from billiard.exceptions import SoftTimeLimitExceeded, WorkerLostError
from django.core.management import CommandError
from django.utils import timezone

from recommender import shortcuts, tasks
from recommender.building.activation import active_build, prune, stored_builds
from recommender.models import Build, BuildChunk, Catalogue
from recommender.serving.changes import announce
from recommender.strategies import Popular
from tests.files.samples import run
from tests.services import celery_client, celery_worker, redis_server, wait_for
from tests.site.models import Article
from tests.site.planted import listed, plant, reader

LABEL = "site.article"


class Worker:
    def __init__(self, order):
        self.order, self.report = order, order.with_suffix(".pid")
        self.go_on()

    def rebuild_until(self, stage, label=LABEL, **options):
        """The task's result, and the process that waits in it."""
        self.report.write_text("")
        self.order.write_text(stage)
        result = tasks.rebuild.apply_async([label], **options)
        return result, int(wait_for(self.report.read_text, stage))

    def go_on(self):
        self.order.write_text("")


@pytest.fixture
def worker(transactional_db, declare, settings, tmp_path):
    declare(strategies={"popular": Popular()})
    plant()
    settings.RECOMMENDER = {"CACHE_DIR": str(tmp_path / "cache")}
    worker = Worker(tmp_path / "pause")
    given = {"PAUSE_FILE": str(worker.order), "RECOMMENDER": settings.RECOMMENDER}
    with (
        redis_server() as redis,
        celery_worker(redis.url, "tests.production.pausing", concurrency=2, **given),
        celery_client(redis.url),
    ):
        yield worker


def test_a_killed_rebuild_leaves_the_old_build_and_the_next_cleans_up(worker, tmp_path):
    shortcuts.rebuild(Article)
    before, results = listed(reader(0)), []
    for stage in "reading", "training", "storing", "caching", "activating", "pruning":
        old = active_build(LABEL)
        result, pid = worker.rebuild_until(stage)
        os.kill(pid, signal.SIGKILL)
        results.append(result)
        worker.go_on()

        announce(LABEL)
        assert listed(reader(0)) == before
        assert (active_build(LABEL) == old) == (stage != "pruning"), stage
        assert "stepped aside" in run("rebuild", LABEL)[0]
        with time_machine.travel(timezone.now() + timedelta(minutes=61)):
            if stage != "pruning":
                with pytest.raises(CommandError, match="did not finish"):
                    run("status", LABEL)
            assert shortcuts.rebuild(Article) == active_build(LABEL)
        assert "Serving" in run("status", LABEL)[0]
        assert not Build.objects.filter(state=Build.State.WRITING).exists()
        assert {chunk.build for chunk in BuildChunk.objects.defer("data")} == set(stored_builds(LABEL))
        assert len(list((tmp_path / "cache").iterdir())) == 1, stage
    for result in results:
        with pytest.raises(WorkerLostError):
            result.get(timeout=60)


def test_a_second_rebuild_or_delivery_steps_aside_and_a_time_limit_ends_the_task(worker):
    first, _ = worker.rebuild_until("storing")
    assert "stepped aside" in run("rebuild", LABEL)[0]
    assert tasks.rebuild.delay(LABEL).get(timeout=60) == {LABEL: "Stepped aside for another rebuild."}
    worker.go_on()
    assert first.get(timeout=60) == {LABEL: f"Activated {Build.objects.get()}."}

    # The same message, once its first delivery is done.
    tasks.rebuild.apply_async([LABEL], task_id=first.id, ignore_result=True)
    wait_for(lambda: stored_builds(LABEL).count() == 2, "the second delivery")
    assert "Serving" in run("status", LABEL)[0]

    late, _ = worker.rebuild_until("reading", label=None, soft_time_limit=3)
    with pytest.raises(SoftTimeLimitExceeded):
        late.get(timeout=60)
    assert Catalogue.objects.filter(rebuild_error__startswith="SoftTimeLimitExceeded").count() == 1
    assert stored_builds(LABEL).count() == Build.objects.count() == 2


def test_a_late_prune_spares_the_build_that_a_successor_is_storing(built):
    successor = Build.objects.create(label=LABEL, started=timezone.now(), format_version=1)
    chunk = BuildChunk.objects.create(build=successor, position=0, data=b"arrays")
    prune(LABEL)
    assert list(successor.buildchunk_set.all()) == [chunk]
