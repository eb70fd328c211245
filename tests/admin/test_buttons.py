"""The buttons, with real processes and a real broker."""

import signal
import sys
import time

import pytest
import redis

from recommender.admin import jobs
from recommender.building.activation import active_build
from recommender.building.leases import lease
from recommender.models import Build, Evaluation
from tests.admin.pages import LABEL, press, words
from tests.services import celery_client, celery_worker, redis_server, site_environment, wait_for
from tests.site.planted import plant

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def no_celery(monkeypatch):
    monkeypatch.setitem(sys.modules, "celery", None)
    for name, value in site_environment().items():
        monkeypatch.setenv(name, value)


def test_without_celery_a_child_process_does_the_work(boss, no_celery):
    plant()
    response = press(boss, "rebuild")
    assert "Started on this server" in words(response) or "Done." in words(response)
    assert "Refresh" in response
    wait_for(lambda: active_build(LABEL) and not jobs.REBUILD.is_running(LABEL), "the rebuild")
    assert active_build(LABEL).n_feedback == 480


def test_with_no_broker_set_a_command_that_fails_is_reported(boss, monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "no_such_settings")
    monkeypatch.setattr(jobs, "PATIENCE_SECONDS", 120)
    with celery_client(None):
        text = words(press(boss, "evaluate"))
    assert "No module named 'no_such_settings'" in text and f"manage.py recommender_evaluate {LABEL}" in text


def test_a_running_job_is_not_started_again(boss, no_celery):
    with lease(f"rebuild of {LABEL}"):
        assert "already running" in words(press(boss, "rebuild"))


def test_a_job_waits_for_a_worker_and_says_so(boss, monkeypatch):
    plant()
    monkeypatch.setattr(jobs, "PATIENCE_SECONDS", 60)
    with redis_server() as broker, celery_client(broker.url):
        assert "no Celery worker answered" in words(press(boss, "rebuild"))
        assert not Build.objects.exists()
        with celery_worker(broker.url):
            wait_for(lambda: active_build(LABEL), "the queued rebuild")
            monkeypatch.setattr(jobs, "PING_SECONDS", 30)
            assert "Sent to Celery" in words(press(boss, "evaluate"))
            run = wait_for(Evaluation.objects.filter(error="").first, "the evaluation")
    assert run.report["verdict"]["outcome"] == "better"


@pytest.mark.parametrize("outage", [signal.SIGKILL, signal.SIGSTOP])
def test_a_stopped_or_frozen_broker_is_reported_within_seconds(boss, outage):
    with redis_server() as broker, celery_client(broker.url):
        broker.signal(outage)
        for name in "rebuild", "evaluate":
            began = time.monotonic()
            text = words(press(boss, name))
            assert "broker cannot be reached" in text and f"recommender_{name} {LABEL}" in text
            assert time.monotonic() - began < 3 * jobs.PATIENCE_SECONDS, "Celery alone would wait for over a minute"
        if outage == signal.SIGSTOP:
            broker.signal(signal.SIGCONT)
            assert redis.Redis.from_url(broker.url).llen("celery") == 0
            assert "Queued" in words(press(boss, "rebuild"))
