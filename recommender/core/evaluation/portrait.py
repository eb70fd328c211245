"""What the data looks like, in a few kilobytes that name no reader and no item."""

from typing import Any

import numpy as np

from recommender.core.arrays import Floats, Ints, best_first
from recommender.core.codes import Kind
from recommender.core.data import DAY, Dataset, Log
from recommender.core.evaluation.metrics import HEAD
from recommender.core.evaluation.trial import REGULAR_FROM
from recommender.core.ratings.averages import means, of_kind

MOST_BARS, DAYS_PER_BAR = 70, (1, 7, 30, 91, 365)
TAIL_POINTS = 100
MOST_RATING_BARS = 21
MAP_READERS, MAP_ITEMS = 30, 50
READ_SHADE = 0.4  # beside 1 for a like


def portray(data: Dataset) -> dict[str, Any]:
    log, pairs = data.log, data.log.first_touches()
    by_reader = np.bincount(pairs.reader, minlength=data.n_readers)
    by_item = np.bincount(pairs.item, minlength=data.n_items)
    n_readers, listed = int(np.count_nonzero(by_reader)), by_item[data.listed]
    kinds = {
        "likes": (log.kind == Kind.LIKE) & (log.value > 0),
        "dislikes": (log.kind == Kind.LIKE) & (log.value < 0),
        "ratings": log.kind == Kind.RATING,
        "reads": log.kind == Kind.READ,
    }
    return {
        "readers": n_readers,
        "items": len(listed),
        "feedback": len(log),
        "kinds": {name: int(np.count_nonzero(chosen)) for name, chosen in kinds.items()},
        "anonymous_reads": int(data.anonymous.value.sum(dtype=np.float64)),
        "density": int(listed.sum()) / max(n_readers * len(listed), 1),
        "cold_below": REGULAR_FROM,
        "cold_readers": int(np.count_nonzero((by_reader > 0) & (by_reader < REGULAR_FROM))),
        "cold_items": int(np.count_nonzero(listed < REGULAR_FROM)),
        "timeline": _timeline({name: log.time[chosen] for name, chosen in kinds.items()}),
        "tail": _tail(listed),
        "ratings": _histogram(log.value[kinds["ratings"]]),
        "maps": _heat_maps(data, by_reader, by_item),
    }


def _timeline(times: dict[str, Floats]) -> dict[str, Any] | None:
    dated = {name: each[each != 0] for name, each in times.items() if each.any()}
    if not dated:
        return None
    first = min(each.min() for each in dated.values()) // DAY * DAY
    span = max(each.max() for each in dated.values()) - first
    days = next((days for days in DAYS_PER_BAR if span < MOST_BARS * days * DAY), int(span // DAY) // MOST_BARS + 1)
    size = int(span // (days * DAY)) + 1
    places = {name: ((each - first) // (days * DAY)).astype(np.intp) for name, each in dated.items()}
    counts = {name: np.bincount(each, minlength=size).tolist() for name, each in places.items()}
    return {"first": float(first), "days": days, "counts": counts}


def _tail(by_item: Ints) -> dict[str, Any] | None:
    """The readers of the items at evenly spaced ranks, from the most read down."""
    if not by_item.any():
        return None
    ordered = np.sort(by_item)[::-1]
    ranks = np.linspace(0, len(ordered) - 1, min(TAIL_POINTS, len(ordered))).round().astype(np.intp)
    head = ordered[: int(np.ceil(HEAD * len(ordered)))]
    return {
        "ranks": (ranks + 1).tolist(),
        "readers": ordered[ranks].tolist(),
        "head": float(head.sum() / ordered.sum()),
    }


def _histogram(ratings: Floats) -> list[tuple[float, int]]:
    values, counts = np.unique(ratings, return_counts=True)
    if len(values) > MOST_RATING_BARS:
        counts, edges = np.histogram(ratings, MOST_RATING_BARS - 1)
        values = (edges[:-1] + edges[1:]) / 2
    return [(float(f"{value:.4g}"), count) for value, count in zip(values.tolist(), counts.tolist(), strict=True)]


def _heat_maps(data: Dataset, by_reader: Ints, by_item: Ints) -> dict[str, Any] | None:
    """The busiest readers by the busiest items. A cell is `None` where there is no feedback."""
    ratings = of_kind(data.log, Kind.RATING)
    of_ratings = len(ratings) * 2 > len(data.log)
    log = ratings if of_ratings else data.log
    if not len(log):
        return None
    readers, items = _busiest(log.reader, MAP_READERS), _busiest(log.item, MAP_ITEMS)
    shown = log[np.isin(log.reader, readers) & np.isin(log.item, items)]
    if of_ratings:
        raw = shown.value
        normalised = raw - means(log.reader, log.value, data.n_readers)[shown.reader]
    else:
        # Of a pair's events, the like is written last and so stands.
        shown = shown[np.argsort(shown.kind, kind="stable")[::-1]]
        raw = np.where(shown.negative(data.scale), -1, np.where(shown.kind == Kind.READ, READ_SHADE, 1))
        normalised = raw / np.sqrt(by_reader[shown.reader].astype(np.float64) * by_item[shown.item])
    return {
        "of_ratings": of_ratings,
        "scale": list(data.scale),
        "raw": _grid(shown, raw, readers, items),
        "normalised": _grid(shown, normalised, readers, items),
    }


def _busiest(owners: Ints, n: int) -> Ints:
    counts = np.bincount(owners)
    return best_first(np.where(counts > 0, counts, np.nan), n)


def _grid(log: Log, values: Floats, readers: Ints, items: Ints) -> list[list[float | None]]:
    pairs = zip(log.reader.tolist(), log.item.tolist(), strict=True)
    cells = {pair: float(f"{value:.3g}") for pair, value in zip(pairs, values.tolist(), strict=True)}
    return [[cells.get((reader, item)) for item in items.tolist()] for reader in readers.tolist()]
