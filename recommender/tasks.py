"""Celery tasks. Each is safe to deliver twice. They need the `celery` extra."""

import logging
from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

from celery import shared_task
from celery.exceptions import SoftTimeLimitExceeded

from recommender import shortcuts
from recommender.building.leases import Busy
from recommender.evaluation.wording import verdict
from recommender.newsletter.mailing import Unavailable
from recommender.registry import Recommender, all_recommenders, get_recommender

logger = logging.getLogger(__name__)


@shared_task(acks_late=True)
def rebuild(label: str | None = None) -> dict[str, str]:
    """Rebuild one model, or all."""

    def work(recommender: Recommender) -> str:
        build = shortcuts.rebuild(recommender.model)
        return (build.problem or f"Activated {build}.") if build else "Stepped aside for another rebuild."

    return _for_each(label, work)


@shared_task(acks_late=True)
def evaluate(label: str | None = None) -> dict[str, str]:
    """Evaluate one model, or all, for the dashboard. Gives each one's verdict."""
    from recommender.evaluation.runs import run_evaluation

    def work(recommender: Recommender) -> str:
        try:
            return verdict(run_evaluation(recommender).report)
        except Busy:
            return "Stepped aside for another evaluation."

    return _for_each(label, work)


@shared_task(acks_late=True, ignore_result=True)
def work_on_shards(job: str) -> int:
    """Help a running rebuild, which sends this itself. Gives the number of shards done."""
    from recommender.building.shards_store import help_with

    return help_with(UUID(job))


def _for_each(label: str | None, work: Callable[[Recommender], str]) -> dict[str, str]:
    """A model that fails does not stop the others, and fails the task at the end."""
    outcomes: dict[str, str] = {}
    errors: list[Exception] = []
    for recommender in [get_recommender(label)] if label else all_recommenders():
        try:
            outcomes[recommender.label] = work(recommender)
        except SoftTimeLimitExceeded:
            raise
        except Exception as error:
            if errors:
                logger.exception("%s failed too.", recommender.label)
            errors.append(error)
    if errors:
        raise errors[0]
    return outcomes


@shared_task(bind=True, acks_late=True)
def send_newsletter(self: Any, label: str, issue: str) -> dict[str, int]:
    """Send the issue of that name, a task for each chunk. The counts are those so far, from all runs."""
    from recommender.newsletter import issues, ledger, sending

    started, chunks = sending.begin(issues.find_issue(get_recommender(label), issue))
    has_workers = not (self.request.called_directly or self.request.is_eager)
    for user_keys in chunks:
        (send_letters.delay if has_workers else sending.send_chunk)(started.pk, user_keys)
    return dict(ledger.outcomes(started))


@shared_task(acks_late=True, autoretry_for=(Unavailable,), retry_backoff=60, retry_backoff_max=1800, max_retries=6)
def send_letters(issue_id: int, user_keys: Sequence[str]) -> int:
    """One chunk of `send_newsletter`. It waits for a mail server that is down."""
    from recommender.newsletter import sending

    return sending.send_chunk(issue_id, user_keys)
