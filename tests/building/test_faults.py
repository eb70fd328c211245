"""Whatever is wrong with a build, the reader gets a list, and the log and the dashboard get the cause."""

import shutil
from dataclasses import dataclass

import pytest

from recommender import shortcuts
from recommender.building.health import health_of
from recommender.core.scoring import Scorer
from recommender.models import Build, BuildChunk
from recommender.registry import get_recommender
from recommender.strategies import Newest
from tests.site.models import Article
from tests.site.planted import article, listed, reader


@pytest.fixture
def folder(settings, tmp_path, declare):
    declare()  # a process that has loaded nothing yet
    settings.RECOMMENDER = {"CACHE_DIR": tmp_path / "cache"}
    return tmp_path / "cache"


def assert_served_and_reported(cause, caplog):
    assert len(listed(reader(0))) == len(shortcuts.similar(article(0), 5)) == 5
    assert cause in caplog.text and cause in health_of(get_recommender(Article)).serving_error


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda: BuildChunk.objects.update(data=b"noise"), "corrupt"),
        (lambda: BuildChunk.objects.all().delete(), "missing"),
        (lambda: Build.objects.update(format_version=999), "format 999"),
    ],
)
def test_an_unreadable_build(folder, built, caplog, damage, cause):
    shutil.rmtree(folder)
    damage()
    assert_served_and_reported(cause, caplog)
    shortcuts.rebuild(Article)
    assert len(listed(reader(0))) == 5 and not health_of(get_recommender(Article)).problems()


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:100], lambda data: data[::-1]])
def test_a_damaged_cache_file_is_fetched_again(folder, built, damage):
    [file] = folder.iterdir()
    whole = file.read_bytes()
    file.write_bytes(damage(whole))
    assert len(listed(reader(0))) == 5
    assert file.read_bytes() == whole and not health_of(get_recommender(Article)).problems()


def test_only_the_newest_build_stays_in_the_private_folder(folder, built):
    newest = shortcuts.rebuild(Article)
    assert [newest.token.hex in file.name for file in folder.iterdir()] == [True]
    assert folder.stat().st_mode & 0o077 == 0


def test_a_cache_folder_that_cannot_be_written(folder, planted, caplog):
    folder.write_text("a file is in the way")
    shortcuts.rebuild(Article)
    assert_served_and_reported("cache folder", caplog)
    assert [pk % 3 for pk in listed(reader(1))] == [1] * 5


@dataclass(frozen=True)
class Broken(Newest):
    early: bool

    def scorer(self, arrays, scene):
        if self.early:
            raise NotImplementedError
        return Scorer(scene)


@pytest.mark.parametrize("early", [True, False])
def test_a_strategy_that_raises(planted, declare, caplog, early):
    declare(strategies={"broken": Broken(early)})
    shortcuts.rebuild(Article)
    assert_served_and_reported("NotImplementedError", caplog)
