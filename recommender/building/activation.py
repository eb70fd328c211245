"""Choosing the build that serves, and letting the others go."""

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.dispatch import Signal

from recommender.conf import options
from recommender.keys import batched
from recommender.models import Build, BuildChunk, Catalogue
from recommender.models.base import write_transaction

# Lines of history that are kept for each model, after their arrays are gone.
HISTORY_LENGTH = 500
CHUNKS_PER_DELETE = 8  # few enough that readers' writes get their turn on SQLite

#: Sent with `label`, so that this process serves the build at once.
build_activated = Signal()


def active_build(label: str) -> Build | None:
    return Build.objects.filter(pk__in=Catalogue.objects.filter(label=label).values("active")).first()


def stored_builds(label: str) -> QuerySet[Build]:
    """The builds that can be activated, newest first."""
    return Build.objects.filter(label=label, state__in=[Build.State.READY, Build.State.REJECTED]).order_by("-pk")


def activate(build: Build) -> None:
    """Serve this build: a new one, an older one, or one that failed its checks."""
    with write_transaction():
        # The catalogue's row is locked first, as in `prune`, so that the two take turns.
        Catalogue.objects.filter(label=build.label).update(
            active=build, rebuild_error="", serving_error="", serving_error_at=None
        )
        if not stored_builds(build.label).filter(pk=build.pk).update(state=Build.State.READY):
            raise ValidationError(f"The arrays of {build} are no longer stored.", code="pruned")
    build.state = Build.State.READY
    build_activated.send(None, label=build.label)


def prune(label: str) -> None:
    """Keep the active build, the newest few, and the last one if it was rejected. Call it under the rebuild's lease."""
    with write_transaction():
        catalogue = Catalogue.objects.select_for_update().get(label=label)
        stored = list(stored_builds(label).defer("layout"))
        ready = [build for build in stored if build.state == Build.State.READY]
        # A build from before an erasure holds that reader.
        kept = [
            build.pk for build in stored[:1] + ready[: options().KEEP_BUILDS] if build.erasures == catalogue.erasures
        ]
        doomed = [build.pk for build in stored if build.pk not in (*kept, catalogue.active_id)]
        Build.objects.filter(pk__in=doomed).update(state=Build.State.PRUNED, layout={})
    # A newer one that is being written belongs to a rebuild that has taken over from this one.
    builds = Build.objects.filter(label=label, pk__lte=stored[0].pk)
    dead = builds.filter(state__in=[Build.State.PRUNED, Build.State.WRITING])
    chunks = list(BuildChunk.objects.filter(build__in=dead).values_list("pk", flat=True))
    for some in batched(chunks, CHUNKS_PER_DELETE):
        BuildChunk.objects.filter(pk__in=some).delete()
    builds.filter(state=Build.State.WRITING).delete()
    for oldest in builds.order_by("-pk").values_list("pk", flat=True)[HISTORY_LENGTH : HISTORY_LENGTH + 1]:
        dead.filter(pk__lte=oldest).delete()
