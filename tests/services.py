"""Real servers and processes that a test starts on loopback, and stops. Use them with `transactional_db`."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from django.db import connection

from tests.needs import require

ROOT = Path(__file__).resolve().parent.parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=120):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    def __init__(self, popen, log):
        self.popen, self.log = popen, log

    def output(self):
        return Path(self.log.name).read_text()

    def signal(self, number=signal.SIGKILL):
        """Signal the process and all its children."""
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, number)


@contextmanager
def running(command, environment=None):
    with tempfile.NamedTemporaryFile(suffix=".log") as log:
        popen = subprocess.Popen(
            command, cwd=ROOT, env=environment, stdout=log, stderr=subprocess.STDOUT, start_new_session=True
        )
        process = Process(popen, log)
        try:
            yield process
        finally:
            process.signal()
            popen.wait()
            print(process.output()[-4000:])  # pytest shows this if the test fails


def site_environment(**settings):
    """For a process that runs the test site on this test's database."""
    database = {name: connection.settings_dict[name] for name in ("ENGINE", "NAME", "USER", "HOST", "OPTIONS")}
    overrides = json.dumps({"DATABASES": {"default": database}, **settings})
    return {**os.environ, "DJANGO_SETTINGS_MODULE": "tests.settings", "TEST_SETTINGS": overrides, "C_FORCE_ROOT": "1"}


@contextmanager
def redis_server():
    """Yields the process, with its address as `.url`."""
    require(shutil.which("redis-server"), "redis-server is not installed")
    port = free_port()
    with running(["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]) as process:
        wait_for(lambda: is_listening(port), "Redis")
        process.url = f"redis://127.0.0.1:{port}/0"
        yield process


@contextmanager
def celery_client(url):
    """Point this process's tasks at the broker."""
    import celery

    before = celery.current_app._get_current_object()
    app = celery.Celery("site", broker=url, backend=url)
    app.set_default()
    try:
        yield app
    finally:
        # A result that outlives its Redis would spend a minute trying to unsubscribe.
        if consumer := getattr(app.backend, "result_consumer", None):
            consumer.cancel_for = lambda task_id: None
        before.set_current()
        before.set_default()


@contextmanager
def celery_worker(url, setup=None, concurrency=1, **settings):
    """A prefork worker. `setup` names a module that it imports first, such as one that registers a Recommender."""
    command = [sys.executable, "-m", "celery", "--app=tests.site.worker", "worker", "--pool=prefork", "--loglevel=INFO"]
    command += [f"--concurrency={concurrency}", f"--hostname=w{free_port()}", "--without-mingle", "--without-gossip"]
    command += [f"--include={setup}"] if setup else []
    with running(command, {**site_environment(**settings), "TEST_BROKER": url}) as process:
        wait_for(lambda: " ready." in process.output() or process.popen.poll() is not None, "the worker")
        assert process.popen.poll() is None, process.output()
        yield process
