"""What is known of each item whoever asks: its trend, its age and its standing."""

from functools import cached_property

import numpy as np

from recommender.core.arrays import Arrays, Floats, Ints, Mask
from recommender.core.auto.signals import OF_ITEMS
from recommender.core.codes import Kind
from recommender.core.data import DAY, HOUR, Dataset, Scene
from recommender.core.trend import Trend, fit_trend

HALF_LIVES = (HOUR, 6 * HOUR, DAY, 10 * DAY, np.inf)
TODAY, LATELY, EVER = 2, 3, 4  # places in HALF_LIVES
UNKNOWN_AGE = 365  # days
TRAFFIC_WINDOW = 28 * DAY  # over which a usual day's traffic is measured
CONTENDERS = 500  # how many of the build's chart are put in order again, with the items that have stirred since
STEP_COST = 1000  # of measuring any items at all, counted in items
LARGEST_STEP = 100_000  # more items would hold up a request


def fit_catalogue(data: Dataset, graph: Arrays) -> Arrays:
    log = data.interest
    trend = fit_trend(data, HALF_LIVES)
    dated = data.log[data.log.time != 0]
    first_chosen = np.full(data.n_items, np.inf)
    np.minimum.at(first_chosen, dated.item, dated.time)
    first_chosen[np.isinf(first_chosen)] = 0
    # Feedback without a time may be older than any with one.
    first_chosen[data.log.item[data.log.time == 0]] = 0
    born = np.where(data.published != 0, data.published, first_chosen)
    times = np.sort(log.time[log.time != 0])
    window = times[times >= times[-1] - TRAFFIC_WINDOW] if len(times) else np.zeros(1)
    order = _chart(Trend(trend, HALF_LIVES, data.scene()).of(np.arange(data.n_items)), born, data.now, data.listed)
    return {
        "trend": trend,
        "order": order.astype(np.int32),
        "daily_traffic": np.array([max(len(window) / max(np.ptp(window) / DAY, 1), 10)]),
        # These have one more row, which stands for every fresh item.
        "first_chosen": np.append(first_chosen, 0),
        "traffic_since": np.append(len(times) - times.searchsorted(born), 0).astype(np.float32),
        "standing": np.vstack([_standing(data, graph), np.zeros(5)]).astype(np.float32),
    }


class Catalogue:
    """The items of a scene. An item's signals are worked out when they are first asked for."""

    def __init__(self, arrays: Arrays, scene: Scene) -> None:
        self._arrays, self._scene = {name: np.asarray(array) for name, array in arrays.items()}, scene
        self._trend = Trend(self._arrays["trend"], HALF_LIVES, scene)
        self._recent_times = np.sort(scene.recent.time)
        stirred = [self._arrays["order"][:CONTENDERS], self._trend.touched, np.arange(scene.n_built, scene.n_items)]
        head = np.unique(np.concatenate([*stirred, np.flatnonzero(scene.published > scene.built_at)]))
        attention = self._trend.of(head)
        self._head = head[_chart(attention, self.born(head), scene.now, scene.listed[head])]
        # Below about this much attention, differences are chance. It follows the size of the site.
        self._noise = 0.3 + 0.02 * attention[:EVER].max(axis=1, initial=0, keepdims=True)
        self._signals = np.empty((scene.n_items, len(OF_ITEMS)), np.float32)
        self._known = np.zeros(scene.n_items, np.bool_)
        self._cost_so_far = 0

    def signals(self, items: Ints) -> Floats:
        """The signals `OF_ITEMS`, along a new last axis."""
        if len(missing := items[~self._known.take(items)]):
            # Once the many small steps have cost as much as one for all the rest, that one is taken.
            self._cost_so_far += STEP_COST + len(missing)
            is_last = self._cost_so_far > self._scene.n_items and self._scene.n_items <= LARGEST_STEP
            missing = np.flatnonzero(~self._known) if is_last else missing
            # Threads may do this twice, but write the same values, and write them before they say so.
            self._signals[missing] = self._measure(missing)
            self._known[missing] = True
        return self._signals.take(items, axis=0)

    def attention(self, items: Ints) -> Floats:
        return self._trend.of(items)

    def born(self, items: Ints) -> Floats:
        """When each item was published or, lacking a date, first chosen or first seen. 0 if that is unknown."""
        published = self._scene.published.take(items)
        noticed = self._arrays["first_chosen"].take(items, mode="clip")
        return np.where(published != 0, published, np.where(items < self._scene.n_built, noticed, self._scene.now))

    def chart(self, n: int, allowed: Mask) -> Ints:
        """At least the first `n` allowed items for a reader of whom nothing is known, if there are so many."""
        found, start, order = [self._head[allowed[self._head]]], 0, self._arrays["order"]
        while sum(map(len, found)) < n and start < len(order):
            step = order[start : 4 * (start + n + CONTENDERS)]
            start += len(step)
            step = step[allowed.take(step)]
            found.append(step[~self._in_head[step]])
        return np.concatenate(found)[:n]

    @cached_property
    def _in_head(self) -> Mask:
        mask = np.zeros(self._scene.n_items, np.bool_)
        mask[self._head] = True
        return mask

    def _measure(self, items: Ints) -> Floats:
        attention, born = self._trend.of(items), self.born(items)
        days = _days_old(born, self._scene.now)
        # An item ages by what readers did meanwhile: slowly over a weekend, and not at all on an idle site.
        traffic = self._arrays["traffic_since"].take(items, mode="clip") * (born <= self._scene.built_at)
        traffic += len(self._recent_times) - self._recent_times.searchsorted(born)
        busy_days = traffic / self._arrays["daily_traffic"]
        rows = *(1 + attention[:EVER] / self._noise), 1 + attention[EVER], days + 0.05, days + 5, busy_days + 0.05
        return np.hstack([np.log(np.array(rows)).T, self._arrays["standing"].take(items, axis=0, mode="clip")])


