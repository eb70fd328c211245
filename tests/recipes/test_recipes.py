"""The recipes that the test site's models can play."""

from datetime import timedelta

from django.contrib.auth.models import Group
from django.utils import timezone, translation

from recommender.models import Like
from recommender.shortcuts import like, rate, rebuild, recommend
from tests.site.models import Article, Bookmark, Follow, User, Video
from tests.site.planted import article, listed, reader


def test_sorting(follow):
    for pk in range(100, 125):
        like(reader(pk), article(7))
    for pk, item, stars in [(1, 3, 5), (1, 4, 2), (2, 4, 3), (1, 5, 4), (2, 5, 5)]:
        rate(reader(pk), article(item), stars)
    names = follow("sorting")
    assert names["most_liked"][0].pk == names["prefixed"][0].pk == 7
    assert [(each.pk, each.rating_mean) for each in names["best_rated"]] == [(5, 4.5), (4, 2.5)]


def test_a_likes_table_is_read_in_place(follow):
    Bookmark.objects.bulk_create(
        Bookmark(owner_id=like.user.pk, article=like.item) for like in Like.objects.all()[:240]
    )
    Like.objects.all().delete()
    follow("likes-table", slice(1))
    rebuild(Article)
    bookmark = Bookmark.objects.create(owner=reader(100), article_id=4, created=timezone.now())
    found = listed(reader(100))
    assert {pk % 3 for pk in found} == {1}
    assert 4 not in found
    bookmark.delete()
    assert 4 in listed(reader(100), n=60)
    assert not Like.objects.exists()


def test_a_likes_table_is_moved(follow):
    then = timezone.now().replace(microsecond=0) - timedelta(days=3)
    Bookmark.objects.create(owner=reader(100), article_id=4, created=then)
    Bookmark.objects.create(owner=reader(100), article_id=7, created=None)
    follow("likes-table", slice(1, None))
    assert {(row.item.pk, row.time) for row in Like.objects.for_user(reader(100))} == {(4, then), (7, None)}


def test_a_paywall(follow):
    follow("paywalls-and-languages")
    Article.objects.filter(pk__gte=10).update(members_only=True)
    member, members = reader(100), Group.objects.create(name="Members")
    member.groups.add(members)
    like(member, article(13))
    rebuild(Article)
    assert len(listed(member, n=60)) == 59
    assert sorted(listed(None, n=60)) == list(range(10))
    member.groups.clear()
    lapsed = recommend(member, Article, 60)
    assert sorted(entry.item.pk for entry in lapsed) == list(range(10))
    assert not any(entry.reason.item for entry in lapsed)


def test_languages(follow):
    follow("paywalls-and-languages")
    for pk in range(9):
        Article.objects.filter(pk=pk).update(story=f"story {pk}")
        Article.objects.create(pk=100 + pk, title=f"artigo {pk}", language="pt", story=f"story {pk}")
    rebuild(Article)
    like(reader(100), article(1))
    assert max(listed(reader(100), n=70)) < 100
    with translation.override("pt-br"):
        found = listed(reader(100), n=70)
    assert sorted(found) == [100, *range(102, 109)]
    assert set(found[:2]) == {104, 107}, "the English edition's likes should count"


def test_who_to_follow(follow):
    names = follow("who-to-follow")
    Group.objects.create(name="Public").user_set.set(range(30))
    pairs = [(one, other) for one in range(1, 60) for other in range(one % 3, 60, 3) if (one + other) % 4]
    Follow.objects.bulk_create(Follow(follower_id=a, followed_id=b) for a, b in [(0, 3), (0, 6), *pairs] if a != b)
    rebuild(Article)
    rebuild(User)
    kindred = {user.pk for user in names["kindred_readers"](reader(0))}
    suggested = {user.pk for user in names["people_to_follow"](reader(0))}
    assert len(kindred) == len(suggested) == len(names["people_to_follow"](reader(100))) == 5
    assert kindred <= set(range(3, 30, 3))
    assert suggested <= set(range(9, 30, 3))


def test_mixed_lists(follow, rf):
    names = follow("mixed-lists")
    Video.objects.bulk_create(Video(title=f"film {number}") for number in range(20))
    request = rf.get("/")

    def videos(page, user):
        request.user = user
        entries = names[page](request)
        assert len(entries) == 10
        return sum(isinstance(entry.item, Video) for entry in entries)

    assert videos("front_page", reader(100)) == 5
    page = names["template"].render(request=request)
    assert page.count('href="/video/') == page.count('href="/article/') == 5
    assert 0 < videos("front_page", reader(0)) < 5
    Article.objects.filter(pk__lt=2).update(section="science")
    assert videos("science_page", reader(100)) == 8
