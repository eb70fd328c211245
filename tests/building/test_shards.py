import signal
import uuid
from contextlib import contextmanager

import numpy as np
import pytest
import time_machine
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from scipy import sparse

from recommender import shortcuts, tasks
from recommender.building import shards, shards_store
from recommender.building.leases import Busy, lease
from recommender.building.shards_store import Job
from recommender.building.snapshot import take_snapshot
from recommender.building.trained import Trained
from recommender.core.data import Corpus, Document
from recommender.core.kernel import SIMILARITIES, blocks, neighbours, sharding, top_product
from recommender.core.shards import remake, spreading
from recommender.core.text import batches, fit_keywords
from recommender.core.text.counts import Counts
from recommender.core.text.words import analyser
from recommender.models import Lease, Shard, ShardChunk
from recommender.strategies import Auto, ItemKNN
from tests.services import celery_client, celery_worker, redis_server, wait_for
from tests.site.models import Article
from tests.site.planted import plant

LABEL = "site.article"
work_on_one = Job.work_on_one


@pytest.fixture
def tiny_shards(monkeypatch):
    monkeypatch.setattr(sharding, "SHARD_WORK", 1000)
    monkeypatch.setattr(blocks, "SMALLEST_BLOCK", 1000)
    monkeypatch.setattr(batches, "SHARD_DOCUMENTS", 13)
    monkeypatch.setattr(shards_store, "CHUNK_BYTES", 1500)
    monkeypatch.setattr(shards, "MAX_OPEN_SHARDS", 4)
    monkeypatch.setattr(shards, "POLL_SECONDS", 0.02)


@pytest.fixture
def site(transactional_db, tiny_shards, settings, declare):
    settings.RECOMMENDER = {"SHARD_REBUILDS": True}
    plant()
    return declare(strategies={"auto": Auto(), "items": ItemKNN()})


@contextmanager
def broker(url="memory://"):
    with celery_client(url) as app:
        app.conf.result_backend = None
        yield


def as_bytes(arrays):
    return {name: (array.dtype, array.shape, array.tobytes()) for name, array in arrays.items()}


def as_arrays(found):
    return {"data": found.data, "indices": found.indices, "indptr": found.indptr, "shape": np.array(found.shape)}


def elsewhere(call):
    """What the call gives when remade steps do its shards, and how many shards there were."""
    results = []

    def runner(work, pieces):
        results.extend(map(remake(work.kind, work.shared), pieces))
        return iter(results)

    with spreading(runner):
        return call(), len(results)


def is_clean():
    return not (Shard.objects.exists() or ShardChunk.objects.exists())


def assert_sharding_changes_nothing(site):
    with time_machine.travel(timezone.now(), tick=False):
        together, alone = take_snapshot(site), take_snapshot(site)
    with lease("test") as held, shards.sharded(LABEL, held):
        trained = Trained.fit(together, site.all_strategies())
    assert is_clean()
    assert as_bytes(trained.arrays()) == as_bytes(Trained.fit(alone, site.all_strategies()).arrays())


@pytest.fixture
def instead_of_working(monkeypatch):
    """Runs a function of the job and its step whenever the rebuild would look for a shard of its own."""

    def patch(function):
        def replacement(job, step):
            with monkeypatch.context() as inner:
                inner.setattr(Job, "work_on_one", work_on_one)
                return function(job, step)

        monkeypatch.setattr(Job, "work_on_one", replacement)

    return patch


def matrix(ones=False):
    rng = np.random.default_rng(0)
    return sparse.csr_array(rng.integers(1, 2 if ones else 6, (90, 70)) * (rng.random((90, 70)) < 0.2))


@pytest.mark.parametrize("similarity", SIMILARITIES)
@pytest.mark.parametrize(("ones", "shrink", "rows"), [(False, 0, None), (True, 2.5, range(7, 80))])
def test_neighbours_in_shards_are_the_same_bits(tiny_shards, similarity, ones, shrink, rows):
    def call():
        return as_bytes(as_arrays(neighbours(matrix(ones), 5, similarity=similarity, shrink=shrink, rows=rows)))

    found, count = elsewhere(call)
    assert count > 5
    assert found == call()


def test_a_product_in_shards_is_the_same_bits(tiny_shards):
    def call():
        scales = {"row_scale": np.linspace(1, 2, 90), "column_scale": np.linspace(3, 1, 90)}
        return as_bytes(as_arrays(top_product(matrix(), matrix(True).T, 10**30, skip_diagonal=True, **scales)))

    found, count = elsewhere(call)
    assert count > 5
    assert found == call()


def test_text_in_shards_is_counted_as_if_in_one_piece(tiny_shards):
    texts = ["Häuser und Gärten", "", "lone \ud83d \ud83d\ude00 halves\0", '<p>"東京の天気"</p>', "Running runs"]
    documents = [Document((texts[n % 5], f"word{n % 17} WORD{n % 7}"), (f"tag {n % 3}",)) for n in range(50)]
    arrays, count = elsewhere(lambda: fit_keywords(Corpus.of(documents, ("de", "en"))))
    whole = Counts.of(map(analyser(("de", "en")).analyse, documents))
    assert count == 4
    assert as_bytes({f"counts/{name}": getattr(whole, name) for name in Counts.__slots__}).items() <= (
        as_bytes(arrays).items()
    )


def test_small_calls_stay_local():
    assert elsewhere(lambda: neighbours(matrix(), 5))[1] == 0
    assert elsewhere(lambda: fit_keywords(Corpus.of([Document(("some words",))] * 100)))[1] == 0


