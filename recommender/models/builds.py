"""Trained models, and which of them serves."""

import uuid
from typing import Any, ClassVar, Self

from django.db import connections, models
from django.utils.translation import gettext_lazy as _

from recommender.models.base import KeyField, PrimaryManager


class Build(models.Model):
    """One rebuild's arrays, which never change. The row outlives them, as a line of history."""

    class State(models.TextChoices):
        WRITING = "writing", _("being stored")
        READY = "ready", _("ready")
        REJECTED = "rejected", _("failed its checks")
        PRUNED = "pruned", _("pruned")

    label = models.CharField(max_length=150, db_index=True)
    # Unlike the id, this is never used again after a rollback or a restore, so caches can be named by it.
    token = models.UUIDField(default=uuid.uuid4, unique=True)
    state = models.CharField(max_length=10, choices=State, default=State.WRITING)
    problem = models.TextField(blank=True)
    started = models.DateTimeField()
    seconds = models.FloatField(default=0)
    format_version = models.PositiveSmallIntegerField()
    layout = models.JSONField(default=dict)
    size = models.BigIntegerField(default=0)
    checksum = models.BigIntegerField(default=0)
    strategies = models.JSONField(default=dict)  # name: repr
    n_items = models.BigIntegerField(default=0)
    n_readers = models.BigIntegerField(default=0)
    n_feedback = models.BigIntegerField(default=0)
    erasures = models.BigIntegerField(default=0)  # the catalogue's count when the data was read

    objects: ClassVar[PrimaryManager[Self]] = PrimaryManager()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"build {self.pk} of {self.label}"


class BuildChunk(models.Model):
    build = models.ForeignKey(Build, models.CASCADE, db_index=False)
    position = models.PositiveIntegerField()
    data = models.BinaryField()

    objects: ClassVar[PrimaryManager[Self]] = PrimaryManager()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["build", "position"], name="recommender_chunk")]

    def __str__(self) -> str:
        return f"chunk {self.position} of build {self.build_id}"


def keep_chunks_uncompressed(using: str, **_: Any) -> None:
    """After `migrate`. PostgreSQL would spend a fifth of a rebuild trying to compress them."""
    connection, table = connections[using], BuildChunk._meta.db_table
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            column = "SELECT attstorage FROM pg_attribute WHERE attrelid = to_regclass(%s) AND attname = 'data'"
            cursor.execute(column, [table])
            if cursor.fetchone() == ("x",):
                cursor.execute(f"ALTER TABLE {table} ALTER data SET STORAGE EXTERNAL")


class Catalogue(models.Model):
    """The state of one registered model. Web processes poll this row."""

    UNFINISHED = "The last rebuild did not finish. Its process may have been killed, or run out of memory."

    label = models.CharField(max_length=150, unique=True)
    active = models.ForeignKey(Build, models.SET_NULL, null=True, related_name="+")
    erasures = models.BigIntegerField(default=0)
    rule_changes = models.BigIntegerField(default=0)
    rebuild_error = models.TextField(blank=True)  # empty once a rebuild succeeds
    serving_error = models.TextField(blank=True)  # the last fault since the build was activated
    serving_error_at = models.DateTimeField(null=True)

    objects: ClassVar[PrimaryManager[Self]] = PrimaryManager()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.label


class Lease(models.Model):
    """The right to run one named job, until it expires."""

    name = KeyField(unique=True)
    holder = models.UUIDField(null=True)
    expires = models.FloatField(default=0)

    objects: ClassVar[PrimaryManager[Self]] = PrimaryManager()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.name)
