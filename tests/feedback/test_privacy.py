import json
from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from recommender import shortcuts
from recommender.building.activation import stored_builds
from recommender.models import AnonymousReads, BuildChunk, Feedback, ItemKey, Like, Read, ReaderKey, Rule
from tests.site.models import Article, Feature, Teaser, User
from tests.site.planted import article, listed, pks, reader


def test_the_export_holds_all_of_one_readers_feedback(planted):
    shortcuts.dislike(reader(100), article(1))
    shortcuts.rate(reader(100), article(2), 4)
    shortcuts.record_read(reader(100), article(3))
    export = json.loads(json.dumps(shortcuts.export_reader(reader(100))))
    found = [
        (each["model"], each["id"], each.get("value"))
        for kind in ("likes", "ratings", "reads")
        for each in export[kind]
    ]
    assert found == [("site.article", "1", False), ("site.article", "2", 4), ("site.article", "3", None)]


def test_an_erased_reader_is_gone_from_lists_at_once_and_from_builds_after_the_next(built):
    shortcuts.rebuild(Article)
    twin = pks(shortcuts.similar_users(reader(0), Article, 1))[0]
    shortcuts.erase_reader(reader(twin))
    assert len(listed(reader(twin), 100)) == 60
    assert twin not in pks(shortcuts.similar_users(reader(0), Article, 60))
    after = shortcuts.rebuild(Article)
    assert after.n_readers == 59
    assert list(stored_builds("site.article")) == [after]
    assert set(BuildChunk.objects.values_list("build", flat=True)) == {after.pk}


def test_deleting_leaves_nothing_behind(planted):
    shortcuts.record_read(None, article(0))
    Rule.objects.create(label="site.article", action="pin", key="0")
    child = Feature.objects.create(id=500)
    shortcuts.like(reader(0), child)
    child.delete()
    Teaser.objects.get(pk=0).delete()
    Article.objects.filter(pk__lt=30).delete()
    assert {int(key) for key in ItemKey.objects.values_list("key", flat=True)} == set(range(30, 60))
    assert not AnonymousReads.objects.exists() and not Rule.objects.exists()
    assert Feedback.objects.count() == Feedback.objects.filter(item_key__label="site.article").count() > 0
    reader(0).delete()
    User.objects.all().delete()
    assert not Feedback.objects.exists() and not ReaderKey.objects.exists()


def test_deleting_a_child_alone_keeps_the_articles_feedback(db):
    child = Feature.objects.create(id=500)
    shortcuts.like(reader(0), child)
    child.delete(keep_parents=True)
    assert Like.objects.for_item(article(500)).count() == 1


def test_a_queryset_is_forgotten_in_a_few_queries(planted):
    with CaptureQueriesContext(connection) as queries:
        Article.objects.all().delete()
    assert len(queries) < 15 and not Feedback.objects.exists()


def test_old_reads_expire_and_do_not_trip_the_checks(planted, settings, time_machine):
    Feedback.objects.exclude(reader_key__key="0").update(kind=3)
    shortcuts.rebuild(Article)
    time_machine.move_to(timezone.now() + timedelta(days=31))
    shortcuts.record_read(reader(1), article(0))
    shortcuts.rebuild(Article)
    assert Read.objects.count() == 59 * 8 + 1
    settings.RECOMMENDER = {"READ_RETENTION_DAYS": 30}
    assert not shortcuts.rebuild(Article).problem
    assert (Read.objects.count(), Like.objects.count()) == (1, 8)
