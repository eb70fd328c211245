import pytest
from rest_framework.test import APIClient

from tests.site.planted import reader


class Api(APIClient):
    """Paths are under the app's prefix, and bodies are JSON."""

    def __init__(self, pk=None, **options):
        super().__init__(**options)
        self.default_format = "json"
        if pk is not None:
            self.force_login(reader(pk))

    def generic(self, method, path, *args, **kwargs):
        return super().generic(method, path if path.startswith("/") else f"/recommender/{path}", *args, **kwargs)

    def ids(self, path, **query):
        answer = self.get(path, query)
        assert answer.status_code == 200, answer.text
        return [result["id"] for result in answer.json()["results"]]


@pytest.fixture
def api(planted):
    return Api
