from dataclasses import dataclass
from datetime import timedelta
from io import StringIO

import numpy as np
import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from django.db.backends.signals import connection_created
from django.utils import timezone

from recommender import shortcuts
from recommender.building import columns, items, snapshot
from recommender.building.activation import activate, active_build, stored_builds
from recommender.building.health import health_of
from recommender.building.leases import lease
from recommender.core.text.markup import plain_text
from recommender.models import BuildChunk, Feedback, ReaderKey
from recommender.registry import get_recommender
from recommender.signals import build_finished
from recommender.strategies import Auto, ItemKNN, Newest
from tests.site.models import Article, Tag
from tests.site.planted import article, listed, plant, reader

LABEL = "site.article"


def command(*words):
    out = StringIO()
    call_command(*words, stdout=out)
    return out.getvalue()


@dataclass(frozen=True)
class Scripted(Newest):
    """Its fit does what the test says."""

    action = None

    def fit(self, data, previous):
        return type(self).action() if data.n_items else {}


@pytest.fixture
def while_fitting(declare, monkeypatch):
    def arrange(action):
        monkeypatch.setattr(Scripted, "action", action)
        declare(strategies={"auto": Auto(), "scripted": Scripted()})

    return arrange


def test_the_command_reports_and_the_signal_fires(planted):
    heard = []

    def listen(sender, build, activated, **_):
        heard.append((sender, build, activated))

    build_finished.connect(listen)
    assert "60 items, 60 readers and 480 likes" in command("recommender_rebuild", "site.Article")
    assert heard == [(Article, active_build(LABEL), True)]
    with pytest.raises(CommandError, match="not registered"):
        command("recommender_rebuild", "site.Tag")


def test_paging_reads_the_same_data(planted, monkeypatch):
    whole = snapshot.take_snapshot(get_recommender(Article)).data.log
    monkeypatch.setattr(columns, "ROWS_PER_QUERY", 7)
    paged = snapshot.take_snapshot(get_recommender(Article)).data.log
    assert len(whole) == 480 and all(map(np.array_equal, whole.columns(), paged.columns(), strict=True))


def test_other_connections_read_the_same_data_and_are_closed(transactional_db, monkeypatch):
    plant()
    ReaderKey.objects.create(pk=10**9, key="far from the others")
    whole = snapshot.take_snapshot(get_recommender(Article)).data.log
    opened = []

    def note(connection, **_):
        opened.append(connection)

    monkeypatch.setattr(columns, "ROWS_PER_QUERY", 100)
    connection_created.connect(note)
    paged = snapshot.take_snapshot(get_recommender(Article)).data.log
    assert len(whole) == 480 and all(map(np.array_equal, whole.columns(), paged.columns(), strict=True))
    assert len(opened) >= 5 and all(each.connection is None for each in opened)


def test_text_after_a_large_inlined_image_is_read(db):
    Article.objects.create(pk=1, body=f'<img src="data:image/png;base64,{"Ab+/" * 100_000}=">comet {"tail " * 100_000}')
    [document] = items.read_documents(get_recommender(Article), ["1"])
    assert len(document.fields[1]) == items.MAX_FIELD_CHARACTERS
    assert plain_text(document.fields[1]).split()[:2] == ["comet", "tail"]


def test_values_and_times_are_read_exactly(db, declare):
    declared = declare(rating_scale=(-100, 100), rating_step=0.01)
    for pk, rating in enumerate([-99.99, 0, 0.29, 100]):
        shortcuts.rate(reader(0), Article.objects.create(pk=pk), rating)
    Feedback.objects.filter(value=0).update(timestamp=-86400.5)
    stored = Feedback.objects.order_by("timestamp").values_list("value", "timestamp")
    log = snapshot.take_snapshot(declared).data.log
    assert list(zip(log.value, log.time, strict=True)) == [(np.float32(value), time) for value, time in stored]


