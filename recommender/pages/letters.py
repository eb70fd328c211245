"""Where a letter's links lead. Neither needs a login."""

import logging
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils import translation
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from recommender.measuring import totals
from recommender.measuring.events import client_identity, is_first_this_hour
from recommender.models import Issue, Tally
from recommender.models.base import savepoints
from recommender.newsletter import subscriptions
from recommender.newsletter.links import ClickToken, UnsubscribeToken, read_token
from recommender.registry import NotRegistered, Recommender, as_reader, get_recommender
from recommender.web.guards import is_robot, non_atomic

logger = logging.getLogger(__name__)


@non_atomic
@login_not_required
@never_cache
@require_safe
def click(request: HttpRequest, token: str) -> HttpResponse:
    if not (followed := read_token(ClickToken, token)):
        raise Http404("This link is not valid.")
    issue, recommender = _issue(followed.issue_id)
    with translation.override(followed.language):
        item = recommender.get_queryset().filter(pk=followed.item_key).first()
        if item is None:
            raise Http404("This item is no longer published.")
        response = HttpResponseRedirect(recommender.get_url(item, request))
    try:
        with savepoints():
            if _should_count(request, recommender, token):
                slot = totals.Slot(issue.label, Tally.Audience.SUBSCRIBERS, followed.split, issue.name, followed.arm)
                totals.add(slot, followed.bucket, clicks=1)
    except Exception:
        logger.exception("A click in a letter could not be counted.")
    return response


def _should_count(request: HttpRequest, recommender: Recommender, token: str) -> bool:
    if request.method != "GET" or is_robot(request) or not recommender.may_track(request):
        return False
    return is_first_this_hour(client_identity(as_reader(request)), "clicked", token)


# The signed token is the proof of intent: a mail provider's one-click POST has no cookie (RFC 8058).
@non_atomic
@csrf_exempt
@login_not_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def unsubscribe(request: HttpRequest, token: str) -> HttpResponse:
    """A GET only asks, since mail scanners follow every link."""
    try:
        user, recommender = _subscriber(token)
    except Http404:
        return _page(request, "invalid", status=404)
    if user is None:
        return _page(request, "gone")
    if request.method == "POST" and "resubscribe" in request.POST:
        subscriptions.resubscribe(user, recommender.model)
        state = "resubscribed"
    elif request.method == "POST":
        subscriptions.unsubscribe(user, recommender.model)
        state = "unsubscribed"
    else:
        state = "unsubscribed" if subscriptions.is_unsubscribed(user, recommender.model) else "asking"
    with translation.override(recommender.get_language(user) or translation.get_language()):
        return _page(request, state)


def _subscriber(token: str) -> tuple[Any, Recommender]:
    if not (signed := read_token(UnsubscribeToken, token)):
        raise Http404("This link is not valid.")
    issue_id, user_key = signed
    user = get_user_model()._base_manager.filter(pk=user_key).first() if user_key else None
    return user, _issue(issue_id)[1]


def _issue(issue_id: int) -> tuple[Issue, Recommender]:
    try:
        issue = Issue.objects.get(pk=issue_id)
        return issue, get_recommender(issue.label)
    except (Issue.DoesNotExist, NotRegistered) as error:
        raise Http404("This newsletter no longer exists.") from error


def _page(request: HttpRequest, state: str, status: int = 200) -> HttpResponse:
    return render(request, "recommender/newsletter/unsubscribe.html", {"state": state}, status=status)
