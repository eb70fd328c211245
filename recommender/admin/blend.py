"""The blend's signals: their names for people, and how much a site's lists rely on each."""

from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from recommender.admin import charts
from recommender.evaluation.wording import percent
from recommender.models.base import savepoints
from recommender.registry import Recommender
from recommender.serving.faults import report_fault


class Signal(NamedTuple):
    name: Any
    meaning: Any = ""


SIGNALS = {
    "similar items": Signal(_("Similar items"), _("Chosen together with the reader’s own")),
    "similar readers": Signal(_("Similar readers"), _("Chosen by readers with the same taste")),
    "text": Signal(_("Text"), _("Shared keywords and tags")),
    "trend": Signal(_("Trend"), _("Readers in the last hours and days")),
    "age": Signal(_("Age"), _("Time since publication")),
    "popularity": Signal(_("Popularity"), _("Readers of all time")),
    "passed over": Signal(_("Passed over"), _("Other items chosen since it came out")),
    "dislikes": Signal(_("Dislikes"), _("Close to what was turned down")),
    "same readers": Signal(_("Same readers"), _("Chosen by the readers of this item")),
}


def describe(name: str) -> Signal:
    """A strategy of the site's own may have other signals."""
    return SIGNALS.get(name, Signal(name))


def reliance(recommender: Recommender) -> list[dict[str, Any]]:
    from recommender.serving.current import current_stage

    try:
        with savepoints():
            shares = current_stage(recommender).lineup.scorer(next(iter(recommender.strategies))).relies_on()
    except Exception:
        # This page is where such a fault is looked for, so it must open.
        report_fault(recommender.label, "The default strategy cannot serve.")
        return []
    top = max(shares.values(), default=0)
    return [
        {"signal": describe(name), "share": percent(share), "bar": {"value": charts.length(share, top)}}
        for name, share in sorted(shares.items(), key=lambda pair: -pair[1])
    ]
