import re
import uuid

import pytest
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.db import connection
from django.db.models import Count, F

from recommender import NotRegistered
from recommender.feedback.counts import tallies
from recommender.models import Feedback, ItemKey
from recommender.querysets import with_feedback
from recommender.registry import get_recommender
from recommender.shortcuts import dislike, like, rate, record_read
from tests.site.models import Article, Book, Feature, Tag, Teaser, Video
from tests.site.planted import article, reader

pytestmark = pytest.mark.django_db

KEYS = {
    Article: [0, -(2**63), 2**63 - 1],
    Teaser: [1, 10, -1],
    Feature: [1, 10, -1],
    Video: [uuid.UUID(int=0), uuid.UUID("abcdef01-2345-4789-abcd-ef0123456789"), uuid.UUID(int=2**128 - 1)],
    Book: ["007", "7", "Ünï/cödé 📚 %s"],
}
BY_LABEL_AND_KEY = {
    "sqlite": r"\(label=\? AND key=\?\)",
    "postgresql": r"Index Cond: .*\(label\).*\(key\)",
    "mysql": r"recommender_item_key \d+ const,func",
}
each_model = pytest.mark.parametrize("model", KEYS, ids=lambda model: model.__name__)


def numbers(queryset):
    return list(queryset.values_list("like_count", "dislike_count", "rating_count", "rating_mean"))


@each_model
def test_the_counts_of_each_kind_of_key(model):
    quiet, liked, loved = (model.objects.create(pk=pk) for pk in KEYS[model])
    for pk, stars in enumerate([5, 4, 4, 2]):
        like(reader(pk), loved)
        rate(reader(pk), loved, stars)
        record_read(reader(pk), quiet)
    like(reader(0), liked)
    dislike(reader(1), liked)
    dislike(reader(2), liked)
    ranked = with_feedback(model.objects.all()).order_by("-like_count")
    assert list(ranked) == [loved, liked, quiet]
    assert numbers(ranked) == [(4, 0, 4, 3.75), (1, 2, 0, None), (0, 0, 0, None)]
    assert ranked.filter(dislike_count__gt=F("like_count")).get() == liked


def test_keys_are_compared_exactly_and_within_their_model():
    like(reader(0), Article.objects.create(pk=7))
    like(reader(0), Book(pk="abc"))
    Book.objects.bulk_create([Book(pk="7"), Book(pk="ABC")])
    assert numbers(with_feedback(Book.objects.all())) == [(0, 0, 0, None)] * 2


def test_they_agree_with_the_buttons_in_one_query_whatever_is_joined(planted, django_assert_num_queries):
    article(3).tags.set([Tag.objects.create(name=name) for name in "abc"])
    shown = tallies(get_recommender(Article), map(str, range(60)))
    with django_assert_num_queries(1):
        found = {each.pk: each for each in with_feedback(Article.objects.annotate(n_tags=Count("tags")))}
    assert {str(pk): each.like_count for pk, each in found.items()} == {key: each.likes for key, each in shown.items()}
    assert found[3].n_tags == 3


def test_the_result_can_be_a_subquery(planted):
    favourites = with_feedback(Article.objects.all(), "like_count").filter(like_count__gte=10)
    assert 0 < Article.objects.filter(pk__in=favourites.values("pk")).count() == len(favourites) < 60


def test_some_columns_under_a_prefix(planted):
    assert list(with_feedback(Article.objects, "rating_mean", prefix="our_").query.annotations) == ["our_rating_mean"]


@each_model
def test_an_items_feedback_is_found_by_index(model):
    for pk in KEYS[model]:
        model.objects.create(pk=pk)
    items = ItemKey.objects.ids(map(str, range(3000)), label=get_recommender(model).label).values()
    Feedback.objects.bulk_create(
        Feedback(reader_key_id=1, item_key_id=pk, kind=1, value=1, timestamp=0) for pk in items
    )
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE recommender_itemkey, recommender_feedback")
    plan = with_feedback(model.objects.all(), "like_count").explain()
    assert re.search(BY_LABEL_AND_KEY[connection.vendor], plan), plan
    assert "recommender_by_item" in plan


class Apart:
    def db_for_write(self, model, **hints):
        return "recommendations" if model._meta.app_label == "recommender" else None


class Replica:
    def db_for_read(self, model, **hints):
        return "replica"


def test_tables_in_another_database_are_refused(settings):
    settings.DATABASE_ROUTERS = [Apart()]
    with pytest.raises(ImproperlyConfigured, match=r"site\.Article is in 'default' .* are in 'recommendations'"):
        with_feedback(Article.objects.all())


def test_a_replica_is_not_another_database(settings):
    settings.DATABASE_ROUTERS = [Replica()]
    assert with_feedback(Article.objects.all()).db == "replica"


def test_bad_arguments():
    with pytest.raises(ValidationError, match=r"no column 'likes'\. Choose from: like_count"):
        with_feedback(Article.objects.all(), "likes")
    with pytest.raises(ValidationError, match="takes a queryset"):
        with_feedback(Article)
    with pytest.raises(NotRegistered):
        with_feedback(Tag.objects.all())
