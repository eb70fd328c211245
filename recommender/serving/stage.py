"""A build joined with the news since: everything that a list needs, less the reader."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import nullcontext
from typing import NamedTuple, Self

import numpy as np

from recommender.building.items import Item, has_text, items_by_key, read_documents, story_mates
from recommender.building.snapshot import scale_of
from recommender.building.trained import Trained
from recommender.core.arrays import Ints
from recommender.core.codes import Kind
from recommender.core.data import HOUR, Document, Log, Scene
from recommender.core.lists import Lineup
from recommender.feedback import events
from recommender.models.base import savepoints
from recommender.registry import Recommender
from recommender.serving.faults import report_fault
from recommender.serving.index import ItemIndex
from recommender.serving.news import NEWEST_ITEMS, News, gather_news
from recommender.serving.rules import Steering

FALLBACK = "trending"
# How many items, beside the newest, a stage takes in for being the busiest, and how many for having been asked about.
EXTRA_ITEMS = 1000
TEXT_SECONDS = 60


class Extra(NamedTuple):
    """An item that was read from the site's table for this stage."""

    item: Item
    document: Document
    read_at: float


class Stage:
    def __init__(
        self,
        recommender: Recommender,
        trained: Trained,
        news: News,
        extras: Mapping[str, Extra],
        asked: Mapping[str, None],
    ) -> None:
        self.recommender, self.trained, self.news, self.extras, self.asked = recommender, trained, news, extras, asked
        self.index = ItemIndex(trained.directory, [extra.item for extra in extras.values()])
        #: For each filter that lists have used, the rows that met it, or None if they were many. It is only a guess.
        self.rows_meeting: dict[Hashable, Ints | None] = {}
        self.steering = Steering(news.rules, self.index)
        strategies = recommender.all_strategies()
        fitted = {name: arrays for name, each in strategies.items() if (arrays := trained.arrays_of(each)) is not None}
        self.lineup = Lineup(strategies, fitted, self._scene())

    @classmethod
    def gather(cls, recommender: Recommender, trained: Trained, before: Stage | None, saved: Sequence[str]) -> Self:
        """Look at the site again. `saved` are items that this process has changed since `before`."""
        news, built = gather_news(recommender, trained), ItemIndex(trained.directory, ())
        activity = Counter(event[2] for event in news.events) + Counter(key for key, _, _ in news.anonymous)
        busiest = built.unknown([key for key, _ in activity.most_common()])[:EXTRA_ITEMS]
        ruled = built.unknown([rule.key for rule, _ in news.rules if rule.key])
        asked = dict.fromkeys([*(before.asked if before else ()), *saved][-EXTRA_ITEMS:])
        keys = dict.fromkeys([*built.unknown(news.newest[::-1]), *busiest, *ruled, *asked])
        earlier = {
            key: extra
            for key, extra in (before.extras.items() if before else ())
            if abs(news.now - extra.read_at) < TEXT_SECONDS and key not in saved
        }
        return cls(recommender, trained, news, _read_extras(recommender, list(keys), earlier, news.now), asked)

    def including(self, keys: Sequence[str]) -> Stage:
        """A stage that also knows these items, if they exist."""
        extras = {**self.extras, **_read_extras(self.recommender, keys, {}, self.news.now)}
        return Stage(self.recommender, self.trained, self.news, extras, {**self.asked, **dict.fromkeys(keys)})

    def strangers(self, keys: Sequence[str]) -> list[str]:
        """The keys that this stage neither knows nor has looked for."""
        return [key for key in dict.fromkeys(self.index.unknown(keys)) if key not in self.asked]

    @property
    def is_crowded(self) -> bool:
        """A large site with no build has more unknown items than a stage can take in."""
        return len(self.extras) >= NEWEST_ITEMS

    def attempt[T](self, strategy: str, work: Callable[[str], T]) -> T:
        """Do the work with a strategy: with the default if that one waits for a rebuild, or a baseline if it raises."""
        if strategy not in self.lineup.fitted:
            strategy = next(iter(self.recommender.strategies))
        # A site's own strategy may run SQL. Ours never do, and are spared the two queries.
        is_ours = type(self.lineup.methods[strategy]).__module__.startswith("recommender.")
        try:
            with nullcontext() if is_ours else savepoints():
                return work(strategy)
        except Exception:
            report_fault(self.recommender.label, f"The strategy {strategy!r} failed, so {FALLBACK} items stand in.")
            return work(FALLBACK)

    def _scene(self) -> Scene:
        directory, news, leads = self.trained.directory, self.news, self.index.leads
        listed = np.zeros(directory.n_items + len(leads), np.bool_)
        if not news.is_whole_catalogue:
            listed[: directory.n_items] = directory.listed
        published = [*news.newest, *(key for key, extra in self.extras.items() if extra.item.listed)]
        listed[self.index.known_rows(published)] = True
        return Scene(
            now=news.now,
            built_at=self.trained.built_at,
            published=np.append(directory.published, [item.published for item in leads]),
            listed=listed,
            scale=scale_of(self.recommender),
            fresh=[self.extras[item.key].document for item in leads],
            recent=self._recent(),
            recent_anonymous=self._recent_anonymous(),
        )

    def _recent(self) -> Log:
        if not self.news.events:
            return Log.empty()
        readers, is_visitor, items, kinds, values, times = events.columns(self.news.events)
        directory = self.trained.directory
        rows = directory.reader_rows(readers, is_visitor)
        newcomers: dict[tuple[str, bool], int] = {}
        unknown = np.flatnonzero(rows < 0)
        numbers = [newcomers.setdefault((readers[at], is_visitor[at]), len(newcomers)) for at in unknown.tolist()]
        rows[unknown] = directory.n_readers + np.array(numbers, np.intp)
        log = Log.of(rows, self.index.rows(items), kinds, values, times)
        return log[(log.item >= 0) & ~self.trained.has_seen(log)].settled()

    def _recent_anonymous(self) -> Log:
        if not self.news.anonymous:
            return Log.empty()
        items, hours, counts = zip(*self.news.anonymous, strict=True)
        times = np.minimum((np.array(hours) + 0.5) * HOUR, self.news.now)
        log = Log.of(-1, self.index.rows(items), Kind.READ, counts, times)
        return log[log.item >= 0]


def _read_extras(
    recommender: Recommender, keys: Sequence[str], earlier: Mapping[str, Extra], now: float
) -> dict[str, Extra]:
    items = items_by_key(recommender, list(dict.fromkeys([*keys, *story_mates(recommender, keys)])))
    unread = [item.key for item in items if item.key not in earlier]
    documents = read_documents(recommender, unread) if has_text(recommender) else [Document()] * len(unread)
    texts = {key: (document, now) for key, document in zip(unread, documents, strict=True)}
    return {item.key: Extra(item, *(texts.get(item.key) or earlier[item.key][1:])) for item in items}
