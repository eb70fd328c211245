"""What the tests do on the site, and what must then hold."""

from datetime import datetime, timedelta
from io import StringIO
from urllib.parse import quote

from django.apps import apps
from django.core.management import call_command
from django.template import engines
from django.test import Client, RequestFactory
from django.utils import timezone

from recommender import shortcuts
from recommender.building.activation import stored_builds
from recommender.building.health import health_of
from recommender.models import Feedback, Like, Rule
from recommender.registry import all_recommenders

KEYS = ["a", "A", "a ", "7", "007", "x/y/like", "é", "e", "🦉", "🦊", "a,b", '=1&"<b>', "🦉" * 255]

[RECOMMENDER] = all_recommenders()
Item, LABEL, Member = RECOMMENDER.model, RECOMMENDER.label, apps.get_model("press.Member")


def member(phone):
    return Member.objects.get(phone=phone)


def client_of(user):
    client = Client()
    client.force_login(user)
    return client


def listed(user, n=100):
    return [entry.item.pk for entry in shortcuts.recommend(user, Item, n)]


def stored():
    return sorted(Feedback.objects.values_list("reader_key__key", "item_key__key", "kind", "value"))


def fill():
    """Member `n` likes the first `n` items, and rates the next."""
    old = timezone.now() - timedelta(days=1)
    items = [Item.objects.create(pk=key, title=f"Story {n}", published=old) for n, key in enumerate(KEYS)]
    for n in range(len(KEYS)):
        user = Member.objects.create(phone=n)
        for item in items[:n]:
            shortcuts.like(user, item)
        shortcuts.rate(user, items[n], 4)
    assert not shortcuts.rebuild(Item).problem
    check_whole()


def check_whole():
    for n, key in enumerate(KEYS):
        assert Like.objects.for_item(Item.objects.get(pk=key)).count() == len(KEYS) - n - 1, key
        assert sorted(listed(member(n))) == sorted(KEYS[n + 1 :]), key
    assert not health_of(RECOMMENDER).serving_error


def check_served_by_a_build():
    check_whole()
    assert not health_of(RECOMMENDER).problems()
    assert listed(None, 3) == KEYS[:3]


def use_every_door():
    user = Member.objects.create(phone=555, is_staff=True, is_superuser=True)
    client, request = client_of(user), RequestFactory().get("/")
    request.user = user
    tags = "{% load recommender %}{% like_buttons item %}{% rating_stars item %}{% similar_items item n=3 %}"
    for n, key in enumerate(KEYS):
        address = f"/recommender/{LABEL}/{quote(key)}"
        assert client.put(f"{address}/like/", {"value": True}, "application/json").json()["likes"] == len(KEYS) - n
        results = client.get(f"/recommender/{LABEL}/recommendations/", {"n": 100}).json()["results"]
        assert sorted(result["id"] for result in results) == sorted(KEYS[n + 1 :]), key
        results = client.get(f"{address}/similar/", {"n": 100}).json()["results"]
        assert {result["id"] for result in results} == {*KEYS} - {key}, key
        html = engines["django"].from_string(tags).render({"item": Item.objects.get(pk=key)}, request)
        assert html.count("data-recommender=") == 3 and html.count('href="/story/"') == 3, key

    [first, *_] = client.get("/recommender/me/data/").json()["likes"]
    assert abs(datetime.fromisoformat(first["time"]) - timezone.now()) < timedelta(minutes=10)
    Rule.objects.create(label=LABEL, action="pin", key="a ", ends=timezone.now() + timedelta(minutes=10))
    Rule.objects.create(label=LABEL, action="pin", key="e", starts=timezone.now() + timedelta(minutes=10))
    assert listed(None, 2) == ["a ", "a"]

    call_command("recommender_evaluate", LABEL, stdout=StringIO())
    for page, query in ("dashboard", {}), ("inspector", {"reader": f"#{user.pk}"}), ("like", {"q": str(user.pk)}):
        answer = client.get(f"/admin/recommender/{page}/", query)
        assert answer.status_code == 200 and (page == "dashboard" or "+555" in answer.text), page

    before = stored()
    call_command("recommender_export", LABEL, output="feedback.csv", verbosity=0)
    Feedback.objects.all().delete()
    call_command("recommender_import", LABEL, "feedback.csv", verbosity=0)
    assert stored() == before

    remaining = [row for row in before if row[0] != str(user.pk) and row[1] != "a"]
    user.delete()
    Item.objects.get(pk="a").delete()
    assert stored() == remaining


def outrun_the_replica():
    """The replica stopped when the site was filled."""
    built = stored_builds(LABEL).get()
    user, item = member(0), Item.objects.get(pk="🦊")
    answer = client_of(user).put(f"/recommender/{LABEL}/{item.pk}/like/", {"value": True}, "application/json")
    assert answer.json()["mine"]["like"] and item.pk not in listed(user)
    shortcuts.unrate(user, Item.objects.get(pk="a"))
    assert "a" in listed(user)

    newcomer = Member.objects.create(phone=555)
    late = Item.objects.create(pk="late", title="Late", published=timezone.now())
    shortcuts.like(newcomer, item)
    shortcuts.like(newcomer, late)
    assert {like.item_key.key for like in Like.objects.for_user(newcomer)} == {item.pk, late.pk}
    assert len(listed(newcomer)) == len(KEYS) - 1

    shortcuts.erase_reader(member(12))
    assert len(listed(member(12))) == len(KEYS)
    lagging = shortcuts.rebuild(Item)
    assert lagging.n_feedback == built.n_feedback != Feedback.objects.count()
    assert item.pk not in listed(user) and not health_of(RECOMMENDER).problems()
    # It holds the erased reader, so it is not kept to roll back to.
    assert [shortcuts.rebuild(Item)] == list(stored_builds(LABEL))


def delete_in_the_copy():
    before = stored()
    Item.objects.using("other").all().delete()
    Member.objects.using("other").all().delete()
    assert stored() == before
