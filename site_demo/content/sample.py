"""The sample: model-written articles, and simulated readers. The same every time, but for ending now."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from django.utils import timezone

from site_demo.content.loading import Candidate, Content, Event, Story

SEED = 7
DAYS = 90
READERS = 300
PERSONAS = {"Amara": ("Food", "Garden"), "Jonas": ("Science", "Technology"), "Mei": ("Travel", "Sport")}
PERSONAS |= {"Rafael": ("Culture", "Cities")}


@dataclass
class SimulatedReader:
    name: str
    tastes: dict[str, float]  # from 0 to 1, for some sections and topics
    visits: int
    days_away: float = 0

    def interest(self, tags: list[str]) -> float:
        return max((self.tastes.get(tag, 0.0) for tag in tags), default=0.0)


def make() -> Content:
    chance, now = random.Random(SEED), timezone.now()
    stories = read_stories()
    for place, story in enumerate(_in_rounds(stories, chance)):
        story.published = now - timedelta(days=(place + chance.uniform(0.2, 1)) * DAYS / len(stories))
    appeal = [chance.lognormvariate(0, 0.5) for _ in stories]
    events = [event for reader in make_readers(stories) for event in _history(reader, stories, appeal, now)]
    candidates = [Candidate(name.lower(), name, " and ".join(likes).lower()) for name, likes in PERSONAS.items()]
    return Content({str(number): story for number, story in enumerate(stories)}, events, candidates)


def _in_rounds(stories: list[Story], chance: random.Random) -> list[Story]:
    """The sections take turns, so that each has something recent."""
    shuffled = chance.sample(stories, len(stories))
    sections = [[story for story in shuffled if story.section == name] for name in sorted({s.section for s in stories})]
    return [story for turn in zip(*sections, strict=True) for story in chance.sample(turn, len(turn))]


def read_stories() -> list[Story]:
    """A file is a section. In it, "# Name" opens a topic, and each other line is "title | summary | text"."""
    stories = []
    for path in sorted((Path(__file__).parent / "articles").glob("*.txt")):
        section = path.stem.capitalize()
        for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
            if line.startswith("# "):
                topic = line[2:]
            else:
                title, summary, body = line.split(" | ")
                stories.append(Story(title, summary, body, section, [section, topic]))
    return stories


def make_readers(stories: list[Story]) -> list[SimulatedReader]:
    chance = random.Random(SEED)
    topics = sorted({(story.section, story.tags[1]) for story in stories})
    # They have been away for a week, so there is news for them.
    readers = [SimulatedReader(name.lower(), dict.fromkeys(likes, 1.0), 14, 7) for name, likes in PERSONAS.items()]
    for number in range(READERS - len(readers)):
        tastes: dict[str, float] = {}
        for section, topic in chance.sample(topics, chance.randint(1, 3)):
            tastes |= {section: chance.uniform(0.2, 0.7), topic: 1.0}
        readers.append(SimulatedReader(f"reader-{number + 1}", tastes, math.ceil(chance.lognormvariate(2, 0.7))))
    return readers


def _history(reader: SimulatedReader, stories: list[Story], appeal: list[float], now: datetime) -> Iterator[Event]:
    """At each visit, a few unread articles: mostly recent, mostly to the reader's taste."""
    chance = random.Random(f"{SEED} {reader.name}")
    pull = {at: appeal[at] * (0.02 + reader.interest(story.tags)) for at, story in enumerate(stories)}
    for moment in sorted(_visit(chance, now, reader.days_away) for _ in range(reader.visits)):
        for _ in range(chance.choice([1, 1, 2, 3])):
            ages = {at: (moment - (stories[at].published or now)) / timedelta(days=1) for at in pull}
            weights = {at: pull[at] * (0.08 + 0.5 ** (age / 3)) for at, age in ages.items() if age > 0}
            if not weights:
                break
            [chosen] = chance.choices(list(weights), list(weights.values()))
            del pull[chosen]
            enjoyment = reader.interest(stories[chosen].tags) + 0.4 * math.log(appeal[chosen]) + chance.gauss(0, 0.2)
            yield Event(reader.name, str(chosen), "read", "", moment)
            moment += timedelta(minutes=chance.uniform(1, 6))
            for kind, value in _reactions(chance, enjoyment):
                yield Event(reader.name, str(chosen), kind, value, moment)


def _visit(chance: random.Random, now: datetime, days_away: float) -> datetime:
    """It is over by now, and the time of day plays no part, so that every run has the same sample."""
    return now - timedelta(days=chance.uniform(days_away, DAYS), minutes=20)


def _reactions(chance: random.Random, enjoyment: float) -> Iterator[tuple[str, str]]:
    if chance.random() < 0.55 * enjoyment:
        yield "like", ""
    elif enjoyment < 0.1 and chance.random() < 0.2:
        yield "dislike", ""
    if chance.random() < 0.25:
        yield "rating", str(min(5, max(1, round(2.4 + 2 * enjoyment))))
