"""The work that a running rebuild shares with Celery workers. Both tables are empty between rebuilds."""

from typing import ClassVar, Self

from django.db import models

from recommender.models.base import PrimaryManager


class Shard(models.Model):
    """One piece of a job, such as the neighbours of some items. Whoever holds its lease is working on it."""

    label = models.CharField(max_length=150)
    job = models.UUIDField()
    position = models.PositiveIntegerField()
    kind = models.CharField(max_length=20)
    done = models.BooleanField(default=False)

    objects: ClassVar[PrimaryManager[Self]] = PrimaryManager()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["job", "position"], name="recommender_shard_once")]

    def __str__(self) -> str:
        return f"shard {self.position} of job {self.job}"


class ShardChunk(models.Model):
    """Some bytes of a parcel of arrays: what a job's shards share, or one shard's input or result."""

    label = models.CharField(max_length=150)
    job = models.UUIDField()
    parcel = models.CharField(max_length=20)
    position = models.PositiveIntegerField()
    data = models.BinaryField()

    objects: ClassVar[PrimaryManager[Self]] = PrimaryManager()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["job", "parcel", "position"], name="recommender_shard_chunk")]

    def __str__(self) -> str:
        return f"chunk {self.position} of {self.parcel} of job {self.job}"
