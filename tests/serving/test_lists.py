"""The promises that every list keeps, with a build and without."""

import pickle
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db.models import Count
from django.utils import timezone, translation

from recommender import shortcuts
from recommender.models import Like
from recommender.strategies import Auto, Content, ItemKNN, UserKNN
from tests.site.models import Article, Book, Feature, Tag, User, Video
from tests.site.planted import WORDS, article, listed, pks, reader


@pytest.fixture(params=["built", "planted"])
def site(request):
    request.getfixturevalue(request.param)


def test_an_empty_site_has_empty_lists(db):
    assert listed(None) == []
    shortcuts.rebuild(Article)
    assert listed(reader(0)) == [] and shortcuts.similar_users(reader(0), Article) == []


def test_with_no_feedback_the_newest_lead(db):
    for pk, days in enumerate([30, 1, 9]):
        Article.objects.create(pk=pk, published=timezone.now() - timedelta(days=days))
    assert listed(None) == [1, 2, 0]


def test_readers_get_their_topic(site):
    on_topic = [pk % 3 == who % 3 for who in range(9) for pk in listed(reader(who))]
    assert len(on_topic) == 45 and sum(on_topic) >= 40


@pytest.mark.parametrize("strategy", ["auto", "users", "items", "content", "popular", "trending", "newest"])
def test_every_strategy_fills_the_list_with_exactly_the_untouched_items(site, declare, strategy):
    declare(strategies={"auto": Auto(), "users": UserKNN(), "items": ItemKNN(), "content": Content()})
    for _ in range(2):
        shortcuts.record_read(reader(0), article(1))
        shortcuts.dislike(reader(0), article(2))
        shortcuts.rate(reader(0), article(4), 1)
        found = shortcuts.recommend(reader(0), Article, 100, strategy=strategy)
        touched = {1, 2, 4, *(row.item.pk for row in Like.objects.for_user(reader(0)))}
        assert sorted(pks(found)) == sorted(set(range(60)) - touched)
        assert [entry.score for entry in found] == sorted((entry.score for entry in found), reverse=True)
        assert all(str(entry.reason) for entry in found)
        assert sorted(pks(shortcuts.similar(article(7), 100, strategy=strategy))) == sorted(set(range(60)) - {7})
        shortcuts.rebuild(Article)


def test_hidden_items_go_at_once_and_come_back_at_once(site):
    gone = listed(reader(0), 40)
    Article.objects.filter(pk__in=gone).update(is_draft=True)
    assert len(listed(reader(0), 10)) == 10 and not set(gone) & set(listed(reader(0), 60))
    shortcuts.rebuild(Article)
    assert len(listed(reader(0), 60)) == 12
    Article.objects.update(is_draft=False)
    Article.objects.bulk_create([Article(pk=500)])
    assert len(listed(reader(0), 60)) == 53


def test_near_and_exclude_are_left_out(site):
    first = shortcuts.recommend(reader(0), Article, 4)
    for exclude in (first, [entry.item for entry in first], pks(first), Article.objects.filter(pk__in=pks(first))):
        assert not set(pks(first)) & set(listed(reader(0), 60, exclude=exclude))
    assert len(listed(reader(0), 60, exclude=first[0].item, near=first[1].item)) == 50
    related = pks(shortcuts.similar(article(0), 3))
    assert pks(shortcuts.similar(article(0), 2, exclude=related[:1])) == related[1:]


def test_near_pulls_the_list_toward_the_page(built):
    assert sum(pk % 3 == 1 for pk in listed(None, near=article(1))) >= 4


@pytest.mark.parametrize(
    "within",
    [
        lambda: Article.objects.filter(pk__in=[1, 2, 4]),
        lambda: Article.objects.filter(pk__in=[1, 2, 4]).values("title").distinct(),
        lambda: Article.objects.filter(pk__in=[1, 2, 4, 5]).order_by("pk")[:3],
        lambda: Article.objects.filter(pk=1).union(Article.objects.filter(pk__in=[2, 4])),
        lambda: Article.objects.annotate(n=Count("tags")).filter(n=2),
        lambda: Article.objects.filter(tags__name__in=["x", "y"]),
        lambda: Tag.objects.get(name="x").article_set,
    ],
)
def test_within_takes_any_queryset(built, within):
    for name in "xy":
        Tag.objects.create(name=name).article_set.set([1, 2, 4])
    assert sorted(listed(reader(0), within=within())) == [1, 2, 4]


def test_within_may_be_empty_or_of_a_child(built):
    Feature.objects.create(id=500)
    assert listed(reader(0), within=Article.objects.none()) == []
    assert listed(reader(0), within=Feature.objects.all()) == [500]


def test_filter_fields(site):
    assert [pk % 3 for pk in listed(reader(0), section="music")] == [2] * 5


@pytest.mark.parametrize(
    "options",
    [
        {"n": 0},
        {"n": "5"},
        {"n": True},
        {"strategy": "best"},
        {"within": [1]},
        {"within": Tag.objects.all()},
        {"title": "x"},
        {"section": "\0"},
        {"near": 5},
        {"near": Book(pk="a")},
        {"exclude": ["x"]},
    ],
)
def test_bad_arguments_are_refused(db, options):
    with pytest.raises(ValidationError):
        shortcuts.recommend(None, Article, **options)


