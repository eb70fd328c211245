"""Each process's current stage for each model, and when it is renewed."""

import threading
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from django.db import connections

from recommender import clock
from recommender.building import storage
from recommender.building.snapshot import blank_snapshot
from recommender.building.trained import Trained
from recommender.models import Build, Catalogue
from recommender.models.base import savepoints
from recommender.registry import Recommender
from recommender.serving.changes import pending
from recommender.serving.faults import report_fault
from recommender.serving.stage import Stage
from recommender.strategies import BASELINES

# How often a process asks whether another has activated a build or changed a rule.
POLL_SECONDS = 1.0
# A stage lives this many times as long as it took to gather, so gathering takes 2% of a process's time at most.
LIFETIME_FACTOR = 50
LONGEST_LIFETIME = 30.0
# A larger build is fetched in the background, while the one before it serves.
QUICK_LOAD_BYTES = 4_000_000


class Keeper:
    def __init__(self, recommender: Recommender) -> None:
        self.recommender, self.changes = recommender, pending[recommender.label]
        self.lock = threading.RLock()
        self.stage: Stage | None = None
        self.polled_at = self.lifetime = self.failed_at = 0.0
        self.rule_changes = 0
        self.blank: Trained | None = None
        self.loaded: Trained | None = None
        self.token: uuid.UUID | None = None  # of the last build that was loaded, or tried
        self.loading: tuple[uuid.UUID, Future[Trained]] | None = None

    def current(self) -> Stage:
        stage, now = self.stage, clock.now()
        is_outdated = self.changes.everything or bool(self.changes.saved)
        if stage and not is_outdated and abs(now - self.polled_at) < POLL_SECONDS:
            return stage
        # While one thread renews a recent stage, the others go on using it.
        is_usable = stage is not None and not is_outdated and abs(now - stage.news.now) < 2 * LONGEST_LIFETIME
        if self.lock.acquire(blocking=not is_usable):
            try:
                stage = self.stage = self._renew(now)
            finally:
                self.lock.release()
        assert stage is not None
        return stage

    def _renew(self, now: float) -> Stage:
        stage, is_urgent, self.changes.everything = self.stage, self.changes.everything, False
        saved = [self.changes.saved.popleft() for _ in range(len(self.changes.saved))]
        state = Catalogue.objects.filter(label=self.recommender.label).values_list("active__token", "rule_changes")
        token, rule_changes = next(iter(state), (None, 0))
        trained = self._trained(token, now, may_wait=is_urgent or stage is None)
        is_same = stage and stage.trained is trained and rule_changes == self.rule_changes
        if not (stage and is_same and abs(now - stage.news.now) < self.lifetime) or is_urgent or _is_news(stage, saved):
            began = time.perf_counter()
            stage = Stage.gather(self.recommender, trained, stage, saved)
            stage.attempt(next(iter(self.recommender.strategies)), stage.lineup.scorer)
            self.lifetime = min(LIFETIME_FACTOR * (time.perf_counter() - began), LONGEST_LIFETIME)
        self.polled_at, self.rule_changes = now, rule_changes
        return stage

    def _trained(self, token: uuid.UUID | None, now: float, may_wait: bool) -> Trained:
        should_retry = self.failed_at and (may_wait or abs(now - self.failed_at) > LONGEST_LIFETIME)
        if token is None:
            self.loaded = self.token = None
        elif token != self.token or should_retry:
            try:
                with savepoints():
                    if loaded := self._load(token, may_wait or self.loaded is None):
                        self.loaded, self.token, self.failed_at = loaded, token, 0.0
            except Exception:
                self.token, self.failed_at = token, now
                report_fault(self.recommender.label, "The active build cannot be loaded, so lists do without it.")
        strategies = self.recommender.all_strategies()
        needed = [next(iter(strategies)), *BASELINES]
        if self.loaded and all(self.loaded.arrays_of(strategies[name]) is not None for name in needed):
            return self.loaded
        self.blank = self.blank or _untrained(self.recommender)
        return self.blank

    def _load(self, token: uuid.UUID, may_wait: bool) -> Trained | None:
        if self.loading and self.loading[0] == token:
            if not (may_wait or self.loading[1].done()):
                return None
            (_, future), self.loading = self.loading, None
            return future.result()
        build = Build.objects.get(token=token)
        if may_wait or build.size <= QUICK_LOAD_BYTES:
            return _open(build)
        background = ThreadPoolExecutor(1)
        self.loading = token, background.submit(_open, build)
        background.submit(connections.close_all)
        background.shutdown(wait=False)
        return None


_keepers: dict[str, Keeper] = {}


def current_stage(recommender: Recommender) -> Stage:
    keeper = _keepers.get(recommender.label)
    if keeper is None or keeper.recommender is not recommender:
        keeper = _keepers[recommender.label] = Keeper(recommender)
    return keeper.current()


def knowing(stage: Stage, keys: Sequence[str]) -> Stage:
    """This stage, or one that also knows these items, which then serves the next lists too."""
    if not keys:
        return stage
    wider, keeper = stage.including(keys), _keepers[stage.recommender.label]
    if keeper.stage is stage:
        keeper.stage = wider
    return wider


def _is_news(stage: Stage, saved: Sequence[str]) -> bool:
    """Saving an item that the build lists changes nothing until the next rebuild."""
    rows = stage.trained.directory.rows(saved)
    return bool((rows < 0).any() or not stage.lineup.scene.listed[rows].all())


def _open(build: Build) -> Trained:
    return Trained.from_arrays(storage.load(build, partial(report_fault, build.label)), build.strategies)


def _untrained(recommender: Recommender) -> Trained:
    snapshot = blank_snapshot(recommender)
    try:
        return Trained.fit(snapshot, recommender.all_strategies())
    except Exception:
        report_fault(recommender.label, "A strategy cannot start without data.")
        return Trained.fit(snapshot, BASELINES)
