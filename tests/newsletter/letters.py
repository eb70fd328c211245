"""Running the command, and reading what it sent."""

import io
import re

from django.core import mail
from django.core.management import call_command

EVERYONE = [f"r{pk}@example.com" for pk in range(6)]


def run(*arguments, issue="one"):
    output = io.StringIO()
    call_command("recommender_newsletter", "site.Article", f"--issue={issue}", *arguments, stdout=output)
    return output.getvalue()


def send(*arguments, issue="one"):
    """The messages that this run sent, by their reader's key."""
    mail.outbox.clear()
    run("--send", *arguments, issue=issue)
    return {int(re.search(r"\d+", message.to[0])[0]): message for message in mail.outbox}


def articles(message):
    """A planted title ends in its key."""
    return [int(pk) for pk in re.findall(r" n(\d+)n</a>", message.html)]


def click_paths(message):
    return re.findall(r"https://example.com(/recommender/letters/click/\S+)", message.body)


def unsubscribe_path(message):
    return message.extra_headers["List-Unsubscribe"].strip("<>").removeprefix("https://example.com")
