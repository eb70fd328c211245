from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import ValidationError
from django.db.models import Sum
from django.test import RequestFactory

from recommender import shortcuts
from recommender.measuring import MAX_TOKENS, make_tokens, record_events
from recommender.measuring.comparison import comparisons, placements
from recommender.measuring.totals import BUCKETS
from recommender.models import Tally
from recommender.registry import as_reader, get_recommender
from tests.site.models import Article
from tests.site.planted import reader

pytestmark = pytest.mark.usefixtures("planted")


@pytest.fixture(autouse=True)
def _early_in_an_hour(time_machine):
    time_machine.move_to(datetime.now(UTC).replace(minute=1))


def visit(user=None, **headers):
    request = RequestFactory().post("/", headers=headers)
    request.user = user or AnonymousUser()
    return request


def tokens_for(who, placement="sidebar", strategy=None):
    entries = shortcuts.recommend(who, Article, 3, strategy=strategy)
    return make_tokens(get_recommender(Article), as_reader(who), entries, placement, strategy)


def totals():
    return tuple(total or 0 for total in Tally.objects.aggregate(Sum("shown"), Sum("clicks")).values())


def test_tokens_cost_no_query_and_hold_no_reader_or_time(django_assert_num_queries, time_machine):
    recommender, entries = get_recommender(Article), shortcuts.recommend(None, Article, 3)
    one, other = as_reader(reader(1)), as_reader(reader(2))
    with django_assert_num_queries(0):
        tokens = make_tokens(recommender, one, entries, "sidebar")
    time_machine.shift(timedelta(days=3))
    assert make_tokens(recommender, other, entries, "sidebar") == tokens
    assert len(set(tokens)) == 3


def test_events_are_summed_by_placement_and_strategy_and_a_click_was_seen():
    request = visit(reader(1))
    record_events(request, seen=tokens_for(request))
    record_events(request, clicked=tokens_for(request, "footer", "newest")[:1])
    lines = [(line.placement, line.strategy, line.shown, line.clicks) for line in placements(get_recommender(Article))]
    assert lines == [("footer", "newest", 1, 1), ("sidebar", "auto", 3, 0)]


def test_a_replayed_token_counts_once_an_hour_for_each_reader(time_machine):
    [token, *_] = tokens_for(None)
    for _ in range(5):
        for request in visit(reader(1)), visit(), visit(user_agent="another browser"):
            record_events(request, [token] * 20, [token] * 20)
    assert totals() == (3, 3)
    time_machine.shift(timedelta(hours=1))
    record_events(visit(), [token])
    assert totals() == (4, 3)


def test_many_readers_fill_a_fixed_number_of_rows():
    tokens = tokens_for(None)
    for number in range(200):
        record_events(visit(user_agent=str(number)), tokens)
    assert totals() == (600, 0)
    assert BUCKETS / 2 < Tally.objects.count() <= BUCKETS


def test_forged_tokens_are_ignored():
    token, other = tokens_for(None)[0], tokens_for(None, "footer")[0]
    spliced = other.partition(":")[0] + ":" + token.partition(":")[2]
    record_events(visit(), [token[:-2], spliced, "", ":", "é:\ud800", token], [])
    assert totals() == (1, 0)


def test_may_track_is_honoured(declare):
    declare(may_track=lambda self, request: "DNT" not in request.headers)
    record_events(visit(DNT="1"), tokens_for(None), tokens_for(None))
    assert totals() == (0, 0)


@pytest.mark.parametrize("seen", ["token", None, [1], [["a"]], ["a"] * (MAX_TOKENS + 1), ["a" * 5000]])
def test_a_bad_report_is_refused(seen):
    with pytest.raises(ValidationError, match="seen must"):
        record_events(visit(), seen)


@pytest.mark.parametrize("placement", ["", "a\0", "a" * 101, 7])
def test_a_bad_placement_is_refused(placement):
    with pytest.raises(ValidationError, match="A placement is"):
        tokens_for(None, placement)


def test_only_lists_chosen_by_chance_are_compared_and_visitors_apart(declare):
    recommender = declare(traffic={"auto": 1, "newest": 1, "same_picks": 1})
    known, passing = visit(reader(1)), visit()
    record_events(known, tokens_for(known))
    record_events(known, tokens_for(known, "fixed", "newest"))
    record_events(passing, tokens_for(None, "the deferred page's own"))
    # A visitor who has logged in since is still counted as what they were when the list was chosen.
    record_events(visit(reader(2)), tokens_for(passing)[:2])
    found = comparisons(recommender)
    seen = {each.audience: sum(line.shown for line in each.lines) for each in found}
    assert seen == {"readers": 3, "visitors": 2}
    assert [line.strategy for line in found[0].lines] == ["auto", "newest"]
    assert "too early to tell" in found[0].findings[0]
    assert comparisons(declare(traffic={"auto": 9, "newest": 1})) == []
