"""A job's shards in the database, and how any process works on one."""

import io
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from itertools import count

import numpy as np
from django.db.models import Q, QuerySet

from recommender import clock
from recommender.building.leases import Busy, lease
from recommender.building.storage import CHUNK_BYTES
from recommender.core.arrays import Arrays
from recommender.core.shards import Step, remake
from recommender.models import Lease, Shard, ShardChunk
from recommender.models.base import write_transaction

LEASE_PREFIX = "shard "


@dataclass(frozen=True)
class Job:
    """One call's worth of shards, all of one kind."""

    label: str
    id: uuid.UUID
    kind: str

    @property
    def shards(self) -> QuerySet[Shard]:
        return Shard.objects.filter(job=self.id)

    def share(self, arrays: Arrays) -> None:
        self._write("shared", {**arrays, "release": np.array(version("django-recommender"))})

    def remade_step(self) -> Step:
        shared, release = self._read("shared"), version("django-recommender")
        if str(shared["release"]) != release:
            raise RuntimeError(f"The rebuild runs django-recommender {shared['release']}, and this worker {release}.")
        return remake(self.kind, shared)

    def add(self, position: int, arrays: Arrays) -> None:
        self._write(f"input {position}", arrays)
        Shard.objects.create(label=self.label, job=self.id, position=position, kind=self.kind)

    def work_on_one(self, step: Step) -> bool:
        """Do the first shard that is neither done nor held by a living process. False if there is none."""
        leases = Lease.objects.filter(name__startswith=LEASE_PREFIX, expires__gt=clock.now())
        taken = set(leases.values_list("name", flat=True))
        for position in self.shards.filter(done=False).order_by("position").values_list("position", flat=True):
            if (name := f"{LEASE_PREFIX}{position} of {self.id}") not in taken:
                with suppress(Busy), lease(name):
                    self._work_on(position, step)
                    return True
        return False

    def collect(self, position: int) -> Arrays:
        """The result of a shard that is done. The shard is then forgotten."""
        result = self._read(f"result {position}")
        self.shards.filter(position=position).delete()
        ShardChunk.objects.filter(job=self.id, parcel__in=[f"input {position}", f"result {position}"]).delete()
        return result

    def _work_on(self, position: int, step: Step) -> None:
        undone = self.shards.filter(position=position, done=False)
        if not undone.exists():
            return
        try:
            result = step(self._read(f"input {position}"))
        except Exception:
            if undone.exists():
                raise
            return  # Another process finished it, or the run is over, and its input went as it was read.
        # The row decides, so only one result is ever stored, and none once the run is over.
        with write_transaction():
            if undone.update(done=True):
                self._write(f"result {position}", result)

    def _write(self, parcel: str, arrays: Arrays) -> None:
        file = io.BytesIO()
        np.savez(file, **arrays)  # type: ignore[arg-type]  # No array is named allow_pickle.
        file.seek(0)
        for position, data in enumerate(iter(lambda: file.read(CHUNK_BYTES), b"")):
            ShardChunk.objects.create(label=self.label, job=self.id, parcel=parcel, position=position, data=data)

    def _read(self, parcel: str) -> Arrays:
        """The archive's own checksums show a parcel that is damaged or incomplete."""
        chunks, file = ShardChunk.objects.filter(job=self.id, parcel=parcel), io.BytesIO()
        for position in count():
            if (data := chunks.filter(position=position).values_list("data", flat=True).first()) is None:
                break
            file.write(data)
        file.seek(0)
        return dict(np.load(file, allow_pickle=False))


def help_with(job_id: uuid.UUID) -> int:
    """Work on a job's shards until none is free, and count them. A job that is over has none."""
    shard = Shard.objects.filter(job=job_id, done=False).first()
    if shard is None:
        return 0
    job, worked = Job(shard.label, job_id, shard.kind), 0
    # Not before there is a shard to use it on, since this downloads what the shards share.
    step: Callable[[], Step] = cache(job.remade_step)
    while job.work_on_one(lambda arrays: step()(arrays)):
        worked += 1
    return worked


def discard(which: Q) -> None:
    """Delete some jobs' rows. The shards go first, after which no worker can add a result."""
    Shard.objects.filter(which).delete()
    # One at a time, so that readers' writes get their turn on SQLite.
    for pk in list(ShardChunk.objects.filter(which).values_list("pk", flat=True)):
        ShardChunk.objects.filter(pk=pk).delete()
    Lease.objects.filter(name__startswith=LEASE_PREFIX, expires__lte=clock.now()).delete()
