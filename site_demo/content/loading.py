"""Putting articles and readers into the site's tables, and their feedback through `recommender_import`."""

import csv
import tempfile
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.management import call_command

from recommender.registry import as_reader, get_recommender
from recommender.serving.traffic import strategy_chooser
from site_demo.magazine.models import Article, Persona, Section, Tag

EDITOR, PASSWORD = "editor", "demo"
PERSONAS = 4


@dataclass
class Story:
    title: str
    summary: str = ""
    body: str = ""
    section: str = ""
    tags: list[str] = field(default_factory=list)
    published: datetime | None = None


class Event(NamedTuple):
    user: str
    item: str
    kind: str
    value: str
    time: datetime | None


class Candidate(NamedTuple):
    """A reader who would make a good persona."""

    user: str
    name: str
    interests: str


@dataclass
class Content:
    stories: dict[str, Story]
    events: list[Event]
    candidates: list[Candidate]


def load(content: Content) -> None:
    articles = _load_articles(content.stories)
    names = dict.fromkeys([*(each.user for each in content.candidates), *(event.user for event in content.events)])
    users = {
        user.username: user for user in User.objects.bulk_create(User(username=name, password="!") for name in names)
    }
    _load_logins(content.candidates, users)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "feedback.csv"
        with path.open("w", newline="", encoding="utf-8") as out:
            writer = csv.writer(out)
            writer.writerow(Event._fields)
            writer.writerows(
                (users[user].pk, articles[item].pk, kind, value, time and time.timestamp())
                for user, item, kind, value, time in content.events
            )
        call_command("recommender_import", Article._meta.label, str(path))


def _load_articles(stories: dict[str, Story]) -> dict[str, Article]:
    section_names = dict.fromkeys(story.section for story in stories.values() if story.section)
    sections = {name: Section.objects.create(name=name) for name in section_names}
    tag_names = sorted({name for story in stories.values() for name in story.tags})
    tags = {tag.name: tag for tag in Tag.objects.bulk_create(Tag(name=name) for name in tag_names)}
    articles = {
        key: Article(
            title=story.title,
            summary=story.summary,
            body=story.body,
            section=sections.get(story.section),
            published=story.published,
        )
        for key, story in stories.items()
    }
    Article.objects.bulk_create(articles.values())
    link = Article.tags.through
    link._default_manager.bulk_create(
        link(article=articles[key], tag=tags[name]) for key, story in stories.items() for name in set(story.tags)
    )
    return articles


def _load_logins(candidates: list[Candidate], users: dict[str, User]) -> None:
    password, recommender = make_password(PASSWORD), get_recommender(Article)
    # A persona in the comparison's other arm would only ever see the newest articles.
    strategy_for = strategy_chooser(recommender)
    served = [each for each in candidates if strategy_for(as_reader(users[each.user])) == "auto"]
    for username, name, interests in served[:PERSONAS]:
        User.objects.filter(username=username).update(password=password, email=f"{username}@example.com")
        Persona.objects.create(user=users[username], name=name, interests=interests)
    User.objects.create(
        username=EDITOR, password=password, email="editor@example.com", is_staff=True, is_superuser=True
    )
