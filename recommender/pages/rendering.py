"""A widget as HTML. The page and the script's requests both come here, so they render alike."""

import zlib
from collections.abc import Callable, Iterable
from typing import Any

from django.db.models import Model
from django.template.loader import render_to_string
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from recommender.feedback.writes import may_give_feedback
from recommender.models.base import savepoints
from recommender.pages.page import Page
from recommender.pages.stars import plain_number, stars_of
from recommender.pages.widgets import Widget
from recommender.registry import get_recommender
from recommender.web.entries import Entry, list_entries, stand_in

#: Under this name a widget's template holds its `Page`, for the tags inside it.
PAGE_VARIABLE = "recommender_page"


def entries_of(widget: Widget, page: Page, within: Any = None) -> list[Entry]:
    options = widget.options
    item = stand_in(get_recommender(widget.item[0]), widget.item[1]) if widget.item else None
    return list_entries(
        widget.recommenders,
        page.reader(widget.language),
        n=options["n"],
        placement=options["placement"],
        near=item if widget.kind == "recommendations" else None,
        similar_to=item if widget.kind == "similar_items" else None,
        strategy=options.get("strategy") or (_usual_strategy(widget) if page.is_shared else None),
        filters=options.get("filters", {}),
        exclude=options.get("exclude", {}),
        within=within,
    )


def _usual_strategy(widget: Widget) -> str:
    """A shared page takes no part in a live comparison, whose arms are drawn by chance."""
    first, *others = (each.all_strategies() for each in widget.recommenders)
    return next(name for name in first if all(name in other for other in others))


def render_list(widget: Widget, page: Page, within: Any = None, *, defer: bool = False) -> SafeString:
    with savepoints():
        reader = page.reader(widget.language)
        dismissable = widget.recommenders if widget.kind == "recommendations" and not page.is_shared else []
        context = {
            "entries": entries_of(widget, page, within),
            "heading": mark_safe(widget.options.get("heading", "")),
            "may_dismiss": bool(dismissable) and all(may_give_feedback(each, reader) for each in dismissable),
        }
        # Only the script needs the whole request for a list. Its buttons need to know just the models.
        signed = (widget if defer else Widget(widget.kind, widget.language, widget.labels)).signed
        return _render(widget, signed, page, page.csrf_token_for(dismissable), context, defer)


def render_item(
    widget: Widget, page: Page, item: Model, others: Callable[[], Iterable[str]] = tuple, *, defer: bool = False
) -> SafeString:
    """`others` gives the keys of the items whose widgets may follow."""
    [recommender] = widget.recommenders
    context: dict[str, Any] = {"item": item}
    if widget.kind != "track_read":
        tally = page.tally(recommender, recommender.key(item), others)
        context |= {"feedback": tally, "title": recommender.get_title(item)}
    elif page.request is not None and not page.is_shared and not recommender.may_track(page.request):
        return SafeString("<div hidden></div>")
    if widget.kind == "rating_stars":
        low, high, step = map(float, (*recommender.rating_scale, recommender.rating_step))
        numbers = {"low": low, "high": high, "step": step, "mine": tally.my_rating}
        scale = {name: plain_number(number) for name, number in numbers.items()}
        context |= {"stars": stars_of(low, high, step), "scale": scale, "best": high}
    return _render(widget, widget.signed, page, page.csrf_token_for([recommender]), context, defer)


def _render(widget: Widget, signed: str, page: Page, token: str, context: dict[str, Any], defer: bool) -> SafeString:
    """No context processor runs, so the template gets the same variables in the page as in the script's request."""
    anchor = f"recommender-{zlib.crc32(repr((signed, widget.options.get('placement'))).encode()):08x}"
    hidden = {"widget": signed, "csrfmiddlewaretoken": token, "next": page.address and f"{page.address}#{anchor}"}
    inputs = format_html_join("", '<input type="hidden" name="{}" value="{}">', (x for x in hidden.items() if x[1]))
    # Without a token nothing can be posted, so the form leads to a login or to a page that has one.
    form = {"method": "post" if token else "get", "action": page.submit_url, "fields": inputs}
    context |= {"form": form, "request": page.request, PAGE_VARIABLE: page}
    content = render_to_string(widget.template or f"recommender/{widget.kind}.html", context)
    attributes = {
        "id": None if anchor in page.anchors else anchor,
        "data-recommender": widget.kind,
        "data-widget": signed,
        "data-deferred": "" if defer else None,
        "data-csrf": None if page.is_shared else token,
    }
    page.anchors.add(anchor)
    written = format_html_join("", ' {}="{}"', (pair for pair in attributes.items() if pair[1] is not None))
    return format_html('<div class="recommender"{}>{}</div>', written, mark_safe(content))
