"""Shares a rebuild's heavy work with Celery workers.

The rebuild does every shard that nobody else holds. So it needs neither a worker nor the broker to finish, and a
message is only an invitation, which may be lost or come twice.
"""

from __future__ import annotations

import logging
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from django.db import connections
from django.db.models import Q

from recommender.broker import celery_app
from recommender.building.leases import Held
from recommender.building.shards_store import Job, discard
from recommender.conf import options
from recommender.core.arrays import Arrays
from recommender.core.shards import Step, Work, spreading
from recommender.models.base import own_database

if TYPE_CHECKING:
    from celery import Celery

logger = logging.getLogger(__name__)

TASK = "recommender.tasks.work_on_shards"
MAX_OPEN_SHARDS = 64  # in the database at once, which also bounds how many workers can help
POLL_SECONDS = 0.2


@contextmanager
def sharded(label: str, held: Held) -> Iterator[None]:
    """Fits in the block use the workers, if the site asks for that. Call it under the rebuild's lease."""
    discard(Q(label=label))  # what a killed run left
    if (app := _app_to_share_with()) is None:
        yield
        return
    jobs: list[uuid.UUID] = []

    def run(work: Work, shards: Iterable[Arrays]) -> Iterator[Arrays]:
        job, waiting = Job(label, uuid.uuid4(), work.kind), deque[int]()
        jobs.append(job.id)
        job.share(work.shared)
        for position, shard in enumerate(shards):
            job.add(position, shard)
            invite(job.id)
            waiting.append(position)
            if len(waiting) == MAX_OPEN_SHARDS:
                yield _result(job, waiting.popleft(), work.step, held)
        for position in waiting:
            yield _result(job, position, work.step, held)
        discard(Q(job=job.id))

    try:
        with _invitations(app) as invite, spreading(run):
            yield
    finally:
        # Not by label: a rebuild that has lost its lease must leave its successor's shards alone.
        discard(Q(job__in=jobs))


def _app_to_share_with() -> Celery[Any] | None:
    if not options().SHARD_REBUILDS:
        return None
    if connections[own_database()].in_atomic_block:
        logger.warning("The rebuild works alone, since workers cannot see into its caller's transaction.")
        return None
    if (app := celery_app()) is None:
        logger.warning("The rebuild works alone, since SHARD_REBUILDS needs a Celery app with a broker, not eager.")
    return app


def _result(job: Job, position: int, step: Step, held: Held) -> Arrays:
    """Work on any free shard until this one is done."""
    while job.shards.filter(position=position, done=False).exists():
        if not job.work_on_one(step):
            time.sleep(POLL_SECONDS)
    held.renew()  # A rebuild that has taken over has discarded the shard.
    return job.collect(position)


@contextmanager
def _invitations(app: Celery[Any]) -> Iterator[Callable[[uuid.UUID], None]]:
    """Messages leave from a thread that nothing waits for, since a broker can hang."""
    queue: SimpleQueue[uuid.UUID | None] = SimpleQueue()
    send_task = app.send_task  # Celery's current app is that of this thread.

    def send() -> None:
        try:
            for job_id in iter(queue.get, None):
                send_task(TASK, [str(job_id)], ignore_result=True)
        except Exception as error:
            logger.warning("The rebuild invites no more workers, since the broker failed: %s", error)

    threading.Thread(target=send, daemon=True).start()
    try:
        yield queue.put
    finally:
        queue.put(None)
