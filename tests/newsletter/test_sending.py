import threading
import time

import pytest
from django.core import mail
from django.core.mail.backends import locmem
from django.core.management import CommandError
from django.db import connections, transaction
from django.db.models import Sum
from django.test import TestCase, override_settings

from recommender import Recommender, tasks
from recommender.models import Delivery, Issue, Tally
from recommender.newsletter import sending, unsubscribe
from tests.newsletter.letters import EVERYONE, articles, run, send
from tests.newsletter.postbox import HANG_UP, LEAVE, mail_settings, postbox
from tests.services import free_port
from tests.site.models import Article, User
from tests.site.planted import reader


@pytest.fixture
def after_first_letter(monkeypatch):
    def arrange(action):
        def send_messages(self, messages, send_messages=locmem.EmailBackend.send_messages):
            count = send_messages(self, messages)
            if len(mail.outbox) == 1:
                action()
            return count

        monkeypatch.setattr(locmem.EmailBackend, "send_messages", send_messages)

    return arrange


def test_letters_share_a_connection_and_a_rerun_sends_nothing(smtp):
    assert "This run sent 6." in run("--send")
    assert "This run sent 0." in run("--send")
    assert smtp.recipients == EVERYONE
    assert len(set(smtp.peers)) == 1


def test_refused_addresses_stop_nobody_and_are_tried_again_by_a_rerun(smtp):
    smtp.at_rcpt = {EVERYONE[0]: "550 No such user", EVERYONE[1]: "450 Later", EVERYONE[2]: "421 Closing"}
    smtp.at_data = {EVERYONE[3]: "554 Spam"}
    output = run("--send")
    assert smtp.recipients == EVERYONE[4:]
    assert "4 refused" in output
    assert "User 0: refused by the mail server. 550 No such user" in output
    smtp.at_rcpt, smtp.at_data = {EVERYONE[0]: "550 No such user"}, {}
    run("--send")
    assert sorted(smtp.recipients) == EVERYONE[1:]
    assert Tally.objects.aggregate(Sum("shown")) == {"shown__sum": 5}


def test_a_servers_limit_for_one_connection_loses_no_letter(smtp):
    smtp.most_on_a_connection = 2
    run("--send")
    assert smtp.recipients == EVERYONE
    assert len(set(smtp.peers)) == 3


def test_a_connection_that_the_server_closed_between_letters_loses_none(smtp):
    smtp.after = dict.fromkeys([1, 2, 4], LEAVE)
    assert "6 sent" in run("--send")
    assert smtp.recipients == EVERYONE


def test_a_letter_with_no_answer_is_reported_and_not_resent(smtp):
    smtp.after = {2: HANG_UP}
    for output in run("--send"), run("--send"), run():
        assert "User 1: fate unknown" in output
    assert smtp.recipients == EVERYONE


def test_an_outage_does_not_run_through_the_list(smtp):
    smtp.after = dict.fromkeys([1, 2, 3], HANG_UP)
    with pytest.raises(CommandError, match="3 letters in a row failed"):
        run("--send")
    with pytest.raises(Exception, match="3 letters in a row failed"):
        sending.send_chunk(Issue.objects.get().pk, ["5"])
    assert smtp.recipients == EVERYONE[:3]
    run("--send")
    assert smtp.recipients == EVERYONE


@pytest.mark.parametrize("trouble", ["down", "refuses the sender"])
def test_a_server_that_takes_nothing_costs_nobody_their_letter(smtp, trouble):
    port, smtp.most_on_a_connection = free_port() if trouble == "down" else smtp.port, 0
    with override_settings(**mail_settings(port)), pytest.raises(CommandError, match="takes no letters"):
        run("--send")
    assert "takes no letters" in Issue.objects.get().problem
    smtp.most_on_a_connection = None
    run("--send")
    assert smtp.recipients == EVERYONE


@pytest.mark.django_db(transaction=True)
def test_runs_at_once_send_each_letter_once_and_share_the_rate(smtp, settings):
    settings.RECOMMENDER = {**settings.RECOMMENDER, "NEWSLETTER_PER_MINUTE": 600}
    barrier, outputs = threading.Barrier(3), []

    def one_run():
        barrier.wait()
        try:
            outputs.append(run("--send"))
        finally:
            connections.close_all()

    threads, began = [threading.Thread(target=one_run) for _ in range(3)], time.monotonic()
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(outputs), sorted(smtp.recipients)) == (3, EVERYONE)
    assert time.monotonic() - began >= 0.5


