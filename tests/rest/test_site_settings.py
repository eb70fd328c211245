"""The API under the DRF settings that sites have."""

import json
import os
import subprocess
import sys

import pytest
from rest_framework import permissions, throttling

from tests.services import ROOT

LIST, LIKE = "site.article/recommendations/", "site.article/0/like/"
LOGIN_REQUIRED = "django.contrib.auth.middleware.LoginRequiredMiddleware"
BEARER = {"Authorization": "Token 1"}


class TwiceAMinute(throttling.UserRateThrottle):
    rate = "2/min"


class OnlyTheAuthor(permissions.BasePermission):
    def has_object_permission(self, request, view, item):
        return item.pk == request.user.pk


def test_the_sites_presentation_settings_change_nothing():
    """DRF reads these when a view's class is made, so they need a process of their own."""
    foreign = {
        "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.AdminRenderer"],
        "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.FileUploadParser"],
        "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
        "DEFAULT_VERSIONING_CLASS": "rest_framework.versioning.URLPathVersioning",
        "DEFAULT_FILTER_BACKENDS": ["rest_framework.filters.SearchFilter"],
        "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.DjangoModelPermissionsOrAnonReadOnly"],
        "EXCEPTION_HANDLER": "sys.exit",
        "ALLOWED_VERSIONS": ["v9"],
        "PAGE_SIZE": 1,
    }
    tests = ["tests/rest/test_lists.py", "tests/rest/test_feedback.py", "-k", "visitor_gets or like_dislike or alike"]
    environment = {**os.environ, "TEST_SETTINGS": json.dumps({"REST_FRAMEWORK": foreign})}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests]
    run = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert "3 passed" in run.stdout, run.stdout


def test_the_answer_is_json_whatever_is_asked_for(api):
    assert api().get(LIST, {"format": "api"}, headers={"Accept": "text/html"})["Content-Type"] == "application/json"


def test_a_site_may_have_no_anonymous_user(api, settings):
    settings.REST_FRAMEWORK = {"UNAUTHENTICATED_USER": None}
    assert len(api().ids(LIST)) == 10 and api().put(LIKE, {"value": True}).status_code == 403


def test_a_token_needs_no_csrf_token_and_a_session_is_not_a_token(api, settings):
    settings.REST_FRAMEWORK = {"DEFAULT_AUTHENTICATION_CLASSES": ["tests.rest.tokens.Token"]}
    client = api(enforce_csrf_checks=True)
    assert client.put(LIKE, {"value": True}, headers=BEARER).json()["mine"]["like"] is True
    refused = api(1).put(LIKE, {"value": True})
    assert (refused.status_code, refused["WWW-Authenticate"]) == (401, "Token") and not client.cookies


def test_a_login_only_site_stays_private_but_takes_tokens(api, settings, declare):
    declare(allow_anonymous=True, permission_classes=[permissions.AllowAny])
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, LOGIN_REQUIRED]
    settings.REST_FRAMEWORK = {"DEFAULT_AUTHENTICATION_CLASSES": ["tests.rest.tokens.Token"]}
    for path in (LIST, "site.article/0/feedback/", "no.model/feedback/", "me/data/"):
        assert api().get(path).status_code == 401, path
    assert api().post("events/").status_code == api().post("site.article/0/read/").status_code == 401
    assert api().get(LIST, headers=BEARER).status_code == 200


@pytest.mark.parametrize("name", ["IsAuthenticated", "DjangoModelPermissions", "DjangoObjectPermissions"])
def test_the_sites_permissions_ask_for_a_login_but_not_for_change_article(api, settings, declare, name):
    settings.REST_FRAMEWORK = {"DEFAULT_PERMISSION_CLASSES": [f"rest_framework.permissions.{name}"]}
    assert api().get(LIST).status_code == 403
    assert api(1).put(LIKE, {"value": True}).status_code == api(1).delete(LIKE).status_code == 200
    declare(permission_classes=[getattr(permissions, name)])
    assert api(1).delete(LIKE).status_code == 200
    declare(permission_classes=[])
    assert api().get(LIST).status_code == 200
    assert api().get(LIST, {"also": "site.video"}).status_code == 403


def test_only_a_recommenders_own_classes_judge_the_item(api, settings, declare):
    settings.REST_FRAMEWORK = {"DEFAULT_PERMISSION_CLASSES": [f"{__name__}.OnlyTheAuthor"]}
    assert api(1).put(LIKE, {"value": True}).status_code == 200
    declare(permission_classes=[OnlyTheAuthor])
    assert [api(pk).put(LIKE, {"value": True}).status_code for pk in (0, 1)] == [200, 403]


def test_the_sites_throttles_apply_until_their_cache_fails(api, settings, caplog):
    settings.REST_FRAMEWORK = {"DEFAULT_THROTTLE_CLASSES": [f"{__name__}.TwiceAMinute"]}
    settings.CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "LOCATION": __name__}}
    assert [api(1).get(LIST).status_code for _ in range(3)] == [200, 200, 429]
    settings.CACHES = {"default": {"BACKEND": "django.core.cache.backends.db.DatabaseCache", "LOCATION": "missing"}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("django.core.cache.backends.db.DatabaseCache.get", lambda *_: 1 / 0)
        assert api(1).put(LIKE, {"value": True}).status_code == 200
    assert "throttles failed" in caplog.text
