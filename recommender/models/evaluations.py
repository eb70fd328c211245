"""Evaluations, and the admin's pages, which the admin's index knows only as models."""

import json
from functools import cached_property
from typing import Any, ClassVar

from django.db import models
from django.utils.translation import gettext_lazy as _

from recommender.models.base import PrimaryManager
from recommender.models.builds import Build


class Evaluation(models.Model):
    """One run's figures. They name no reader."""

    UNFINISHED = "The last evaluation did not finish. Its process may have been killed, or run out of memory."

    label = models.CharField(max_length=150, db_index=True)
    build = models.ForeignKey(Build, models.SET_NULL, null=True, related_name="+")  # the one that served at the time
    started = models.DateTimeField()
    seconds = models.FloatField(default=0)
    error = models.TextField(blank=True)  # empty once the run succeeds
    # As text, since PostgreSQL and MySQL would reorder the strategies of a JSON column.
    report_json = models.TextField(blank=True)
    portrait = models.JSONField(default=dict)

    objects: ClassVar[PrimaryManager[Any]] = PrimaryManager()

    class Meta:
        default_permissions = ()
        permissions = [
            ("view_dashboard", "Can view the dashboard and the inspector"),
            ("run_jobs", "Can rebuild, evaluate and roll back"),
            ("view_reader_history", "Can view and export a reader's history"),
            ("erase_reader", "Can erase a reader's history"),
        ]

    def __str__(self) -> str:
        return f"evaluation {self.pk} of {self.label}"

    @cached_property
    def report(self) -> dict[str, Any]:
        """What `recommender_evaluate --json` prints."""
        return dict(json.loads(self.report_json))


class Dashboard(Evaluation):
    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = verbose_name_plural = _("dashboard")


class Inspector(Evaluation):
    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = verbose_name_plural = _("inspector")
