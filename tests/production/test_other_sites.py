"""Odd keys, a UUID user with no username, USE_TZ off, and two databases, on a site with real migrations."""

import pytest
from django.core.management.sql import emit_post_migrate_signal
from django.db.migrations import CreateModel, Migration, RenameModel, SeparateDatabaseAndState

from recommender.models import ItemKey
from tests.production.projects import Press, two_databases

MIGRATE, MIGRATE_OTHER = ["migrate"], ["migrate", "--database=other"]
START = ["makemigrations", "press"], ["check", "--fail-level=WARNING"], MIGRATE


@pytest.fixture
def press(transactional_db, tmp_path):
    with two_databases(tmp_path) as databases:
        yield Press(tmp_path, databases)


def test_behind_a_router_through_changes_to_the_site(press):
    press.settings["DATABASE_ROUTERS"] = ["press.routers.Apart"]
    # The app's database stands in for a replica of itself: like one, it has none of the site's tables.
    press.settings["RECOMMENDER"] = {"READ_DATABASE": "other"}
    assert "Traceback" not in press.run(*START, MIGRATE_OTHER, "fill")

    press.rename("Story", "Piece")
    press.run(MIGRATE, MIGRATE_OTHER, "check_served_by_a_build")

    press.rename("Piece", "Story")
    press.append("recommenders.py", "\nDeclared.text_fields = ['title']\nDeclared.strategies = {'all': Popular()}\n")
    press.run(MIGRATE, "check_whole")
    assert "Ran 2 tests" in press.run(["test", "press", "--noinput"])
    rebuild = ["recommender_rebuild"]
    assert "Traceback" not in press.run("check_whole", rebuild, "check_served_by_a_build", "use_every_door")


def test_a_dump_loads_into_another_database_that_then_lags_as_a_replica(press):
    dump = ["dumpdata", "press", "recommender", "--output=dump.json"]
    press.run(*START, "fill", dump, MIGRATE_OTHER, ["loaddata", "dump.json", "--database=other"])
    databases = press.settings["DATABASES"]

    press.settings |= {"DATABASES": {"default": databases["other"]}, "RECOMMENDER": {"CACHE_DIR": "elsewhere"}}
    press.run("check_served_by_a_build")

    press.settings |= {"DATABASES": databases, "RECOMMENDER": {"READ_DATABASE": "other"}}
    press.settings["DATABASE_ROUTERS"] = ["press.routers.Replicated"]
    assert "Traceback" not in press.run("outrun_the_replica", "delete_in_the_copy")


def test_a_new_database_replays_old_renames_and_moves_nothing(planted):
    """As when the site's tests create theirs, while the app's alias still names the live one."""
    history = Migration("0001_squashed", "site")
    history.operations = [CreateModel("Article", []), RenameModel("Article", "OldArticle"), CreateModel("Article", [])]
    emit_post_migrate_signal(0, False, "default", plan=[(history, False)])
    assert set(ItemKey.objects.values_list("label", flat=True)) == {"site.article"}

    history.operations = [SeparateDatabaseAndState(state_operations=[RenameModel("Article", "Piece")])]
    for backwards, label in (False, "site.piece"), (True, "site.article"):
        emit_post_migrate_signal(0, False, "default", plan=[(history, backwards)])
        assert set(ItemKey.objects.values_list("label", flat=True)) == {label}
