"""An issue as a CSV file, for a mailing service to send."""

from collections import Counter
from functools import lru_cache
from pathlib import Path

from recommender.files.cells import as_text
from recommender.files.writing import csv_text, whole_file
from recommender.models import Delivery, Issue
from recommender.newsletter import ledger
from recommender.newsletter.composing import Letter, all_letters
from recommender.newsletter.issues import start
from recommender.newsletter.rendering import Renderer
from recommender.newsletter.subscriptions import check_subscribers

READER_COLUMNS = ["email", "language", "strategy", "unsubscribe_url"]
ENTRY_COLUMNS = ["title", "url", "link"]


def write_merge_file(issue: Issue, path: str | Path) -> Counter[str]:
    """One row for each letter. Later issues leave out its items. Returns how many letters are in each state."""
    renderer, states, receipts = Renderer(issue), Counter[str](), list[ledger.Receipt]()
    check_subscribers(renderer.recommender)
    header = READER_COLUMNS + [f"{name}_{place}" for place in range(1, issue.n + 1) for name in ENTRY_COLUMNS]
    with whole_file(path) as file:
        renderer.issue = issue = start(issue)
        file.write(csv_text([header]))
        for letters in all_letters(issue):
            file.writelines(_line(letter, renderer) for letter in letters if not letter.skipped)
            receipts += ledger.receipts(letters)
            states.update(letter.skipped or Delivery.State.EXPORTED for letter in letters)
            renderer.cards.clear()
    # Only now is there a file. Without one, later issues must not take these items for sent.
    ledger.note(issue, receipts)
    return states


def _line(letter: Letter, renderer: Renderer) -> str:
    """Our own links need no quoting, and the csv module would take longer over them than signing them does."""
    cells = [_quoted(letter.address, letter.reader.language, letter.arm), renderer.unsubscribe_url(letter)]
    for card, link, _ in renderer.entries(letter):
        cells += _quoted_again(card.title, card.url), link
    return ",".join(cells) + "," * len(ENTRY_COLUMNS) * (renderer.issue.n - len(letter.entries)) + "\n"


def _quoted(*cells: str) -> str:
    return csv_text([[as_text(cell.replace("\0", "")) for cell in cells]]).removesuffix("\n")


_quoted_again = lru_cache(10_000)(_quoted)
