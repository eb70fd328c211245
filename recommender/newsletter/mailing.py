"""Handing messages to the site's email backend, and telling what became of each."""

import smtplib
import time
from contextlib import suppress
from typing import Any

from django.core import mail
from django.core.mail import EmailMessage
from django.core.mail.backends import smtp
from django.db.models import F
from django.db.models.functions import Greatest
from django.utils.translation import gettext as _

from recommender import clock
from recommender.conf import options
from recommender.models import Delivery, Lease
from recommender.models.base import write_transaction

State = Delivery.State

DEFAULT_TIMEOUT_SECONDS = 60
OK, CLOSING = 250, 421  # SMTP's answers


class Unavailable(Exception):
    """The mail service takes no letters now. The one in hand has certainly not gone out."""


class Mailer:
    """One connection, kept open from letter to letter."""

    def __init__(self) -> None:
        self.backend: Any = _default_backend()
        if isinstance(self.backend, smtp.EmailBackend) and self.backend.timeout is None:
            self.backend.timeout = DEFAULT_TIMEOUT_SECONDS
        self.is_open = False

    def open(self) -> None:
        """Servers drop connections that are idle or old. Found out only by sending, that would cost a letter."""
        if self.is_open and not self._answers():
            self.close()
        self._connect()

    def _answers(self) -> bool:
        connection = getattr(self.backend, "connection", None)
        try:
            return not isinstance(connection, smtplib.SMTP) or connection.noop()[0] == OK
        except OSError:
            return False

    def _connect(self) -> None:
        if not self.is_open:
            try:
                self.backend.open()
            except Exception as error:
                self.close()
                raise _unavailable(error) from error
            self.is_open = True

    def close(self) -> None:
        self.is_open = False
        with suppress(OSError):  # a broken connection cannot say goodbye
            self.backend.close()

    def send(self, message: EmailMessage, may_reconnect: bool = True) -> tuple[State, str]:
        """The message's fate, and the problem if there was one."""
        self._connect()
        try:
            is_accepted = self.backend.send_messages([message])
        except (smtplib.SMTPSenderRefused, smtplib.SMTPHeloError, ConnectionRefusedError) as error:
            self.close()
            # Many servers take only so many messages on one connection.
            if may_reconnect:
                return self.send(message, may_reconnect=False)
            raise _unavailable(error) from error
        except smtplib.SMTPRecipientsRefused as error:
            return self._refused(*next(iter(error.recipients.values()), (550, b"")))
        except smtplib.SMTPDataError as error:
            return self._refused(error.smtp_code, error.smtp_error)
        except Exception as error:
            self.close()
            return State.UNKNOWN, _describe(error)
        return (State.SENT, "") if is_accepted != 0 else (State.REFUSED, "The email backend sent nothing.")

    def _refused(self, code: int, answer: bytes | str) -> tuple[State, str]:
        if code == CLOSING:
            self.close()
        text = answer.decode(errors="replace") if isinstance(answer, bytes) else answer
        return State.REFUSED, f"{code} {text}".replace("\0", "")


def _default_backend() -> Any:
    """Django 6.1 replaces `get_connection` with `mailers`."""
    mailers = getattr(mail, "mailers", None)
    return mail.get_connection() if mailers is None else mailers.default


def wait_for_turn() -> None:
    """Keep all processes together within `NEWSLETTER_PER_MINUTE`. One row holds the end of the last turn taken."""
    most = options().NEWSLETTER_PER_MINUTE
    if most is None:
        return
    name, interval = "turn to send a letter", 60 / most
    Lease.objects.bulk_create([Lease(name=name)], ignore_conflicts=True)
    with write_transaction():
        turn = Lease.objects.filter(name=name)
        turn.update(expires=Greatest(F("expires"), clock.now()) + interval)
        begins = turn.get().expires - interval
    time.sleep(max(0.0, begins - clock.now()))


def _unavailable(error: Exception) -> Unavailable:
    return Unavailable(_("The mail server takes no letters. %(error)s") % {"error": _describe(error)})


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".replace("\0", "")
