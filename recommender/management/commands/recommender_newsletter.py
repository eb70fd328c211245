from collections import Counter
from datetime import datetime
from typing import Any

from django import forms
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import CommandError, CommandParser
from django.utils import timezone, translation

from recommender.management.base import RecommenderCommand
from recommender.models import Delivery, Issue
from recommender.newsletter import ledger
from recommender.newsletter.composing import Letter, all_letters
from recommender.newsletter.issues import find_issue, period_start
from recommender.newsletter.mailing import Unavailable
from recommender.newsletter.merge_file import write_merge_file
from recommender.newsletter.rendering import Renderer, one_line
from recommender.newsletter.sending import check_can_send, send_issue
from recommender.registry import get_recommender

# At the default verbosity.
LETTERS_SHOWN = 5
TROUBLES_SHOWN = 50


class Command(RecommenderCommand):
    help = "Shows what an issue of the newsletter would hold for each subscriber. Sends nothing without --send."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("model", help="A label such as blog.Article.")
        parser.add_argument("--issue", required=True, metavar="NAME", help="Nobody is sent one issue twice.")
        parser.add_argument("--since", help="A date or time such as 2030-01-31. By default, the previous issue's.")
        parser.add_argument("--n", type=int, help="Items in a letter. By default the issue's own, or 5.")
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--send", action="store_true", help="Send the letters. Safe to run again.")
        action.add_argument("--csv", metavar="FILE", help="Write the letters for a mailing service.")

    def handle(self, *args: Any, model: str, send: bool, csv: str | None, verbosity: int, **options: Any) -> None:
        if csv == "":
            raise CommandError("--csv needs the name of a file.")
        recommender, self.is_verbose = get_recommender(model), verbosity > 1
        issue = find_issue(recommender, options["issue"], _moment(options["since"]), options["n"])
        since = period_start(issue)
        period = f"published since {_local(since).isoformat(' ', 'minutes')}" if since else "of any age"
        self.stdout.write(f"Issue {issue} of {issue.label}: up to {issue.n} items {period}.")
        if send:
            self.send(issue)
        elif csv:
            self.write_counts(write_merge_file(issue, csv))
        else:
            self.rehearse(issue)

    def send(self, issue: Issue) -> None:
        try:
            issue, sent = send_issue(issue)
        except Unavailable as error:
            raise CommandError(f"{error} Run this again to send the rest.") from error
        self.stdout.write(f"This run sent {sent:,}. Over all runs:")
        self.write_counts(ledger.outcomes(issue))
        self.write_troubles(issue)

    def rehearse(self, issue: Issue) -> None:
        skipped, due, shown = Counter[str](), 0, None
        for letters in all_letters(issue):
            for letter in letters:
                if letter.skipped:
                    skipped[letter.skipped] += 1
                elif (due := due + 1) <= LETTERS_SHOWN or self.is_verbose:
                    self.write_letter(issue, shown := letter)
        self.stdout.write(f"{due:>9,} would be sent")
        self.write_counts(skipped)
        if issue.pk:
            self.write_troubles(issue)
        try:
            check_can_send(get_recommender(issue.label))
            if shown:
                Renderer(issue, proofreader="").message(shown)
        except ValidationError as error:
            self.stdout.write(f"This was a dry run. --send would refuse: {' '.join(error.messages)}")
        else:
            self.stdout.write("This was a dry run. Add --send to send, or -v 2 to see every letter.")

    def write_letter(self, issue: Issue, letter: Letter) -> None:
        self.stdout.write(f"To {letter.address} ({letter.reader.language}, {letter.arm}):")
        with translation.override(letter.reader.language):
            for entry in letter.entries:
                self.stdout.write(f"  - {one_line(str(get_recommender(issue.label).get_title(entry.item)))}")

    def write_counts(self, counts: Counter[str]) -> None:
        for state in Delivery.State:
            if counts[state]:
                self.stdout.write(f"{counts[state]:>9,} {state.label}")

    def write_troubles(self, issue: Issue) -> None:
        troubles = ledger.troubles(issue)
        for delivery in troubles if self.is_verbose else troubles[:TROUBLES_SHOWN]:
            self.stdout.write(f"User {delivery.user_key}: {delivery.get_state_display()}. {delivery.problem}".strip())
        if not self.is_verbose and troubles.count() > TROUBLES_SHOWN:
            self.stdout.write("Add -v 2 to see the others.")


def _moment(given: object) -> datetime | None:
    try:
        moment: datetime | None = forms.DateTimeField(required=False).clean(given)
    except ValidationError as error:
        raise CommandError(f"--since takes a date or time such as 2030-01-31 08:00, not {given!r:.80}.") from error
    return moment and _local(moment)


def _local(moment: datetime) -> datetime:
    """In the site's zone, and naive if the site's times are."""
    if timezone.is_naive(moment):
        return moment
    return timezone.localtime(moment) if settings.USE_TZ else timezone.make_naive(moment)
