"""One list, exactly as it is served, with what went into it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from django.db.models import Model
from django.utils.translation import gettext

from recommender import clock
from recommender.admin import charts
from recommender.admin.blend import describe
from recommender.admin.feedback import action_of
from recommender.admin.lookups import KEY_MARK, titles_of
from recommender.core.codes import Kind
from recommender.core.data import Log
from recommender.core.scoring import Scorer
from recommender.evaluation.wording import number, percent
from recommender.feedback.events import Event
from recommender.keys import existing
from recommender.models import Rule
from recommender.registry import Recommender, as_reader
from recommender.serving.current import current_stage, knowing
from recommender.serving.history import Audience, Past
from recommender.serving.lists import Ask, serve
from recommender.serving.shelf import querysets
from recommender.serving.traffic import strategy_chooser

LENGTH, SEARCHED, HISTORY_SHOWN, KEYWORDS_SHOWN = 10, 100, 10, 12
WORTH_NAMING = 0.05  # of an entry's signals


class Inspection:
    """With a user, their own list, beside `item` if that is given. With only `item`, the items like it."""

    def __init__(self, recommender: Recommender, user: Any, item: Model | None, strategy: str | None) -> None:
        self.recommender, self.user, self.item = recommender, user, item
        self.reader = as_reader(user, recommender)
        self.strategy = strategy_chooser(recommender, strategy)(self.reader)
        near = None if item is None else recommender.key(item)
        self.title = "" if item is None else recommender.get_title(item)
        self.ask = Ask(LENGTH, self.strategy, near, personal=user is not None or item is None)
        self.listed = serve(recommender, self.reader, self.ask)
        self.keys = [recommender.key(entry.item) for entry in self.listed]
        self.stage = knowing(current_stage(recommender), [*self.keys, *filter(None, [near])])
        self.past = Past.read(recommender, [self.reader.identity])
        #: The reader's events under their items' keys, latest first.
        self.met: dict[str, list[Event]] = {}
        for event in sorted(self.past.events, key=lambda event: -event[5]):
            self.met.setdefault(event[2], []).append(event)
        self.shares = self._shares(self.keys)
        self.entries = [
            {**self._describe(entry.item, shares), "reason": entry.reason, "score": number(entry.score, 2)}
            for entry, shares in zip(self.listed, self.shares, strict=True)
        ]

    def legend(self) -> list[tuple[Any, str]]:
        names = list(self.shares[0]) if self.shares else []
        used = [name for name in names if any(shares[name] > 0 for shares in self.shares)]
        return [(describe(name), charts.colour_of(name, names)) for name in used]

    @cached_property
    def keywords(self) -> list[dict[str, Any]]:
        """Of the reader if there is one, and otherwise of the item."""
        events = Audience(self.stage, self.past).histories.events
        if not self.ask.personal:
            events = Log.of(0, self.stage.index.known_rows([str(self.ask.near)]), Kind.LIKE, 1, 0)
        words = self._attempt(lambda scorer: scorer.profile(events))[:KEYWORDS_SHOWN]
        top = max((abs(weight) for _, weight in words), default=0)
        return [
            {"word": word, "weight": number(weight, 2), "bar": {"value": charts.length(abs(weight), top)}}
            | {"is_against": weight < 0}
            for word, weight in words
        ]

    @cached_property
    def history(self) -> list[dict[str, Any]]:
        """The latest items with what the reader did, whether the app stores that or the site's own tables."""
        latest = dict(islice(self.met.items(), HISTORY_SHOWN))
        titles = titles_of(self.recommender.label, list(latest))
        return [
            {"mark": KEY_MARK + key, "title": titles[key], "actions": _actions(events)}
            | {"time": clock.to_datetime(events[0][5]) if events[0][5] else None}
            for key, events in latest.items()
        ]

    def rules(self) -> list[tuple[Rule, str, int]]:
        """The editors' rules in force, each with its item's title or its tag, and the number of items it covers."""
        steers = dict.fromkeys([*self.stage.steering.in_force("pages"), *self.stage.steering.in_force("letters")])
        titles = titles_of(self.recommender.label, [steer.rule.key for steer in steers if steer.rule.key])
        return [(steer.rule, titles.get(steer.rule.key, steer.rule.tag), len(steer.rows)) for steer in steers]

    def why_not(self, item: Model) -> dict[str, Any]:
        key = self.recommender.key(item)
        self.stage = knowing(self.stage, [key])
        obstacle = self._obstacle(key)
        shares = {} if obstacle else self._shares([key])[0]
        return {**self._describe(item, shares), "answer": obstacle or self._place(key)}

    def _obstacle(self, key: str) -> str:
        """What keeps the item out whatever its score, if anything does."""
        published = self.recommender.get_queryset().all()
        visible, candidates = querysets(self.recommender, published, self.reader)
        for rows, answer in (
            (published, gettext("It is not published: get_queryset() leaves it out.")),
            (visible, gettext("This reader may not see it: restrict() leaves it out.")),
            (candidates, gettext("It is not a candidate for this reader: filter_candidates() leaves it out.")),
        ):
            if not existing(rows, [key]):
                return answer
        row = self._row(key)
        if self.ask.near is not None and row == self._row(self.ask.near):
            return gettext("It is the item on the page, or the same story.")
        rows_met = self.stage.index.rows([event[2] for event in self.past.events]).tolist()
        if met := [event for event, other in zip(self.past.events, rows_met, strict=True) if other == row]:
            return gettext("It, or the same story, is already in the reader’s history (%s).") % _actions(met)
        if any(rule.action == Rule.Action.BLOCK for rule in self._rules_on(key)):
            return gettext("An editor’s rule blocks it.")
        if key not in self.keys and row in self.stage.index.rows(self.keys):
            return gettext("Another version of the same story is listed.")
        return ""

    def _place(self, key: str) -> str:
        if key in self.keys:
            return gettext("It is listed, in place %d.") % (self.keys.index(key) + 1)
        longer = serve(self.recommender, self.reader, replace(self.ask, n=SEARCHED))
        rows = self.stage.index.rows([self.recommender.key(entry.item) for entry in longer])
        if len(places := np.flatnonzero(rows == self._row(key))):
            text = gettext("Nothing bars it, but others score higher: it takes place %(place)d in a list of %(n)d.")
            return text % {"place": places[0] + 1, "n": SEARCHED}
        return gettext("Nothing bars it, but others score higher: it is not among the first %d.") % SEARCHED

    def _describe(self, item: Model, shares: dict[str, float]) -> dict[str, Any]:
        key, total = self.recommender.key(item), sum(share for share in shares.values() if share > 0)
        size = sum(map(abs, shares.values()))
        lifts = {name: share / total for name, share in sorted(shares.items(), key=lambda pair: -pair[1]) if share > 0}
        return {
            "mark": KEY_MARK + key,
            "title": self.recommender.get_title(item),
            "rules": [Rule.Action(rule.action).label for rule in self._rules_on(key)],
            "strip": charts.strip(lifts, list(shares)),
            "lifts": [(describe(name).name, percent(part)) for name, part in lifts.items() if part >= WORTH_NAMING],
            "drags": [describe(name).name for name, share in shares.items() if share < -WORTH_NAMING * size],
        }

    def _shares(self, keys: list[str]) -> list[dict[str, float]]:
        rows = self.stage.index.rows(keys)
        if self.ask.personal:
            histories = Audience(self.stage, self.past).histories
            shares = self._attempt(lambda scorer: scorer.shares(histories, rows))
        else:
            shares = self._attempt(lambda scorer: scorer.similar_shares(self._row(str(self.ask.near)), rows))
        return [{name: float(column[at]) for name, column in shares.items()} for at in range(len(keys))]

    def _rules_on(self, key: str) -> list[Rule]:
        return [steer.rule for steer in self.stage.steering.in_force("pages") if self._row(key) in steer.row_set]

    def _row(self, key: str) -> int:
        return int(self.stage.index.rows([key])[0])

    def _attempt[T](self, work: Callable[[Scorer], T]) -> T:
        return self.stage.attempt(self.strategy, lambda name: work(self.stage.lineup.scorer(name)))


def _actions(events: list[Event]) -> str:
    return gettext(", ").join(dict.fromkeys(action_of(kind, value) for *_, kind, value, _time in events))
