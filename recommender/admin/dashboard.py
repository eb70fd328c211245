"""The dashboard. It shows what rebuilds and evaluations stored, and never reads the feedback itself."""

from collections.abc import Callable, Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from recommender.admin.page import PageAdmin, shown_recommender
from recommender.registry import Recommender

#: More sections, below the offline figures: each one's template, and the function that gives its context.
SECTIONS: dict[str, Callable[[Recommender], Mapping[str, Any]]] = {}


class DashboardAdmin(PageAdmin):
    def page(self, request: HttpRequest) -> HttpResponse:
        recommender = shown_recommender(request)
        if recommender is None:
            return self.render(request, "dashboard", {})
        sections = [render_to_string(name, context(recommender), request) for name, context in SECTIONS.items()]
        return self.render(request, "dashboard", {"label": recommender.label, "sections": sections})
