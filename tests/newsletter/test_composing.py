from datetime import timedelta

import pytest
import time_machine
from django.core import mail
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone, translation

from recommender import shortcuts
from recommender.models import Delivery, Issue, Like, Rule, Tally
from recommender.newsletter import unsubscribe
from recommender.newsletter.composing import compose
from tests.newsletter.letters import articles, run, send
from tests.site.models import Article, User
from tests.site.planted import article, reader


def publish(*pks):
    for pk in pks:
        Article.objects.create(pk=pk, title=f"fresh n{pk}n", published=timezone.now())


def test_each_subscriber_gets_unread_articles_of_their_own_topic(built):
    letters = send()
    assert list(letters) == [0, 1, 2, 3, 4, 5]
    for pk, letter in letters.items():
        liked = {like.item.pk for like in Like.objects.for_user(reader(pk))}
        assert [each % 3 for each in articles(letter)] == [pk % 3] * 5
        assert not liked & set(articles(letter))


def test_the_default_is_a_dry_run_that_stores_nothing():
    output = run()
    assert "To r0@example.com (en-us, auto):" in output
    assert "6 would be sent" in output
    assert not (mail.outbox or Issue.objects.exists() or Delivery.objects.exists() or Tally.objects.exists())


def test_two_issues_in_a_row_are_full_and_repeat_nothing(built):
    first, second = (send("--since=2001-01-01", "--n=8", issue=name) for name in ("one", "two"))
    for pk in range(6):
        assert len({*articles(first[pk]), *articles(second[pk])}) == 16


def test_an_issue_starts_where_the_last_one_that_went_out_did(declare):
    send()
    publish(100, 101)
    assert send("--since=2999-01-01", issue="reached nobody") == {}
    assert sorted(articles(send(issue="two")[0])) == [100, 101]
    assert send(issue="three") == {}


def test_a_rerun_keeps_the_period_and_the_length(declare):
    publish(100, 101, 102)
    send(f"--since={timezone.now() - timedelta(days=1)}", "--n=2")
    declare(get_subscribers=lambda self: User.objects.filter(pk__lt=7))
    with time_machine.travel(timezone.now() + timedelta(days=3)):
        [(pk, letter)] = send().items()
    assert (pk, len(articles(letter))) == (6, 2)
    assert min(articles(letter)) >= 100


def test_picks_and_pins_lead_whatever_their_age_but_never_past_visibility():
    publish(100, 101)
    Article.objects.filter(pk=4).update(is_draft=True)
    Issue.objects.create(label="site.article", name="one", picks=["7", "4", "1"])
    Rule.objects.create(label="site.article", action="pin", key="10", in_pages=False)
    Rule.objects.create(label="site.article", action="pin", key="13", in_letters=False)
    Rule.objects.create(label="site.article", action="block", key="101", in_pages=False)
    shortcuts.record_read(reader(3), article(7))
    letters = send(f"--since={timezone.now() - timedelta(days=1)}")
    assert articles(letters[0]) == [7, 1, 10, 100]
    assert articles(letters[3]) == [1, 10, 100]


def test_a_letter_is_in_its_readers_language_and_holds_only_what_they_may_see(declare):
    Article.objects.filter(pk__gte=30).update(language="de")
    Article.objects.filter(pk__gte=33).update(members_only=True)
    declare(
        get_language=lambda self, user: "de" if user.pk == 1 else "en",
        get_url=lambda self, item, request: f"/{translation.get_language()}/{item.pk}/",
        restrict=lambda self, items, reader: items.filter(members_only=False),
        filter_candidates=lambda self, items, reader: items.filter(language=reader.language),
    )
    letters = send()
    assert {30, 32} <= set(articles(letters[1])) <= {30, 31, 32}
    assert max(articles(letters[0])) < 30
    assert '<html lang="de"' in letters[1].html
    assert '<html lang="en"' in letters[0].html


def test_skipped_readers_are_counted(declare):
    User.objects.filter(pk=0).update(is_active=False)
    User.objects.filter(pk=1).update(email="")
    User.objects.filter(pk=2).update(email="r2@example.com\nBcc: other@example.com")
    unsubscribe(reader(3), Article)
    declare(restrict=lambda self, items, reader: items.none() if reader.user.pk == 4 else items)
    for output in run(), run("--send"), run("--send"):
        for line in "1 skipped: inactive", "2 skipped: no valid", "1 skipped: unsubscribed", "1 skipped: empty":
            assert line in output
    assert [message.to for message in mail.outbox] == [["r5@example.com"]]


@pytest.mark.parametrize(
    "subscribers",
    [
        lambda: [reader(1), reader(0), reader(1)],
        lambda: (reader(pk) for pk in (0, 1)),
        lambda: User.objects.order_by("pk")[:2],
        lambda: User.objects.filter(pk=0).union(User.objects.filter(pk__lt=2), all=True),
    ],
)
def test_subscribers_may_be_any_iterable_with_repeats(declare, subscribers):
    declare(get_subscribers=lambda self: subscribers())
    assert sorted(send()) == [0, 1]
    assert len(mail.outbox) == 2


def test_queries_do_not_grow_with_the_chunk(built):
    issue, counts = Issue.objects.create(label="site.article", name="one", since=timezone.now() - timedelta(99)), []
    with time_machine.travel(timezone.now(), tick=False):
        for size in 2, 2, 6:
            with CaptureQueriesContext(connection) as queries:
                compose(issue, [str(pk) for pk in range(size)])
            counts.append(len(queries))
    assert counts[1] == counts[2]


def test_traffic_splits_letters_stably_and_against_the_same_picks(built, declare):
    traffic = {"auto": 30, "newest": 30, "same_picks": 40}
    declare(traffic=traffic, get_subscribers=lambda self: User.objects.all())
    keys = [str(pk) for pk in range(60)]
    one, two = (compose(Issue(label="site.article", name=name), keys) for name in ("one", "two"))
    assert [letter.arm for letter in one] == [letter.arm for letter in two]
    assert {letter.arm for letter in one} == set(traffic)
    for letter in one:
        on_pages = shortcuts.recommend(letter.reader.user, Article, 1)[0].strategy
        if letter.arm == "same_picks":
            popular = shortcuts.recommend(letter.reader.user, Article, 5, strategy="popular")
            assert [entry.item for entry in letter.entries] == [entry.item for entry in popular]
            assert on_pages in ("auto", "newest")
        else:
            assert on_pages == letter.arm


@pytest.mark.parametrize(
    ("arguments", "issue", "reason"),
    [
        (["--since=soon"], "one", "--since takes a date"),
        (["--n=0"], "one", "n: .* greater than or equal to 1"),
        (["--n=101"], "one", "n: .* less than or equal to 100"),
        ([], "", "name: .* blank"),
        ([], "x" * 101, "name: .* at most 100"),
        ([], "one\nBcc: other@example.com", "name: Write one line"),
        (["--csv=x.csv"], "one", "not allowed with"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, issue, reason):
    with pytest.raises(CommandError, match=reason):
        run("--send", *arguments, issue=issue)
    assert not (mail.outbox or Issue.objects.exists())


def test_a_model_with_no_dates_has_no_period(declare):
    declare(date_field=None)
    with pytest.raises(CommandError, match="declares no date_field"):
        run("--since=2020-01-01")
    assert not set(articles(send()[0])) & set(articles(send(issue="two")[0]))
