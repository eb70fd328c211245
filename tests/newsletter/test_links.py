import pytest
from django.db.models import Sum
from django.test import Client
from django.utils import timezone, translation

from recommender import shortcuts
from recommender.measuring import totals
from recommender.models import Delivery, Tally, Unsubscription
from recommender.newsletter import is_unsubscribed, subscription_changed, unsubscribe
from tests.newsletter.letters import articles, click_paths, send, unsubscribe_path
from tests.site.models import Article, Video
from tests.site.planted import reader


@pytest.fixture
def stranger(settings):
    """No login and no CSRF token, on a site that asks for both."""
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, "django.contrib.auth.middleware.LoginRequiredMiddleware"]
    return Client(enforce_csrf_checks=True)


def clicks():
    return Tally.objects.aggregate(total=Sum("clicks"))["total"]


def test_a_scanners_get_unsubscribes_nobody(stranger):
    path = unsubscribe_path(send()[0])
    assert stranger.head(path).status_code == 200
    response = stranger.get(path, {"List-Unsubscribe": "One-Click"})
    assert "Unsubscribe from this newsletter?" in response.text
    assert "no-store" in response["Cache-Control"]
    assert not Unsubscription.objects.exists()


def test_one_click_unsubscribes_that_reader_from_that_newsletter(stranger):
    heard, path = [], unsubscribe_path(send()[0])

    def listener(sender, user, subscribed, **_):
        heard.append((sender, user.pk, subscribed))

    subscription_changed.connect(listener)
    for _ in range(2):
        assert stranger.post(path, {"List-Unsubscribe": "One-Click"}).status_code == 200
    assert list(send("--since=2001-01-01", issue="two")) == [1, 2, 3, 4, 5]
    assert not is_unsubscribed(reader(0), Video)
    assert "subscribed again" in stranger.post(path, {"resubscribe": ""}).text
    assert list(send(issue="two")) == [0]
    assert heard == [(Article, 0, False), (Article, 0, True)]


def test_a_damaged_token_or_one_for_another_purpose_does_nothing(stranger):
    letter = send()[0]
    leave, click = unsubscribe_path(letter), click_paths(letter)[0]
    for path in leave[:-3] + "/", leave[:-1] + "é/", click.replace("click", "unsubscribe"):
        assert stranger.post(path).status_code == 404
    for path in click[:-3] + "/", leave.replace("unsubscribe", "click"):
        assert stranger.get(path).status_code == 404
    assert not (Unsubscription.objects.exists() or clicks())


def test_links_outlive_a_rotated_key(stranger, settings):
    letter = send()[0]
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "new", [settings.SECRET_KEY]
    assert stranger.get(click_paths(letter)[0]).status_code == 302
    assert "You are unsubscribed" in stranger.post(unsubscribe_path(letter)).text


def test_a_click_leads_only_to_its_article_and_counts_once_in_its_readers_bucket(stranger, declare, time_machine):
    declare(get_language=lambda *_: "de", get_url=lambda _, item, __: f"/{translation.get_language()}/{item.pk}/")
    time_machine.move_to(timezone.now(), tick=False)  # a new day would have its own row
    letter = send()[0]
    for _ in range(3):
        response = stranger.get(click_paths(letter)[1], {"next": "https://elsewhere.example/"})
        assert (response.status_code, response.url) == (302, f"/de/{articles(letter)[1]}/")
    assert not response.cookies
    counted = Tally.objects.get(clicks__gt=0)
    assert (counted.clicks, counted.placement, counted.strategy) == (1, "one", "auto")
    assert counted.shown >= 1


def test_scanners_and_readers_who_refuse_tracking_get_through_uncounted(stranger, declare):
    path = click_paths(send()[0])[0]
    declare(may_track=lambda self, request: "DNT" not in request.headers)
    responses = [stranger.get(path, headers=each) for each in ({"DNT": "1"}, {"User-Agent": "LinkPreview bot"})]
    assert [response.status_code for response in (*responses, stranger.head(path))] == [302] * 3
    assert clicks() == 0


def test_a_click_gets_through_when_counting_fails(stranger, monkeypatch, caplog):
    path = click_paths(send()[0])[0]
    monkeypatch.setattr(totals, "add", None)
    assert stranger.get(path).status_code == 302
    assert "could not be counted" in caplog.text


def test_a_click_does_not_reveal_an_unpublished_article(stranger):
    path = click_paths(send()[0])[0]
    Article.objects.update(is_draft=True)
    assert stranger.get(path).status_code == 404


def test_letters_are_exported_and_erasing_neither_resubscribes_nor_resends():
    first = send()[0]
    unsubscribe(reader(1), Article)
    [stored] = shortcuts.export_reader(reader(0))["letters"]
    assert (stored["issue"], stored["state"], stored["items"]) == ("one", "sent", list(map(str, articles(first))))
    shortcuts.erase_reader(reader(0))
    shortcuts.erase_reader(reader(1))
    assert shortcuts.export_reader(reader(0))["letters"] == [{**stored, "items": []}]
    assert shortcuts.export_reader(reader(1))["unsubscribed"] == ["site.article"]
    assert send() == {}
    assert 1 not in send("--since=2001-01-01", issue="two")


def test_a_deleted_user_leaves_nothing_even_through_an_old_link(stranger):
    path = unsubscribe_path(send()[1])
    unsubscribe(reader(1), Article)
    reader(1).delete()
    assert "Nothing to unsubscribe" in stranger.post(path).text
    assert not (Delivery.objects.filter(user_key="1").exists() or Unsubscription.objects.exists())