def test_a_batch_or_an_item_that_is_none_is_refused_at_the_call(db):
    for call in (
        lambda: shortcuts.recommend_many([], Article, strategy="best"),
        lambda: shortcuts.recommend_many(reader(0), Article),
        lambda: shortcuts.similar("site.Article"),
    ):
        with pytest.raises(ValidationError):
            call()


def test_a_reason_names_the_readers_own_visible_item(built, declare):
    declare(restrict=lambda self, items, reader: items.filter(members_only=False))
    shortcuts.like(reader(100), article(1))
    reasons = [entry.reason for entry in shortcuts.recommend(reader(100), Article)]
    named = next(reason for reason in reasons if reason.item)
    assert (named.code, named.item) == ("liked", article(1)) and str(named).startswith(
        f"Because you liked “{article(1)}”"
    )
    assert str(pickle.loads(pickle.dumps(named))) == str(named)
    Article.objects.filter(pk=1).update(members_only=True)
    assert not any(entry.reason.item for entry in shortcuts.recommend(reader(100), Article))
    assert not any(entry.reason.item for entry in shortcuts.similar(article(1)))


def test_candidates_follow_the_readers_language(built, declare):
    declare(filter_candidates=lambda self, items, reader: items.filter(language=reader.language))
    Article.objects.filter(pk__gte=50).update(language="fr")
    shortcuts.like(reader(100), article(1))
    with translation.override("fr"):
        found = shortcuts.recommend(reader(100), Article, 20)
    assert sorted(pks(found)) == list(range(50, 60))
    assert any(entry.reason.item == article(1) for entry in found)


def test_a_story_is_listed_once_in_an_eligible_version_and_read_once(site, declare):
    declare(story_field="story", filter_candidates=lambda self, items, who: items.exclude(language="xx"))
    Article.objects.filter(pk=1).update(story="one")
    for rebuilt in (False, True):
        copy = Article.objects.create(pk=500 + rebuilt, story="one", language="fr")
        if rebuilt:
            shortcuts.rebuild(Article)
        assert len(listed(None, 100)) == 60
        assert listed(None, within=Article.objects.filter(pk=copy.pk)) == [copy.pk]
        shortcuts.record_read(reader(100 + rebuilt), copy)
        assert not {1, 500, 501} & set(listed(reader(100 + rebuilt), 100))
        assert not {1, 500, 501} & set(pks(shortcuts.similar(copy, 100)))


def test_a_new_item_is_ranked_on_its_text(site):
    new = Article.objects.create(pk=500, title=" ".join(WORDS[1][:5]), published=timezone.now())
    assert 500 in listed(reader(1), 13)
    assert [pk % 3 for pk in pks(shortcuts.similar(new, 5))] == [1] * 5


def test_an_item_from_another_process_has_similar_items_at_once(built):
    listed(None)
    [new] = Article.objects.bulk_create([Article(pk=500, title=" ".join(WORDS[2][:5]))])
    assert [pk % 3 for pk in pks(shortcuts.similar(new, 5))] == [2] * 5


def test_uuid_and_text_keys(db):
    for model, make in ((Video, lambda at: {}), (Book, lambda at: {"pk": f"é/{at} 😀"})):
        items = [model.objects.create(**make(at)) for at in range(4)]
        for who, liked in ((0, items[:2]), (1, items[:3])):
            for item in liked:
                shortcuts.like(reader(who), item)
        assert {entry.item for entry in shortcuts.recommend(reader(0), model)} == set(items[2:])
        shortcuts.rebuild(model)
        assert [entry.item for entry in shortcuts.recommend(reader(0), model)] == items[2:]


def test_a_list_mixes_models(built):
    videos = [Video.objects.create() for _ in range(3)]
    found = shortcuts.recommend(reader(0), [Article, "site.Video"], 10, exclude=[videos[0]])
    assert {entry.item for entry in found if isinstance(entry.item, Video)} == set(videos[1:])
    assert [entry.item.pk for entry in found if isinstance(entry.item, Article)] == listed(reader(0), 8)


def test_a_list_takes_two_queries(built, time_machine, django_assert_num_queries):
    time_machine.move_to(timezone.now(), tick=False)
    user = reader(0)
    listed(user)
    with django_assert_num_queries(2):
        assert all(str(entry.reason) for entry in shortcuts.recommend(user, Article))


def test_similar_users_are_active_and_share_the_topic(built):
    User.objects.filter(pk__in=[3, 6]).update(is_active=False)
    found = pks(shortcuts.similar_users(reader(0), Article, 60))
    assert len(found) >= 10 and {pk % 3 for pk in found} == {0} and not {0, 3, 6} & set(found)
    assert pks(shortcuts.similar_users(reader(0), Article, 1, within=User.objects.filter(pk=found[-1]))) == found[-1:]


def test_predictions_stay_on_the_scale(site):
    for who in (reader(0), reader(100), None):
        for item in (article(1), Article(pk=999)):
            assert -1 <= shortcuts.predict(who, item) <= 5


def test_readers_stay_in_their_arm(built, declare):
    declare(traffic={"auto": 50, "newest": 50})
    arms = [[shortcuts.recommend(reader(pk), Article, 1)[0].strategy for pk in range(60)] for _ in range(2)]
    assert arms[0] == arms[1] and 15 < arms[0].count("newest") < 45
    assert [found[0].strategy for _, found in shortcuts.recommend_many(User.objects.order_by("pk"), Article)] == arms[0]
