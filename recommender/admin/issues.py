"""The newsletter's issues: writing one, seeing any reader's letter, sending a test, and sending it."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from recommender.admin import jobs
from recommender.admin.issue_form import IssueForm
from recommender.admin.items import only_match
from recommender.admin.lookups import find_users
from recommender.admin.page import named_recommender
from recommender.models import Delivery, Issue
from recommender.newsletter.mailing import Unavailable
from recommender.newsletter.subscriptions import subscriber_keys
from recommender.web.guards import non_atomic

SEND_ISSUE = "recommender.send_issue"
PREVIEW_ISSUE = "recommender.preview_issue"
TROUBLES_SHOWN = 50
REFRESH_SECONDS = 5
# A letter needs inline styles, which the site's own policy may forbid. It may run nothing.
LETTER_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src https: data:; frame-ancestors 'self'"


class IssueAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = IssueForm
    fields = ["label", "name", "subject", "introduction", "picks", "since", "n"]
    list_display = ["name", "subject", "started", "letters", "desk_link"]
    list_filter = ["label"]
    change_form_template = "admin/recommender/issue/edit.html"
    search_fields = ["name", "subject"]

    @admin.display(description=_("Letters out"))
    def letters(self, issue: Issue) -> int:
        return Delivery.objects.filter(issue=issue, state__in=Delivery.HANDED_OVER).count()

    @admin.display(description=_("Letter"))
    def desk_link(self, issue: Issue) -> str:
        return format_html('<a href="{}">{}</a>', self._desk_url(issue), gettext("Preview and send"))

    def has_delete_permission(self, request: HttpRequest, obj: Issue | None = None) -> bool:
        """The links in its letters, and the record of who has them, depend on an issue that has started."""
        return super().has_delete_permission(request, obj) and not (obj and obj.started)

    def get_urls(self) -> list[URLPattern]:
        views = {"desk": self.desk, "letter": self.letter, "test": self.test, "send": self.send}
        return [self._route(name, view) for name, view in views.items()] + super().get_urls()

    def desk(self, request: HttpRequest, issue: Issue) -> HttpResponse:
        from recommender.newsletter import issues, ledger, proofs, sending

        recommender, outcomes = named_recommender(issue.label), ledger.outcomes(issue)
        context = {
            **self.admin_site.each_context(request),
            "title": gettext("Preview and send"),
            "subtitle": issue.name,
            "opts": self.opts,
            "issue": issue,
            "since": issues.period_start(issue),
            "outcomes": [(state.label, outcomes[state]) for state in Delivery.State if outcomes[state]],
            "troubles": ledger.troubles(issue)[:TROUBLES_SHOWN],
            "asked": request.GET.get("reader", ""),
        }
        subscribers: list[str] = []
        try:
            subscribers = subscriber_keys(recommender)
            sending.check_can_send(recommender)
        except ValidationError as error:
            context["refusal"] = " ".join(error.messages)
        context["subscribers"] = len(subscribers)
        try:
            context["reader"] = reader = _reader(request)
            context["letter"] = proofs.preview(issue, reader, request.user)
            if context["asked"]:
                context["caveat"] = proofs.why_not_sent(issue, reader, subscribers)
        except ValidationError as error:
            context["preview_problem"] = " ".join(error.messages)
        is_sending = "sending" in request.GET and outcomes.total() < len(subscribers) and not issue.problem
        headers = {"Refresh": str(REFRESH_SECONDS)} if is_sending else {}
        return TemplateResponse(request, "admin/recommender/issue/desk.html", context, headers=headers)

    def letter(self, request: HttpRequest, issue: Issue) -> HttpResponse:
        from recommender.newsletter.proofs import preview

        try:
            message = preview(issue, _reader(request), request.user)
        except ValidationError as error:
            raise Http404(" ".join(error.messages)) from error
        headers = {"Content-Security-Policy": LETTER_POLICY, "X-Frame-Options": "SAMEORIGIN"}
        return HttpResponse(message.html if message else "", headers=headers)

    def test(self, request: HttpRequest, issue: Issue) -> HttpResponse:
        from recommender.newsletter.proofs import send_test

        if request.method != "POST" or not self.has_change_permission(request, issue):
            raise PermissionDenied
        try:
            address = send_test(issue, _reader(request), request.user)
        except (ValidationError, Unavailable) as error:
            messages.error(request, " ".join(getattr(error, "messages", [str(error)])))
        else:
            messages.success(request, gettext("A test was sent to %(address)s.") % {"address": address})
        return HttpResponseRedirect(self._desk_url(issue, reader=request.GET.get("reader", "")))

    def send(self, request: HttpRequest, issue: Issue) -> HttpResponse:
        from recommender.newsletter.sending import check_can_send

        if request.method != "POST" or not request.user.has_perm(SEND_ISSUE):
            raise PermissionDenied
        try:
            check_can_send(named_recommender(issue.label))
            if "confirmed" not in request.POST:
                raise ValidationError(gettext("Nothing was sent. Tick the box to confirm."))
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
            return HttpResponseRedirect(self._desk_url(issue))
        self.log_change(request, issue, gettext("Asked for it to be sent."))
        Issue.objects.filter(pk=issue.pk).update(problem="")
        flags = f"--issue={issue.name}", "--send"
        job = jobs.Job("newsletter", "newsletter", task="send_newsletter", task_args=(issue.name,), flags=flags)
        outcome = jobs.start(job, issue.label)
        messages.add_message(request, *outcome)
        return HttpResponseRedirect(
            self._desk_url(issue, **{} if outcome.level == messages.ERROR else {"sending": "1"})
        )

    def _route(self, name: str, view: Callable[[HttpRequest, Issue], HttpResponse]) -> URLPattern:
        @non_atomic
        def guarded(request: HttpRequest, pk: int) -> HttpResponse:
            if not self.has_view_permission(request):
                raise PermissionDenied
            issue = get_object_or_404(Issue.objects.all(), pk=pk)
            named_recommender(issue.label)
            request.current_app = self.admin_site.name
            return view(request, issue)

        return path(f"<int:pk>/{name}/", self.admin_site.admin_view(guarded), name=f"recommender_issue_{name}")

    def _desk_url(self, issue: Issue, **query: str) -> str:
        url = reverse("admin:recommender_issue_desk", args=[issue.pk], current_app=self.admin_site.name)
        return f"{url}?{urlencode(query)}" if query else url


def _reader(request: HttpRequest) -> Any:
    """The user who was asked for, or else the editor. Another's letter tells their taste, so it takes a permission."""
    if not (asked := request.GET.get("reader", "").strip()):
        return request.user
    if not request.user.has_perm(PREVIEW_ISSUE):
        raise PermissionDenied
    return only_match(find_users(asked), asked)
