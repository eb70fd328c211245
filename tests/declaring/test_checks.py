import subprocess
import sys

import pytest
from django.conf.urls.i18n import i18n_patterns
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.test.utils import override_script_prefix
from django.urls import include, path, re_path

from recommender import Recommender, Source, register
from recommender.checks import check_everything
from recommender.strategies import Auto, Newest
from tests.services import ROOT
from tests.site.models import Article, Bookmark, Post, Tag


def only_message():
    [message] = check_everything()
    assert message.hint
    return message


def source(**options):
    return [Source(Bookmark.objects.all(), **{"user": "owner", "item": "article", **options})]


def test_a_sound_site_passes_without_a_query():
    assert check_everything() == []


def test_helpers_of_the_sites_own_are_welcome(declare):
    declare(get_authors=lambda self: [], _text_field="x", sources=source(time="created"), story_field="story")
    assert check_everything() == []


@pytest.mark.parametrize(
    ("members", "code", "hinted"),
    [
        ({"get_queryset": Recommender.get_queryset}, "E010", "published"),
        ({"story_feild": "story"}, "E011", "story_field"),
        ({"text_field": ["title"], "text_fields": Recommender.text_fields}, "E011", "text_fields"),
        ({"text_fields": "title"}, "E013", "['title']"),
        ({"text_fields": ["titel"]}, "E014", "title"),
        ({"tag_fields": ["tags__nmae"]}, "E014", "name"),
        ({"date_field": "title"}, "E015", "DateField"),
        ({"rating_scale": (5, 1)}, "E017", "(1, 5)"),
        ({"rating_step": 3}, "E018", "divides"),
        ({"strategies": {"auto": Auto}}, "E019", "Auto()"),
        ({"strategies": {}}, "E019", "Auto()"),
        ({"strategies": {"trending": Newest()}}, "E020", "another name"),
        ({"traffic": {"auto": 0}}, "E022", "shares"),
        ({"traffic": {"auto": 1, "newset": 1}}, "E023", "newest"),
        ({"sources": source()[0]}, "E024", "[Source"),
        ({"sources": source(kind="likes")}, "E025", "like"),
        ({"sources": source(kind="rating")}, "E026", "value="),
        ({"sources": source(user="ownr")}, "E014", "owner"),
    ],
)
def test_a_slip_in_a_recommender_is_named(declare, members, code, hinted):
    declare(**members)
    message = only_message()
    assert message.id == f"recommender.{code}" and hinted in message.hint


@pytest.mark.parametrize(
    ("options", "code", "hinted"),
    [
        ([], "E001", "RECOMMENDER"),
        ({"DEFERED": True}, "E002", "DEFERRED"),
        ({"DEFERRED": "yes"}, "E003", "bool"),
        ({"READ_RETENTION_DAYS": 0}, "E003", "above 0"),
        ({"READ_DATABASE": "nowhere"}, "E003", "default"),
        ({"BASE_URL": "example.com"}, "E003", "https://"),
    ],
)
def test_a_slip_in_the_setting_is_named(settings, options, code, hinted):
    settings.RECOMMENDER = options
    message = only_message()
    assert message.id == f"recommender.{code}" and hinted in message.hint


@pytest.mark.parametrize("name", ["n", "model", "heading"])
def test_a_filter_cannot_take_an_arguments_name(declare, name):
    declare(filter_fields=[name])
    assert "recommender.E016" in [message.id for message in check_everything()]


def test_missing_urls_are_named(settings):
    settings.ROOT_URLCONF = type("urls", (), {"urlpatterns": []})
    assert only_message().id == "recommender.W002"


@pytest.mark.parametrize(
    "patterns",
    [
        [re_path(r"^.*/$", lambda request: None), path("recommender/", include("recommender.urls"))],
        [path("api/", include(([path("recommender/", include("recommender.urls"))], "api")))],
    ],
    ids=["behind a catch-all", "in another namespace"],
)
def test_urls_that_the_buttons_cannot_reach_are_named(settings, patterns):
    settings.ROOT_URLCONF = type("urls", (), {"urlpatterns": patterns})
    assert only_message().id == "recommender.W003"


def test_urls_may_have_a_language_and_a_script_prefix(settings):
    settings.ROOT_URLCONF = type("urls", (), {"urlpatterns": i18n_patterns(path("für/", include("recommender.urls")))})
    with override_script_prefix("/site/"):
        assert not check_everything()


def test_a_model_without_links_is_named(declare):
    declare(Tag, get_queryset=lambda self: Tag.objects.all())
    assert only_message().id == "recommender.W010"


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: register(Article)(Recommender),
        lambda: register(Post)(Recommender),
        lambda: register(Tag)(object),
        lambda: register(Recommender),
    ],
)
def test_a_wrong_registration_fails_at_once(attempt):
    with pytest.raises(ImproperlyConfigured):
        attempt()


def test_the_migration_matches_the_models(db):
    call_command("makemigrations", "recommender", "--check", "--dry-run", verbosity=0)


def modules_after(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, check=True, capture_output=True, text=True
    ).stdout.split()


def test_start_up_loads_no_numeric_library():
    code = "import django, django.core.management as m; django.setup(); import recommender.shortcuts"
    code += "; m.call_command('check')"
    assert not {"numpy", "scipy", "numba"} & set(modules_after(code))


def test_the_core_needs_no_django():
    assert "django" not in modules_after("from recommender.core import neighbours")
