"""The ways that only large catalogues and long histories take."""

from datetime import timedelta

import pytest
from django.utils import timezone

from recommender import shortcuts
from recommender.models import Feedback
from tests.site.models import Article
from tests.site.planted import listed, reader, store_likes

SIZE = 7000


@pytest.fixture(params=[True, False], ids=["built", "not built"])
def large(db, request):
    now = timezone.now()
    Article.objects.bulk_create(Article(pk=pk, published=now - timedelta(hours=SIZE - pk)) for pk in range(SIZE))
    store_likes([(reader(0).pk, pk) for pk in range(10, SIZE)], now.timestamp())
    if request.param:
        shortcuts.rebuild(Article)


def test_a_long_history_is_barred_whole(large):
    assert sorted(listed(reader(0), 20)) == list(range(10))
    Feedback.objects.filter(item_key__key="3000").delete()
    store_likes([(0, 5)], timestamp=1.0)
    assert sorted(listed(reader(0), 20)) == [0, 1, 2, 3, 4, 6, 7, 8, 9, 3000]
    assert all(5 not in listed(reader(0), n) for n in (1, 9))


def test_narrow_rights_are_filled_from_the_far_end(large, declare):
    for most in (3, 1500, 2500):
        declare(restrict=lambda self, items, who, most=most: items.filter(pk__lt=most))
        found = listed(reader(1), 10)
        assert len(found) == min(most, 10) and max(found) < most


def test_a_backdated_or_republished_item_appears_without_a_rebuild(large):
    listed(None)
    Article.objects.bulk_create([Article(pk=-1, published=timezone.now() - timedelta(days=900))])
    assert listed(None, within=Article.objects.filter(pk=-1)) == [-1]


def test_a_narrow_filter_is_remembered_but_never_trusted(large, time_machine, django_assert_num_queries):
    time_machine.move_to(timezone.now(), tick=False)
    Article.objects.filter(pk__in=range(SIZE - 20, SIZE)).update(section="few")
    first = listed(None, section="few")
    with django_assert_num_queries(1):
        assert listed(None, section="few") == first
    Article.objects.filter(section="few").exclude(pk=first[0]).update(section="")
    Article.objects.filter(pk=3).update(section="few")
    assert sorted(listed(None, section="few")) == [3, first[0]]
