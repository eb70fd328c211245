"""Faults while serving go to the log and to the dashboard, and never to the reader."""

import logging
import sys

from django.utils import timezone

from recommender.feedback.limits import is_allowed
from recommender.models import Catalogue
from recommender.models.base import savepoints

logger = logging.getLogger("recommender.serving")


def report_fault(label: str, message: str) -> None:
    """Add the exception that is being handled, if any. A process reports the same fault once a minute."""
    error = sys.exception()
    if error and not (str(error) and str(error) in message):
        message = f"{message} {type(error).__name__}: {error}"
    if not is_allowed(1, 60, "fault", label, message):
        return
    logger.error("%s: %s", label, message, exc_info=error)
    try:
        with savepoints():
            fault = {"serving_error": message[:2000], "serving_error_at": timezone.now()}
            Catalogue.objects.bulk_create([Catalogue(label=label)], ignore_conflicts=True)
            Catalogue.objects.filter(label=label).update(**fault)
    except Exception:  # a closed connection, or a test that forbids queries, raises no DatabaseError
        logger.warning("%s: the fault could not be stored for the dashboard.", label)
