"""What a tag does, in Django's templates and in Jinja2: decide whose version to render, and never break the page."""

from collections.abc import MutableMapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.core.exceptions import SynchronousOnlyOperation, ValidationError
from django.db.models import Model
from django.http import HttpRequest
from django.template import TemplateDoesNotExist, TemplateSyntaxError
from django.template.loader import render_to_string
from django.urls import NoReverseMatch
from django.utils import translation
from django.utils.safestring import SafeString

from recommender.conf import options
from recommender.feedback import limits
from recommender.models.base import savepoints
from recommender.pages import rendering, surroundings
from recommender.pages.page import Page
from recommender.pages.widgets import LISTS, Widget
from recommender.registry import NotRegistered
from recommender.serving.faults import logger, report_fault
from recommender.web.guards import MAX_IDS

# A missing variable leaves these out. For `within` or a filter, that would widen the list.
OPTIONAL = {"n", "near", "exclude", "strategy", "placement", "heading", "template", "deferred"}
MISTAKES = (
    ValidationError,
    NotRegistered,
    NoReverseMatch,
    TemplateDoesNotExist,
    TemplateSyntaxError,
    SynchronousOnlyOperation,
)
CANNOT_DEFER = (
    "%s cannot be deferred, since the script could not ask for it again. "
    "Give the tag deferred=False, outside any {%% cache %%} block."
)


@dataclass(slots=True)
class Place:
    """Where in a template a tag stands."""

    #: Django's, DRF's wrapper of it, or whatever else the template has under that name.
    given_request: Any
    #: Lasts while the outermost template renders.
    memory: MutableMapping[Any, Any]
    #: The page of the widget whose template the tag is in, if any.
    outer: Page | None = None

    @property
    def request(self) -> HttpRequest | None:
        request = getattr(self.given_request, "_request", self.given_request)
        return request if isinstance(request, HttpRequest) else None

    def choose_page(self, deferred: bool) -> tuple[Page, bool]:
        """Whose version the tag renders, and whether the script is to replace it with the reader's own."""
        if self.outer and self.outer.is_shared:
            return self.outer, False  # it is replaced along with the widget around it
        if (not self.outer and (deferred or self.request is None)) or surroundings.is_in_cached_fragment():
            return self._page(is_shared=True), True
        return self.outer or self._page(is_shared=False), False

    def _page(self, *, is_shared: bool) -> Page:
        name = Page, is_shared, id(self.request)
        if name not in self.memory:
            self.memory[name] = Page.shared(self.request) if is_shared else self._personal_page()
        page: Page = self.memory[name]
        return page

    def _personal_page(self) -> Page:
        assert self.request is not None
        # `cache_page` would store the page before the session middleware makes it vary on the cookie.
        # On a DRF view's method, it keeps this mark on the wrapper.
        for request in (self.request, self.given_request):
            vars(request)["_cache_update_cache"] = False
        page = Page(self.request, address=self.request.get_full_path())
        with savepoints():
            _ = page.reader("").identity  # reading the session is what adds `Vary: Cookie`
        return page


def run_tag(kind: str, place: Place, subject: Any, given: dict[str, Any], *, as_list: bool = False) -> Any:
    """The widget's HTML, or with `as_list` its entries. After a fault they are empty."""
    widget = None
    try:
        deferred = given.pop("deferred", None)
        within = given.pop("within", None) if kind in LISTS else None
        if _is_unsaved(subject) or (kind == "track_read" and getattr(place.request, "is_preview", False)):
            return [] if as_list else SafeString()
        if _is_unsaved(given.get("near")):
            del given["near"]
        widget = _widget(kind, subject, given)
        deferred = options().DEFERRED if deferred is None else deferred
        page, defer = place.choose_page(bool(deferred))
        if defer and (obstacle := _obstacle(widget, within, as_list)):
            defer = False
            if deferred or place.request is not None:
                _say_cannot_defer(widget, obstacle)
        if as_list:
            with savepoints():
                return rendering.entries_of(widget, page, within)
        if kind in LISTS:
            return rendering.render_list(widget, page, within, defer=defer)
        [recommender] = widget.recommenders
        return rendering.render_item(widget, page, subject, lambda: surroundings.nearby_keys(recommender), defer=defer)
    except Exception as error:
        _report(kind, widget, error)
        return [] if as_list else SafeString()


def assets(nonce: object = None) -> SafeString:
    try:
        # A lazy nonce is false until it has been read.
        return render_to_string("recommender/assets.html", {"nonce": "" if nonce is None else str(nonce)})
    except Exception as error:
        _report("recommender_assets", None, error)
        return SafeString()


def _is_unsaved(item: object) -> bool:
    """An editor previews a new article with the site's own template."""
    return isinstance(item, Model) and item.pk is None


def _widget(kind: str, subject: Any, given: dict[str, Any]) -> Widget:
    language = translation.get_language() or settings.LANGUAGE_CODE
    if kind in LISTS:
        with savepoints() if "exclude" in given else nullcontext():  # it may be a queryset
            return Widget.of_list(kind, language, subject, given)
    if unknown := given.keys() - {"template"}:
        raise ValidationError(f"{kind} takes no argument {min(unknown)!r}.")
    return Widget.of_item(kind, language, subject, **given)


def _report(kind: str, widget: Widget | None, error: Exception) -> None:
    """A fault goes to the dashboard too. A mistake in the site's own code is for its developer."""
    is_mistake = isinstance(error, MISTAKES)
    if is_mistake and settings.DEBUG:
        raise error
    if widget and not is_mistake:
        report_fault(widget.labels[0], f"The {kind} tag was left empty.")
    elif limits.is_allowed(1, 60, "empty tag", kind, type(error)):
        logger.error("The %s tag was left empty.", kind, exc_info=error)


def _obstacle(widget: Widget, within: object, as_list: bool) -> str | None:
    if as_list or within is not None:
        return "A list with `as`" if as_list else "A list with `within`"
    return f"A list that excludes over {MAX_IDS} items" if widget.excludes_too_many else None


def _say_cannot_defer(widget: Widget, obstacle: str) -> None:
    if settings.DEBUG:
        raise TemplateSyntaxError(CANNOT_DEFER % obstacle)
    report_fault(widget.labels[0], f"{CANNOT_DEFER % obstacle} Until then everyone gets the anonymous list.")
