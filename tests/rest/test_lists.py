import pytest
from django.db import connection
from rest_framework import serializers

from recommender import shortcuts
from recommender.models import Tally
from tests.site.models import Article, Teaser, User, Video
from tests.site.planted import article, listed, reader

LIST = "site.article/recommendations/"


def test_a_list_is_the_shortcuts_list(built, api):
    answer = api(1).get(LIST, {"n": 5})
    first, best = answer.json()["results"][0], shortcuts.recommend(reader(1), Article, 5)[0]
    assert [int(each["id"]) for each in answer.json()["results"]] == listed(reader(1))
    assert first.pop("token")
    assert first == {
        "model": "site.article",
        "id": str(best.item.pk),
        "title": best.item.title,
        "url": f"/article/{best.item.pk}/",
        "score": pytest.approx(best.score, rel=1e-3),
        "reason": {"code": best.reason.code, "text": str(best.reason)},
    }
    assert "private" in answer["Cache-Control"]


def test_a_visitor_gets_a_list_and_no_cookie(api):
    answer = api().get(LIST)
    assert len(answer.json()["results"]) == 10 and not answer.cookies


def test_near_exclude_and_filters_narrow_the_list(api):
    found = api().ids(LIST, n=100, near=1, exclude="4,7", section="sailing")
    assert sorted(map(int, found)) == list(range(10, 60, 3))
    assert sorted(map(int, api().ids("site.article/1/similar/", n=100, exclude=[4, 7]))) == [
        0,
        2,
        3,
        5,
        6,
        *range(8, 60),
    ]


def test_a_boolean_filter_is_spelt_as_in_json(api, declare):
    declare(filter_fields=["members_only", "section"])
    Article.objects.filter(pk=3).update(members_only=True)
    Article.objects.filter(pk=4).update(section="true")
    assert api().ids(LIST, members_only="true") == ["3"]
    assert api().ids(LIST, section="true") == ["4"]
    assert api().get(LIST, {"members_only": "perhaps"}).status_code == 400


@pytest.mark.parametrize(
    "name, value",
    [("n", 0), ("n", 101), ("n", "x"), ("n", "9" * 5000), ("strategy", "x"), ("language", "zz"), ("section", "\0")],
    ids=lambda value: repr(value)[:10],
)
def test_a_bad_parameter_is_named(api, name, value):
    answer = api().get(LIST, {name: value})
    assert answer.status_code == 400 and name in answer.json()["detail"]


def test_hidden_and_unknown_look_alike(api, declare):
    declare(restrict=lambda self, items, reader: items if reader.user.is_authenticated else items.exclude(pk=1))
    paths = ["site.article/1/similar/", "site.article/999/similar/", "site.article/x/similar/", f"{LIST}?near=1"]
    assert len({(answer.status_code, answer.text) for answer in map(api().get, paths)}) == 1
    assert api().get(paths[0]).status_code == api().get("site.user/recommendations/").status_code == 404
    assert api(2).get(paths[0]).status_code == 200


def test_language_picks_the_items_and_translates_the_reasons(api, declare):
    declare(filter_candidates=lambda self, items, reader: items.filter(language=reader.language[:2]))
    Article.objects.filter(pk=5).update(language="de")
    [result] = api().get(LIST, {"language": "de-AT", "strategy": "newest"}).json()["results"]
    assert (result["id"], result["reason"]["text"]) == ("5", "Neu erschienen")
    assert "5" not in api().ids(LIST, n=100)


def test_a_mixed_list_has_each_models_serializer(api, declare):
    class Card(serializers.Serializer):
        section = serializers.CharField()
        viewer = serializers.SerializerMethodField()

        def get_viewer(self, item):
            return self.context["request"].user.username

    declare(serializer_class=Card)
    Video.objects.create(title="a video")
    results = api(1).get(LIST, {"also": "site.video", "exclude": "2", "n": 100}).json()["results"]
    [video] = [each for each in results if each["model"] == "site.video"]
    assert "item" not in video and "2" not in [each["id"] for each in results]
    assert results[0]["item"] == {"section": article(results[0]["id"]).section, "viewer": "reader1"}


def test_an_item_is_serialized_for_the_model_that_listed_it(api, declare):
    class Card(serializers.Serializer):
        section = serializers.CharField()

    declare(Teaser, get_queryset=lambda self: Teaser.objects.all())
    declare(serializer_class=Card, get_queryset=lambda self: Teaser.objects.all())
    [result] = api().get(LIST, {"n": 1}).json()["results"]
    assert result["item"] == {"section": article(result["id"]).section}


@pytest.mark.parametrize("url", ["javascript:go()", " Java\nScript:go()", "data:text/html,x"])
def test_an_address_that_would_run_is_dropped(api, declare, url):
    declare(get_url=lambda self, item, request: url)
    assert api().get(LIST).json()["results"][0]["url"] == ""


def test_similar_users_names_only_the_discoverable(built, api, declare):
    assert api(1).ids("site.article/similar-users/") == []
    declare(get_discoverable_users=lambda self, reader: User.objects.filter(pk__in=[2, 4, 7]))
    assert sorted(api(1).ids("site.article/similar-users/")) == ["4", "7"]
    assert api().ids("site.article/similar-users/") == []
    declare(get_discoverable_users=lambda self, reader: None)
    assert api(1).ids("site.article/similar-users/") == []


def test_a_date_out_of_range_is_a_bad_value(api, declare):
    declare(filter_fields=["published", "published__year", "pk"])
    for query in ({"published__year": 99999}, {"published__year": 0}):
        assert api().get(LIST, query).status_code == 400, query
    before_year_one = api().get(LIST, {"published": "0001-01-01T00:00+14:00"})
    assert before_year_one.status_code == (200 if connection.vendor == "postgresql" else 400)  # which has such years
    assert api().ids(LIST, pk=10**30) == [] and api().ids(LIST, published__year=1990) == []


def test_a_lists_tokens_come_back_as_events(api):
    client = api(1)
    tokens = [each["token"] for each in client.get(LIST, {"n": 3}).json()["results"]]
    assert not Tally.objects.exists()
    assert client.post("events/", {"seen": tokens}, headers={"User-Agent": "Googlebot/2.1"}).status_code == 204
    assert not Tally.objects.exists()
    assert client.post("events/", {"seen": tokens, "clicked": tokens[:1]}).status_code == 204
    assert list(Tally.objects.values_list("placement", "shown", "clicks")) == [("api", 3, 1)]
    assert client.post("events/", {"seen": "x"}).status_code == 400
