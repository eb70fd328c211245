from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from recommender import shortcuts
from recommender.models import Catalogue, Rule
from recommender.registry import as_reader, get_recommender
from recommender.serving.lists import Ask, serve
from tests.site.models import Article, Tag
from tests.site.planted import article, listed, pks, reader

pytestmark = pytest.mark.usefixtures("built")
MUSIC = range(2, 60, 3)  # reader 0 gardens


def rule(action, key="", **more):
    return Rule.objects.create(label="site.article", action=action, key=str(key), **more)


def tag(keys, name="Jazz"):
    Tag.objects.create(name=name).article_set.set(list(keys))


def test_pins_lead_at_once_newest_first_and_say_so():
    before = listed(reader(0))
    rule("pin", 2)
    last = rule("pin", 5)
    entries = shortcuts.recommend(reader(0), Article, 5)
    assert pks(entries) == [5, 2, *before[:3]]
    assert [entry.reason.code == "pinned" for entry in entries] == [True, True, False, False, False]
    assert [entry.score for entry in entries] == sorted((entry.score for entry in entries), reverse=True)
    assert listed(reader(0), 1) == listed(None, 1) == pks(shortcuts.similar(article(0), 1)) == [5]
    last.delete()
    assert listed(reader(0), 1) == [2]


def test_a_pin_is_not_listed_twice_or_on_its_own_page_or_to_who_has_read_it():
    before = listed(reader(0))
    rule("pin", before[2])
    assert listed(reader(0)) == [before[2], *before[:2], *before[3:]]
    assert before[2] not in pks(shortcuts.similar(article(before[2]), 59))
    shortcuts.record_read(reader(0), article(before[2]))
    assert before[2] not in listed(reader(0))


@pytest.mark.parametrize("action", ["pin", "boost"])
def test_rules_never_override_visibility_or_a_lists_own_limits(declare, action):
    declare(restrict=lambda self, items, reader: items.exclude(pk=5))
    Article.objects.filter(pk=2).update(is_draft=True)
    for key in 2, 5, 8, 11:
        rule(action, key, strength=20)
    found = listed(reader(0), 10, exclude=[8], within=Article.objects.exclude(pk=11))
    assert len(found) == 10
    assert not {2, 5, 8, 11} & set(found)


def test_a_pinned_tag_leads_with_each_readers_best_item_of_it():
    tag(range(30))
    best = {pk: listed(reader(pk), 1, within=Article.objects.filter(pk__lt=30)) for pk in range(3)}
    rule("pin", tag="jazz")
    for pk in range(3):
        entries = shortcuts.recommend(reader(pk), Article, 5)
        assert [entry.item.pk for entry in entries if entry.reason.code == "pinned"] == best[pk] == pks(entries)[:1]


def test_a_pinned_tag_finds_its_one_published_item():
    tag(range(1, 60))
    last = listed(reader(0), 60)[-1]
    Article.objects.filter(pk__gt=0).exclude(pk=last).update(is_draft=True)
    Article.objects.bulk_create(Article(pk=pk, published=timezone.now()) for pk in range(100, 120))
    rule("pin", tag="Jazz")
    assert listed(reader(0), 1) == [last]
    Article.objects.filter(pk=last).update(is_draft=True)
    assert len(listed(reader(0))) == 5


@pytest.mark.parametrize("by_tag", [False, True])
def test_a_boost_divides_an_items_place_by_its_strength(by_tag):
    before = listed(reader(0), 30, strategy="popular")
    tag([before[19]])
    rule("boost", tag="Jazz") if by_tag else rule("boost", before[19])
    assert listed(reader(0), 5, strategy="popular") == [*before[:3], before[19], before[3]]


def test_blocks_leave_a_full_list_and_beat_a_pin():
    first = listed(reader(2))[0]
    rule("block", first)
    assert first not in listed(reader(2))
    tag(MUSIC)
    rule("block", tag="Jazz")
    rule("pin", 2)
    for found in listed(reader(2)), listed(None), pks(shortcuts.similar(article(5), 5)):
        assert len(found) == 5
        assert not set(MUSIC) & set(found)
    assert len(listed(None, 60)) == 40


def test_a_blocked_tag_covers_an_article_tagged_later_within_half_a_minute(time_machine):
    rule("block", tag="Jazz")
    fresh = Article.objects.create(pk=100, published=timezone.now())
    assert listed(None, 1, strategy="newest") == [100]
    fresh.tags.create(name="Jazz")
    time_machine.move_to(timezone.now() + timedelta(seconds=31))
    assert 100 not in listed(None, strategy="newest")


def test_a_rule_holds_for_its_period(time_machine):
    starts = timezone.now() + timedelta(hours=1)
    rule("pin", 2, starts=starts, ends=starts + timedelta(hours=1))
    leads = []
    for seconds in -1, 0, 3599, 3600:
        time_machine.move_to(starts.replace(microsecond=0) + timedelta(seconds=seconds, microseconds=999_999), False)
        leads.append(listed(reader(0), 1) == [2])
    assert leads == [False, True, True, False]


def test_a_rule_holds_in_pages_letters_or_both():
    rule("pin", 2, in_letters=False)
    rule("pin", 5, in_pages=False)
    rule("pin", 8)
    for medium, pinned in ("pages", [8, 2]), ("letters", [8, 5]):
        entries = serve(get_recommender(Article), as_reader(reader(0)), Ask(5, medium=medium))
        assert [entry.item.pk for entry in entries if entry.reason.code == "pinned"] == pinned


def test_another_process_sees_a_new_rule_within_a_second(time_machine):
    rule("boost", 8)
    listed(reader(0))
    Rule.objects.bulk_create([Rule(label="site.article", action="pin", key="2")])
    Catalogue.objects.update(rule_changes=F("rule_changes") + 1)
    time_machine.move_to(timezone.now() + timedelta(seconds=1.01))
    assert listed(reader(0), 1) == [2]


def test_a_batch_is_steered_as_single_lists_are():
    tag(range(10))
    rule("pin", tag="Jazz")
    rule("boost", 30)
    rule("block", 31)
    for user, entries in shortcuts.recommend_many([reader(pk) for pk in range(6)], Article, 5):
        assert pks(entries) == listed(user)
