import pytest
from django.core.cache import cache
from django.db import connection
from django.template import engines
from django.test.utils import CaptureQueriesContext
from jinja2 import DictLoader, nodes
from jinja2.ext import Extension

from recommender import shortcuts
from tests.pages.conftest import Visitor, links
from tests.site.models import Article
from tests.site.planted import article, listed, reader


class FragmentCache(Extension):
    """Built as Jinja2's manual and django-jinja build theirs."""

    tags = {"cache"}

    def parse(self, parser):
        next(parser.stream)
        name, body = parser.parse_expression(), parser.parse_statements(["name:endcache"], drop_needle=True)
        return nodes.CallBlock(self.call_method("_cached", [name]), [], [], body)

    def _cached(self, name, caller):
        return cache.get_or_set(name, caller)


@pytest.fixture
def render(built, settings, rf):
    options = {
        "extensions": ["recommender.jinja.RecommenderExtension", FragmentCache],
        "loader": DictLoader({"cards": "{% macro card(item) %}{{ like_buttons(item) }}{% endmacro %}"}),
    }
    settings.TEMPLATES = [
        *settings.TEMPLATES,
        {"BACKEND": "django.template.backends.jinja2.Jinja2", "OPTIONS": options},
    ]

    def render(source, **context):
        request = rf.get("/")
        request.user, request.session = reader(1), {}
        return engines["jinja2"].from_string(source).render(context, request)

    return render


def test_the_functions_give_what_the_tags_give(render):
    html = render('{{ recommender_assets() }}{{ recommendations("site.Article", n=5, near=missing) }}')
    assert "<script defer" in html and links(html) == listed(reader(1))
    source = '{% for pick in recommendations("site.Article", n=5, as_list=True) %}href="{{ pick.url }}"{% endfor %}'
    assert links(render(source)) == listed(reader(1))


def test_a_function_can_be_deferred(render):
    html = render(
        "{{ rating_stars(article, deferred=True) }}{{ track_read(article, deferred=True) }}", article=article(0)
    )
    assert "csrf" not in html and all("data-csrf" in each for each in Visitor(1).fill(html))


def test_a_function_in_a_cached_fragment_defers_itself(render):
    cache.clear()
    inside, outside = render(
        '{% cache "side" %}{{ recommendations("site.Article", n=5) }}{% endcache %}|'
        "{% macro box() %}{{ caller() }}{% endmacro %}"
        '{% call box() %}{{ recommendations("site.Article", n=5) }}{% endcall %}'
    ).split("|")
    assert links(inside) == listed(None) and "csrf" not in inside
    assert links(Visitor(1).fill(inside)[0]) == links(outside) == listed(reader(1))


@pytest.mark.parametrize(
    "source",
    [
        "{% for each in articles %}{{ like_buttons(each) }}{% endfor %}",
        "{% set own = articles.all() %}{% for each in own %}{{ like_buttons(each) }}{% endfor %}",
        "{% macro cards(items) %}{% for each in items %}{{ like_buttons(each) }}{% endfor %}{% endmacro %}"
        "{{ cards(articles.all()) }}",
        "{% for each in articles.all() if each.pk >= 0 %}{{ like_buttons(each) }}{% endfor %}",
        '{% from "cards" import card %}{% for each in articles.all() %}{{ card(each) }}{% endfor %}',
    ],
    ids=["from the view", "set", "macro", "expression", "imported macro"],
)
def test_a_loop_of_buttons_shares_its_queries(render, source):
    costs = []
    for many in (5, 50):
        with CaptureQueriesContext(connection) as queries:
            assert render(source, articles=Article.objects.all()[:many]).count("<form") == many
        costs.append(len(queries))
    assert costs[0] == costs[1]


def test_an_imported_macro_remembers_nothing_of_the_last_page(render):
    source = '{% from "cards" import card %}{{ card(article) }}'
    first = render(source, article=article(0))
    assert "data-deferred" in first and render(source, article=article(0)) == first
    shortcuts.dislike(reader(100), article(0))
    assert "data-count>1<" in render(source, article=article(0)).split('data-value="false"')[1]


def test_the_sites_other_loops_work_as_before(render):
    source = (
        "{% for name, inner in tree|dictsort recursive %}{{ loop.depth }}{{ name }}{{ loop(inner|dictsort) }}"
        "{% else %}.{% endfor %}{% for x in [1, 2] %}{% for y in range(loop.index) %}{{ y }}{% endfor %}{% endfor %}"
    )
    assert render(source, tree={"a": {"b": {}}, "c": {}}) == "1a2b.1c.001"
