"""Finding and starting an issue, and which items it may carry."""

from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from recommender.models import Delivery, Issue, Rule
from recommender.registry import Recommender, get_recommender


def find_issue(recommender: Recommender, name: str, since: datetime | None = None, n: int | None = None) -> Issue:
    """The issue of that name, with whatever is given in place of its own settings. Nothing is saved."""
    issue = Issue(label=recommender.label, name=name.strip())
    _validate(issue)
    issue = Issue.objects.filter(label=issue.label, name=issue.name).first() or issue
    issue.since, issue.n = since or issue.since, issue.n if n is None else n
    _validate(issue)
    check_since(recommender, issue.since)
    return issue


def _validate(issue: Issue) -> None:
    try:
        issue.clean_fields(exclude=["started"])
    except ValidationError as error:
        raise ValidationError([f"{name}: {' '.join(texts)}" for name, texts in error.message_dict.items()]) from error


def check_since(recommender: Recommender, since: datetime | None) -> None:
    if since and not recommender.date_field:
        message = _("%(model)s declares no date_field, so its letters cannot start from a date.")
        raise ValidationError(message % {"model": recommender.label}, code="since")


def start(issue: Issue) -> Issue:
    """Store the issue and fix its period, so that a rerun goes on with the same one."""
    stored = issue if issue.pk else Issue.objects.get_or_create(label=issue.label, name=issue.name)[0]
    row = Issue.objects.filter(pk=stored.pk)
    row.update(since=period_start(issue), n=issue.n, failures_in_a_row=0, problem="")
    row.filter(started=None).update(started=timezone.now())
    return row.get()


def period_start(issue: Issue) -> datetime | None:
    """`None` if any item will do, as in a first issue."""
    if issue.since or issue.started or not get_recommender(issue.label).date_field:
        return issue.since
    went_out = Delivery.objects.filter(issue=OuterRef("pk"), state__in=Delivery.HANDED_OVER)
    earlier = Issue.objects.filter(Exists(went_out), label=issue.label).exclude(name=issue.name)
    return earlier.order_by("-started").values_list("started", flat=True).first()


def eligible_items(issue: Issue) -> QuerySet[Any] | None:
    """The items of the period, and those of any age that an editor picked or pinned. `None` stands for all."""
    recommender, since, now = get_recommender(issue.label), period_start(issue), timezone.now()
    if since is None or recommender.date_field is None:
        return None
    pins = Rule.objects.filter(label=issue.label, action=Rule.Action.PIN, in_letters=True).exclude(key="")
    pinned = pins.exclude(starts__gt=now).exclude(ends__lte=now).values_list("key", flat=True)
    wanted = Q(**{f"{recommender.date_field}__gte": since}) | Q(pk__in=[*issue.picks, *pinned])
    return recommender.get_queryset().filter(wanted)
