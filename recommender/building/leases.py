"""At most one run of a job at a time, across processes and hosts, with the database as the judge."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import Error, connections

from recommender import clock
from recommender.models import Lease
from recommender.models.base import own_database

logger = logging.getLogger(__name__)

# A living holder renews its lease, so this is only how long a dead one blocks the others.
LEASE_SECONDS = 120


class Busy(Exception):
    """Another run holds the lease."""


@dataclass(frozen=True)
class Held:
    name: str
    holder: uuid.UUID

    def renew(self) -> None:
        """Raises `Busy` if another run has taken over. Inside a transaction, none can until that ends."""
        if not Lease.objects.filter(name=self.name, holder=self.holder).update(expires=clock.now() + LEASE_SECONDS):
            raise Busy(f"This {self.name} took so long that another took over, so it stepped aside.")


@contextmanager
def lease(name: str) -> Iterator[Held]:
    """Hold the lease on a job, such as "rebuild of blog.article", or raise `Busy`."""
    held = Held(name, uuid.uuid4())
    Lease.objects.bulk_create([Lease(name=name)], ignore_conflicts=True)
    free = Lease.objects.filter(name=name, expires__lte=clock.now())
    if not free.update(holder=held.holder, expires=clock.now() + LEASE_SECONDS):
        raise Busy(f"Another {name} is running, so this one stepped aside.")
    connection, done = connections[own_database()], threading.Event()
    # Inside the caller's transaction, the row's lock does this job.
    if not connection.in_atomic_block:
        threading.Thread(target=_keep_renewing, args=(held, done), daemon=True).start()
    try:
        yield held
    finally:
        done.set()
        try:
            Lease.objects.filter(name=name, holder=held.holder).update(holder=None, expires=0)
        except Error:
            logger.warning("The lease on the %s could not be released, and is left to expire.", name)


def is_running(name: str) -> bool:
    return Lease.objects.filter(name=name, expires__gt=clock.now()).exists()


def _keep_renewing(held: Held, done: threading.Event) -> None:
    while not done.wait(LEASE_SECONDS / 4):
        try:
            held.renew()
        except Busy:
            return
        except Error:
            logger.warning("The lease on the %s could not be renewed.", held.name, exc_info=True)
        finally:
            connections.close_all()
