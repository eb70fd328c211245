from dataclasses import replace

import numpy as np
import pytest

from recommender.core.codes import Kind
from recommender.core.data import DAY, HOUR, Dataset, Log
from recommender.core.evaluation.replay import replay
from recommender.core.evaluation.splits import given_split, k_folds, random_split
from tests.evaluation.logs import START, clubs


def read_then_liked():
    """Every pair has two events, a day apart."""
    data = clubs()
    reads = Log.of(data.log.reader, data.log.item, Kind.READ, 1, data.log.time - DAY)
    return Dataset.of(Log.join([data.log, reads]), data.n_readers, data.n_items, now=data.now)


@pytest.mark.parametrize("split", [replay, random_split, lambda data: k_folds(data, 3)])
def test_no_pair_is_on_both_sides(split):
    rounds = list(split(read_then_liked()).rounds)
    assert rounds
    for each in rounds:
        assert len(each.hidden)
        assert not np.isin(each.hidden.pairs(), each.known.log.pairs()).any()


def test_a_random_split_hides_a_fifth_and_follows_its_seed():
    [first], [again], [other] = (random_split(clubs(), seed).rounds for seed in (0, 0, 1))
    assert (len(first.known.log), len(first.hidden)) == (720, 180)
    assert first.hidden.pairs().tolist() == again.hidden.pairs().tolist() != other.hidden.pairs().tolist()


def test_folds_hide_each_event_once():
    data = read_then_liked()
    hidden = Log.join([each.hidden for each in k_folds(data, 4).rounds])
    assert sorted(hidden.pairs()) == sorted(data.log.pairs())


def test_a_test_file_loses_the_pairs_that_were_trained_on():
    data = Dataset.of(Log.of([0], [0], Kind.READ, 1, 0), 1, 2)
    split = given_split(data, Log.of([0, 0], [0, 1], Kind.LIKE, 1, 0))
    [only] = split.rounds
    assert (only.hidden.item.tolist(), split.details) == ([1], {"overlap": 1})


def test_a_replay_moves_forward_and_counts_no_choice_twice():
    rounds = list(replay(clubs(), days=2).rounds)
    assert (np.diff([each.known.now for each in rounds]) >= 2 * DAY).all()
    for each in rounds:
        assert each.known.log.time.max() <= each.known.now < each.hidden.time.min()
        assert each.hidden.time.max() <= each.known.now + 2 * DAY
        assert each.known.now % HOUR == 0, "an hour's anonymous reads must all be on one side"


def test_a_quiet_site_looks_further_ahead():
    assert replay(clubs(n_readers=600)).details["days"] == 1
    assert replay(clubs(n_readers=600, each=3, days=900)).details["days"] > 1


def test_a_busy_site_replays_only_its_last_weeks():
    details = replay(clubs(n_readers=3000, days=400)).details
    assert details["last"] - details["first"] < 28 * DAY


def test_one_late_event_does_not_drag_the_replay_along():
    data = clubs()
    late = Dataset.of(Log.join([data.log, Log.of([0], [1], Kind.LIKE, 1, START + 3000 * DAY)]), 90, 60)
    assert replay(late).details["last"] < START + 40 * DAY


def test_what_was_on_offer_at_the_time():
    data = clubs(n_items=60)
    log = Log.join([data.log, Log.of([0, 0], [61, 62], Kind.LIKE, 1, [START, START + 41 * DAY])])
    published, listed = np.full(63, START - DAY, float), np.ones(63, bool)
    published[60], published[62], listed[[0, 61]] = START + 41 * DAY, 0, False
    [first, *_] = replay(replace(Dataset.of(log, 90, 63), published=published, listed=listed)).rounds
    # Not yet published, withdrawn and long unread, undated and not yet seen. Item 0 was withdrawn later.
    assert np.flatnonzero(~first.known.listed).tolist() == [60, 61, 62]
