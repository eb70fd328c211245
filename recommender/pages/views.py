"""The views behind the widgets' forms and their script."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial, wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Model
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.template.loader import render_to_string
from django.utils import translation
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_http_methods, require_POST
from rest_framework.authentication import SessionAuthentication
from rest_framework.exceptions import APIException

from recommender.feedback import limits, writes
from recommender.keys import by_key
from recommender.measuring import record_events
from recommender.pages import access, rendering
from recommender.pages.page import Page
from recommender.pages.widgets import LISTS, Widget
from recommender.registry import Reader, as_reader, get_recommender
from recommender.serving.faults import report_fault
from recommender.web import guards

# By label and language, and then by key.
Items = dict[tuple[str, str], dict[str, Model]]


class TooFast(Exception):
    pass


STATUSES: dict[type[Exception], int] = {ValidationError: 400, PermissionDenied: 403, Http404: 404, TooFast: 429}


def widget_view(view: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    """Never cached, outside the request's transaction, and with each error in `STATUSES` as an answer."""

    @wraps(view)
    def guarded(request: HttpRequest, **_: str) -> HttpResponse:
        if guards.is_too_large(request):
            return _refusal(request, guards.TOO_LARGE, 413)
        try:
            return view(request)
        except tuple(STATUSES) as error:
            status = next(status for kind, status in STATUSES.items() if isinstance(error, kind))
            return _refusal(request, " ".join(getattr(error, "messages", [str(error)])), status)

    return guards.non_atomic(never_cache(guarded))


@widget_view
@csrf_exempt  # it changes nothing, and it is where the script gets its token
@require_POST
def fill(request: HttpRequest) -> HttpResponse:
    """The reader's own version of each deferred widget of a page, or null to leave one as it is."""
    signed = _signed_widgets(guards.read_json(request), "widgets")
    if signed:  # A request for a token alone is how the script gets rid of a cookie that is really dead.
        guards.forget_ended_session(request)
    widgets = _allowed_widgets(request, signed)
    page = Page(request)
    items = _visible_items(page, [each for each in widgets.values() if each.kind not in LISTS])
    filled = {text: _filled(widget, page, items) for text, widget in widgets.items()}
    return JsonResponse({"widgets": [filled.get(text) for text in signed], "csrf": page.csrf_token_for(())})


@widget_view
@csrf_protect
@require_http_methods(["GET", "POST"])
def submit(request: HttpRequest) -> HttpResponse:
    """A widget's form. A GET changes nothing: it leads to a login, or to the widget on a page of its own."""
    widget = Widget.from_signed((request.POST if request.method == "POST" else request.GET).get("widget"))
    if widget is None or widget.kind in ("track_read", *(LISTS if request.method == "GET" else ())):
        raise ValidationError(_("This page is out of date. Please reload it."))
    with translation.override(widget.language):
        back = _return_address(request)
        page = Page(request, address=back.partition("#")[0])
        reader = page.reader(widget.language)
        label, key = _subject(request, widget)
        recommender = get_recommender(label)
        if not writes.may_give_feedback(recommender, reader):
            if _is_from_script(request):
                raise PermissionDenied(_("Log in to like or rate."))
            return redirect_to_login(back)
        item = guards.visible_item(recommender, reader, key)
        if not access.may_change(request, widget.recommenders, item):
            raise PermissionDenied(_("You may not like or rate this."))
        if request.method == "GET":
            return _own_page(
                request, title=recommender.get_title(item), widget=rendering.render_item(widget, page, item)
            )
        if not limits.may_write(reader):
            raise TooFast(_("That was too much at once. Please try again in a minute."))
        _write_feedback(request, reader, item)
        if not _is_from_script(request):
            return HttpResponseRedirect(back, status=303)
        return JsonResponse({"html": None if widget.kind in LISTS else rendering.render_item(widget, page, item)})


@widget_view
@csrf_exempt
@require_POST
def report(request: HttpRequest) -> HttpResponse:
    """The reads, impressions and clicks of a page. Only a report that is tied to a session needs a CSRF token."""
    if guards.forget_ended_session(request):
        return JsonResponse({"detail": "Nothing was recorded. The session has ended."})
    body, reader = guards.read_json(request), as_reader(request)
    widgets = map(Widget.from_signed, _signed_widgets(body, "read"))
    reads = [widget for widget in widgets if widget and widget.kind == "track_read"]
    if reader.identity or any(writes.may_give_feedback(each.recommenders[0], reader) for each in reads):
        # The script cannot know what the site calls this header.
        request.META[settings.CSRF_HEADER_NAME] = request.headers.get("X-CSRFToken", "")
        try:
            SessionAuthentication().enforce_csrf(request)  # type: ignore[arg-type]
        except APIException as error:
            # A login outdates the token of open pages, and the script tries again. A 403 would log a warning.
            return JsonResponse({"detail": f"Nothing was recorded. {error}"})
    if not guards.is_robot(request):
        record_events(reader, body.get("seen", ()), body.get("clicked", ()))
        reads = [widget for widget in reads if limits.may_write(reader, "reads")]
        items = _visible_items(Page(request), reads)
        for widget in reads:
            item = items[widget.labels[0], widget.language].get(widget.key)
            if item is not None and access.may_change(request, widget.recommenders, item):
                writes.record_read(reader, item)
    return HttpResponse(status=204)