def test_documents_follow_the_declaration(planted, declare):
    for name in "ba":
        Tag.objects.create(name=name).article_set.add(0)

    def first_document(**members):
        return next(snapshot.take_snapshot(declare(**members)).data.corpus.chunks())[0]

    assert first_document(text_fields=["title", "tags__name", "body"], tag_fields=["tags__name", "section"]) == (
        (article(0).title, "a\nb", article(0).body),
        ("a", "b", "garden"),
    )
    assert first_document(get_text=lambda self, item: item.section).fields == (article(0).title, "garden")


def test_old_builds_are_pruned_and_the_last_few_can_be_rolled_back_to(planted):
    builds = [shortcuts.rebuild(Article) for _ in range(5)]
    assert list(stored_builds(LABEL)) == builds[:1:-1]
    assert set(BuildChunk.objects.values_list("build", flat=True)) == {build.pk for build in builds[2:]}
    activate(builds[2])
    with pytest.raises(ValidationError, match="no longer stored"):
        activate(builds[0])
    assert active_build(LABEL) == builds[2] and len(listed(reader(0))) == 5


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (
            lambda: Feedback.objects.filter(pk__gt=Feedback.objects.earliest("pk").pk + 50).delete(),
            "feedback is missing",
        ),
        (lambda: Article.objects.update(is_draft=True), "No item is published"),
    ],
)
def test_a_doubtful_build_waits_to_be_forced(built, damage, named):
    damage()
    with pytest.raises(CommandError, match=named):
        command("recommender_rebuild", LABEL)
    with pytest.raises(CommandError, match=named):
        command("recommender_status", LABEL)
    assert active_build(LABEL) == built
    command("recommender_rebuild", LABEL, "--force")
    assert active_build(LABEL) != built and "Serving" in command("recommender_status", LABEL)


def test_numbers_that_are_not_finite_are_not_served(built, while_fitting):
    while_fitting(lambda: {"weights": np.array([np.nan])})
    assert "not finite" in shortcuts.rebuild(Article).problem
    assert active_build(LABEL) == built


def test_a_failure_is_raised_and_remembered(built, while_fitting):
    while_fitting(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        shortcuts.rebuild(Article)
    assert active_build(LABEL) == built
    assert "ZeroDivisionError" in health_of(get_recommender(Article)).rebuild_error


def test_a_second_rebuild_steps_aside_until_the_lease_expires(planted, time_machine):
    with lease(f"rebuild of {LABEL}"):
        assert "stepped aside" in command("recommender_rebuild", LABEL)
        assert shortcuts.rebuild(Article) is None and active_build(LABEL) is None
        time_machine.move_to(timezone.now() + timedelta(minutes=3))
        assert shortcuts.rebuild(Article) == active_build(LABEL) is not None


def test_a_slow_rebuild_cannot_replace_a_newer_build(planted, while_fitting, time_machine):
    newer = []

    def oversleep():
        Scripted.action = dict
        time_machine.move_to(timezone.now() + timedelta(minutes=3))
        newer.append(shortcuts.rebuild(Article))
        return {}

    while_fitting(oversleep)
    assert shortcuts.rebuild(Article) is None
    assert [active_build(LABEL)] == newer == list(stored_builds(LABEL))
    assert not health_of(get_recommender(Article)).problems()


def test_the_status_tells_of_a_missing_or_stale_build(planted, time_machine):
    with pytest.raises(CommandError, match="no build"):
        command("recommender_status", LABEL)
    shortcuts.rebuild(Article)
    time_machine.move_to(timezone.now() + timedelta(hours=3))
    assert "3.0 hours" in command("recommender_status", LABEL)
    with pytest.raises(CommandError, match="stale"):
        command("recommender_status", LABEL, "--max-age=2")


def test_lists_go_on_while_changed_strategies_wait_for_a_rebuild(built, declare):
    for strategies in ({"auto": Auto(), "items": ItemKNN()}, {"auto": Auto(variety=0.01), "items": ItemKNN()}):
        declared = declare(strategies=strategies)
        assert [pk % 3 for pk in listed(reader(1), 3)] == [1] * 3
        assert len(listed(reader(1), strategy="items")) == 5
        assert "items" in health_of(declared).unbuilt
