"""From the daily totals to what the dashboard says."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
from django.db.models import Min, QuerySet, Sum
from django.utils.translation import gettext as _

from recommender.measuring.rates import Counts, Gain, gain
from recommender.measuring.totals import BUCKETS, split_of, today
from recommender.models import Tally
from recommender.registry import Recommender
from recommender.serving.traffic import SAME_PICKS, page_traffic

RECENT_DAYS = 30
RECENT_ISSUES = 10


@dataclass(frozen=True)
class Line:
    """A row of a table. Its rates are clicks for each 100 shown."""

    strategy: str
    placement: str
    shown: int
    clicks: int
    rate: float
    interval: tuple[float, ...] | None

    @property
    def is_rough(self) -> bool:
        return self.interval is None

    @classmethod
    def of(cls, counts: Counts, strategy: str, placement: str = "") -> Line:
        ends = counts.interval()
        interval = tuple(100 * end for end in ends) if ends else None
        shown, clicks = int(counts.shown.sum()), int(counts.clicks.sum())
        return cls(_arm_name(strategy), placement, shown, clicks, 100 * counts.rate, interval)


@dataclass(frozen=True)
class Comparison:
    audience: Tally.Audience
    since: date
    lines: list[Line]
    gains: dict[str, Gain]  # of each arm over `base`
    base: str

    @property
    def findings(self) -> list[str]:
        return [_in_words(each, arm, self.base) for arm, each in self.gains.items()]


def comparisons(recommender: Recommender) -> list[Comparison]:
    """For each audience that has met it, the comparison that `traffic` sets up now."""
    found = []
    for audience in Tally.Audience:
        is_letters = audience == Tally.Audience.SUBSCRIBERS
        traffic = (recommender.traffic or {}) if is_letters else page_traffic(recommender)
        rows = Tally.objects.filter(label=recommender.label, audience=audience, split=split_of(traffic))
        if split_of(traffic) and (since := rows.aggregate(first=Min("day"))["first"]):
            found.append(_compare(audience, since, traffic, _counts(rows, "strategy")))
    return found


def _compare(
    audience: Tally.Audience, since: date, traffic: Mapping[str, float], counts: Mapping[tuple[str, ...], Counts]
) -> Comparison:
    arms = {name: counts[name[: Tally.MAX_NAME_LENGTH],] for name, share in traffic.items() if share}
    base = SAME_PICKS if SAME_PICKS in arms else next(iter(arms))
    gains = {name: gain(arm, arms[base], len(arms) - 1) for name, arm in arms.items() if name != base}
    return Comparison(audience, since, [Line.of(arm, name) for name, arm in arms.items()], gains, base)


def placements(recommender: Recommender) -> list[Line]:
    """The pages' recent click rates, whether or not chance chose the strategy."""
    recent = Tally.objects.filter(label=recommender.label, day__gt=today() - timedelta(days=RECENT_DAYS))
    counts = _counts(recent.exclude(audience=Tally.Audience.SUBSCRIBERS), "placement", "strategy")
    return [Line.of(each, strategy, placement) for (placement, strategy), each in counts.items()]


def issues(recommender: Recommender) -> list[Line]:
    """The latest issues' click rates, newest first."""
    rows = Tally.objects.filter(label=recommender.label, audience=Tally.Audience.SUBSCRIBERS)
    latest = rows.values_list("placement").annotate(first=Min("pk")).order_by("-first")[:RECENT_ISSUES]
    names = [name for name, _ in latest]
    counts = _counts(rows.filter(placement__in=names), "placement", "strategy")
    lines = [Line.of(each, strategy, name) for (name, strategy), each in counts.items()]
    return sorted(lines, key=lambda line: names.index(line.placement))


def _counts(rows: QuerySet[Tally], *by: str) -> Mapping[tuple[str, ...], Counts]:
    found: defaultdict[tuple[str, ...], Counts] = defaultdict(lambda: Counts(np.zeros(BUCKETS), np.zeros(BUCKETS)))
    sums: Any = rows.values_list(*by, "bucket").annotate(Sum("shown"), Sum("clicks")).order_by(*by)
    for *names, bucket, shown, clicks in sums:
        counts = found[tuple(names)]
        counts.shown[bucket], counts.clicks[bucket] = shown, clicks
    return found


def _arm_name(strategy: str) -> str:
    return _("the same picks for everyone") if strategy == SAME_PICKS else strategy


def _in_words(found: Gain, arm: str, base: str) -> str:
    words = {"arm": _arm_name(arm), "base": _arm_name(base)}
    if found.verdict == "early":
        return _("It is too early to tell “%(arm)s” from “%(base)s”: there are too few readers or clicks.") % words
    if found.value is None or found.low is None or found.high is None:
        winner, loser = (arm, base) if found.verdict == "better" else (base, arm)
        words = {"winner": _arm_name(winner), "loser": _arm_name(loser)}
        return _("“%(winner)s” is clicked, and “%(loser)s” not at all.") % words
    least, most = sorted([found.low, found.high], key=None if found.verdict == "unclear" else abs)
    words |= {name: f"{abs(size):.0%}" for name, size in (("size", found.value), ("low", least), ("high", most))}
    sentences = {
        "better": _("“%(arm)s” is clicked %(size)s more than “%(base)s” (95%% sure: %(low)s to %(high)s more)."),
        "worse": _("“%(arm)s” is clicked %(size)s less than “%(base)s” (95%% sure: %(low)s to %(high)s less)."),
        "unclear": _(
            "It is too early to tell “%(arm)s” from “%(base)s”: it could be clicked %(low)s less, or %(high)s more."
        ),
    }
    return sentences[found.verdict] % words
