"""Who may use the widgets' views. They are Django's, so the site's session and middleware apply, not DRF's defaults."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Model
from django.http import HttpRequest
from rest_framework.request import Request
from rest_framework.views import APIView

from recommender.feedback.writes import may_give_feedback
from recommender.registry import Recommender, as_reader
from recommender.web.permissions import allows_item, permissions_for


class WidgetView(APIView):
    """What a permission class is given as the view."""

    _ignore_model_permissions = True


def may_see(request: HttpRequest, recommenders: Sequence[Recommender]) -> bool:
    """A stranger also passes the site's default permissions, so that an old page does not open a private site."""
    reader = as_reader(request)
    asked = [x for x in recommenders if x.permission_classes is not None or not may_give_feedback(x, reader)]
    return not asked or _all_allow(permissions_for(asked), _as_drf(request, "GET"))


def may_change(request: HttpRequest, recommenders: Sequence[Recommender], item: Model) -> bool:
    asked = [each for each in recommenders if each.permission_classes]
    if not asked:
        return True
    wrapped = _as_drf(request, "PUT")
    return _all_allow(permissions_for(asked), wrapped) and all(
        allows_item(each, wrapped, WidgetView(), item) for each in asked if isinstance(item, each.model)
    )


def _all_allow(permissions: list[Any], request: Request) -> bool:
    return all(permission.has_permission(request, WidgetView()) for permission in permissions)


def _as_drf(request: HttpRequest, method: str) -> Request:
    """The request as the API would get it. The script reads by POST, which a permission would take for a write."""
    wrapped = Request(request)
    wrapped.user, wrapped.auth, wrapped.method = as_reader(request).user, None, method
    return wrapped
