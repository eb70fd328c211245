"""Lists to learn from: what Auto would have known about a reader, and what that reader then chose."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recommender.core.arrays import Floats, Ints, Mask, locate
from recommender.core.auto.engines import for_many_readers
from recommender.core.auto.evidence import HISTORY_LIMIT, Witness, fit_evidence
from recommender.core.auto.settings import Settings
from recommender.core.data import DAY, HOUR, Dataset, Histories, Log, Scene

HORIZON = 7 * DAY  # how far ahead a choice counts, if the log is long enough
LOOK_BACK = 365 * DAY
MOMENTS = 120
MOMENTS_PER_BUILD = 8  # at most
BETWEEN_MOMENTS = 5 * HOUR
HELD_OUT = 0.2  # of a reader's items, where there are no times
NEWCOMERS = 0.1  # the share of cases without times whose history is cut to a few items
LIST_LENGTH = 20
BLOCK = 500  # readers


class Cases(NamedTuple):
    """In order of time, where there are times."""

    signals: Floats  # cases x signals x candidates
    real: Mask  # cases x candidates: false for padding
    gains: Floats  # cases x candidates: how much the reader's later choice of each counts
    ideal: Floats  # each case's discounted gain under a perfect list, whether or not its items are candidates

    def part(self, chosen: slice | Ints | Mask) -> Cases:
        return Cases(self.signals[chosen], self.real[chosen], self.gains[chosen], self.ideal[chosen])

    def ndcg(self, scores: Floats) -> Floats:
        top = np.argsort(np.where(self.real, -scores, np.inf), axis=1)[:, :LIST_LENGTH]
        ndcg: Floats = np.take_along_axis(self.gains, top, axis=1) @ _discount(np.arange(LIST_LENGTH)) / self.ideal
        return ndcg


class Question(NamedTuple):
    scene: Scene
    histories: Histories
    answers: Log  # ordered by position in the histories, then by item; `value` is the gain


def collect(data: Dataset, settings: Settings, wanted: int, builds: int) -> Cases | None:
    """About `wanted` cases, from at most `builds` builds. Which they are does not depend on the settings."""
    chance, found = np.random.default_rng(0), list[Cases]()
    rounds = _replay(data, wanted, builds, chance) if is_timed(data) else _hold_out(data, wanted, chance)
    for known, questions in rounds:
        found += _answered(known, questions, settings)
        del known  # before the next is made
    return Cases(*map(np.concatenate, zip(*found, strict=True))) if found else None


def _answered(known: Dataset, questions: Sequence[Question], settings: Settings) -> Iterator[Cases]:
    arrays, engine = fit_evidence(known, settings), for_many_readers()
    for scene, histories, answers in questions:
        witness, pairs, ideal = Witness(arrays, scene, settings), answers.pairs(), _ideal(answers)
        for start in range(0, len(histories), BLOCK):
            positions = np.arange(start, min(start + BLOCK, len(histories)))
            evidence = witness.gather(histories.take(positions).latest(HISTORY_LIMIT), engine, LIST_LENGTH)
            at = locate(pairs, (positions[:, None] << 32) + evidence.items)
            gains = np.where(at >= 0, answers.value[at], 0)
            yield Cases(evidence.signals, evidence.items >= 0, gains, ideal[positions])


def is_timed(data: Dataset) -> bool:
    """Whether there is a past to replay. Feedback stamped with the time of its import is not one."""
    times = data.interest.time[data.interest.time != 0]
    return len(times) >= max(min(len(data.interest) / 2, 5000), 1) and bool(
        np.ptp(np.quantile(times, [0.2, 0.9])) > DAY
    )


def _replay(
    data: Dataset, wanted: int, builds: int, chance: np.random.Generator
) -> Iterator[tuple[Dataset, Sequence[Question]]]:
    """Builds at past moments, each asked then and in the hours after, as a site asks between its rebuilds."""
    times = np.sort(data.interest.time[data.interest.time != 0])
    horizon = min(HORIZON, (times[-1] - times[len(times) // 5]) / 8)
    each = min(max(MOMENTS // builds, 2), MOMENTS_PER_BUILD)
    delays = np.arange(each) * BETWEEN_MOMENTS * horizon / HORIZON
    usable = times[len(times) // 5 :]
    usable = usable[usable <= times[-1] - horizon - delays[-1]]
    # The last year with traffic to speak of: a few likes long after an import do not make one.
    usable = usable[usable >= usable[len(usable) * 9 // 10] - LOOK_BACK]
    # Moments fall where the traffic does, each just before an event.
    cuts = np.unique(usable[np.linspace(0, len(usable) - 1, min(builds, MOMENTS // each, len(usable))).astype(int)]) - 1
    # An item that is withdrawn now was on offer when somebody chose it.
    data = replace(data, listed=data.listed | (np.bincount(data.log.item, minlength=data.n_items) > 0))
    touches, readers = data.log.first_touches(), wanted // (len(cuts) * each) + 1
    for cut in cuts:
        moments = cut + delays
        since = touches[(touches.time > cut) & (touches.time <= moments[-1])]
        soon = data.interest[(data.interest.time > cut) & (data.interest.time <= moments[-1] + horizon)]
        yield data.before(cut), [_question(data, since, soon, cut, now, horizon, readers, chance) for now in moments]


def _question(
    data: Dataset, since: Log, soon: Log, cut: float, now: float, horizon: float, n: int, chance: np.random.Generator
) -> Question:
    """Up to `n` readers who chose something soon after `now`, facing a build made at `cut`."""
    listed = data.listed & (data.published <= now)
    ahead = soon[(soon.time > now) & (soon.time <= now + horizon)]
    ahead = ahead[listed[ahead.item]]
    # A list is for the visit at hand, so what comes sooner counts more.
    ahead = replace(ahead, value=(1 + 7 * (ahead.time - now) / horizon) ** -1.5)
    readers, places = np.unique(ahead.reader, return_inverse=True)
    eagerness = np.minimum(np.bincount(places, ahead.value), 1)
    readers = np.sort(readers[np.argsort(chance.exponential(size=len(readers)) / eagerness)[:n]])
    histories = data.histories(readers)
    recent, anonymous = (log[(log.time > cut) & (log.time <= now)] for log in (since, data.anonymous))
    scene = Scene(now, cut, data.published, listed, data.scale, (), recent, anonymous)
    return Question(scene, Histories.of(histories.events[histories.events.time <= now], readers), _of(readers, ahead))


def _hold_out(data: Dataset, wanted: int, chance: np.random.Generator) -> Iterator[tuple[Dataset, Sequence[Question]]]:
    """One build, less a random share of some readers' items. It has no times, so their signals keep their priors."""
    interest = data.interest
    held = interest[chance.random(len(interest)) < HELD_OUT]
    readers = chance.permutation(np.unique(held.reader))[:wanted]
    held = held[np.isin(held.reader, readers)]
    log = data.log[~np.isin(data.log.pairs(), held.pairs())]
    log = replace(log, time=np.zeros(len(log)))
    listed = np.ones(data.n_items, np.bool_)
    known = replace(data, log=log, listed=listed, anonymous=replace(data.anonymous, time=0 * data.anonymous.time))
    histories = known.histories(readers)
    events, lengths = histories.events, np.diff(histories.barred.starts)
    kept = np.where(chance.random(len(readers)) < NEWCOMERS, 2 / np.maximum(lengths, 1), 1)
    histories = replace(histories, events=events[chance.random(len(events)) < kept[events.reader]])
    yield known, [Question(known.scene(), histories, _of(readers, replace(held, value=np.ones(len(held)))))]


def _of(readers: Ints, chosen: Log) -> Log:
    """These readers' choices, under their positions."""
    order = readers.argsort()
    at = locate(readers[order], chosen.reader)
    mine = chosen[at >= 0]
    mine = replace(mine, reader=order[at[at >= 0]], value=mine.value.astype(np.float32))
    return mine[mine.pairs().argsort()]


def _ideal(answers: Log) -> Floats:
    best = answers[np.lexsort((-answers.value, answers.reader))]
    places = np.arange(len(best)) - best.reader.searchsorted(best.reader)
    return np.bincount(best.reader, best.value * _discount(places) * (places < LIST_LENGTH)).astype(np.float64)


def _discount(places: Ints) -> Floats:
    discount: Floats = 1 / np.log2(places + 2)
    return discount
