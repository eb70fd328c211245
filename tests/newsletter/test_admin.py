from contextlib import ExitStack

import pytest
from django.contrib.auth.models import Permission
from django.core import mail
from django.urls import reverse

from recommender.models import Delivery, Issue, Rule, Tally
from recommender.newsletter import is_unsubscribed, unsubscribe
from recommender.registry import all_recommenders
from tests.newsletter.everyone_subscribes import site_settings
from tests.newsletter.letters import articles, click_paths, send, unsubscribe_path
from tests.services import celery_client, celery_worker, redis_server, site_environment, wait_for
from tests.site.models import Article, User
from tests.site.planted import article, listed, reader

RULE = {"label": "site.article", "action": "pin", "strength": 5, "in_pages": "on"}
ISSUE = {"label": "site.article", "name": "two", "n": 5}


@pytest.fixture
def editor(client):
    user = User.objects.create(pk=500, username="ed", email="ed@example.com", is_staff=True, is_superuser=True)
    client.force_login(user)
    return user


@pytest.fixture
def issue():
    return Issue.objects.create(label="site.article", name="one")


def url(name, row=None):
    return reverse(f"admin:recommender_{name}", args=[row.pk] if row else [])


def errors(response):
    return response.context["adminform"].form.errors.as_text()


def test_a_rule_made_in_the_admin_applies_at_once(client, editor):
    assert f'<option value="2">{article(2).title}' in client.get(url("rule_add")).text
    page = client.post(url("rule_add"), {**RULE, "key": " n2n"}, follow=True).text
    assert listed(reader(0), 1) == [2]
    assert article(2).title in page
    assert "In force" in page
    client.post(url("rule_change", Rule.objects.get()), {**RULE, "label": "site.video", "key": "05"})
    assert listed(reader(0), 1) == [5]


def test_among_several_models_none_is_chosen_beforehand(client, editor):
    choices = client.get(url("rule_add")).context["adminform"].form.fields["label"].choices
    assert [label for label, _ in choices] == ["", *(each.label for each in all_recommenders())]


def test_a_rule_that_covers_nothing_is_kept_with_a_warning(client, editor):
    assert "covers no published item" in client.post(url("rule_add"), {**RULE, "tag": "typo"}, follow=True).text
    assert Rule.objects.get().tag == "typo"


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({}, "either an item or a tag"),
        ({"key": "2", "tag": "jazz"}, "either an item or a tag"),
        ({"key": "999"}, "has no match"),
        ({"key": "n1"}, "several matches"),
        ({"key": "2", "in_pages": ""}, "pages, letters or both"),
        ({"key": "2", "label": "auth.group"}, "valid choice"),
        ({"tag": "jazz", "label": "site.video"}, "no tag_fields"),
    ],
)
def test_a_bad_rule_is_refused(client, editor, fields, reason):
    assert reason in errors(client.post(url("rule_add"), RULE | fields))
    assert not Rule.objects.exists()


def test_an_issue_keeps_its_picks_in_order(client, editor):
    client.post(url("issue_add"), {**ISSUE, "picks": ["8", "", "n2n", "8"]})
    issue = Issue.objects.get()
    assert issue.picks == ["8", "2"]
    assert article(8).title in client.get(url("issue_change", issue)).text
    assert articles(send(issue="two")[0])[:2] == [8, 2]
    client.post(url("issue_change", issue), {**ISSUE, "picks": ["", ""]})
    assert Issue.objects.get().picks == []


@pytest.mark.parametrize(
    ("fields", "reason"),
    [({"name": "one"}, "already exists"), ({"picks": ["999"]}, "no match"), ({"subject": "a\nBcc: b"}, "one line")],
)
def test_a_bad_issue_is_refused(client, editor, issue, fields, reason):
    assert reason in errors(client.post(url("issue_add"), ISSUE | fields))


def test_saving_again_does_not_turn_a_deleted_item_into_another(client, editor):
    Article.objects.create(pk=100, title="The best of 2024")
    rule = Rule.objects.create(label="site.article", action="block", key="2024")
    issue = Issue.objects.create(label="site.article", name="two", picks=["2024", "2"])
    client.post(url("rule_change", rule), {**RULE, "key": "2024"})
    client.post(url("issue_change", issue), {**ISSUE, "n": 3, "picks": issue.picks})
    assert Rule.objects.values_list("action", "key").get() == ("pin", "2024")
    assert Issue.objects.values_list("n", "picks").get() == (3, ["2024", "2"])


def test_an_issue_that_has_started_cannot_be_renamed_or_deleted(client, editor, issue):
    send()
    client.post(url("issue_change", issue), ISSUE)
    assert client.post(url("issue_delete", issue), {"post": "yes"}).status_code == 403
    assert Issue.objects.get().name == "one"
    assert "Preview and send" in client.get(url("issue_changelist")).text


