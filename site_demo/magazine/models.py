from typing import ClassVar

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone


class Section(models.Model):
    name = models.CharField(max_length=200, unique=True)

    objects: ClassVar[models.Manager[Section]] = models.Manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("section", args=[self.pk])


class Tag(models.Model):
    name = models.CharField(max_length=200, unique=True)

    objects: ClassVar[models.Manager[Tag]] = models.Manager()

    def __str__(self) -> str:
        return self.name


class Article(models.Model):
    title = models.TextField()
    summary = models.TextField(blank=True)
    body = models.TextField(blank=True)
    section = models.ForeignKey(Section, models.PROTECT, null=True, blank=True)
    tags = models.ManyToManyField(Tag, blank=True)
    published = models.DateTimeField(null=True, blank=True, db_index=True)
    is_draft = models.BooleanField(default=False)

    objects: ClassVar[models.Manager[Article]] = models.Manager()

    class Meta:
        ordering = ["-published", "-pk"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("article", args=[self.pk])

    @classmethod
    def published_now(cls) -> models.QuerySet[Article]:
        return cls.objects.filter(is_draft=False).exclude(published__gt=timezone.now()).select_related("section")

    @property
    def artwork(self) -> str:
        """The CSS classes that draw its cover."""
        return f"hue-{(self.serializable_value('section') or self.pk) % 8} motif-{self.pk % 7} twist-{self.pk % 4}"


class Persona(models.Model):
    """A reader whom a visitor to the demo can become with one click."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True)
    name = models.CharField(max_length=200)
    interests = models.CharField(max_length=200)

    objects: ClassVar[models.Manager[Persona]] = models.Manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