def _days_old(born: Floats, now: float) -> Floats:
    return np.where(born != 0, np.maximum(now - born, 0) / DAY, UNKNOWN_AGE)


def _chart(attention: Floats, born: Floats, now: float, listed: Mask) -> Ints:
    """An order that draws on the trending, the newest and the most popular items, with the unlisted ones last."""
    days = _days_old(born, now)
    trending = np.log(attention[TODAY] + 0.3) + np.log(attention[LATELY] + 0.3) - 0.5 * np.log(days + 0.5)
    places = np.full(len(born), np.inf)
    for score, known, pace in (trending, attention[LATELY] > 0, 1), (-days, born != 0, 2), (attention[EVER], True, 3):
        ranked = np.flatnonzero(listed & known)
        ranked = ranked[np.argsort(-score[ranked], kind="stable")]
        places[ranked] = np.minimum(places[ranked], pace * np.arange(len(ranked)))
    return places.argsort(kind="stable")


def _standing(data: Dataset, graph: Arrays) -> Floats:
    """The last five signals `OF_ITEMS`. Each is 0 for an item that nobody has chosen."""
    log, size = data.log, data.n_items
    refused = log.negative(data.scale)
    praised = np.where(log.kind == Kind.RATING, log.value > sum(data.scale) / 2, log.kind == Kind.LIKE) & ~refused
    events = np.bincount(log.item, minlength=size)

    def above_usual(values: Floats | Mask) -> Floats:
        excess: Floats = np.bincount(log.item, values - values.sum() / max(len(values), 1), size) / (events + 3)
        return excess

    # An item in a tight cluster, or one that is everybody's neighbour, collects votes too easily.
    strengths, links = graph["neighbours/values"], np.diff(graph["neighbours/starts"])
    received = np.bincount(graph["neighbours/targets"], strengths, size)
    given = np.bincount(np.arange(size).repeat(links), strengths, size)
    activity = np.log(np.bincount(log.reader)[log.reader])
    columns = above_usual(praised), above_usual(refused), _centred(received), _centred(given), above_usual(activity)
    return np.column_stack(columns)


def _centred(sums: Floats | Ints) -> Floats:
    """Logarithms of the sums over their mean, and 0 where there is no sum."""
    present = sums > 0
    logarithms = np.zeros(len(sums))
    if present.any():
        logarithms[present] = np.log(sums[present] / sums[present].mean() + 0.02)
    return logarithms
