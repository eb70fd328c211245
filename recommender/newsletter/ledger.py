"""What became of each letter. A letter is claimed here before it goes out, and only one run can claim it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db.models import Count, QuerySet

from recommender.keys import batched
from recommender.measuring import totals
from recommender.models import Delivery, Issue
from recommender.models.base import insert_new, write_transaction
from recommender.newsletter.composing import Letter, slot_of

State = Delivery.State


class Receipt(NamedTuple):
    """What is stored of a letter that is skipped or written to a file. A whole issue's fit in memory."""

    user_key: str
    state: str
    items: str  # as JSON
    earlier: str | None
    arm: str
    bucket: int


def receipts(letters: Iterable[Letter]) -> list[Receipt]:
    """A letter that the reader may already have is never marked as skipped."""
    return [
        Receipt(
            each.user_key,
            str(each.skipped or State.EXPORTED),
            json.dumps(each.item_keys),
            each.earlier,
            each.arm,
            each.bucket,
        )
        for each in letters
        if not each.skipped or each.earlier not in (each.skipped, *Delivery.HANDED_OVER)
    ]


def claim(issue: Issue, letter: Letter) -> bool:
    """Mark the letter's fate as unknown, as it will stay if this process dies. False if another run was first."""
    claimed = {"state": State.UNKNOWN, "items": letter.item_keys, "problem": ""}
    _, is_new = Delivery.objects.get_or_create(issue=issue, user_key=letter.user_key, defaults=claimed)
    return is_new or bool(_rows(issue, [letter.user_key]).exclude(state__in=Delivery.FINAL).update(**claimed))


def settle(issue: Issue, letter: Letter, state: State, problem: str = "") -> None:
    """Store the outcome of a claimed letter. A refused one is open to the next run, and its items to the next issue."""
    unsent: dict[str, list[str]] = {"items": []} if state == State.REFUSED else {}
    _rows(issue, [letter.user_key]).update(state=state, problem=problem[:200], **unsent)
    if state == State.SENT:
        _count(issue, [letter])


def note_skipped(issue: Issue, letters: Sequence[Letter]) -> None:
    note(issue, receipts(letter for letter in letters if letter.skipped))


def note(issue: Issue, noted: Sequence[Receipt]) -> None:
    """Whatever another run has claimed in the meantime stands."""
    for batch in batched(noted):
        rows = [(issue.pk, each.user_key, each.state, each.items, "") for each in batch]
        with write_transaction():
            _rows(issue, [each.user_key for each in batch if each.earlier]).exclude(state__in=Delivery.FINAL).delete()
            insert_new(Delivery, ["issue_id", "user_key", "state", "items", "problem"], rows)
            _count(issue, [each for each in batch if each.state == State.EXPORTED])


def outcomes(issue: Issue) -> Counter[str]:
    """How many of the issue's letters are in each state, over all runs."""
    return Counter(dict(Delivery.objects.filter(issue=issue).values_list("state").annotate(Count("pk"))))


def troubles(issue: Issue) -> QuerySet[Delivery]:
    """The letters that somebody should look into, those of unknown fate first."""
    return Delivery.objects.filter(issue=issue, state__in=[State.UNKNOWN, State.REFUSED]).order_by("-state", "pk")


def _rows(issue: Issue, user_keys: Sequence[str]) -> QuerySet[Delivery]:
    return Delivery.objects.filter(issue=issue, user_key__in=user_keys)


def _count(issue: Issue, letters: Sequence[Letter] | Sequence[Receipt]) -> None:
    by_arm: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for letter in letters:
        if letter.earlier != State.EXPORTED:  # or else it was counted then
            by_arm[letter.arm][letter.bucket] += 1
    for arm, buckets in by_arm.items():
        totals.add_shown(slot_of(issue, arm), buckets)
