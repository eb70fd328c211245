"""Sending an issue, a chunk of subscribers at a time. Any number of runs may overlap, crash and start again."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _

from recommender import clock
from recommender.keys import batched
from recommender.models import Delivery, Issue
from recommender.models.base import own_database
from recommender.newsletter import ledger
from recommender.newsletter.composing import Letter, compose, is_still_right
from recommender.newsletter.issues import start
from recommender.newsletter.links import Links
from recommender.newsletter.mailing import Mailer, Unavailable, wait_for_turn
from recommender.newsletter.rendering import Renderer, sender
from recommender.newsletter.subscriptions import check_subscribers, subscriber_keys
from recommender.registry import Recommender, get_recommender

logger = logging.getLogger(__name__)
State = Delivery.State

LETTERS_PER_CHUNK = 100
# Letters that have waited longer are composed again, so that new rules and reads count.
FRESH_SECONDS = 10
# Each such letter is lost to its reader, so an outage must not run through the list.
MOST_FAILURES_IN_A_ROW = 3


def check_can_send(recommender: Recommender) -> None:
    """Raises `ValidationError`, with the reason, if the site's setup allows no letters."""
    check_subscribers(recommender)
    Links()
    sender()


def begin(issue: Issue) -> tuple[Issue, list[Sequence[str]]]:
    """The started issue, and in chunks the subscribers who do not have it yet."""
    recommender = get_recommender(issue.label)
    check_can_send(recommender)
    subscribers, issue = subscriber_keys(recommender), start(issue)
    done = set(Delivery.objects.filter(issue=issue, state__in=Delivery.FINAL).values_list("user_key", flat=True))
    waiting = [key for key in subscribers if key not in done]
    return issue, list(batched(waiting, LETTERS_PER_CHUNK))


def send_issue(issue: Issue) -> tuple[Issue, int]:
    """Send from this process. Returns the started issue, and how many letters this run sent."""
    issue, chunks = begin(issue)
    return issue, sum(send_chunk(issue.pk, keys) for keys in chunks)


def send_chunk(issue_id: int, user_keys: Sequence[str]) -> int:
    """Returns how many letters it sent. Raises `Unavailable` or `ValidationError` if it cannot go on."""
    issue, sent = Issue.objects.get(pk=issue_id), 0
    _check_no_transaction()
    try:
        _check_failures(issue)
        renderer = Renderer(issue)
        with closing(Mailer()) as mailer:
            for letter in _due_letters(issue, user_keys):
                sent += _send(issue, letter, renderer, mailer)
    except Exception as error:
        problem = " ".join(error.messages) if isinstance(error, ValidationError) else str(error) or repr(error)
        Issue.objects.filter(pk=issue_id).update(problem=problem)
        raise
    return sent


def _due_letters(issue: Issue, user_keys: Sequence[str]) -> Iterator[Letter]:
    """Each letter when its turn has come, and as it should be at that moment."""
    has_turn = False
    while user_keys:
        letters, composed = compose(issue, user_keys), clock.now()
        ledger.note_skipped(issue, letters)
        due, user_keys = [letter for letter in letters if not letter.skipped], []
        for position, letter in enumerate(due):
            if not has_turn:
                wait_for_turn()
            # One that was composed again during its own turn is as fresh as it can be.
            if not has_turn and (clock.now() - composed > FRESH_SECONDS or not is_still_right(issue, letter)):
                user_keys, has_turn = [each.user_key for each in due[position:]], True
                break
            has_turn = False
            yield letter


def _send(issue: Issue, letter: Letter, renderer: Renderer, mailer: Mailer) -> bool:
    # Whatever can fail without sending comes before the claim.
    message = renderer.message(letter)
    mailer.open()
    if not ledger.claim(issue, letter):
        return False
    try:
        state, problem = mailer.send(message)
    except Unavailable as error:
        ledger.settle(issue, letter, State.REFUSED, str(error))
        raise
    ledger.settle(issue, letter, state, problem)
    if problem:
        logger.warning("%s, %s: the letter to user %s is %s. %s", issue.label, issue, letter.user_key, state, problem)
    row = Issue.objects.filter(pk=issue.pk)
    if state == State.UNKNOWN:
        row.update(failures_in_a_row=F("failures_in_a_row") + 1)
        _check_failures(row.get())
    else:
        row.exclude(failures_in_a_row=0, problem="").update(failures_in_a_row=0, problem="")
    return state == State.SENT


def _check_no_transaction() -> None:
    try:
        with transaction.atomic(own_database(), durable=True):
            pass  # Unlike `in_atomic_block`, this allows the transaction of a `TestCase`.
    except RuntimeError as error:
        message = _("Letters cannot be sent inside a transaction, since a rollback would forget who has theirs.")
        raise ValidationError(message, code="transaction") from error


def _check_failures(issue: Issue) -> None:
    if issue.failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
        message = _("Sending stopped, because %(count)d letters in a row failed with no clear answer.")
        raise ValidationError(message % {"count": issue.failures_in_a_row}, code="failing")
