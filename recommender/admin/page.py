"""What the dashboard and the inspector share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin
from django.contrib.admin.models import CHANGE, LogEntry
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.http import urlencode
from django.utils.text import capfirst

from recommender.models import Catalogue
from recommender.registry import NotRegistered, Recommender, all_recommenders, get_recommender

VIEW_DASHBOARD = "recommender.view_dashboard"
RUN_JOBS = "recommender.run_jobs"
VIEW_READER_HISTORY = "recommender.view_reader_history"
ERASE_READER = "recommender.erase_reader"


class PageAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """A page that has a line in the admin's index, and no rows to edit."""

    def page(self, request: HttpRequest) -> HttpResponse:
        raise NotImplementedError

    def get_urls(self) -> list[URLPattern]:
        # The index links to the second name.
        names = self.opts.model_name, f"{self.opts.model_name}_changelist"
        return [self.route("", self.page, str(name)) for name in names]

    def route(
        self, route: str, view: Callable[[HttpRequest], HttpResponse], name: str, *permissions: str
    ) -> URLPattern:
        @wraps(view)
        def guarded(request: HttpRequest) -> HttpResponse:
            if not request.user.has_perms([VIEW_DASHBOARD, *permissions]):
                raise PermissionDenied
            request.current_app = self.admin_site.name
            return view(request)

        return path(route, self.admin_site.admin_view(guarded), name=f"recommender_{name}")

    def url(self, name: str, **query: str) -> str:
        return f"{reverse(f'admin:recommender_{name}', current_app=self.admin_site.name)}?{urlencode(query)}"

    def render(self, request: HttpRequest, template: str, context: dict[str, Any]) -> TemplateResponse:
        shared = {
            **self.admin_site.each_context(request),
            "title": capfirst(self.opts.verbose_name),
            "opts": self.opts,
            "tabs": [(each.label, capfirst(each.model._meta.verbose_name_plural)) for each in all_recommenders()],
        }
        return TemplateResponse(request, f"admin/recommender/{template}.html", shared | context)

    def log(self, request: HttpRequest, subject: str, message: str) -> None:
        """Note in the admin's log who did what."""
        user: Any = request.user
        LogEntry.objects.create(user_id=user.pk, object_repr=subject[:200], action_flag=CHANGE, change_message=message)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm(VIEW_DASHBOARD)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def named_recommender(label: str) -> Recommender:
    try:
        return get_recommender(label)
    except NotRegistered as error:
        raise Http404(str(error)) from error


def shown_recommender(request: HttpRequest) -> Recommender | None:
    """The model that was asked for, or else the one with the most feedback."""
    if label := request.GET.get("model"):
        return named_recommender(label)
    sizes = dict(Catalogue.objects.values_list("label", "active__n_feedback"))
    return max(all_recommenders(), key=lambda each: sizes.get(each.label) or 0, default=None)
