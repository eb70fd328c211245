"""An issue as a CSV file, for a mailing service to send."""

from collections import Counter
from pathlib import Path

from recommender.files.cells import as_text
from recommender.files.writing import csv_text, whole_file
from recommender.models import Delivery, Issue
from recommender.newsletter import ledger
from recommender.newsletter.composing import Letter, all_letters
from recommender.newsletter.issues import start
from recommender.newsletter.rendering import Press
from recommender.newsletter.subscriptions import check_subscribers

READER_COLUMNS = ["email", "language", "strategy", "unsubscribe_url"]
ENTRY_COLUMNS = ["title", "url", "link"]


def write_merge_file(issue: Issue, path: str | Path) -> Counter[str]:
    """One row for each letter. Later issues leave out its items. Returns how many letters are in each state."""
    press, states = Press(issue), Counter[str]()
    check_subscribers(press.recommender)
    header = READER_COLUMNS + [f"{name}_{place}" for place in range(1, issue.n + 1) for name in ENTRY_COLUMNS]
    with whole_file(path) as file:
        press.issue = issue = start(issue)
        file.write(csv_text([header]))
        for letters in all_letters(issue):
            file.write(csv_text(_row(letter, press, len(header)) for letter in letters if not letter.skipped))
            ledger.note_skipped(issue, letters)
            ledger.note_exported(issue, letters)
            states.update(letter.skipped or Delivery.State.EXPORTED for letter in letters)
            press.cards.clear()
    return states


def _row(letter: Letter, press: Press, width: int) -> list[str]:
    row = [*map(as_text, (letter.address, letter.reader.language, letter.arm)), press.unsubscribe_url(letter)]
    for card, link, _ in press.entries(letter):
        row += as_text(card.title.replace("\0", "")), card.url, link
    return row + [""] * (width - len(row))
