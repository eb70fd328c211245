import pytest
from django.db import connection
from django.template import engines
from django.test.utils import CaptureQueriesContext

from tests.pages.conftest import Visitor, links
from tests.site.models import Article
from tests.site.planted import article, listed, reader


@pytest.fixture
def render(built, settings, rf):
    options = {"extensions": ["recommender.jinja.RecommenderExtension"]}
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


def test_a_loop_of_buttons_shares_its_queries(render):
    source, costs = "{% for each in articles %}{{ like_buttons(each) }}{% endfor %}", []
    for many in (5, 50):
        with CaptureQueriesContext(connection) as queries:
            assert render(source, articles=Article.objects.all()[:many]).count("<form") == many
        costs.append(len(queries))
    assert costs[0] == costs[1]
