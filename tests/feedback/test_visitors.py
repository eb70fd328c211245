from datetime import timedelta

import pytest
from django.contrib.auth import login
from django.contrib.auth.models import AnonymousUser
from django.contrib.sessions.backends.db import SessionStore
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from recommender import shortcuts
from recommender.models import Like, Rating, Read, ReaderKey
from tests.site.planted import article, listed, reader


@pytest.fixture
def visit(rf, planted):
    def visit():
        request = rf.get("/")
        request.user, request.session = AnonymousUser(), SessionStore()
        return request

    return visit


def test_by_default_a_visitor_gets_no_session(visit):
    request = visit()
    shortcuts.record_read(request, article(0))
    assert len(listed(request)) == 5
    with pytest.raises(PermissionDenied):
        shortcuts.like(request, article(0))
    assert not request.session.modified


def test_a_visitor_has_a_history_of_their_own(visit, declare):
    declare(allow_anonymous=True)
    one, other = visit(), visit()
    shortcuts.like(one, article(1))
    shortcuts.record_read(one, article(4))
    shortcuts.rebuild("site.Article")
    assert set(listed(other, 60)) - set(listed(one, 60)) == {1, 4}
    assert not other.session.modified
    shortcuts.erase_reader(one)
    assert len(listed(one, 60)) == 60 and not ReaderKey.objects.filter(is_visitor=True).exists()


def test_a_loop_that_drops_its_cookies_starts_few_visits(visit, declare, time_machine):
    time_machine.move_to(timezone.now(), tick=False)
    declare(allow_anonymous=True)
    for _ in range(50):
        shortcuts.record_read(visit(), article(0))
    assert Read.objects.count() == 5


def test_at_login_the_newer_feedback_wins(visit, declare, time_machine):
    declare(allow_anonymous=True)
    request, user, start = visit(), reader(100), timezone.now()
    steps = [
        lambda: shortcuts.record_read(request, article(3)),
        lambda: shortcuts.like(user, article(0)),
        lambda: shortcuts.dislike(request, article(0)),
        lambda: shortcuts.rate(request, article(1), 1),
        lambda: shortcuts.rate(user, article(1), 5),
        lambda: shortcuts.like(request, article(2)),
        lambda: shortcuts.record_read(user, article(3)),
    ]
    for minute, step in enumerate(steps):
        time_machine.move_to(start + timedelta(minutes=minute), tick=False)
        step()
    login(request, user)
    assert {row.item.pk: row.value for row in Like.objects.for_user(user)} == {0: -1, 2: 1}
    assert Rating.objects.get().value == 5
    assert abs(Read.objects.for_user(user).get().time - start) < timedelta(seconds=1)
    assert not ReaderKey.objects.filter(is_visitor=True).exists()