def test_a_preview_and_a_test_show_a_readers_letter_and_count_for_nothing(client, editor, issue):
    assert "The letter to reader1" in client.get(url("issue_desk", issue), {"reader": "R1@example.com"}).text
    frame = client.get(url("issue_letter", issue), {"reader": "reader1"})
    assert "sandbox" in frame["Content-Security-Policy"]
    assert "A test was sent" in client.post(url("issue_test", issue) + "?reader=reader1", follow=True).text
    [test] = mail.outbox
    assert (test.to, test.html, click_paths(test)) == (["ed@example.com"], frame.text, [])
    assert not (Delivery.objects.exists() or Tally.objects.exists() or Issue.objects.get().started)
    client.post(unsubscribe_path(test))
    assert not is_unsubscribed(reader(1), Article)
    assert articles(send()[1]) == articles(test)


def test_the_page_shows_a_letters_text_as_text(client, editor, issue):
    Article.objects.update(title="<img src=x onerror=alert(1)>")
    Issue.objects.update(introduction="<script>alert(2)</script>")
    page = client.get(url("issue_desk", issue)).text
    assert "<img src=x" not in page and "<script>alert" not in page
    assert "&lt;img src=x" in page and "&lt;script&gt;alert" in page


def test_the_page_says_what_is_wrong(client, editor, issue, settings):
    assert "has no match" in client.get(url("issue_desk", issue), {"reader": "nobody"}).text
    assert "Tick the box" in client.post(url("issue_send", issue), follow=True).text
    Article.objects.update(is_draft=True)
    assert "letter is empty" in client.get(url("issue_desk", issue)).text
    settings.RECOMMENDER = {}
    assert "BASE_URL" in client.post(url("issue_send", issue), {"confirmed": "on"}, follow=True).text
    assert not Issue.objects.get().started


def test_a_preview_says_when_its_reader_would_not_get_it(client, editor, issue):
    def caveat(pk):
        response = client.get(url("issue_desk", issue), {"reader": f"reader{pk}"})
        assert response.context["caveat"] in response.text
        return response.context["caveat"]

    unsubscribe(reader(1), Article)
    User.objects.filter(pk=2).update(is_active=False)
    assert caveat(0) == ""
    assert "unsubscribed" in caveat(1) and "inactive" in caveat(2) and "not a subscriber" in caveat(30)
    send()
    assert "has had this issue" in caveat(0)


def test_the_page_names_subscribers_that_are_not_users(client, editor, issue, declare):
    declare(get_subscribers=lambda _: ["a@example.com"])
    assert "must be a user" in client.get(url("issue_desk", issue)).text


def test_each_step_has_its_permission_and_a_get_sends_nothing(client, editor, issue):
    for name in "issue_send", "issue_test":
        assert client.get(url(name, issue), {"confirmed": "on"}).status_code == 403
    User.objects.update(is_superuser=False)
    assert client.get(url("issue_desk", issue)).status_code == 403
    editor.user_permissions.add(Permission.objects.get(codename="view_issue"))
    assert client.get(url("issue_desk", issue)).status_code == 200
    for name in "issue_desk", "issue_letter":
        assert client.get(url(name, issue), {"reader": "reader1"}).status_code == 403
    for name in "issue_send", "issue_test":
        assert client.post(url(name, issue), {"confirmed": "on"}).status_code == 403
    assert not mail.outbox


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("by_celery", [False, True])
def test_the_send_button_starts_the_command_or_the_task(client, editor, issue, smtp, monkeypatch, by_celery):
    site = site_settings(smtp)
    with ExitStack() as stack:
        if by_celery:
            redis = stack.enter_context(redis_server())
            stack.enter_context(celery_client(redis.url))
            stack.enter_context(celery_worker(redis.url, **site))
        else:
            monkeypatch.setenv("TEST_SETTINGS", site_environment(**site)["TEST_SETTINGS"])
        assert "sending=1" in client.post(url("issue_send", issue), {"confirmed": "on"}).url
        wait_for(lambda: Delivery.objects.filter(state="sent").count() == 61, "the letters")
    assert len(set(smtp.recipients)) == len(smtp.recipients) == 61  # the planted readers and the editor
    assert "Send to the rest" in client.get(url("issue_desk", issue)).text


def test_the_dashboard_shows_the_letters_comparison(client, editor, declare):
    dashboard = url("dashboard") + "?model=site.article"
    assert "No comparison is running" in client.get(dashboard).text
    declare(traffic={"auto": 1, "same_picks": 1})
    assert "no reader has met this comparison" in client.get(dashboard).text
    client.get(click_paths(send()[0])[0])
    assert "too early to tell “auto” from “the same picks for everyone”" in client.get(dashboard).text
