from typing import ClassVar, Self

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from recommender.models.base import KeyField, PrimaryManager
from recommender.models.measuring import Tally

one_line = RegexValidator(
    r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", _("Write one line of plain text."), inverse_match=True
)


class Issue(models.Model):
    """One edition of a model's newsletter. Each subscriber gets their own letter of it."""

    label = models.CharField(_("model"), max_length=150)
    name = KeyField(
        _("name"), max_length=Tally.MAX_NAME_LENGTH, validators=[one_line], help_text=_("Readers do not see it.")
    )
    subject = models.CharField(
        _("subject"),
        max_length=200,
        blank=True,
        validators=[one_line],
        help_text=_("If empty, each reader’s subject is the title of their first item."),
    )
    introduction = models.TextField(_("introduction"), blank=True)
    picks = models.JSONField(_("editor’s picks"), default=list, blank=True)  # keys, in order
    since = models.DateTimeField(
        _("published since"), null=True, blank=True, help_text=_("If empty, since the previous issue went out.")
    )
    n = models.PositiveSmallIntegerField(
        _("items in a letter"), default=5, validators=[MinValueValidator(1), MaxValueValidator(100)]
    )
    started = models.DateTimeField(_("started"), null=True, editable=False)
    # These two let every worker see that the mail service is failing.
    failures_in_a_row = models.PositiveIntegerField(default=0, editable=False)
    problem = models.TextField(blank=True, editable=False)

    objects: ClassVar[PrimaryManager[Self]] = PrimaryManager()

    class Meta:
        verbose_name, verbose_name_plural = _("newsletter issue"), _("newsletter issues")
        permissions = [("send_issue", "Can send newsletter issue"), ("preview_issue", "Can see any reader's letter")]
        constraints = [models.UniqueConstraint(fields=["label", "name"], name="recommender_issue_name")]

    def __str__(self) -> str:
        return str(self.name)


class Delivery(models.Model):
    """What became of one user's letter. Being unique, this row is what keeps a letter from going out twice."""

    class State(models.TextChoices):
        SENT = "sent", _("sent")
        EXPORTED = "exported", _("written to a file")
        UNKNOWN = "unknown", _("fate unknown, never resent")
        REFUSED = "refused", _("refused by the mail server")
        EMPTY = "empty", _("skipped: empty letter")
        INACTIVE = "inactive", _("skipped: inactive")
        UNSUBSCRIBED = "unsubscribed", _("skipped: unsubscribed")
        NO_ADDRESS = "no_address", _("skipped: no valid address")

    #: No later run touches these.
    FINAL = (State.SENT, State.UNKNOWN)
    #: The reader may have these.
    HANDED_OVER = (*FINAL, State.EXPORTED)

    issue = models.ForeignKey(Issue, models.PROTECT)
    user_key = KeyField()
    state = models.CharField(max_length=12, choices=State)
    items = models.JSONField(default=list)  # keys
    problem = models.CharField(max_length=200, blank=True)

    objects: ClassVar[PrimaryManager[Self]] = PrimaryManager()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["user_key", "issue"], name="recommender_one_letter")]

    def __str__(self) -> str:
        return f"letter to user {self.user_key}: {self.state}"


class Unsubscription(models.Model):
    label = models.CharField(max_length=150)
    user_key = KeyField()

    objects: ClassVar[PrimaryManager[Self]] = PrimaryManager()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["user_key", "label"], name="recommender_left_once")]

    def __str__(self) -> str:
        return f"user {self.user_key} left {self.label}"
