"""The site's DRF permissions, as they apply to a reader's own feedback."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.db.models import Model
from django.utils.module_loading import import_string
from rest_framework.permissions import DjangoModelPermissions, IsAuthenticated
from rest_framework.settings import api_settings

from recommender.registry import Recommender


def permissions_for(recommenders: Sequence[Recommender]) -> list[Any]:
    """The permissions of these models' endpoints, or with no model the site's default."""
    declared = [each.permission_classes for each in recommenders] or [None]
    classes = [api_settings.DEFAULT_PERMISSION_CLASSES if each is None else each for each in declared]
    # DRF exempts its views from the middleware, which would turn away a token before DRF could read it.
    login = [IsAuthenticated] if _requires_login(tuple(settings.MIDDLEWARE)) else []
    return [permission() for group in (login, *classes) for permission in group]


def allows_item(recommender: Recommender, request: Any, view: Any, item: Model) -> bool:
    """Only the Recommender's own classes are asked. A site's default ones say who may edit the item."""
    permissions = (permission() for permission in recommender.permission_classes or ())
    return all(
        isinstance(each, DjangoModelPermissions) or each.has_object_permission(request, view, item)
        for each in permissions
    )


@cache
def _requires_login(middleware: tuple[str, ...]) -> bool:
    return any(LoginRequiredMiddleware in getattr(import_string(path), "__mro__", ()) for path in middleware)
