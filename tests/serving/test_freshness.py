"""What other processes change, this one finds within seconds."""

from datetime import timedelta

import pytest
from django.utils import timezone

from recommender import shortcuts
from recommender.registry import get_recommender
from recommender.serving import changes, current
from tests.services import wait_for
from tests.site.models import Article
from tests.site.planted import article, listed, plant, reader


@pytest.fixture
def wait(time_machine):
    time_machine.move_to(timezone.now(), tick=False)
    return lambda seconds: time_machine.shift(timedelta(seconds=seconds))


def served_build():
    return current.current_stage(get_recommender(Article)).trained.built_at


def rebuild_elsewhere():
    shortcuts.rebuild(Article)
    changes.pending["site.article"].everything = False
    return timezone.now().timestamp()


def test_a_new_build_is_picked_up(built, wait):
    old = served_build()
    new = rebuild_elsewhere()
    assert served_build() == old
    wait(2)
    assert served_build() == new != old


def test_a_large_build_loads_while_the_old_one_serves(transactional_db, wait, monkeypatch):
    monkeypatch.setattr(current, "QUICK_LOAD_BYTES", 0)
    plant()
    shortcuts.rebuild(Article)
    old = served_build()
    wait(2)
    new = rebuild_elsewhere()
    assert served_build() == old
    wait_for(lambda: wait(2) or served_build() == new, "the new build")
    assert len(listed(reader(0))) == 5


def test_trend_is_at_most_a_minute_old(built, wait):
    last = listed(None, 60, strategy="trending")[-1]
    for pk in range(100, 130):
        shortcuts.record_read(reader(pk), article(last))
    wait(60)
    assert listed(None, 1, strategy="trending") == [last]


def test_one_account_counts_once_and_anonymous_reads_are_damped(db, wait):
    Article.objects.bulk_create(Article(pk=pk) for pk in range(4))
    shortcuts.rebuild(Article)
    for write in (shortcuts.record_read, shortcuts.like, lambda who, item: shortcuts.rate(who, item, 5)):
        write(reader(0), article(0))
    for pk in (1, 2):
        shortcuts.record_read(reader(pk), article(1))
    for _ in range(36):
        shortcuts.record_read(None, article(2))
    for _ in range(3):
        wait(3600)
        assert listed(None, strategy="trending") == [1, 2, 0, 3]
        shortcuts.rebuild(Article)


def test_a_scheduled_item_appears_on_time(built, wait):
    Article.objects.create(pk=500, published=timezone.now() + timedelta(hours=1))
    assert listed(None, 1, strategy="newest") != [500]
    wait(3601)
    assert listed(None, 1, strategy="newest") == [500]
