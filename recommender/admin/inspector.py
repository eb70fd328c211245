"""The inspector's page and its form, and the export and erasure of the reader on it."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import get_user_model
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse, QueryDict
from django.urls import URLPattern
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from recommender.admin.lookups import KEY_MARK, find_items, find_users, newest_items, with_key
from recommender.admin.page import ERASE_READER, VIEW_READER_HISTORY, PageAdmin, shown_recommender
from recommender.feedback.privacy import erase_reader, export_reader
from recommender.keys import MAX_KEY_LENGTH, by_key
from recommender.models import Feedback
from recommender.registry import Recommender

SUGGESTIONS = 5


class InspectorForm(forms.Form):
    reader = forms.CharField(label=_("Reader"), help_text=_("Username, email address or key"))
    item = forms.CharField(label=_("Item on the page"), help_text=_("Part of its title, or its key"))
    missing = forms.CharField(label=_("Why not this item?"), help_text=_("Part of its title, or its key"))
    strategy = forms.ChoiceField(label=_("Strategy"))

    def __init__(self, recommender: Recommender, query: QueryDict, may_see_readers: bool) -> None:
        super().__init__(query, label_suffix="")
        self.recommender, self.query = recommender, query
        #: Where a text fits several rows: for each, the query that chooses it, and its name.
        self.choices: list[tuple[str, str]] = []
        strategies = [("", gettext("As served")), *((name, name) for name in recommender.all_strategies())]
        self.fields["strategy"].choices = strategies  # type: ignore[attr-defined]
        for field in self.fields.values():
            field.required = False
        if not may_see_readers:
            del self.fields["reader"]

    def clean_reader(self) -> Any:
        return self._one("reader", find_users, str)

    def clean_item(self) -> Any:
        return self._one("item", lambda text: find_items(self.recommender, text), self.recommender.get_title)

    def clean_missing(self) -> Any:
        return self._one("missing", lambda text: find_items(self.recommender, text), self.recommender.get_title)

    def _one(self, field: str, find: Callable[[str], list[Any]], name: Callable[[Any], str]) -> Any:
        if not (text := self.cleaned_data[field]):
            return None
        found = find(text) if len(text) <= MAX_KEY_LENGTH + len(KEY_MARK) else []
        if len(found) == 1:
            return found[0]
        for each in found:
            query = self.query.copy()
            query[field] = f"{KEY_MARK}{each.pk}"
            self.choices.append((query.urlencode(), f"{name(each)} ({query[field]})"))
        raise ValidationError(gettext("Several match. Choose one below.") if found else gettext("Nothing matches."))


class InspectorAdmin(PageAdmin):
    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("export/", self.export, "export_reader", VIEW_READER_HISTORY),
            self.route("erase/", self.erase, "erase_reader", VIEW_READER_HISTORY, ERASE_READER),
            *super().get_urls(),
        ]

    def page(self, request: HttpRequest) -> HttpResponse:
        from recommender.admin.inspection import Inspection

        recommender, may_see_readers = shown_recommender(request), request.user.has_perm(VIEW_READER_HISTORY)
        if request.GET.get("reader") and not may_see_readers:
            raise PermissionDenied
        if recommender is None:
            return self.render(request, "inspector", {})
        form = InspectorForm(recommender, request.GET, may_see_readers)
        context: dict[str, Any] = {
            "label": recommender.label,
            "form": form,
            "may_erase": request.user.has_perm(ERASE_READER),
            "recent_users": _recent_users() if may_see_readers else [],
            "newest_items": _newest_items(recommender),
        }
        if form.is_valid():
            given = form.cleaned_data
            context["found"] = Inspection(recommender, given.get("reader"), given["item"], given["strategy"] or None)
            if given["missing"]:
                context["explanation"] = context["found"].why_not(given["missing"])
        return self.render(request, "inspector", context)

    def export(self, request: HttpRequest) -> HttpResponse:
        user = _named_user(request)
        self.log(request, f"user {user.pk}", gettext("Exported the reader’s data."))
        headers = {"Content-Disposition": 'attachment; filename="reader.json"'}
        return JsonResponse(export_reader(user), json_dumps_params={"indent": 2}, headers=headers)

    def erase(self, request: HttpRequest) -> HttpResponse:
        user = _named_user(request)
        if request.method != "POST":
            context = {"title": gettext("Erase a reader’s data"), "reader": user}
            return self.render(request, "erase", context | {"count": Feedback.objects.for_user(user).count()})
        erase_reader(user)
        self.log(request, f"user {user.pk}", gettext("Erased the reader’s data."))
        self.message_user(request, gettext("The data of %(reader)s was erased.") % {"reader": user}, messages.SUCCESS)
        return HttpResponseRedirect(self.url("inspector"))


def _recent_users() -> list[tuple[str, str]]:
    """The mark and the name of a few users whose feedback was stored last."""
    latest = list(Feedback.objects.order_by("-pk").values_list("pk", flat=True)[:200])
    readers = Feedback.objects.filter(pk__in=latest).order_by("-pk")
    pairs = readers.values_list("reader_key__key", "reader_key__is_visitor")
    keys = list(dict.fromkeys(key for key, is_visitor in pairs if not is_visitor))[:SUGGESTIONS]
    return [(KEY_MARK + key, str(user)) for key, user in by_key(get_user_model()._base_manager.all(), keys).items()]


def _newest_items(recommender: Recommender) -> list[tuple[str, str]]:
    items = newest_items(recommender, SUGGESTIONS)
    return [(KEY_MARK + recommender.key(item), recommender.get_title(item)) for item in items]


def _named_user(request: HttpRequest) -> Any:
    user = with_key(get_user_model(), request.GET.get("user", ""))
    if user is None:
        raise Http404("There is no such user.")
    return user
