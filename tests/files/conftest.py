import pytest

from tests.files.samples import run, write
from tests.site.models import Article, User


@pytest.fixture
def site(db):
    """Users 1 to 3 and articles 10 to 12, of which the last is a draft."""
    User.objects.bulk_create(User(pk=pk, username=str(pk)) for pk in (1, 2, 3))
    Article.objects.bulk_create(Article(pk=pk, is_draft=pk == 12) for pk in (10, 11, 12))


@pytest.fixture
def load(tmp_path):
    """Import a text, and return what the command printed."""

    def load(text, *words, model="site.Article", name="feedback.csv"):
        return run("import", model, write(tmp_path, text, name), *words)[0]

    return load
