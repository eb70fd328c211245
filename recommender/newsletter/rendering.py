"""From a letter to what its reader sees."""

import re
from dataclasses import dataclass
from email.errors import InvalidHeaderDefect
from email.policy import SMTP
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMultiAlternatives
from django.template.loader import render_to_string
from django.utils import translation
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from recommender.conf import options
from recommender.core.text.markup import plain_text
from recommender.models import Issue
from recommender.newsletter.composing import Letter, slot_of
from recommender.newsletter.links import ClickToken, Links, UnsubscribeToken
from recommender.registry import Recommender, get_recommender
from recommender.serving.results import Reason

SUMMARY_CHARACTERS = 160
SUBJECT_CHARACTERS = 200
LONGEST_MAIL_LINE = 998


@dataclass
class Card:
    """How an item looks in one language, whoever the reader is."""

    recommender: Recommender
    item: Any
    title: str
    url: str

    @cached_property
    def summary(self) -> str:
        text = one_line(plain_text(self.recommender.get_text(self.item))).removeprefix(self.title).lstrip()
        short = Truncator(text).chars(SUMMARY_CHARACTERS)
        # Some scripts have no spaces, and are cut anywhere.
        return short if short == text else re.sub(r"\W* \S{0,30}…$", "…", short)


class Entry(NamedTuple):
    """What a letter's templates get for each item. `link` counts the click, and then leads to `url`."""

    card: Card
    link: str
    reason: Reason

    @property
    def item(self) -> Any:
        return self.card.item

    @property
    def title(self) -> str:
        return self.card.title

    @property
    def url(self) -> str:
        return self.card.url

    @property
    def summary(self) -> str:
        return self.card.summary


class Message(EmailMultiAlternatives):
    def message(self, *args: Any, **kwargs: Any) -> Any:
        message = super().message(*args, **kwargs)
        # Folded at 78 columns, the unsubscribe link would be encoded in a way that mail providers do not read.
        message.policy = message.policy.clone(max_line_length=LONGEST_MAIL_LINE)
        return message

    @property
    def html(self) -> str:
        return str(self.alternatives[0][0])


class Renderer:
    """Renders the letters of one issue. For a proof, clicks are not counted, and `proofreader` is who unsubscribes."""

    def __init__(self, issue: Issue, proofreader: str | None = None) -> None:
        self.issue, self.recommender, self.proofreader = issue, get_recommender(issue.label), proofreader
        self.links, self.split = Links(), slot_of(issue, "").split
        self.cards: dict[tuple[str, int], Card] = {}

    def entries(self, letter: Letter) -> list[Entry]:
        language, bucket, entries = letter.reader.language, letter.bucket, []
        for key, entry in zip(letter.item_keys, letter.entries, strict=True):
            card = self.cards.get((language, id(entry.item))) or self._card(language, entry.item)
            click = ClickToken(self.issue.pk, self.split, letter.arm, bucket, language, key)
            entries.append(Entry(card, self.links.click(click) if self.proofreader is None else card.url, entry.reason))
        return entries

    def unsubscribe_url(self, letter: Letter) -> str:
        user_key = letter.user_key if self.proofreader is None else self.proofreader
        return self.links.unsubscribe(UnsubscribeToken(self.issue.pk, user_key))

    def message(self, letter: Letter) -> Message:
        unsubscribe_url = self.unsubscribe_url(letter)
        context = {
            "issue": self.issue,
            "user": letter.reader.user,
            "entries": self.entries(letter),
            "unsubscribe_url": unsubscribe_url,
            "base_url": self.links.base,
            "site_name": urlsplit(self.links.base).hostname,
        }
        with translation.override(letter.reader.language):
            context["subject"] = subject = _safe_subject(self._render("subject.txt", context))
            text, html = self._render("letter.txt", context), self._render("letter.html", context)
        headers = {"List-Unsubscribe": f"<{unsubscribe_url}>", "List-Unsubscribe-Post": "List-Unsubscribe=One-Click"}
        message = Message(subject, text, self._sender, [letter.address], headers=headers)
        message.attach_alternative(html, "text/html")
        return message

    @cached_property
    def _sender(self) -> str:
        return sender()

    def _card(self, language: str, item: Any) -> Card:
        with translation.override(language):
            title, url = one_line(str(self.recommender.get_title(item))), self.recommender.get_url(item, None)
        if not url:
            message = _("“%(title)s” has no address to link to. Define get_absolute_url() or get_url().")
            raise ValidationError(message % {"title": title}, code="url")
        # By instance, not by key: `restrict` may have annotated it for one reader. The card keeps its id taken.
        card = self.cards[language, id(item)] = Card(self.recommender, item, title, self.links.absolute(url))
        return card

    def _render(self, name: str, context: dict[str, Any]) -> str:
        folder = "recommender/newsletter"
        return render_to_string([f"{folder}/{self.issue.label}/{name}", f"{folder}/{name}"], context)


def sender() -> str:
    """The backend would refuse a bad one only once a letter is claimed, which leaves its fate unknown."""
    address = options().NEWSLETTER_FROM or str(settings.DEFAULT_FROM_EMAIL)
    if not re.search(r"[^\s<]@\w", address) or "\n" in address or "\r" in address:
        message = _("Letters cannot come from %(address)r. Set NEWSLETTER_FROM or DEFAULT_FROM_EMAIL.")
        raise ValidationError(message % {"address": address}, code="sender")
    header = SMTP.header_factory("From", address)
    is_malformed = any(isinstance(defect, InvalidHeaderDefect) for defect in header.defects)
    if is_malformed or [group.display_name for group in header.groups] != [None]:
        message = _("Letters cannot come from %(address)r. Give one address, and put a name in double quotes.")
        raise ValidationError(message % {"address": address}, code="sender")
    return str(header.addresses[0])  # with the quotes that Django 6 needs around a name such as J. Doe


def one_line(text: str) -> str:
    return " ".join(text.split())


def _safe_subject(text: str) -> str:
    """No control character, and nothing that a mail library would decode into one."""
    plain = "".join(character for character in one_line(text) if character >= " ")
    return Truncator(plain.replace("=?", "= ?")).chars(SUBJECT_CHARACTERS)
