import pytest
from django.template import Template, TemplateSyntaxError
from django.utils import translation
from rest_framework.permissions import BasePermission

from recommender import shortcuts
from recommender.models import Tally
from tests.pages import site
from tests.pages.conftest import Visitor, links
from tests.site.models import Article
from tests.site.planted import article, listed, reader

pytestmark = pytest.mark.usefixtures("show")
PERSONAL = ("csrfmiddlewaretoken", 'aria-pressed="true"', "Because you")
CACHE_MIDDLEWARE = "django.middleware.cache.UpdateCacheMiddleware", "django.middleware.cache.FetchFromCacheMiddleware"


def is_impersonal(html):
    return not any(text in html for text in PERSONAL)


@pytest.mark.parametrize("path", ["/cached/0/", "/api-cached/0/", "/article/0/"])
def test_no_cache_hands_one_readers_page_to_another(built, settings, path):
    if path == "/article/0/":
        settings.MIDDLEWARE = [CACHE_MIDDLEWARE[0], *settings.MIDDLEWARE, CACHE_MIDDLEWARE[1]]
    for pk in (None, 1, 2, None):
        answer = Visitor(pk).get(path)
        assert links(answer.text) == listed(pk and reader(pk)) and "Cookie" in answer["Vary"]
    assert is_impersonal(answer.text) and not answer.cookies


def test_a_deferred_page_is_cached(settings, django_assert_num_queries):
    settings.RECOMMENDER = {"DEFERRED": True}
    first, second = Visitor(1).page("/cached/0/"), Visitor(2)
    with django_assert_num_queries(0):
        assert second.page("/cached/0/") == first


@pytest.mark.parametrize(
    "source",
    [
        site.FRAME.replace("BODY", "{% cache 600 side %}" + site.WIDGETS + "{% endcache %}"),
        '{% load cache %}{% cache 600 side %}{% include "card.html" with card=article %}{% endcache %}',
        '{% extends "base.html" %}{% load recommender %}{% block side %}{% like_buttons article deferred=False %}'
        "{% endblock %}",
    ],
    ids=["same template", "included", "inherited"],
)
def test_a_tag_in_a_cached_fragment_defers_itself(settings, source):
    settings.PAGE = source
    shortcuts.like(reader(1), article(0))
    html = Visitor(1).page()
    assert is_impersonal(html) and 'aria-pressed="true"' in Visitor(1).fill(html)[0]


def test_a_deferred_page_is_the_same_for_everyone(built, settings, declare, time_machine):
    def restrict(self, items, reader):
        request = reader.request
        is_member = request.user.is_authenticated or request.session.get("paid") or "Cookie" in request.headers
        return items if is_member else items.filter(pk__lt=30)

    time_machine.move_to("2030-01-01", tick=False)
    settings.RECOMMENDER = {"DEFERRED": True}
    declare(allow_anonymous=True, traffic={"auto": 50, "newest": 50}, restrict=restrict)
    answers = [Visitor(pk).get(f"/article/0/?from={pk}") for pk in (None, None, None, 1, 2, 3)]
    assert len({answer.content for answer in answers}) == 1 and is_impersonal(answers[0].text)
    assert max(links(answers[0].text)) < 30
    assert not any(answer.cookies or answer.has_header("Vary") for answer in answers) and not Tally.objects.exists()


def test_the_filled_version_is_the_personal_one_in_the_pages_language(built, settings):
    settings.RECOMMENDER = {"DEFERRED": True}
    html = Visitor().page("/article/0/?language=de")
    buttons, _, _, entries = Visitor(1).fill(html)
    assert "Gefällt mir" in buttons and "csrfmiddlewaretoken" in buttons and links(entries) == listed(reader(1))
    visitor = Visitor()
    assert all(visitor.fill(html)) and not visitor.cookies


def test_the_hooks_run_in_the_pages_language_and_may_use_the_whole_session(declare, settings):
    def restrict(self, items, reader):
        return items.filter(language=translation.get_language()).exclude(title=reader.request.session.session_key)

    declare(restrict=restrict)
    settings.RECOMMENDER = {"DEFERRED": True}
    Article.objects.filter(pk__lt=3).update(language="de")
    html = Visitor().page("/article/0/?language=de")
    assert sorted(links(html)) == [0, 1, 2] and all(Visitor(1).fill(html))


def test_a_heading_is_escaped_alike_when_filled(show):
    show('{% similar_items article heading="Q &amp; A" %}{% similar_items article heading=article.title %}')
    Article.objects.update(title="<b>")
    html = Visitor().page()
    assert ">Q &amp; A</h2>" in html and ">&lt;b&gt;</h2>" in html
    show('{% similar_items article heading="Q &amp; A" deferred=True %}')
    assert ">Q &amp; A</h2>" in Visitor(1).fill(Visitor().page())[0]


def test_only_what_a_template_asked_for_is_filled(show, settings):
    show("{% like_buttons article deferred=True %}{% similar_items article within=articles deferred=False %}")
    html = Visitor().page()
    assert Visitor(1).fill(html.replace('data-widget="', 'data-widget="é')) == [None]
    assert Visitor(1).fill(html.replace(' data-csrf=""', " data-deferred"))[1] is None
    Article.objects.filter(pk=0).update(is_draft=True)
    assert Visitor(1).fill(html) == [None]


def test_an_old_page_does_not_open_a_private_site(settings):
    settings.RECOMMENDER = {"DEFERRED": True}
    settings.REST_FRAMEWORK = {"DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAdminUser"]}
    html = Visitor(1).page()
    assert all(Visitor(1).fill(html)) and not any(Visitor().fill(html))
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, "django.contrib.auth.middleware.LoginRequiredMiddleware"]
    for view in ("fill", "report"):
        assert Visitor().post(f"/recommender/widgets/{view}/", {}, "application/json").status_code == 302


def test_a_page_of_buttons_asks_the_permissions_once(show, declare):
    class Counted(BasePermission):
        def has_permission(self, request, view):
            asked.append(request.method)
            return True

    asked = []
    declare(permission_classes=[Counted])
    show("{% for card in articles %}{% like_buttons card deferred=True %}{% endfor %}")
    filled = Visitor(1).fill(Visitor().page("/article/0/?many=5"))
    assert len(filled) == 5 and all(filled) and asked == ["GET"]


@pytest.mark.parametrize("words", ["as picks", "within=Article.all"])
def test_as_and_within_say_that_they_cannot_be_deferred(built, show, settings, caplog, words):
    with pytest.raises(TemplateSyntaxError, match="cannot be deferred"):
        Template(f'{{% load recommender %}}{{% recommendations "site.Article" deferred=True {words} %}}')
    loop = '{% for pick in picks %}<a href="{{ pick.url }}"></a>{% endfor %}'
    show(f'{{% recommendations "site.Article" n=5 {words} %}}{loop}')
    settings.RECOMMENDER = {"DEFERRED": True}
    assert links(Visitor(1).page()) == listed(None) and "cannot be deferred" in caplog.text
    settings.DEBUG = True
    with pytest.raises(TemplateSyntaxError, match="deferred=False"):
        Visitor(1).page()
