"""Likes, ratings and reads. They share one table, so that a reader's history is one index lookup."""

from datetime import datetime
from typing import Any, ClassVar, Self

from django.contrib.auth import get_user_model
from django.db import models
from django.utils.translation import gettext_lazy as _

from recommender import clock
from recommender.core.codes import Kind
from recommender.models.base import PrimaryManager
from recommender.models.keys import ItemKey, ReaderKey
from recommender.registry import Who, as_reader, get_recommender
from recommender.registry.reader import Identity


class FeedbackManager[Event: Feedback](PrimaryManager[Event]):
    def get_queryset(self) -> models.QuerySet[Event]:
        rows = super().get_queryset()
        return rows.filter(kind=self.model.KIND) if self.model.KIND else rows

    def for_item(self, item: models.Model) -> models.QuerySet[Event]:
        recommender = get_recommender(item)
        return self.filter(item_key__label=recommender.label, item_key__key=recommender.key(item))

    def for_user(self, user: Who) -> models.QuerySet[Event]:
        return self.for_identity(as_reader(user).identity)

    def for_identity(self, identity: Identity | None) -> models.QuerySet[Event]:
        if identity is None:
            return self.none()
        return self.filter(reader_key__key=identity.key, reader_key__is_visitor=identity.is_visitor)

    def last_id(self) -> int:
        return self.aggregate(last=models.Max("pk"))["last"] or 0


class Feedback(models.Model):
    """`value` is 1 for a like or a read, -1 for a dislike, or the rating."""

    KIND: ClassVar[Kind | None] = None

    # Checking two constraints for each row would take most of an import's time.
    reader_key = models.ForeignKey(ReaderKey, models.CASCADE, db_index=False, db_constraint=False)
    item_key = models.ForeignKey(ItemKey, models.CASCADE, db_index=False, db_constraint=False)
    kind = models.PositiveSmallIntegerField(choices=[(kind.value, kind.name.lower()) for kind in Kind])
    value = models.FloatField(_("value"))
    # Unix seconds, 0 if unknown. A rebuild reads numbers several times as fast as datetimes.
    timestamp = models.FloatField()

    objects: ClassVar[FeedbackManager[Any]] = FeedbackManager()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["reader_key", "item_key", "kind"], name="recommender_once")]
        indexes = [
            models.Index(fields=["item_key", "kind"], name="recommender_by_item"),
            models.Index(fields=["reader_key", "timestamp"], name="recommender_by_reader"),
        ]

    def __str__(self) -> str:
        return f"{Kind(self.kind).name.capitalize()} {self.pk}"

    @property
    def time(self) -> datetime | None:
        return clock.to_datetime(self.timestamp) if self.timestamp else None

    @property
    def item(self) -> Any:
        return get_recommender(self.item_key.label).model._base_manager.filter(pk=self.item_key.key).first()

    @property
    def user(self) -> Any:
        """`None` for a visitor."""
        if self.reader_key.is_visitor:
            return None
        return get_user_model()._base_manager.filter(pk=self.reader_key.key).first()


class Like(Feedback):
    KIND = Kind.LIKE

    class Meta:
        proxy = True
        verbose_name, verbose_name_plural = _("like"), _("likes")


class Rating(Feedback):
    KIND = Kind.RATING

    class Meta:
        proxy = True
        verbose_name, verbose_name_plural = _("rating"), _("ratings")


class Read(Feedback):
    KIND = Kind.READ

    class Meta:
        proxy = True
        verbose_name, verbose_name_plural = _("read"), _("reads")


class AnonymousReads(models.Model):
    """How often an item was read without a session in one hour, counted from 1970."""

    item_key = models.ForeignKey(ItemKey, models.CASCADE, db_index=False, db_constraint=False)
    hour = models.IntegerField(db_index=True)
    count = models.PositiveIntegerField(default=0)

    objects: ClassVar[PrimaryManager[Self]] = PrimaryManager()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["item_key", "hour"], name="recommender_hourly")]

    def __str__(self) -> str:
        return f"{self.count} reads in hour {self.hour}"
