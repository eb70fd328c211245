"""Looking at letters before they go out. Nothing here is stored or counted."""

from collections.abc import Collection
from contextlib import closing
from typing import Any

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from recommender.keys import key_of
from recommender.models import Delivery, Issue
from recommender.newsletter.composing import Letter, address_of, compose, fill
from recommender.newsletter.mailing import Mailer, Unavailable
from recommender.newsletter.rendering import Message, Renderer
from recommender.registry import get_recommender


def preview(issue: Issue, user: Any, viewer: Any = None) -> Message | None:
    """The letter that any user would get, or `None` if it is empty. Its unsubscribe link is the viewer's own."""
    letter = Letter.to(user, get_recommender(issue.label))
    fill(issue, [letter])
    proofreader = "" if viewer is None else key_of(viewer, get_user_model())
    return None if letter.skipped else Renderer(issue, proofreader).message(letter)


def why_not_sent(issue: Issue, user: Any, subscribers: Collection[str]) -> str:
    """Why a send would not give this user the letter of their preview, or nothing if it would."""
    key = key_of(user, get_user_model())
    letters = compose(issue, [key]) if key in subscribers else []
    if not letters:
        return _("This reader is not a subscriber, so they would get no letter.")
    if (state := letters[0].skipped) in Delivery.FINAL:
        return _("This reader has had this issue. Their letter may have differed from this one.")
    return _("This reader would get no letter (%(state)s).") % {"state": state.label} if state else ""


def send_test(issue: Issue, user: Any, editor: Any) -> str:
    """Send the user's letter to the editor, and return the editor's address."""
    if not (address := address_of(editor)):
        raise ValidationError(_("Your account has no valid email address to send a test to."), code="address")
    if (message := preview(issue, user, editor)) is None:
        raise ValidationError(_("This reader’s letter is empty."), code="empty")
    message.to, message.subject = [address], _("[Test] %(subject)s") % {"subject": message.subject}
    with closing(Mailer()) as mailer:
        state, problem = mailer.send(message)
    if state != Delivery.State.SENT:
        raise Unavailable(problem)
    return address