def test_the_rate_spaces_the_letters(settings, monkeypatch, time_machine):
    settings.RECOMMENDER = {**settings.RECOMMENDER, "NEWSLETTER_PER_MINUTE": 2}
    time_machine.move_to(time.time() // 1, tick=False)
    began = time.time()
    monkeypatch.setattr(time, "sleep", time_machine.shift)
    assert len(send()) == 6
    assert time.time() - began == 5 * 30


def test_an_article_unpublished_in_mid_send_is_left_out_and_replaced(after_first_letter):
    Article.objects.create(pk=100, title="scoop n100n")
    Issue.objects.create(label="site.article", name="one", picks=["100"])
    after_first_letter(lambda: Article.objects.filter(pk=100).update(is_draft=True))
    letters = send()
    assert [100 in articles(letter) for letter in letters.values()] == [True] + [False] * 5
    assert {len(articles(letter)) for letter in letters.values()} == {5}


def test_who_unsubscribes_in_mid_send_gets_no_letter(after_first_letter):
    after_first_letter(lambda: unsubscribe(reader(3), Article))
    assert list(send()) == [0, 1, 2, 4, 5]


def test_the_task_sends_in_chunks_and_is_safe_to_deliver_twice(monkeypatch):
    monkeypatch.setattr(sending, "LETTERS_PER_CHUNK", 4)
    assert tasks.send_newsletter("site.Article", "one") == {"sent": 6}
    assert tasks.send_newsletter.apply(["site.article", "one"]).get() == {"sent": 6}
    assert tasks.send_letters(Issue.objects.get().pk, ["0", "1"]) == 0
    assert [message.to[0] for message in mail.outbox] == EVERYONE


def test_sending_refuses_a_transaction_that_could_be_rolled_back():
    with transaction.atomic(), pytest.raises(CommandError, match="inside a transaction"):
        run("--send")
    assert not mail.outbox


class SendingInASitesOwnTests(TestCase):
    def test_the_tests_transaction_is_no_obstacle(self):
        assert len(send()) == 6


def test_a_queued_chunk_asks_again_who_subscribes():
    issue, [keys] = sending.begin(Issue(label="site.article", name="one"))
    User.objects.filter(pk=2).update(id=1000)
    assert sending.send_chunk(issue.pk, keys) == 5


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("RECOMMENDER", {}, "BASE_URL"),
        ("RECOMMENDER", {"BASE_URL": "example.com"}, "BASE_URL"),
        ("ROOT_URLCONF", "django.contrib.auth.urls", "unsubscribe link"),
        ("DEFAULT_FROM_EMAIL", "", "DEFAULT_FROM_EMAIL"),
        ("DEFAULT_FROM_EMAIL", "Desk <desk@>", "DEFAULT_FROM_EMAIL"),
        ("DEFAULT_FROM_EMAIL", "Table: Weekly <a@example.com>", "double quotes"),
        ("DEFAULT_FROM_EMAIL", "News @ Table <a@example.com>", "double quotes"),
        ("DEFAULT_FROM_EMAIL", "a@example.com, b@example.com", "one address"),
    ],
)
def test_sending_refuses_with_the_reason(settings, name, value, reason):
    setattr(settings, name, value)
    assert reason in run()
    with pytest.raises(CommandError, match=reason):
        run("--send")
    assert not (mail.outbox or Issue.objects.exists())


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        ({"get_subscribers": Recommender.get_subscribers}, "get_subscribers"),
        ({"get_subscribers": lambda _: Article.objects.all()}, "must be a user"),
        ({"get_subscribers": lambda _: User.objects.values_list("email", flat=True)}, "must be a user"),
        ({"get_subscribers": lambda _: None}, "must return users"),
        ({"get_url": lambda *_: ""}, "get_url"),
    ],
)
def test_an_incomplete_declaration_costs_nobody_their_letter(declare, members, reason):
    declare(**members)
    with pytest.raises(CommandError, match=reason):
        run("--send")
    assert not (mail.outbox or Delivery.objects.exists())


@pytest.mark.parametrize("sender", ['"Table: Weekly" <a@example.com>', "J. Müller <a@example.com>", "me@localhost"])
def test_a_sender_may_have_any_name_that_is_valid_in_a_header(smtp, settings, sender):
    settings.DEFAULT_FROM_EMAIL = sender
    run("--send")
    assert smtp.recipients == EVERYONE


def test_letters_go_through_the_sites_default_mailer_and_never_wait_for_ever(smtp):
    assert sending.Mailer().backend.timeout == 60
    run("--send")
    assert smtp.recipients == EVERYONE


@pytest.mark.filterwarnings("ignore:.*(EMAIL_|MAILERS|get_connection)")
def test_a_site_may_still_have_the_settings_from_before_mailers(settings):
    del settings.MAILERS
    with postbox() as smtp, override_settings(**mail_settings(smtp.port, with_mailers=False)):
        assert sending.Mailer().backend.timeout == 60
        run("--send")
    assert smtp.recipients == EVERYONE


def test_a_dry_run_finds_that_a_letter_cannot_be_made(declare):
    declare(get_url=lambda *_: "")
    assert "--send would refuse" in run()
    assert not Issue.objects.exists()


def test_spaces_around_a_name_make_no_second_issue():
    assert (len(send(issue="one")), len(send("--since=2001-01-01", issue=" one "))) == (6, 0)


def test_an_empty_file_name_is_no_dry_run():
    with pytest.raises(CommandError, match="--csv needs"):
        run("--csv=")


@pytest.mark.parametrize("use_tz", [True, False])
def test_the_period_is_given_in_the_sites_time_zone(settings, use_tz):
    settings.USE_TZ, settings.TIME_ZONE = use_tz, "Asia/Tokyo"
    assert len(send("--since=2020-01-01 08:00+02:00")) == 6
    assert "published since 2020-01-01 15:00" in run()
