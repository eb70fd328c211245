"""The widgets without JavaScript, and the views that the script calls."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone
from rest_framework.permissions import IsAdminUser, IsAuthenticatedOrReadOnly

from recommender.models import AnonymousReads, Like, Rating, Read
from recommender.web.guards import MAX_BODY_BYTES, MAX_IDS
from tests.pages.conftest import Visitor, links
from tests.site.models import Article
from tests.site.planted import reader

pytestmark = pytest.mark.usefixtures("show")
SCRIPT = {"Accept": "application/json"}


def likes():
    return [(like.item.pk, like.value) for like in Like.objects.for_user(reader(100))]


def test_a_form_writes_and_returns_to_the_widget():
    client = Visitor(100)
    html = client.page("/article/0/?page=2")
    for _ in range(2):
        answer = client.press(html, like="true")
    path, anchor = answer.url.split("#")
    assert (answer.status_code, path, likes()) == (303, "/article/0/?page=2", [(0, 1)]) and f'id="{anchor}"' in html
    assert client.press(html, like="").status_code == 303 and likes() == []


def test_not_interested_and_its_undo(show):
    show('{% recommendations "site.Article" n=5 %}')
    client = Visitor(100)
    html = client.page()
    first = links(html)[0]
    client.press(html, dismiss=f"site.article:{first}")
    assert first not in links(client.page())
    client.press(html, restore=f"site.article:{first}")
    assert likes() == []
    assert client.press(html, dismiss="site.book:1").status_code == 400
    assert "Not interested" not in Visitor().page()


@pytest.mark.parametrize(
    "address", ["https://example.com/", "//example.com", "/\\example.com", "javascript:go()", "admin:index", ""]
)
def test_a_form_never_leaves_the_site(address):
    client = Visitor(100)
    assert client.press(client.page(), {"Referer": address}, like="true", next=address).url == "/"
    assert Visitor().press(Visitor().page(), like="true", next=address).url == "/accounts/login/?next=/"


def test_a_visitor_is_sent_to_log_in_without_a_cookie():
    client = Visitor()
    assert client.press(client.page(), like="true").url.startswith("/accounts/login/?next=/article/0/%23")
    assert not client.cookies


def test_a_deferred_form_asks_again_and_its_get_changes_nothing(settings):
    settings.RECOMMENDER = {"DEFERRED": True}
    client = Visitor(100)
    asking = client.press(client.page(), {"Referer": "http://testserver/article/0/"}, like="true")
    assert likes() == [] and "no-store" in asking["Cache-Control"]
    assert client.press(asking.text, like="true").url.startswith("http://testserver/article/0/#")
    assert likes() == [(0, 1)]


def test_a_refusal_names_its_cause(settings, time_machine):
    client = Visitor(100)
    html = client.page()
    assert client.press(html, like="true", csrfmiddlewaretoken="").status_code == 403
    for fields, text in [
        ({"rating": "9"}, "from 1 to 5"),
        ({"rating": "nan"}, "from 1 to 5"),
        ({"widget": "x"}, "reload"),
    ]:
        answer = client.press(html, **fields)
        assert answer.status_code == 400 and text in answer.text
    assert client.press(html, like="yes").status_code == 400
    time_machine.move_to(timezone.now() + timedelta(minutes=1), tick=False)
    settings.RECOMMENDER = {"WRITES_PER_MINUTE": 1}
    assert [client.press(html, SCRIPT, like="").status_code for _ in range(2)] == [200, 429]
    Article.objects.filter(pk=0).update(is_draft=True)
    assert client.press(html, SCRIPT, like="true").json() == {"detail": "This item is not available."}
    assert likes() == [] and not Rating.objects.exists()


def test_the_widgets_need_no_drf_session_but_obey_the_recommenders_permissions(settings, declare):
    settings.REST_FRAMEWORK = {
        "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.BasicAuthentication"],
        "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAdminUser"],
    }
    client = Visitor(100)
    html = client.page()
    assert 'aria-pressed="true"' in client.press(html, SCRIPT, like="true").json()["html"]
    declare(permission_classes=[IsAdminUser])
    assert client.press(html, like="false").status_code == 403 and likes() == [(0, 1)]
    declare(permission_classes=[IsAuthenticatedOrReadOnly])
    settings.RECOMMENDER = {"DEFERRED": True}
    assert all(Visitor().fill(client.page()))


def report(client, token=True, **headers):
    signed, csrf = re.search(r'"track_read" data-widget="([^"]+)" data-csrf="(\w*)"', client.page()).groups()
    headers |= {"X-CSRFToken": csrf} if token else {}
    return client.post("/recommender/widgets/report/", {"read": [signed]}, "application/json", headers=headers)


@pytest.mark.parametrize("allow_anonymous", [False, True])
def test_a_request_that_a_login_overtakes_logs_nobody_out(declare, settings, allow_anonymous):
    declare(allow_anonymous=allow_anonymous)
    settings.RECOMMENDER = {"DEFERRED": True}
    late = Visitor()
    html, ended = late.page(), late.session
    late.cookies["csrftoken"] = token = "t" * 32
    [signed] = re.findall(r'"track_read" data-widget="([^"]+)"', html)
    ended.cycle_key()  # as a login does

    def send(view, **body):
        return late.post(f"/recommender/widgets/{view}/", body, "application/json", headers={"X-CSRFToken": token})

    answers = send("fill", widgets=[signed]), send("report", read=[signed])
    assert not any("sessionid" in answer.cookies for answer in answers)
    assert "session has ended" in answers[1].json()["detail"]
    assert not (Read.objects.exists() or AnonymousReads.objects.exists())

    # The script tries again. Had there been no login, the cookie would still be the dead one, and must go.
    assert send("fill").cookies["sessionid"].value == ""
    del late.cookies["sessionid"]
    assert send("report", read=[signed]).status_code == 204
    assert (Read if allow_anonymous else AnonymousReads).objects.count() == 1


def test_a_read_needs_a_token_only_where_it_is_tied_to_a_session(declare):
    stranger = Visitor()
    assert report(stranger, token=False).status_code == 204
    assert AnonymousReads.objects.get().count == 1 and not stranger.cookies
    declare(allow_anonymous=True)
    for client in (Visitor(), Visitor(1)):
        before = Read.objects.count()
        assert "CSRF" in report(client, token=False).json()["detail"]
        assert report(client, **{"User-Agent": "Googlebot/2.1"}).status_code == 204 and Read.objects.count() == before
        assert report(client).status_code == 204 and Read.objects.count() == before + 1


def test_a_read_counts_whatever_the_site_calls_its_csrf_header(settings):
    settings.CSRF_HEADER_NAME = "HTTP_X_XSRF_TOKEN"
    assert "CSRF" in report(Visitor(1), token=False).json()["detail"]
    assert report(Visitor(1)).status_code == 204 and Read.objects.count() == 1


def test_a_report_that_a_login_overtakes_is_dropped_without_a_warning(caplog):
    [signed] = re.findall(r'"track_read" data-widget="([^"]+)"', Visitor().page())
    answer = Visitor(1).post("/recommender/widgets/report/", {"read": [signed]}, "application/json")
    assert answer.status_code == 200 and not Read.objects.exists() and not caplog.records


@pytest.mark.parametrize("view, name", [("fill", "widgets"), ("report", "read")])
def test_the_scripts_views_refuse_bad_bodies(view, name):
    def status(body):
        return Visitor().post(f"/recommender/widgets/{view}/", body, "application/json").status_code

    assert {
        status(body) for body in ("", "[]", "[" * 50_000, {name: "x"}, {name: [1]}, {name: [""] * (MAX_IDS + 1)})
    } == {400}
    assert status({name: ["x" * MAX_BODY_BYTES]}) == 413
    assert status({name: ["forged"]}) < 300
