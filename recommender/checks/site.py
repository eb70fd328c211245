"""Checks on the settings and the URLs."""

from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from django.apps import apps
from django.conf import settings
from django.core import checks
from django.urls import NoReverseMatch, Resolver404, URLResolver, get_resolver, get_script_prefix, resolve, reverse

from recommender.checks.hints import suggest
from recommender.conf import OPTION_TYPES


def check_options() -> Iterator[checks.CheckMessage]:
    given = getattr(settings, "RECOMMENDER", {})
    if not isinstance(given, dict):
        yield checks.Error(
            "RECOMMENDER must be a dict.", hint='Write RECOMMENDER = {"...": ...}.', id="recommender.E001"
        )
        return
    for name, value in given.items():
        if name not in OPTION_TYPES:
            yield checks.Error(
                f"RECOMMENDER has no option {name!r}.", suggest(name, OPTION_TYPES), id="recommender.E002"
            )
        elif expected := _expected_instead(name, value):
            yield checks.Error(
                f"RECOMMENDER[{name!r}] cannot be {value!r}.", f"Give {expected}.", id="recommender.E003"
            )


def _expected_instead(name: str, value: object) -> str | None:
    kind = OPTION_TYPES[name]
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        return f"a value of type {getattr(kind, '__name__', kind)}"
    if type(value) in (int, float) and not value > 0:
        return "a number above 0"
    if name == "READ_DATABASE" and value is not None and value not in settings.DATABASES:
        return f"one of the aliases in DATABASES: {', '.join(settings.DATABASES)}"
    if name == "BASE_URL" and isinstance(value, str):
        address = urlsplit(value)
        if address.scheme not in ("http", "https") or not address.netloc:
            return 'an absolute address, such as "https://example.com"'
    return None


def check_wiring() -> Iterator[checks.CheckMessage]:
    if not apps.is_installed("rest_framework"):
        hint = 'Add "rest_framework" to INSTALLED_APPS.'
        yield checks.Warning("Django REST framework is not installed as an app.", hint, id="recommender.W001")
    if not getattr(settings, "ROOT_URLCONF", None):
        return
    if not _includes_our_urls(get_resolver()):
        hint = 'Add path("recommender/", include("recommender.urls")) to urlpatterns.'
        yield checks.Warning(
            "The app's URLs are not included, so its buttons cannot work.", hint, id="recommender.W002"
        )
    elif not _reaches_our_views():
        hint = "Include them before any pattern that matches everything, in no other namespace, and under a fixed path."
        yield checks.Warning("The buttons cannot reach the app's URLs.", hint, id="recommender.W003")


def _reaches_our_views() -> bool:
    try:
        path = unquote(reverse("recommender:widgets-submit")).removeprefix(get_script_prefix())
        return resolve(f"/{path}").url_name == "widgets-submit"
    except NoReverseMatch, Resolver404:
        return False


def _includes_our_urls(resolver: URLResolver) -> bool:
    included = (pattern for pattern in resolver.url_patterns if isinstance(pattern, URLResolver))
    return resolver.app_name == "recommender" or any(map(_includes_our_urls, included))
