"""A folder of real data: feedback.csv.gz, or train.csv.gz and test.csv.gz, and optionally items.csv.gz."""

import csv
import gzip
import html
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from django.core.management import CommandError
from django.utils import timezone
from django.utils.html import strip_tags

from site_demo.content.loading import Candidate, Content, Event, Story

FEEDBACK_FILES = "feedback.csv.gz", "train.csv.gz", "test.csv.gz"
SECTIONS = 8
# Personas come from among the readers who were active at the end of the log.
LATEST_EVENTS = 3000


def read(folder: Path) -> Content:
    if not any((folder / name).is_file() for name in FEEDBACK_FILES):
        raise CommandError(f"{folder} holds none of {', '.join(FEEDBACK_FILES)}.")
    events = [
        Event(f"reader-{user}", item, kind, value, _time(time))
        for name in FEEDBACK_FILES
        for user, item, kind, value, time in _rows(folder / name, "user", "item", "kind", "value", "time")
    ]
    stories = {
        item: Story(
            title or f"Item {item}",
            body=html.unescape(strip_tags(body)),
            tags=list(filter(None, tags.split("|"))),
            published=_time(published),
        )
        for item, title, body, tags, published in _rows(
            folder / "items.csv.gz", "item", "title", "body", "tags", "published"
        )
    }
    stories |= {item: Story(f"Item {item}") for item in dict.fromkeys(e.item for e in events) if item not in stories}
    _choose_sections(list(stories.values()))
    return _ending_now(Content(stories, events, _candidates(events)))


def _rows(path: Path, *columns: str) -> Iterator[list[str]]:
    if not path.exists():
        return
    try:
        with gzip.open(path, "rt", encoding="utf-8-sig", newline="") as lines:
            table = csv.DictReader(lines, restval="")
            if missing := [name for name in columns if name not in (table.fieldnames or ())]:
                raise CommandError(f"{path} lacks these columns: {', '.join(missing)}.")
            yield from ([row[name] for name in columns] for row in table)
    except (OSError, EOFError, UnicodeError, csv.Error) as error:
        raise CommandError(f"Cannot read {path}: {error}") from error


def _time(text: str) -> datetime | None:
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError as error:
        raise CommandError(f"{text!r:.60} is not a time such as 2016-04-01T10:00:00Z.") from error
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _choose_sections(stories: list[Story]) -> None:
    """The commonest tags become sections, and a story goes in the rarest of those that it has."""
    commonest = Counter(tag for story in stories for tag in story.tags).most_common(SECTIONS)
    for story in stories:
        story.section = next((tag for tag, _ in reversed(commonest) if tag in story.tags), "")


def _candidates(events: list[Event]) -> list[Candidate]:
    totals = Counter(event.user for event in events)
    active = Counter(event.user for event in events[-LATEST_EVENTS:]).most_common(20)
    return [Candidate(user, f"Reader …{user[7:][-4:]}", f"{totals[user]:,} events") for user, _ in active]


def _ending_now(content: Content) -> Content:
    """In a log that ended years ago, nothing would be new or trending."""
    times = [event.time for event in content.events] + [story.published for story in content.stories.values()]
    now = timezone.now()
    shift = now - max(filter(None, times), default=now)
    content.events = [event._replace(time=event.time + shift) if event.time else event for event in content.events]
    for story in content.stories.values():
        story.published = story.published + shift if story.published else None
    return content
