from typing import ClassVar, Self

from django.db import models
from django.utils.translation import gettext_lazy as _

from recommender.models.base import KeyField, PrimaryManager


class Tally(models.Model):
    """One day's impressions and clicks by one bucket of readers. It names no reader and no item."""

    MAX_NAME_LENGTH = 100

    class Audience(models.TextChoices):
        READERS = "readers", _("Pages: known readers")
        VISITORS = "visitors", _("Pages: visitors with no session")
        SUBSCRIBERS = "subscribers", _("Letters")

    label = models.CharField(max_length=150)
    day = models.DateField()
    audience = models.CharField(max_length=11, choices=Audience)
    # A digest of the traffic that chose the strategy. Empty if it was not chosen by chance.
    split = models.CharField(max_length=8, blank=True)
    placement = KeyField(max_length=MAX_NAME_LENGTH)  # for letters, the name
    strategy = KeyField(max_length=MAX_NAME_LENGTH)
    bucket = models.PositiveSmallIntegerField()
    shown = models.BigIntegerField(default=0)  # entries in view, or letters sent
    clicks = models.BigIntegerField(default=0)

    objects: ClassVar[PrimaryManager[Self]] = PrimaryManager()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                fields=["label", "day", "audience", "split", "placement", "strategy", "bucket"],
                name="recommender_daily_total",
            )
        ]

    def __str__(self) -> str:
        return f"{self.clicks} clicks on {self.shown} in {self.placement}"
