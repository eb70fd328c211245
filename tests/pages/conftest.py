import re
from html import unescape

import pytest
from django.test import Client

from tests.pages import site
from tests.site.planted import reader


class Visitor(Client):
    def __init__(self, pk=None):
        super().__init__(enforce_csrf_checks=True)
        if pk is not None:
            self.force_login(reader(pk))

    def page(self, path="/article/0/"):
        answer = self.get(path)
        assert answer.status_code == 200
        return answer.text

    def fill(self, html):
        """What the script would get for a page."""
        signed = re.findall(r'data-widget="([^"]+)" data-deferred', html)
        return self.post("/recommender/widgets/fill/", {"widgets": signed}, "application/json").json()["widgets"]

    def press(self, html, headers=None, **button):
        """Send the first form in the HTML."""
        method, action, form = re.search(r'method="(\w+)" action="([^"]+)">(.*?)</form>', html, re.S).groups()
        hidden = {name: unescape(value) for name, value in re.findall(r'"hidden" name="(\w+)" value="([^"]*)"', form)}
        return getattr(self, method)(action, hidden | button, headers=headers)


def links(html):
    return [int(pk) for pk in re.findall(r'href="/article/(\d+)/"', html)]


@pytest.fixture
def show(planted, settings):
    """`show(body)` puts that template code on the site's pages."""
    site.use(settings)
    return lambda body: setattr(settings, "PAGE", site.FRAME.replace("BODY", body))
