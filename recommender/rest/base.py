"""The site's authentication, permissions and throttles apply to the API. Its other DRF settings do not."""

import logging
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.core import exceptions as django_exceptions
from django.db.models import Model
from django.http import Http404
from django.utils.cache import patch_cache_control, patch_vary_headers
from rest_framework import exceptions, parsers
from rest_framework.authentication import SessionAuthentication
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.views import APIView

from recommender.feedback import limits
from recommender.registry import NotRegistered, Reader, Recommender, as_reader, get_recommender
from recommender.web import guards
from recommender.web.permissions import allows_item, permissions_for

logger = logging.getLogger(__name__)


class TooLarge(exceptions.APIException):
    status_code = 413
    default_detail = guards.TOO_LARGE


class JSONObjectParser(parsers.JSONParser):
    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> dict[str, Any]:
        return guards.read_json(stream)


class AlwaysJSON(DefaultContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class Endpoint(APIView):
    renderer_classes = [JSONRenderer]
    parser_classes = [JSONObjectParser, parsers.FormParser, parsers.MultiPartParser]
    content_negotiation_class = AlwaysJSON
    versioning_class = None
    metadata_class = None
    # DRF's own switch: DjangoModelPermissions then asks for a login, but not for `change_article`.
    _ignore_model_permissions = True

    recommenders: Sequence[Recommender] = ()

    @classmethod
    def as_view(cls, **initkwargs: Any) -> Any:
        return guards.non_atomic(super().as_view(**initkwargs))

    @cached_property
    def reader(self) -> Reader:
        return as_reader(self.request)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        if guards.is_too_large(request._request):
            raise TooLarge
        super().initial(request, *args, **kwargs)

    def get_authenticators(self) -> list[Any]:
        return [each() for each in api_settings.DEFAULT_AUTHENTICATION_CLASSES]

    def get_permissions(self) -> list[Any]:
        return permissions_for(self.recommenders)

    def get_throttles(self) -> list[Any]:
        return [each() for each in api_settings.DEFAULT_THROTTLE_CLASSES]

    def check_throttles(self, request: Request) -> None:
        try:
            super().check_throttles(request)
        except exceptions.APIException:
            raise
        except Exception:
            if limits.is_allowed(1, 60, "throttles failed"):
                logger.exception("The site's throttles failed, so requests go through without them.")

    def check_visitors_token(self) -> None:
        """DRF checks the CSRF token of users only, but a visitor's history hangs on a cookie too."""
        if not self.reader.user.is_authenticated:
            SessionAuthentication().enforce_csrf(self.request)

    def count_write(self, channel: str = "feedback") -> None:
        if not limits.may_write(self.reader, channel):
            raise exceptions.Throttled(60)

    def get_exception_handler(self) -> Any:
        return _answer_error

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Response:
        patch_cache_control(response, private=True, no_cache=True)
        patch_vary_headers(response, ["Cookie", "Authorization"])
        return super().finalize_response(request, response, *args, **kwargs)


class ModelEndpoint(Endpoint):
    def check_permissions(self, request: Request) -> None:
        try:
            self.recommenders = list(dict.fromkeys(map(get_recommender, self.labels())))
        except NotRegistered:
            super().check_permissions(request)  # a private site does not tell strangers which models it has
            raise Http404("No such model is registered.") from None
        super().check_permissions(request)

    def labels(self) -> list[str]:
        return [self.kwargs["model"]]

    @property
    def recommender(self) -> Recommender:
        return self.recommenders[0]

    def get_queryset(self) -> Any:
        """For permission classes that look for the view's model."""
        return self.recommender.visible_to(self.reader)

    def get_item(self, key: object) -> Model:
        item = guards.visible_item(self.recommender, self.reader, key)
        if not allows_item(self.recommender, self.request, self, item):
            self.permission_denied(self.request)
        return item


def _answer_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, django_exceptions.ValidationError):
        return Response({"detail": " ".join(error.messages)}, 400)
    if isinstance(error, Http404):
        error = exceptions.NotFound(*error.args)
    if isinstance(error, django_exceptions.PermissionDenied):
        error = exceptions.PermissionDenied(*error.args)
    if not isinstance(error, exceptions.APIException):
        return None
    headers = {"WWW-Authenticate": getattr(error, "auth_header", None), "Retry-After": getattr(error, "wait", None)}
    sent = {name: str(value) for name, value in headers.items() if value}
    return Response({"detail": error.detail}, error.status_code, headers=sent)
