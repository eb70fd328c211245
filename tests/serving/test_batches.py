import pytest
from django.db import connection
from django.db.models import Exists, OuterRef, Value
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from recommender import shortcuts
from recommender.building import columns
from recommender.registry import get_recommender
from recommender.registry.reader import Identity
from recommender.serving import batches, history
from tests.site.models import Article, Bookmark, User
from tests.site.planted import listed, pks, reader

RESTRICTIONS = {
    "none": lambda self, items, who: items,
    "tenant": lambda self, items, who: items.filter(section=["garden", "music"][who.user.pk % 2]),
    "some": lambda self, items, who: items if who.user.pk % 2 else items.exclude(pk__in=range(30)),
    "nothing": lambda self, items, who: items.none() if who.user.pk % 2 else items,
    "own rows": lambda self, items, who: items.filter(
        Exists(Bookmark.objects.filter(owner=who.user, article=OuterRef("pk")))
    ),
    "own subquery": lambda self, items, who: items.filter(
        pk__in=Bookmark.objects.filter(owner=who.user).values("article")
    ),
}


@pytest.mark.parametrize("bulk_from", [1, 100])
@pytest.mark.parametrize("restriction", RESTRICTIONS)
def test_a_batch_equals_single_lists(built, declare, monkeypatch, time_machine, restriction, bulk_from):
    monkeypatch.setattr(history, "BULK_FROM", bulk_from)
    time_machine.move_to(timezone.now(), tick=False)
    monkeypatch.setattr(batches, "USERS_PER_CHUNK", 7)
    declare(restrict=RESTRICTIONS[restriction])
    Bookmark.objects.bulk_create(Bookmark(owner_id=pk, article_id=pk + 1) for pk in range(12))
    users = [*User.objects.order_by("-pk")[45:], reader(100), reader(0), reader(0)]
    found = list(shortcuts.recommend_many(users, Article, 6))
    assert [user for user, _ in found] == users
    for user, entries in found:
        single = shortcuts.recommend(user, Article, 6)
        assert [(entry.item, entry.reason) for entry in entries] == [(entry.item, entry.reason) for entry in single]


def test_histories_read_in_bulk_equal_those_read_by_row(planted, declare, monkeypatch):
    declare(User, get_queryset=lambda self: User.objects.all())
    shortcuts.like(reader(1), reader(2))
    shortcuts.rate(reader(1), Article.objects.get(pk=5), 2)
    shortcuts.record_read(reader(3), Article.objects.get(pk=5))
    identities = [None, Identity(True, "1"), *(Identity(False, str(pk)) for pk in (999, 3, 1, 40))]
    by_row = history.Past.read(get_recommender(Article), identities).events
    monkeypatch.setattr(history, "BULK_FROM", 1)
    monkeypatch.setattr(columns, "ROWS_PER_QUERY", 5)
    monkeypatch.setattr(columns, "LONGEST_TEXT", 100)  # so that MariaDB cuts these histories, and must page them
    in_bulk = history.Past.read(get_recommender(Article), identities).events
    assert len(by_row) == 26
    assert sorted(in_bulk) == [pytest.approx(event, abs=1e-6) for event in sorted(by_row)]


@pytest.mark.parametrize("lost_digits", [1, 3, 16, 17])
def test_a_column_that_is_cut_within_its_last_number_is_read_again(planted, monkeypatch, lost_digits):
    asked = get_recommender(Article), [Identity(False, "1"), None]
    by_row = history.Past.read(*asked).events
    times = ",".join(str(round(event[5] * 1e6)) for event in by_row)
    monkeypatch.setattr(history, "BULK_FROM", 1)
    monkeypatch.setattr(columns, "ROWS_PER_QUERY", 2)
    monkeypatch.setattr(columns, "LONGEST_TEXT", len(times) - lost_digits)
    assert sorted(history.Past.read(*asked).events) == [pytest.approx(event, abs=1e-6) for event in sorted(by_row)]


@pytest.mark.parametrize("restriction", ["none", "tenant"])
def test_queries_are_counted_by_the_chunk(built, declare, time_machine, restriction):
    time_machine.move_to(timezone.now(), tick=False)
    declare(restrict=RESTRICTIONS[restriction])
    listed(reader(0))
    with CaptureQueriesContext(connection) as queries:
        assert len(list(shortcuts.recommend_many(User.objects.all(), Article))) == 60
    assert len(queries) <= 9


def test_a_readers_annotations_stay_theirs(built, declare):
    declare(restrict=lambda self, items, who: items.annotate(seen_by=Value(who.user.pk)))
    for user, found in shortcuts.recommend_many(User.objects.filter(pk__lt=9), Article):
        assert {entry.item.seen_by for entry in found} == {user.pk}


def test_an_item_unpublished_between_chunks_is_left_out(built, monkeypatch):
    monkeypatch.setattr(batches, "USERS_PER_CHUNK", 1)
    lists = shortcuts.recommend_many([reader(0)] * 2, Article, 5)
    first = pks(next(lists)[1])
    Article.objects.filter(pk=first[0]).update(is_draft=True)
    second = pks(next(lists)[1])
    assert len(second) == 5 and first[0] not in second
