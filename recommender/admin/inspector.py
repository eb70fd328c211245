"""The inspector's page, and the export and erasure of the reader on it."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import get_user_model
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.urls import URLPattern
from django.utils.translation import gettext

from recommender.admin.lookups import InspectorForm, newest_items, recent_users, with_key
from recommender.admin.page import ERASE_READER, VIEW_READER_HISTORY, PageAdmin, shown_recommender
from recommender.feedback.privacy import erase_reader, export_reader
from recommender.models import Feedback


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
            "recent_users": recent_users() if may_see_readers else [],
            "newest_items": newest_items(recommender),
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


def _named_user(request: HttpRequest) -> Any:
    user = with_key(get_user_model(), request.GET.get("user", ""))
    if user is None:
        raise Http404("There is no such user.")
    return user