def _signed_widgets(body: dict[str, Any], name: str) -> list[str]:
    signed = body.get(name, [])
    if not isinstance(signed, list) or len(signed) > guards.MAX_IDS or not all(isinstance(x, str) for x in signed):
        raise ValidationError(f"{name} must be a list of at most {guards.MAX_IDS} signed widgets.")
    return signed


def _allowed_widgets(request: HttpRequest, signed: list[str]) -> dict[str, Widget]:
    """By their signed text. The permissions are asked once for all the widgets of the same models."""
    may_see = cache(partial(access.may_see, request))
    widgets = {text: Widget.from_signed(text) for text in dict.fromkeys(signed)}
    return {text: widget for text, widget in widgets.items() if widget and may_see(tuple(widget.recommenders))}


def _visible_items(page: Page, widgets: Iterable[Widget]) -> Items:
    """One query for a model, in the page's language, since the site's hooks may ask for the active one."""
    wanted: dict[tuple[str, str], set[str]] = {}
    for widget in widgets:
        wanted.setdefault((widget.labels[0], widget.language), set()).add(widget.key)
    found: Items = {}
    for (label, language), keys in wanted.items():
        with translation.override(language):
            found[label, language] = by_key(get_recommender(label).visible_to(page.reader(language)), keys)
    return found


def _filled(widget: Widget, page: Page, items: Items) -> str | None:
    try:
        with translation.override(widget.language):
            if widget.kind in LISTS:
                return rendering.render_list(widget, page) if widget.options else None
            visible = items[widget.labels[0], widget.language]
            if widget.key in visible:
                return rendering.render_item(widget, page, visible[widget.key], visible.keys)
    except Exception:
        report_fault(widget.labels[0], f"A deferred {widget.kind} tag kept its anonymous version.")
    return None


def _subject(request: HttpRequest, widget: Widget) -> list[str]:
    """The label and key of the item that the form is about. A list's button names one of its entries."""
    if widget.kind not in LISTS:
        return widget.item or []
    label, _colon, key = request.POST.get("dismiss", request.POST.get("restore", "")).partition(":")
    if label not in widget.labels:
        raise ValidationError("dismiss or restore must name an entry of the list, as model:id.")
    return [label, key]


def _write_feedback(request: HttpRequest, reader: Reader, item: Model) -> None:
    """Each button says what should stand, not what should change, so that sending it twice does no harm."""
    form = request.POST
    if "dismiss" in form or "restore" in form:
        writes.set_like(reader, item, False if "dismiss" in form else None)
    elif form.get("like") in ("true", "false", ""):
        writes.set_like(reader, item, {"true": True, "false": False}.get(str(form["like"])))
    elif form.get("rating") == "":
        writes.clear_rating(reader, item)
    elif "rating" in form:
        rating: object = form["rating"]
        with suppress(ValueError):
            rating = float(str(rating))
        writes.set_rating(reader, item, rating)
    else:
        raise ValidationError("The form must hold a like of true or false, or a rating.")


def _return_address(request: HttpRequest) -> str:
    """The page that the form was on, if it is this site's."""
    for address in (request.POST.get("next"), request.GET.get("next"), request.headers.get("Referer")):
        is_ours = url_has_allowed_host_and_scheme(address, request.get_host(), request.is_secure())
        if address and is_ours and address.startswith(("/", "http://", "https://")) and len(address) <= 2000:
            return address
    return "/"


def _is_from_script(request: HttpRequest) -> bool:
    return request.headers.get("Accept") == "application/json" or request.content_type == "application/json"


def _refusal(request: HttpRequest, message: str, status: int) -> HttpResponse:
    if _is_from_script(request) or status == 413:
        return JsonResponse({"detail": message}, status=status)
    return _own_page(request, status, title=message)


def _own_page(request: HttpRequest, status: int = 200, **context: object) -> HttpResponse:
    context["back"] = _return_address(request)
    return HttpResponse(render_to_string("recommender/page.html", context, request), status=status)
