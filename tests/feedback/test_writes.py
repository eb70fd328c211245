from datetime import timedelta
from decimal import Decimal

import pytest
from asgiref.sync import async_to_sync
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from django.utils.functional import SimpleLazyObject

from recommender import NotRegistered, shortcuts
from recommender.feedback.counts import tallies
from recommender.models import AnonymousReads, Feedback, Like, Rating, Read
from recommender.registry import as_reader, get_recommender
from recommender.signals import feedback_changed
from tests.site.models import Article, Book, Feature, Tag, Teaser, Video
from tests.site.planted import reader

pytestmark = pytest.mark.django_db


@pytest.fixture
def item():
    return Article.objects.create(pk=1)


def test_a_like_and_a_dislike_share_one_row(item):
    shortcuts.like(reader(0), item)
    shortcuts.like(reader(0), item)
    shortcuts.dislike(reader(0), item)
    [row] = Like.objects.for_item(item)
    assert (row.value, row.user, row.item) == (-1, reader(0), item)
    assert abs(row.time - timezone.now()) < timedelta(minutes=1)
    shortcuts.unlike(reader(0), item)
    shortcuts.unlike(reader(0), item)
    assert not Feedback.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_changing_a_rating_is_one_read_and_one_write(item):
    user = reader(0)
    shortcuts.rate(user, item, 2)
    with CaptureQueriesContext(connection) as queries:
        shortcuts.rate(user, item, 4)
    assert [query["sql"].split()[0] for query in queries if "recommender_" in query["sql"]] == ["SELECT", "INSERT"]
    assert Rating.objects.get().value == 4


def test_the_kinds_stand_side_by_side(item):
    shortcuts.like(reader(0), item)
    shortcuts.rate(reader(0), item, 2)
    shortcuts.record_read(reader(0), item)
    shortcuts.unrate(reader(0), item)
    assert [table.objects.for_user(reader(0)).count() for table in (Like, Rating, Read)] == [1, 0, 1]


def test_the_first_read_stands(item, time_machine):
    shortcuts.record_read(reader(0), item)
    first = Read.objects.get().time
    time_machine.move_to(timezone.now() + timedelta(days=1))
    shortcuts.record_read(reader(0), item)
    assert Read.objects.get().time == first


@pytest.mark.parametrize("bad", [0, 6, 2.5, "4", None, True, [4], float("nan"), float("inf"), Decimal("NaN"), 10**400])
def test_a_bad_rating_is_refused(item, bad):
    with pytest.raises(ValidationError, match="from 1 to 5"):
        shortcuts.rate(reader(0), item, bad)
    assert not Rating.objects.exists()


@pytest.mark.parametrize("given", [0, -1, 0.3, 0.1 + 0.2, Decimal("0.7")])
def test_zero_negative_and_fractional_ratings_are_real(item, declare, given):
    declare(rating_scale=(-1, 1), rating_step=0.1)
    shortcuts.rate(reader(0), item, given)
    assert Rating.objects.get().value == round(float(given), 1)


def test_any_key_is_its_own_item():
    items = [Article.objects.create(pk=pk) for pk in (0, -1, 2**63 - 1, -(2**63))]
    items += [Video.objects.create(), Book.objects.create(pk="a/b 😀"), Book.objects.create(pk="ü" * 255)]
    for pk in (0, -(2**63)):
        for each in items:
            shortcuts.like(reader(pk), each)
    assert [Like.objects.for_item(each).count() for each in items] == [2] * len(items)
    assert {row.item for row in Like.objects.for_user(reader(0))} == set(items)


def test_keys_that_a_lenient_collation_would_merge_stay_apart():
    books = [Book(pk=pk) for pk in ("a", "A", "a ", "á", "7", "007", "😀", "😁")]
    for book in books:
        shortcuts.like(reader(0), book)
    assert [Like.objects.for_item(book).count() for book in books] == [1] * len(books)


def test_a_proxy_a_child_and_a_key_given_as_text_count_for_the_model():
    child = Feature.objects.create(id=5)
    shortcuts.like(reader(0), child)
    shortcuts.like(reader(1), Teaser.objects.get(pk=5))
    shortcuts.like(SimpleLazyObject(lambda: reader(2)), Article(pk="05"))
    assert Like.objects.for_item(Article.objects.get(pk=5)).count() == 3


def test_mistakes_are_named(item):
    with pytest.raises(NotRegistered, match=r"site\.tag"):
        shortcuts.like(reader(0), Tag.objects.create())
    with pytest.raises(ValidationError, match="not been saved"):
        shortcuts.like(reader(0), Article())
    with pytest.raises(ValidationError, match="A reader is"):
        shortcuts.like(item, item)
    for nobody in (None, AnonymousUser()):
        with pytest.raises(PermissionDenied):
            shortcuts.like(nobody, item)


def test_an_anonymous_reload_loop_counts_once(item, rf, time_machine):
    time_machine.move_to(timezone.now(), tick=False)  # a new hour would count again
    for address in ["192.0.2.1"] * 20 + ["192.0.2.2"]:
        shortcuts.record_read(rf.get("/", REMOTE_ADDR=address), item)
    assert sum(AnonymousReads.objects.values_list("count", flat=True)) == 2
    assert not Feedback.objects.exists()


def test_reads_need_consent(item, rf, declare):
    declare(may_track=lambda self, request: "consent" in request.GET)
    for path, expected in (("/", 0), ("/?consent", 1)):
        request = rf.get(path)
        request.user = reader(0)
        shortcuts.record_read(request, item)
        assert Read.objects.count() == expected


def test_the_signal_tells_of_changes_only_and_cannot_break_a_write(item):
    heard = []

    def listen(sender, item, user, kind, value, **_):
        heard.append((sender, item, user, kind, value))
        raise RuntimeError

    feedback_changed.connect(listen)
    try:
        for write in (shortcuts.like, shortcuts.like, shortcuts.unlike):
            write(reader(0), item)
    finally:
        feedback_changed.disconnect(listen)
    assert heard == [(Article, item, reader(0), "like", 1), (Article, item, reader(0), "like", None)]


def test_tallies(item, django_assert_num_queries):
    for pk, rating in enumerate([5, 5, 2]):
        (shortcuts.like if pk else shortcuts.dislike)(reader(pk), item)
        shortcuts.rate(reader(pk), item, rating)
        shortcuts.record_read(reader(pk), item)
    me = as_reader(reader(0))
    with django_assert_num_queries(2):
        found = tallies(get_recommender(item), ["1", "2"], me)
    mine = found["1"]
    assert (mine.likes, mine.dislikes, mine.rating_mean, mine.my_like, mine.my_rating) == (2, 1, 4, False, 5)
    assert (found["2"].likes, found["2"].rating_mean, found["2"].my_like) == (0, None, None)


def test_the_shortcuts_work_from_async_code(item):
    user, other = reader(0), Article.objects.create(pk=2)

    async def view():
        await shortcuts.alike(user, item)
        many = [found async for _, found in shortcuts.arecommend_many([user], Article)]
        return [
            (entry.item, str(entry.reason))
            for found in [await shortcuts.arecommend(user, Article), *many]
            for entry in found
        ]

    assert [each for each, _ in async_to_sync(view)()] == [other, other]
