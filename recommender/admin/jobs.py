"""Starts a rebuild or an evaluation outside the web process, and says within seconds how that went."""

import logging
import os
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from django.contrib import messages
from django.utils.translation import gettext

from recommender.broker import celery_app
from recommender.building.leases import is_running

if TYPE_CHECKING:
    from celery import Celery

logger = logging.getLogger(__name__)


SOCKET_SECONDS, PING_SECONDS, PATIENCE_SECONDS = 2, 1, 5
# A job that no worker took in this time is dropped, so that clicks do not pile up while the workers are away.
QUEUED_SECONDS = 3600


class Outcome(NamedTuple):
    level: int
    message: str


@dataclass(frozen=True)
class Job:
    name: str  # of the command, and of the task unless `task` is given
    noun: str  # in the name of its lease
    task: str = ""
    task_args: tuple[str, ...] = ()  # after the label
    flags: tuple[str, ...] = ()  # the same, for the command

    def command(self, label: str) -> list[str]:
        return [f"recommender_{self.name}", label, *self.flags]

    def is_running(self, label: str) -> bool:
        return is_running(f"{self.noun} of {label}")


REBUILD, EVALUATE = Job("rebuild", "rebuild"), Job("evaluate", "evaluation")


def start(job: Job, label: str) -> Outcome:
    """Through Celery if the site has given it a broker, and otherwise as a command."""
    if job.is_running(label):
        return Outcome(messages.INFO, gettext("That is already running."))
    app = celery_app()
    try:
        return _enqueue(app, job, label) if app else _run_command(job, label)
    except Exception as error:
        logger.exception("The %s of %s could not be started.", job.noun, label)
        if app:
            text = gettext("Celery’s broker cannot be reached (%(cause)s). You can run “%(command)s” without it.")
        else:
            text = gettext("It failed (%(cause)s). Run “%(command)s” to see more.")
        cause, command = str(error).rstrip(".") or type(error).__name__, shlex.join(["manage.py", *job.command(label)])
        return Outcome(messages.ERROR, text % {"cause": cause, "command": command})


def _enqueue(app: Celery[Any], job: Job, label: str) -> Outcome:
    from recommender import tasks

    task, deadline = app.tasks[getattr(tasks, job.task or job.name).name], time.monotonic() + PATIENCE_SECONDS
    limits = {"socket_timeout": SOCKET_SECONDS, "socket_connect_timeout": SOCKET_SECONDS, "max_retries": 0}
    connection = app.connection_for_write(connect_timeout=SOCKET_SECONDS, transport_options=limits)

    def send() -> bool:
        with connection:
            connection.ensure_connection(max_retries=0)
            # Some brokers cannot carry a ping.
            can_ping = app.conf.worker_enable_remote_control and connection.supports_exchange_type("fanout")
            has_worker = not can_ping or app.control.ping(timeout=PING_SECONDS, limit=1, connection=connection)
            if time.monotonic() > deadline:
                raise TimeoutError
            options: dict[str, Any] = {"connection": connection, "retry": False, "ignore_result": True}
            task.apply_async((label, *job.task_args), expires=QUEUED_SECONDS, **options)
            return bool(has_worker)

    # Not every transport heeds a timeout.
    if _in_background(send).result(PATIENCE_SECONDS):
        return Outcome(messages.SUCCESS, gettext("Sent to Celery. This page refreshes while it runs."))
    text = gettext("Queued, but no Celery worker answered. It runs if one starts, or becomes free, within an hour.")
    return Outcome(messages.WARNING, text)


def _run_command(job: Job, label: str) -> Outcome:
    def run() -> None:
        command = [sys.executable, "-m", "django", *job.command(label), "--skip-checks"]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        # With a file and a session of its own, the child outlives a restart of the web process.
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            if code := subprocess.call(command, env=environment, start_new_session=True, **streams):
                output.seek(0)
                lines = output.read().strip().splitlines()
                logger.error("%s exited with %d.\n%s", " ".join(command), code, "\n".join(lines[-50:]))
                raise ChildProcessError(lines[-1] if lines else code)

    finished, deadline = _in_background(run), time.monotonic() + PATIENCE_SECONDS
    while not job.is_running(label) and time.monotonic() < deadline:
        if wait([finished], timeout=0.1).done:
            finished.result()
            return Outcome(messages.SUCCESS, gettext("Done."))
    return Outcome(messages.SUCCESS, gettext("Started on this server. This page refreshes while it runs."))


def _in_background[T](work: Callable[[], T]) -> Future[T]:
    """Unlike an executor's thread, this one never holds up the end of the process."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
