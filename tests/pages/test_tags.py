import re

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from django.core.exceptions import ValidationError
from django.db import connection
from django.template import Context, Template, TemplateDoesNotExist, TemplateSyntaxError
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from recommender import NotRegistered, shortcuts
from recommender.models import Catalogue
from tests.pages.conftest import Visitor, links
from tests.site.models import Article, Video
from tests.site.planted import article, listed, pks, reader, store_likes

pytestmark = pytest.mark.usefixtures("show")


@pytest.mark.parametrize("deferred", [False, True])
def test_the_list_tags_give_the_shortcuts_lists(built, show, settings, deferred):
    settings.RECOMMENDER = {"DEFERRED": deferred}
    who, page = reader(1), article(0)
    expected = {
        'recommendations "site.Article"': listed(who, 10),
        'recommendations "site.Article" n="3" near=article': listed(who, 3, near=page),
        'recommendations "site.Article" n=5 near=missing exclude=missing': listed(who),
        'recommendations "site.Article" n=5 section=article.section exclude=article': listed(
            who, section="garden", exclude=page
        ),
        'recommendations "site.Article" n=5 strategy="popular"': listed(who, strategy="popular"),
        "similar_items article n=4": pks(shortcuts.similar(page, 4, reader=who)),
    }
    for tag, wanted in expected.items():
        show(f"{{% {tag} %}}")
        html = Visitor(1).page()
        assert links(Visitor(1).fill(html)[0] if deferred else html) == wanted, tag


def test_as_gives_entries_that_the_next_list_can_exclude(show):
    show("""{% recommendations "site.Article" n=3 within=articles as picks %}
    {% for pick in picks %}<a href="{{ pick.url }}">{{ pick.item.section }} {{ pick.reason }}</a>{% endfor %}
    {% similar_items article n=9 within=articles exclude=picks %}""")
    found = links(Visitor(100).page("/article/50/?many=5"))
    assert sorted(found) == [0, 1, 2, 3, 4]


def test_a_list_may_mix_models(show):
    video = Video.objects.create(title="a video")
    show('{% recommendations "site.Article, site.Video" n=4 exclude=article deferred=True %}')
    html = Visitor().page()
    assert all(video.get_absolute_url() in each and len(links(each)) == 3 for each in (html, *Visitor(1).fill(html)))


def test_a_named_template_gets_no_context_processors(show):
    show('{% recommendations "site.Article" n=1 section="x" template="titles.html" %}')
    Article.objects.filter(pk=2).update(section="x", title="<b>")
    assert ">[&lt;b&gt;]</div>" in Visitor(1).page()


def test_titles_and_addresses_stay_harmless(declare):
    declare(get_url=lambda self, item, request: "\tJavaScript:go()")
    Article.objects.update(title='"><img src=x onerror=go()>')
    html = Visitor(1).page()
    assert "<img" not in html and "script:" not in html.lower() and html.count("&lt;img") > 10


def test_numbers_are_localised_in_text_only(show, settings, declare):
    settings.USE_THOUSAND_SEPARATOR = True
    declare(rating_scale=(0.5, 5), rating_step=0.5)
    item = Article.objects.create(pk=123456, section="x")
    store_likes([(user, item.pk) for user in range(1000, 2200)])
    shortcuts.rate(reader(2), item, 3.5)
    show('{% like_buttons article %}{% rating_stars article %}{% recommendations "site.Article" section="x" %}')
    html = Visitor(1).page("/article/123456/?language=de")
    assert ">1.200<" in html and "<b>3,5</b>" in html and 'aria-label="3,5 von 5"' in html
    assert 'value="3.5"' in html and 'value="site.article:123456"' in html


@pytest.mark.parametrize(
    "scale, step, parts",
    [
        ((1, 3), 1, "whole whole whole"),
        ((0, 1), 0.5, "zero start end"),
        ((1, 2), 0.5, "whole start end"),
        ((0, 100), 1, ""),
        ((-2, 2), 1, ""),
    ],
)
def test_stars_fit_the_scale_or_give_way_to_a_number(declare, scale, step, parts):
    declare(rating_scale=scale, rating_step=step)
    html = Visitor(1).page()
    assert re.findall(r"recommender-star-(\w+)", html) == parts.split()
    assert (f'min="{scale[0]}" max="{scale[1]}"' in html) == (not parts)


LOOPS = [
    "{% for card in articles %}{% like_buttons card %}{% rating_stars card %}{% endfor %}",
    '{% for card in articles.all reversed %}{% include "card.html" with card=card only %}{% endfor %}',
    "{% regroup articles by title as groups %}{% for group in groups %}{% for card in group.list %}"
    "{% like_buttons card %}{% rating_stars card %}{% endfor %}{% endfor %}",
    '{% recommendations "site.Article" n=request.GET.many template="cards.html" %}',
]