def test_a_host_with_another_stemmer_refuses():
    with pytest.raises(RuntimeError, match="by version old"):
        remake("analysis", {"version": np.array("old")})


def test_a_rebuild_that_nobody_helps_does_every_shard(site, instead_of_working):
    kinds = set()
    instead_of_working(lambda job, step: kinds.add(job.kind) or job.work_on_one(step))
    with broker():
        assert_sharding_changes_nothing(site)
    assert kinds == {"analysis", "neighbours", "product"}


def test_a_message_may_come_twice_or_late(site, instead_of_working):
    deliveries = []
    instead_of_working(lambda job, _: deliveries.append([job, *(tasks.work_on_shards(str(job.id)) for _ in "ab")]))
    with broker():
        assert_sharding_changes_nothing(site)
    assert deliveries
    for job, first, second in deliveries:
        assert (first > 0, second, tasks.work_on_shards(str(job.id))) == (True, 0, 0)
    assert is_clean()


@pytest.mark.parametrize("run_is_over", [False, True])
def test_a_worker_that_was_taken_for_dead_stores_nothing(db, run_is_over):
    job = Job(LABEL, uuid.uuid4(), "analysis")
    job.add(0, {})

    def slow(_):
        Lease.objects.update(expires=0)
        assert job.work_on_one(lambda _: {"by": np.array("the second")})
        if run_is_over:
            shards_store.discard(Q(job=job.id))
        return {"by": np.array("the first")}

    assert job.work_on_one(slow)
    assert is_clean() if run_is_over else job.collect(0) == {"by": "the second"}


def test_a_worker_of_another_release_leaves_the_shard_to_the_rebuild(site, instead_of_working, monkeypatch):
    def refuse(job, step):
        with monkeypatch.context() as worker, pytest.raises(RuntimeError, match=r"and this worker 0\.0"):
            worker.setattr(shards_store, "version", lambda _: "0.0")
            tasks.work_on_shards(str(job.id))
        assert job.work_on_one(step)

    instead_of_working(refuse)
    with broker():
        assert_sharding_changes_nothing(site)


def test_a_failed_rebuild_leaves_no_shard(site, instead_of_working):
    instead_of_working(lambda job, _: job.work_on_one(lambda _: 1 / 0))
    with broker(), pytest.raises(ZeroDivisionError):
        shortcuts.rebuild(Article)
    assert is_clean()


def test_a_rebuild_that_was_taken_over_steps_aside_and_spares_its_successor(site, instead_of_working):
    successor = Job(LABEL, uuid.uuid4(), "analysis")

    def take_over(*_):
        Lease.objects.update(holder=uuid.uuid4())
        shards_store.discard(Q(label=LABEL))
        successor.add(0, {})

    instead_of_working(take_over)
    with broker(), pytest.raises(Busy):
        assert_sharding_changes_nothing(site)
    assert Shard.objects.get().job == successor.id


def test_the_next_rebuild_clears_what_a_killed_one_left_even_with_sharding_off(planted, tiny_shards, monkeypatch):
    for label in (LABEL, "site.book"):
        job = Job(label, uuid.uuid4(), "product")
        job.share({"histories": np.arange(1000)})
        job.add(0, {})
    Lease.objects.create(name=f"shard 0 of {job.id}", holder=uuid.uuid4(), expires=1)
    monkeypatch.delattr(Job, "share")
    with broker():
        assert shortcuts.rebuild(Article)
    assert {row.label for row in [*Shard.objects.all(), *ShardChunk.objects.all()]} == {"site.book"}
    assert not Lease.objects.filter(name__startswith="shard").exists()


def test_a_rebuild_that_workers_cannot_help_says_so(site, caplog, monkeypatch):
    monkeypatch.delattr(Job, "share")
    with broker(), transaction.atomic():
        assert shortcuts.rebuild(Article)
    assert "transaction" in caplog.text
    with broker(None):
        assert shortcuts.rebuild(Article)
    assert "needs a Celery app with a broker" in caplog.text


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_hung_broker_does_not_hold_up_the_rebuild(site, fate):
    with redis_server() as redis, broker(redis.url):
        redis.signal(fate)
        assert_sharding_changes_nothing(site)


def test_two_workers_share_a_rebuild_and_one_is_killed_in_mid_shard(site, instead_of_working, monkeypatch):
    monkeypatch.setattr(shards, "MAX_OPEN_SHARDS", 64)
    taken_over = []

    def watch(job, step):
        """Leave every shard to the workers, but the one that the doomed worker holds."""
        if not taken_over:
            wait_for(lambda: "stalled in a shard" in doomed.output(), "the doomed worker's shard")
            healthy.signal(signal.SIGCONT)
            wait_for(lambda: job.shards.filter(done=False).count() == 1, "the healthy worker")
            doomed.signal()
            assert not job.work_on_one(step), "the dead worker's lease still stands"
            Lease.objects.filter(name__startswith="shard").update(expires=0)  # two minutes pass
            taken_over.append(job)
            job.work_on_one(step)
        wait_for(lambda: not job.shards.filter(done=False).exists(), "the healthy worker")

    instead_of_working(watch)
    with (
        redis_server() as redis,
        broker(redis.url),
        celery_worker(redis.url, setup="tests.building.stalling") as doomed,
        celery_worker(redis.url) as healthy,
    ):
        healthy.signal(signal.SIGSTOP)  # until the other has a shard
        assert_sharding_changes_nothing(site)
    assert taken_over
