"""The dashboard. It shows what rebuilds and evaluations stored, and never counts the feedback itself."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.decorators import method_decorator
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from recommender.admin import jobs
from recommender.admin.blend import reliance
from recommender.admin.live import live_context
from recommender.admin.page import RUN_JOBS, PageAdmin, named_recommender, shown_recommender
from recommender.admin.portrait import portrait
from recommender.admin.scores import history, scores
from recommender.building.activation import activate, stored_builds
from recommender.building.health import health_of
from recommender.models import Build, Evaluation
from recommender.registry import Recommender
from recommender.web.guards import non_atomic

RUNS_CHARTED, BUILDS_LISTED = 30, 6
REFRESH_SECONDS = 5


class DashboardAdmin(PageAdmin):
    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("rebuild/", self.rebuild, "rebuild", RUN_JOBS),
            self.route("evaluate/", self.evaluate, "evaluate", RUN_JOBS),
            self.route("activate/", self.activate, "activate", RUN_JOBS),
            *super().get_urls(),
        ]

    def page(self, request: HttpRequest) -> HttpResponse:
        recommender = shown_recommender(request)
        if recommender is None:
            return self.render(request, "dashboard", {})
        # The blend comes first, since loading the build may find a fault for its health to show.
        context = {"reliance": reliance(recommender), **_builds(recommender), **_evaluations(recommender.label)}
        context |= {
            "label": recommender.label,
            "default": next(iter(recommender.strategies)),
            "may_run": request.user.has_perm(RUN_JOBS),
            **live_context(recommender),
        }
        response = self.render(request, "dashboard", context)
        if "started" in request.GET or context["health"].is_rebuilding or context["is_evaluating"]:
            response["Refresh"] = f"{REFRESH_SECONDS}; url={self.url('dashboard', model=recommender.label)}"
        return response

    # These two wait for another process, which must not find the database locked by this request.
    @method_decorator([non_atomic, require_POST])
    def rebuild(self, request: HttpRequest) -> HttpResponse:
        return self.start(request, jobs.REBUILD)

    @method_decorator([non_atomic, require_POST])
    def evaluate(self, request: HttpRequest) -> HttpResponse:
        return self.start(request, jobs.EVALUATE)

    def start(self, request: HttpRequest, job: jobs.Job) -> HttpResponse:
        label = named_recommender(request.POST.get("model", "")).label
        outcome = jobs.start(job, label)
        self.message_user(request, outcome.message, outcome.level)
        started = {"started": job.name} if outcome.level == messages.SUCCESS else {}
        return HttpResponseRedirect(self.url("dashboard", model=label, **started))

    @method_decorator(require_POST)
    def activate(self, request: HttpRequest) -> HttpResponse:
        """Roll back, or force a build that failed its checks."""
        label = named_recommender(request.POST.get("model", "")).label
        builds = {str(build.pk): build for build in stored_builds(label).defer("layout")}
        try:
            build = builds[request.POST.get("build", "")]
            activate(build)
        except KeyError, ValidationError:
            self.message_user(request, gettext("That build is no longer stored."), messages.ERROR)
        else:
            text = gettext("Build %(build)s now serves, until the next rebuild.") % {"build": build.pk}
            self.message_user(request, text, messages.SUCCESS)
            self.log(request, label, text)
        return HttpResponseRedirect(self.url("dashboard", model=label))


def _builds(recommender: Recommender) -> dict[str, Any]:
    health, stored = health_of(recommender), list(stored_builds(recommender.label).defer("layout"))
    errors = health.rebuild_error, health.serving_error
    past = Build.objects.filter(label=recommender.label, state=Build.State.PRUNED).defer("layout").order_by("-pk")
    return {
        "health": health,
        # That there is no build yet is news, and no alarm.
        "problems": health.problems() if health.active else list(filter(None, errors)),
        "rejected": next((build for build in stored[:1] if build.state == Build.State.REJECTED), None),
        "builds": sorted([*stored, *past[: max(BUILDS_LISTED - len(stored), 0)]], key=lambda build: -build.pk),
    }


def _evaluations(label: str) -> dict[str, Any]:
    rows, is_running = Evaluation.objects.filter(label=label).order_by("-pk"), jobs.EVALUATE.is_running(label)
    error = rows.values_list("error", flat=True).first()
    context: dict[str, Any] = {"is_evaluating": is_running, "evaluation_error": "" if is_running else error}
    if runs := list(rows.filter(error="").defer("portrait")[:RUNS_CHARTED]):
        run = runs[0]
        context |= {"run": run, "scores": scores(run.report), "history": history(runs), "data": portrait(run.portrait)}
    return context