@pytest.mark.parametrize("deferred", [False, True])
@pytest.mark.parametrize("loop", LOOPS, ids=["plain", "included", "nested", "in a list"])
def test_fifty_buttons_cost_no_more_queries_than_five(built, show, settings, loop, deferred, time_machine):
    time_machine.move_to(timezone.now(), tick=False)  # serving looks for news every few seconds
    settings.RECOMMENDER = {"DEFERRED": deferred}
    show(loop)
    client, costs = Visitor(1), {}
    for many in (50, 5, 50):
        with CaptureQueriesContext(connection) as queries:
            html = client.page(f"/article/0/?many={many}")
            html = "".join(client.fill(html)) if deferred else html
        costs[many] = len(queries)
        assert html.count('method="post"') == 2 * many
    assert costs[50] <= costs[5]


def test_a_fault_leaves_the_page_and_its_transaction_whole(show, declare, caplog):
    declare(filter_candidates=lambda self, items, reader: items.extra(where=["no_such_column = 1"]))
    show('{% recommendations "site.Article" %}{% similar_items article as related %}{{ Article.count }} articles')
    assert "</h1>60 articles" in Visitor(1).page()
    assert "no_such_column" in caplog.text and "left empty" in Catalogue.objects.get().serving_error


@pytest.mark.parametrize(
    "tag, error",
    [
        ('recommendations "site.Artcle"', NotRegistered),
        ('recommendations "site.Article" n=0', ValidationError),
        ('recommendations "site.Article" secton="x"', ValidationError),
        ('recommendations "site.Article" within=missing', ValidationError),
        ('similar_items article template="missing.html"', TemplateDoesNotExist),
        ("like_buttons missing", ValidationError),
        ("like_buttons article n=5", ValidationError),
    ],
)
def test_a_mistake_is_raised_under_debug_and_logged_otherwise(show, settings, caplog, tag, error):
    show(f"{{% {tag} %}}")
    assert "</h1></main>" in Visitor(1).page() and "left empty" in caplog.text
    settings.DEBUG = True
    with pytest.raises(error):
        Visitor(1).page()


@pytest.mark.parametrize("tag", ["recommendations", "like_buttons article 5", "like_buttons article as x"])
def test_bad_syntax_fails_when_the_template_is_loaded(tag):
    with pytest.raises(TemplateSyntaxError):
        Template(f"{{% load recommender %}}{{% {tag} %}}")


def test_without_a_request_a_tag_is_deferred():
    html = Template('{% load recommender %}{% recommendations "site.Article" n=2 %}').render(Context())
    assert len(links(html)) == 2 and "data-deferred" in html


def test_a_preview_or_a_refusal_of_consent_tracks_no_read(rf, show, declare):
    request = rf.get("/")
    request.is_preview = True
    context = Context({"request": request, "article": article(0)})
    assert Template("{% load recommender %}{% track_read article %}").render(context) == ""
    declare(allow_anonymous=True, may_track=lambda self, request: False)
    show("{% track_read article %}")
    answer = Visitor().get("/article/0/")
    assert "track_read" not in answer.text and not answer.cookies


def test_an_async_view_that_renders_in_its_own_thread_keeps_its_page(caplog):
    template = Template('{% load recommender %}[{% recommendations "site.Article" n=2 %}]')

    async def view():
        return template.render(Context()), await sync_to_async(template.render)(Context())

    direct, wrapped = async_to_sync(view)()
    assert direct == "[]" and "sync_to_async" in caplog.text and len(links(wrapped)) == 2


def test_the_assets_take_a_nonce(show):
    show('{% recommender_assets nonce="abc" %}')
    assert Visitor().page().count('nonce="abc"') == 2


def test_an_unsaved_item_can_be_previewed(settings, caplog):
    settings.DEBUG = True
    tags = "{% like_buttons new %}{% rating_stars new %}{% track_read new %}{% similar_items new %}"
    template = Template("{% load recommender %}" + tags + '{% recommendations "site.Article" n=2 near=new %}')
    html = template.render(Context({"new": Article(title="new")}))
    assert html.count("data-recommender=") == 1 and len(links(html)) == 2 and not caplog.records


def test_similar_items_name_the_shared_words_and_not_the_page(built, show):
    show("{% similar_items article n=3 %}")
    html = Visitor().page()
    assert html.count(article(0).title) == 1
    assert f"Also about {', '.join(shortcuts.similar(article(0))[0].reason.keywords)}<" in html
