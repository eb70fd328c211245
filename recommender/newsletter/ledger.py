"""What became of each letter. A letter is claimed here before it goes out, and only one run can claim it."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db.models import Count, QuerySet

from recommender.measuring import totals
from recommender.models import Delivery, Issue
from recommender.models.base import insert_new, write_transaction
from recommender.newsletter.composing import Letter, slot_of

State = Delivery.State


def claim(issue: Issue, letter: Letter) -> bool:
    """Mark the letter's fate as unknown, as it will stay if this process dies. False if another run was first."""
    claimed = {"state": State.UNKNOWN, "items": letter.item_keys, "problem": ""}
    _, is_new = Delivery.objects.get_or_create(issue=issue, user_key=letter.user_key, defaults=claimed)
    return is_new or bool(_rows(issue, [letter]).exclude(state__in=Delivery.FINAL).update(**claimed))


def settle(issue: Issue, letter: Letter, state: State, problem: str = "") -> None:
    """Store the outcome of a claimed letter. A refused one is open to the next run, and its items to the next issue."""
    unsent: dict[str, list[str]] = {"items": []} if state == State.REFUSED else {}
    _rows(issue, [letter]).update(state=state, problem=problem[:200], **unsent)
    if state == State.SENT:
        _count(issue, [letter])


def note_skipped(issue: Issue, letters: Sequence[Letter]) -> None:
    changed = [each for each in letters if each.skipped and each.earlier not in (each.skipped, *Delivery.HANDED_OVER)]
    _replace(issue, changed)


def note_exported(issue: Issue, letters: Sequence[Letter]) -> None:
    exported = [letter for letter in letters if not letter.skipped]
    _replace(issue, exported)
    _count(issue, exported)


def outcomes(issue: Issue) -> Counter[str]:
    """How many of the issue's letters are in each state, over all runs."""
    return Counter(dict(Delivery.objects.filter(issue=issue).values_list("state").annotate(Count("pk"))))


def troubles(issue: Issue) -> QuerySet[Delivery]:
    """The letters that somebody should look into, those of unknown fate first."""
    return Delivery.objects.filter(issue=issue, state__in=[State.UNKNOWN, State.REFUSED]).order_by("-state", "pk")


def _rows(issue: Issue, letters: Sequence[Letter]) -> QuerySet[Delivery]:
    return Delivery.objects.filter(issue=issue, user_key__in=[letter.user_key for letter in letters])


def _replace(issue: Issue, letters: Sequence[Letter]) -> None:
    """Whatever another run has claimed in the meantime stands."""
    if not letters:
        return
    rows = [
        (issue.pk, each.user_key, str(each.skipped or State.EXPORTED), json.dumps(each.item_keys), "")
        for each in letters
    ]
    with write_transaction():
        _rows(issue, [letter for letter in letters if letter.earlier]).exclude(state__in=Delivery.FINAL).delete()
        insert_new(Delivery, ["issue_id", "user_key", "state", "items", "problem"], rows)


def _count(issue: Issue, letters: Sequence[Letter]) -> None:
    by_arm: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for letter in letters:
        if letter.earlier != State.EXPORTED:  # or else it was counted then
            by_arm[letter.arm][letter.bucket] += 1
    for arm, buckets in by_arm.items():
        totals.add_shown(slot_of(issue, arm), buckets)
