"""Read, train, check, store, activate."""

import logging
import time
from contextlib import suppress

from django.db import Error, connections
from django.utils import timezone

from recommender.building import storage
from recommender.building.activation import activate, active_build, prune
from recommender.building.leases import Held, lease
from recommender.building.sanity import find_problem
from recommender.building.shards import sharded
from recommender.building.snapshot import replica_for, take_snapshot
from recommender.building.trained import Trained
from recommender.feedback.privacy import expire_reads
from recommender.models import Build, Catalogue
from recommender.models.base import own_database, write_transaction
from recommender.registry import Recommender
from recommender.signals import build_finished

logger = logging.getLogger(__name__)


def rebuild(recommender: Recommender, force: bool = False) -> Build:
    """The new build, which serves unless it failed its checks and `force` is off. Raises `Busy` beside another run."""
    catalogue = Catalogue.objects.filter(label=recommender.label)
    with lease(f"rebuild of {recommender.label}") as held:
        Catalogue.objects.bulk_create([Catalogue(label=recommender.label)], ignore_conflicts=True)
        # This stands if the process is killed, and is shown once the lease has expired.
        catalogue.update(rebuild_error=Catalogue.UNFINISHED)
        try:
            build = _train_and_store(recommender, held, force)
        except Exception as error:
            with suppress(Error):
                held.renew()
                catalogue.update(rebuild_error=f"{type(error).__name__}: {error}"[:2000])
            raise
        prune(recommender.label)
    build_finished.send_robust(recommender.model, build=build, activated=build.state == Build.State.READY)
    return build


def _train_and_store(recommender: Recommender, held: Held, force: bool) -> Build:
    label, began = recommender.label, time.perf_counter()
    build = Build(label=label, started=timezone.now(), format_version=storage.FORMAT_VERSION)
    # A replica that has yet to hear of an erasure still holds that reader.
    counts = Catalogue.objects.using(replica_for(Catalogue) or own_database()).filter(label=label)
    build.erasures = counts.values_list("erasures", flat=True).first() or 0
    active, expired = active_build(label), expire_reads(label)

    snapshot = take_snapshot(recommender)
    with sharded(label, held):
        trained = Trained.fit(snapshot, recommender.all_strategies(), _previous(active))
    data = snapshot.data
    build.n_items, build.n_readers, build.n_feedback = int(data.listed.sum()), data.n_readers, len(data.log)
    build.strategies, build.problem = trained.settings, find_problem(build, trained, active, expired)
    del snapshot, data

    _reconnect_if_dropped()
    held.renew()
    build.save()
    storage.store(build, trained.arrays())
    build.state = Build.State.REJECTED if build.problem else Build.State.READY
    build.seconds = time.perf_counter() - began
    with write_transaction():
        held.renew()
        build.save()
        if force or not build.problem:
            activate(build)
        else:
            logger.error("The new %s was not activated. %s", build, build.problem)
            Catalogue.objects.filter(label=label).update(rebuild_error=build.problem)
    return build


def _reconnect_if_dropped() -> None:
    """Servers and proxies close a connection that is idle, as this one is while the strategies train."""
    connection = connections[own_database()]
    if not connection.in_atomic_block and not connection.is_usable():
        connection.close()


def _previous(active: Build | None) -> Trained | None:
    try:
        return Trained.from_arrays(storage.load(active), active.strategies) if active else None
    except storage.UnreadableBuild as error:
        logger.warning("Training starts afresh. %s", error)
        return None
