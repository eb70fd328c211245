"""The names of the blend's signals, for people."""

from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _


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
