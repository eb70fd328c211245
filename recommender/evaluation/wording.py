"""A report in words, for someone who has never heard of NDCG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.utils.formats import date_format, number_format
from django.utils.text import get_text_list
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

Report = Mapping[str, Any]


@dataclass(frozen=True)
class Metric:
    name: Any
    meaning: Any
    is_share: bool = False
    better: int = 1  # +1: higher is better; -1: lower; 0: a matter of taste

    def show(self, value: float) -> str:
        return percent(value, 1) if self.is_share else number(value, 3)


METRICS = {
    "ndcg": Metric(
        _("NDCG"), _("How near the top the reader’s next choices were. 1 is a perfect list, 0 a useless one.")
    ),
    "hit_rate": Metric(_("Hit rate"), _("The share of lists with at least one item that the reader chose."), True),
    "recall": Metric(_("Recall"), _("The share of the reader’s choices that were in the list."), True),
    "precision": Metric(_("Precision"), _("The share of the list that the reader chose."), True),
    "mrr": Metric(_("MRR"), _("1 if the first entry was chosen, 1/2 if the second was the first chosen, and so on.")),
    "coverage": Metric(_("Coverage"), _("The share of the items that made it into anyone’s list."), True),
    "novelty": Metric(
        _("Novelty"), _("How little known the listed items are. Each extra point halves their readers."), better=0
    ),
    "popularity_bias": Metric(
        _("Popularity bias"), _("The share of the entries that come from the most popular tenth of the items."), True, 0
    ),
    "rmse": Metric(
        _("RMSE"),
        _("The typical error of a predicted rating, or of a like (+1) or dislike (−1). Lower is better."),
        better=-1,
    ),
    "mae": Metric(_("MAE"), _("The mean size of that error. Lower is better."), better=-1),
}
SEGMENTS = {
    "new_readers": (_("New readers"), _("under 5 items so far")),
    "regular_readers": (_("Regular readers"), _("5 items or more")),
    "fresh_items": (_("Fresh items"), _("under a week old")),
    "old_items": (_("Old items"), _("older, or undated")),
}


def number(value: float, decimals: int = 0) -> str:
    return number_format(f"{value:.{decimals}f}", decimals, force_grouping=True)


def rating(value: float) -> str:
    """With the decimals that it needs, up to two."""
    return number(value, len(f"{value:.2f}".rstrip("0").partition(".")[2]))


def percent(share: float, decimals: int = 0) -> str:
    return gettext("%(number)s%%") % {"number": number(100 * share, decimals)}


def day(seconds: float) -> str:
    return date_format(datetime.fromtimestamp(seconds, UTC))


def verdict(report: Report) -> str:
    """Whether the first strategy beats the baselines, by how much, and how sure that is."""
    found = report["verdict"]
    if found["outcome"] == "too_little_data":
        return gettext(
            "There is too little data to judge “%(strategy)s”: that takes %(needed)d readers with feedback to check "
            "against, and there are %(readers)d."
        ) % {"strategy": found["strategy"], "needed": found["readers_needed"], "readers": report["readers"]}
    deciding = [each for each in found["against"] if each["outcome"] == found["outcome"]]
    sentences = {
        "better": gettext("“%(strategy)s” beats %(baselines)s: %(margin)s."),
        "worse": gettext("“%(strategy)s” does worse than %(baselines)s: %(margin)s."),
        "unclear": gettext("“%(strategy)s” cannot yet be told apart from %(baselines)s: %(margin)s."),
    }
    words = {"strategy": found["strategy"], "baselines": _names(deciding), "margin": _margin(deciding[0])}
    return sentences[found["outcome"]] % words


def method(report: Report) -> str:
    """How the figures were measured."""
    details = report["details"]
    words = {"cases": number(report["cases"]), "readers": number(report["readers"]), "n": report["n"]}
    if report["protocol"] == "replay":
        how = ngettext(
            "The clock was set back to %(moments)d moment, %(first)s, and the strategies learned only from before it.",
            "The clock was set back to %(moments)d moments between %(first)s and %(last)s, and the strategies learned "
            "only from before each.",
            details["moments"],
        ) % {"moments": details["moments"], "first": day(details["first"]), "last": day(details["last"])}
        hours = details["days"] * 24
        ahead = gettext("%(days)g days") % details if hours > 48 else gettext("%(hours)g hours") % {"hours": hours}
        words["chosen"] = gettext("what they chose in the next %(period)s") % {"period": ahead}
    else:
        how = {
            "random": gettext("A random fifth of the feedback was hidden, and the strategies learned from the rest."),
            "folds": gettext("The feedback was cut into %(folds)s random parts, and each was hidden in turn."),
            "test file": gettext("The strategies were judged on a test file."),
        }[report["protocol"]] % {"folds": details.get("folds")}
        words["chosen"] = gettext("their hidden choices")
    counted = gettext("%(cases)s lists of %(n)d, for %(readers)s readers, were checked against %(chosen)s.") % words
    return " ".join([how, counted, *_caveats(details)])


def _caveats(details: Report) -> list[str]:
    caveats = []
    if details.get("overlap"):
        text = gettext("Test rows left out because the training data has their reader and item: %(rows)s.")
        caveats.append(text % {"rows": number(details["overlap"])})
    if details["trained_share"] < 1:
        text = gettext("To save time, the strategies learned from a random %(share)s of the readers.")
        caveats.append(text % {"share": percent(details["trained_share"])})
    elif details["is_sampled"]:
        caveats.append(gettext("Those readers are a random sample."))
    return caveats


def _names(comparisons: Sequence[Report]) -> str:
    return str(get_text_list([f"“{each['baseline']}”" for each in comparisons], gettext("and")))


def _margin(comparison: Report) -> str:
    """Against the strongest of the baselines named. A baseline that scores next to nothing gives no ratio."""
    ratio = comparison["ratio"]
    if ratio["value"] is None:
        text = gettext("its score differs by %(value)s from that of “%(baseline)s” (95%% sure: %(low)s to %(high)s)")
        figures = {end: _signed(number(abs(size), 3), size) for end, size in comparison["difference"].items()}
    elif ratio["value"] >= 2:
        text = gettext(
            "its lists score %(value)s times as high as “%(baseline)s” (95%% sure: %(low)s to %(high)s times)"
        )
        figures = {end: number(size, 1) for end, size in ratio.items()}
    elif ratio["high"] < 1:
        text = gettext("its lists score %(value)s lower than “%(baseline)s” (95%% sure: %(high)s to %(low)s lower)")
        figures = {end: percent(1 - size) for end, size in ratio.items()}
    else:
        if ratio["value"] >= 1:
            text = gettext("its lists score %(value)s higher than “%(baseline)s” (95%% sure: %(low)s to %(high)s)")
        else:
            text = gettext("its lists score %(value)s lower than “%(baseline)s” (95%% sure: %(low)s to %(high)s)")
        figures = {end: _signed(percent(abs(size - 1)), size - 1) for end, size in ratio.items()}
        figures["value"] = percent(abs(ratio["value"] - 1))
    return text % {"baseline": comparison["baseline"], **figures}


def _signed(text: str, value: float) -> str:
    return f"−{text}" if value < 0 else f"+{text}"
