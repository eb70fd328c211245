import pytest
from django.db import connections


@pytest.fixture(autouse=True)
def _own_views(settings):
    settings.ROOT_URLCONF = "tests.production.urls"


@pytest.fixture(params=[False, True], ids=["autocommit", "ATOMIC_REQUESTS"])
def either_way(request, monkeypatch):
    monkeypatch.setitem(connections.settings["default"], "ATOMIC_REQUESTS", request.param)
