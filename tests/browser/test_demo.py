"""The demo magazine, directly and behind the nginx configuration of docs/caching.md."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import violations
from tests.browser.readers import button, is_pressed, recipe, saved, submit_login
from tests.demo.serving import served_demo
from tests.needs import require
from tests.services import free_port, is_listening, running, wait_for

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


@pytest.fixture(scope="module")
def demo(browser, tmp_path_factory):
    with served_demo(tmp_path_factory.mktemp("demo")) as process:
        yield process.url


@pytest.fixture
def proxy(demo, tmp_path):
    require(NGINX, "nginx is not installed")
    port = free_port()
    site = recipe("caching.md", "nginx").replace("/var/cache/nginx", str(tmp_path))
    site = site.replace("listen 80", f"listen 127.0.0.1:{port}").replace(":8000", f":{demo.rpartition(':')[2]}")
    folders = "".join(f"{name}_temp_path {name};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    alone = "daemon off; master_process off; pid nginx.pid; events {}"
    (tmp_path / "nginx.conf").write_text(f"{alone} http {{ access_log off; {folders} {site} }}")
    with running([NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]):
        wait_for(lambda: is_listening(port), "nginx", 30)
        yield f"http://localhost:{port}"


def choose(page, name, script):
    """Press a button, twice if that took back the sample reader's own choice."""
    for _ in range(2 if button(page, name).first.get_attribute("aria-pressed") == "true" else 1):
        with saved(page) if script else page.expect_navigation():
            button(page, name).first.click()


@pytest.mark.parametrize("script", [True, False], ids=["with JavaScript", "without"])
def test_a_reader_logs_in_likes_and_rates(demo, open_page, script):
    page = open_page(base_url=demo, java_script_enabled=script)
    page.goto("/articles/1/")
    button(page, "Like").click()
    submit_login(page, "amara" if script else "jonas", "demo")
    choose(page, "Like", script)
    choose(page, "4 out of 5", script)
    page.reload()
    is_pressed(page, "Like")
    is_pressed(page, "4 out of 5")
    if script:
        assert not violations(page)


def test_two_readers_share_a_cached_page_and_nothing_else(proxy, open_page):
    pages, answers, lists = [], [], []
    for name in ("mei", "rafael"):
        page = open_page(base_url=proxy)
        page.goto("/accounts/login/?next=/articles/1/")
        submit_login(page, name, "demo")
        fills = []
        page.on("request", lambda request, fills=fills: "/fill/" in request.url and fills.append(request))
        answer = page.goto("/cached/")
        expect(page.locator("[data-deferred]")).to_have_count(0)
        answers.append((answer.header_value("X-Cache"), answer.header_value("Set-Cookie"), len(fills), answer.body()))
        lists.append(page.locator(".recommender-title").all_inner_texts())
        pages.append(page)
    assert [each[:3] for each in answers] == [("MISS", None, 1), ("HIT", None, 1)] and answers[0][3] == answers[1][3]
    assert len(lists[0]) == 4 and lists[0] != lists[1]
    choose(pages[0], "Dislike", True)
    for page, pressed in zip(pages, ("true", "false"), strict=True):
        page.reload()
        expect(page.locator("[data-deferred]")).to_have_count(0)
        expect(button(page, "Dislike").first).to_have_attribute("aria-pressed", pressed)
        assert page.goto("/articles/1/").header_value("X-Cache") == "MISS"
    stranger = open_page(base_url=proxy)
    stranger.goto("/cached/")
    expect(stranger.locator("[data-deferred]")).to_have_count(0)
    assert not stranger.locator("[aria-pressed=true]").count() and not stranger.context.cookies()
    assert not violations(stranger)
