"""The dashboard's figures and charts of the data, as the last evaluation saw it."""

import math
from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from recommender.admin import charts
from recommender.evaluation.wording import day, number, percent, rating

KINDS = {"reads": _("reads"), "likes": _("likes"), "ratings": _("ratings"), "dislikes": _("dislikes")}


def portrait(stored: Mapping[str, Any]) -> dict[str, Any]:
    shown: dict[str, Any] = {"tiles": _tiles(stored)}
    if timeline := stored["timeline"]:
        counts, days = timeline["counts"], timeline["days"]
        labels = [day(timeline["first"] + at * days * 86400) for at in range(len(next(iter(counts.values()))))]
        series = {str(name): counts[kind] for kind, name in KINDS.items() if kind in counts}
        shown["timeline"] = charts.columns(gettext("From"), labels, series)
        shown["period"] = ngettext("Each column is %d day.", "Each column is %d days.", days) % days
    if tail := stored["tail"]:
        ranks = [gettext("no. %s") % number(rank) for rank in tail["ranks"]]
        shown["tail"] = charts.columns(gettext("Item"), ranks, {gettext("readers"): tail["readers"]})
        shown["head"] = percent(tail["head"])
    if ratings := stored["ratings"]:
        labels = [rating(value) for value, _ in ratings]
        shown["ratings"] = charts.columns(gettext("Rating"), labels, {gettext("ratings"): [n for _, n in ratings]})
    if maps := stored["maps"]:
        shown["maps"] = _maps(maps)
    return shown


def _tiles(stored: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    """Each has a name, a figure and a note."""
    kinds = [f"{number(count)} {name}" for kind, name in KINDS.items() if (count := stored["kinds"][kind])]
    anonymous = gettext("and %s anonymous reads") % number(stored["anonymous_reads"])
    below = {"n": stored["cold_below"]}
    return [
        (gettext("Readers"), number(stored["readers"]), anonymous if stored["anonymous_reads"] else ""),
        (gettext("Items"), number(stored["items"]), gettext("published")),
        (gettext("Feedback"), number(stored["feedback"]), gettext(", ").join(kinds)),
        (
            gettext("Sparsity"),
            _sparsity(stored["density"]),
            gettext("of reader and item pairs have no feedback"),
        ),
        (
            gettext("Cold readers"),
            percent(stored["cold_readers"] / max(stored["readers"], 1)),
            gettext("have under %(n)d items") % below,
        ),
        (
            gettext("Cold items"),
            percent(stored["cold_items"] / max(stored["items"], 1)),
            gettext("have under %(n)d readers") % below,
        ),
    ]


def _sparsity(density: float) -> str:
    """With enough decimals that a large site's does not round to 100%."""
    return percent(1 - density, max(2, -1 - math.floor(math.log10(density))) if density else 0)


def _maps(maps: Mapping[str, Any]) -> dict[str, Any]:
    if maps["of_ratings"]:
        zero = sum(maps["scale"]) / 2
        raw = gettext("Blue is a high rating, grey a middling one, and orange a low one.")
        normalised = gettext(
            "Blue is above that reader’s own mean and orange below, so strict and kind readers compare."
        )
    else:
        zero = 0
        raw = gettext("Strong blue is a like or a good rating, faint blue a read, and orange a refusal.")
        normalised = gettext("Scaled down for busy readers and popular items, whose feedback says less about taste.")
    drawn = [
        (gettext("Raw"), raw, charts.heat_map(maps["raw"], zero)),
        (gettext("Normalised"), normalised, charts.heat_map(maps["normalised"])),
    ]
    filled = sum(cell is not None for row in maps["raw"] for cell in row)
    readers, items = len(maps["raw"]), len(maps["raw"][0])
    return {"drawn": drawn, "readers": readers, "items": items, "filled": percent(filled / (readers * items))}
