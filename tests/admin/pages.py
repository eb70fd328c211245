from html import unescape

from django.urls import reverse
from django.utils.html import strip_tags

LABEL = "site.article"


def url(name):
    return reverse(f"admin:recommender_{name}")


def words(response):
    assert response.status_code == 200
    return " ".join(unescape(strip_tags(response.text.replace("<", " <"))).split())


def dashboard(client):
    return words(client.get(url("dashboard"), {"model": LABEL}))


def inspect(client, **query):
    return client.get(url("inspector"), {"model": LABEL, **query})


def press(client, name, **fields):
    return client.post(url(name), {"model": LABEL, **fields}, follow=True)
