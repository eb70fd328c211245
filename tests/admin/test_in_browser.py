from axe_playwright_python.sync_playwright import Axe

from recommender import shortcuts
from recommender.evaluation.runs import run_evaluation
from recommender.registry import get_recommender
from tests.admin.pages import LABEL, url
from tests.browser.conftest import browser, open_page  # noqa: F401
from tests.site.models import Article


def test_the_pages_are_accessible_in_both_modes_and_fit_a_phone(live_server, built, boss, open_page):  # noqa: F811
    shortcuts.rebuild(Article)
    for _ in range(2):
        run_evaluation(get_recommender(LABEL))
    page = open_page(base_url=live_server.url, viewport={"width": 390, "height": 800})
    page.context.add_cookies([{"name": "sessionid", "value": boss.session.session_key, "url": live_server.url}])
    for path in url("dashboard"), f"{url('inspector')}?reader=reader1&missing=0":
        for scheme in "light", "dark":
            # Before the page loads: the admin fades its links from one scheme to the other.
            page.emulate_media(color_scheme=scheme)
            page.goto(path)
            assert page.evaluate("document.querySelector('.rec').scrollWidth <= 390")
            # Only our part of the page: the rest is Django's.
            found = Axe().run(page, context=".rec").response["violations"]
            assert [(rule["id"], node["html"]) for rule in found for node in rule["nodes"]] == []


def test_the_breadcrumbs_look_like_the_admins_own(live_server, boss, open_page):  # noqa: F811
    page, looks = open_page(base_url=live_server.url), []
    page.context.add_cookies([{"name": "sessionid", "value": boss.session.session_key, "url": live_server.url}])
    for name in "dashboard", "like_changelist":
        page.goto(url(name))
        bar = page.locator(".breadcrumbs")
        looks.append(
            [
                bar.evaluate("bar => ['background', 'color', 'padding'].map(name => getComputedStyle(bar)[name])"),
                bar.get_by_role("link").first.evaluate("link => getComputedStyle(link).color"),
            ]
        )
    assert looks[0] == looks[1]
