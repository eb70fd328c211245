"""Chromium and axe-core. A test in another folder imports `browser`, `open_page` and `violations` from here."""

import shutil
import threading
from urllib.request import urlopen

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from tests.needs import require
from tests.pages import site
from tests.services import wait_for
from tests.site.planted import reader

PATIENCE_MS = 30_000


@pytest.fixture(scope="module")
def browser():
    """Playwright's event loop runs in the tests' thread, so it must not outlive the module."""
    require(shutil.which("chromium"), "Chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_page(browser, request):
    """`open_page(**context_options)` gives a page with its own cookies. A script error or CSP breach fails the test."""
    contexts, problems = [], []
    server = request.getfixturevalue("live_server") if "live_server" in request.fixturenames else None

    def open_page(**options):
        contexts.append(browser.new_context(**options))
        contexts[-1].set_default_timeout(PATIENCE_MS)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda message: "Content Security Policy" in message.text and problems.append(message.text))
        return page

    yield open_page
    for context in contexts:
        context.close()
    if server:
        finish_requests(server)
    assert not problems


def finish_requests(server):
    """A page's last report may still be in the server, and would write into the next test's database."""
    # Connections are accepted in order, so once this is answered, each earlier one has its thread.
    urlopen(f"{server.url}/static/recommender/recommender.css").close()
    wait_for(lambda: not any("process_request_thread" in each.name for each in threading.enumerate()), "the server")


def violations(page):
    """What axe-core finds, as (rule, HTML) pairs."""
    found = Axe().run(page).response["violations"]
    return [(rule["id"], node["html"]) for rule in found for node in rule["nodes"]]


@pytest.fixture
def visit(live_server, planted, settings, open_page):
    """`visit(pk)` opens an article of the small site in tests/pages/site.py as that reader."""
    site.use(settings)

    def visit(pk=None, path="/article/0/", base_url=live_server.url, **options):
        page = open_page(base_url=base_url, **options)
        if pk is not None:
            client = Client()
            client.force_login(reader(pk))
            page.context.add_cookies([{"name": "sessionid", "value": client.session.session_key, "url": base_url}])
        if path:
            page.goto(path)
        return page

    return visit
