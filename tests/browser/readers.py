"""What a reader does in the browser."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.services import ROOT, wait_for
from tests.site.planted import reader


def button(page, name):
    return page.get_by_role("button", name=re.compile(rf"^\s*{name}\b"))


def is_pressed(page, name, pressed=True):
    expect(button(page, name)).to_have_attribute("aria-pressed", str(pressed).lower())


def log_in(page, pk):
    """On the login page."""
    submit_login(page, with_password(pk).username, "password")


def with_password(pk):
    """It is set only once: a new one would end the reader's session, under any request that is on its way."""
    user = reader(pk)
    if not user.check_password("password"):
        user.set_password("password")
        user.save()
    return user


def submit_login(page, username, password):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_label("Password").press("Enter")
    page.wait_for_url(lambda url: "/accounts/login/" not in url)


@contextmanager
def saved(page):
    """Waits until the script has stored what the block did."""
    page.evaluate("() => { window.saved = false; addEventListener('recommender:saved', () => (window.saved = true)) }")
    yield
    until(page, lambda: page.evaluate("window.saved"))


def until(page, condition):
    """Playwright handles routes only while it is called."""
    return wait_for(lambda: page.wait_for_timeout(10) or condition(), "the page", 30)


def recipe(page, language):
    """The one block of code in that language on a page of the docs."""
    [code] = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)
    return code
