from django.contrib.admin.models import LogEntry
from django.utils import timezone

from recommender import Source, shortcuts
from recommender.models import Feedback, Like
from recommender.strategies import UserKNN
from tests.site.models import Article, Bookmark, Follow, User, Video
from tests.site.planted import article, listed, pks, reader


def bookmarks(**options):
    return [Source(Bookmark.objects.all(), user="owner", item="article", time="created", **options)]


def test_a_site_with_its_own_likes_table_needs_no_import(planted, declare):
    Bookmark.objects.bulk_create(
        Bookmark(owner_id=user, article_id=item, created=timezone.now())
        for user, item in [*Like.objects.values_list("reader_key__key", "item_key__key")] * 2
    )
    Feedback.objects.all().delete()
    declare(sources=bookmarks(), text_fields=[])
    assert shortcuts.rebuild(Article).n_feedback == 480
    first = listed(reader(1))
    assert [pk % 3 for pk in first] == [1] * 5
    Bookmark.objects.create(owner_id=1, article_id=first[0])
    assert first[0] not in listed(reader(1), 60)
    assert {pk % 3 for pk in pks(shortcuts.similar_users(reader(1), Article, 5))} == {1}
    shortcuts.erase_reader(reader(1))
    assert Bookmark.objects.filter(owner=1).count() == 17 and not shortcuts.export_reader(reader(1))["likes"]


def test_the_apps_own_row_wins(db, declare):
    declare(sources=bookmarks(kind="rating", value="stars"), strategies={"users": UserKNN(feedback="ratings")})
    Article.objects.bulk_create(Article(pk=pk) for pk in range(3))
    for owner, item, stars in [(0, 0, 3), (1, 0, 3), (1, 1, 1), (1, 2, None)]:
        Bookmark.objects.create(owner=reader(owner), article_id=item, stars=stars, created=timezone.now())
    assert shortcuts.rebuild(Article).n_feedback == 3
    assert shortcuts.predict(reader(0), article(1)) == 1
    shortcuts.rate(reader(1), article(1), 5)
    assert shortcuts.rebuild(Article).n_feedback == 3
    assert shortcuts.predict(reader(0), article(1)) == 5


def test_who_to_follow(db, declare):
    follows = Source(Follow.objects.all(), user="follower", item="followed")
    declare(User, sources=[follows], get_queryset=lambda self: User.objects.filter(is_active=True))
    for follower, followed in [(0, 3), (1, 3), (1, 4), (2, 3), (2, 4), (1, 0), (5, 2)]:
        Follow.objects.create(follower=reader(follower), followed=reader(followed))
    shortcuts.rebuild(User)
    found = pks(shortcuts.recommend(reader(0), User))
    assert found[0] == 4 and sorted(found) == [1, 2, 4, 5]
    assert 0 not in pks(shortcuts.similar(reader(3), reader=reader(0)))
    assert all(user.pk not in pks(entries) for user, entries in shortcuts.recommend_many(User.objects.all(), User))


def test_a_generic_relations_text_keys_are_read_as_the_models(db, declare):
    videos = [Video.objects.create() for _ in range(2)]
    for key in (videos[0].pk.hex, "no key"):
        LogEntry.objects.create(user=reader(0), object_id=key, action_flag=1)
    declare(Video, sources=[Source(LogEntry.objects.all(), user="user", item="object_id")])
    assert pks(shortcuts.recommend(reader(0), Video)) == [videos[1].pk]
    assert shortcuts.rebuild(Video).n_feedback == 1


def test_exclude_takes_keys_from_another_table(planted):
    Bookmark.objects.create(pk=7, owner_id=1, article_id=5)
    assert set(range(60)) - set(listed(None, 60, exclude=Bookmark.objects.values_list("article", flat=True))) == {5}
    assert len(listed(None, 60, exclude=Bookmark.objects.values_list("pk", flat=True))) == 60
