import tempfile

import pytest

from recommender import shortcuts
from recommender.feedback import limits
from recommender.registry import all_recommenders, get_recommender, lookup, register
from recommender.serving import changes
from tests.site.models import Article
from tests.site.planted import plant


@pytest.fixture(scope="session", autouse=True)
def _own_temporary_folder(tmp_path_factory):
    """Cached builds go where pytest cleans up."""
    with pytest.MonkeyPatch.context() as patch:
        folder = str(tmp_path_factory.mktemp("temporary"))
        patch.setattr(tempfile, "tempdir", folder)
        patch.setenv("TMPDIR", folder)
        yield


@pytest.fixture(autouse=True)
def _fresh_process_state():
    limits.counters.clear()
    for recommender in all_recommenders():
        changes.announce(recommender.label)


@pytest.fixture
def declare(monkeypatch):
    """`declare(story_field="story")` changes a model's Recommender for one test, or registers another model."""
    monkeypatch.setattr(lookup, "_recommenders", dict(lookup._recommenders))

    def declare(model=Article, **members):
        before = lookup._recommenders.pop(model._meta.label_lower, None)
        register(model)(type("Declared", (type(before) if before else lookup.Recommender,), members))
        return get_recommender(model)

    return declare


@pytest.fixture
def planted(db):
    """60 articles and 60 readers in three topics, with likes but no build."""
    plant()


@pytest.fixture
def built(planted):
    return shortcuts.rebuild(Article)
