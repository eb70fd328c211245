from typing import ClassVar, Self

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from recommender.models.base import KeyField, PrimaryManager


class Rule(models.Model):
    """An editor's say over one item, or over every item with a tag."""

    class Action(models.TextChoices):
        PIN = "pin", _("Pin: lead every list")
        BOOST = "boost", _("Boost: move up the list")
        BLOCK = "block", _("Block: never list")

    label = models.CharField(_("model"), max_length=150, db_index=True)
    action = models.CharField(_("action"), max_length=5, choices=Action)
    key = KeyField(_("item"), blank=True)
    tag = models.CharField(
        _("tag"), max_length=255, blank=True, help_text=_("A pinned tag leads with its best item for each reader.")
    )
    strength = models.PositiveSmallIntegerField(
        _("strength"),
        default=5,
        validators=[MinValueValidator(2), MaxValueValidator(20)],
        help_text=_("A boost of 5 moves an item from 20th place to 4th."),
    )
    starts = models.DateTimeField(_("starts"), null=True, blank=True)
    ends = models.DateTimeField(_("ends"), null=True, blank=True)
    in_pages = models.BooleanField(_("in pages"), default=True)
    in_letters = models.BooleanField(_("in letters"), default=True)

    objects: ClassVar[PrimaryManager[Self]] = PrimaryManager()

    class Meta:
        verbose_name, verbose_name_plural = _("editor's rule"), _("editor's rules")

    def __str__(self) -> str:
        return f"{self.action} {self.label} {self.key or self.tag}"

    def clean(self) -> None:
        if bool(self.key) == bool(self.tag):
            raise ValidationError(_("Name either an item or a tag."))
        if self.starts and self.ends and self.ends <= self.starts:
            raise ValidationError({"ends": _("The end must come after the start.")})
        if not (self.in_pages or self.in_letters):
            raise ValidationError(_("Choose pages, letters or both."))
