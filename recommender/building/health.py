"""How a model's builds are doing, for the dashboard and for monitoring."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from recommender.building.leases import is_running
from recommender.models import Build, Catalogue
from recommender.registry import Recommender

DEFAULT_MAX_AGE = timedelta(hours=26)


@dataclass(frozen=True)
class Health:
    active: Build | None
    is_rebuilding: bool
    rebuild_error: str
    serving_error: str
    unbuilt: list[str]  # strategies that were added or changed since the active build

    @property
    def age(self) -> timedelta | None:
        return timezone.now() - self.active.started if self.active else None

    def problems(self, max_age: timedelta = DEFAULT_MAX_AGE) -> list[str]:
        found = [self.rebuild_error, self.serving_error]
        if self.age is None:
            found.append("There is no build yet.")
        elif self.age > max_age:
            found.append(f"The active build is stale: it is {self.age / timedelta(hours=1):.1f} hours old.")
        if self.unbuilt:
            found.append(f"These strategies changed, and wait for a rebuild: {', '.join(self.unbuilt)}.")
        return list(filter(None, found))


def health_of(recommender: Recommender) -> Health:
    catalogue = Catalogue.objects.filter(label=recommender.label).select_related("active").first() or Catalogue()
    active, running = catalogue.active, is_running(f"rebuild of {recommender.label}")
    error = "" if running and catalogue.rebuild_error == Catalogue.UNFINISHED else catalogue.rebuild_error
    strategies = recommender.all_strategies().items()
    unbuilt = [name for name, each in strategies if active and repr(each) not in active.strategies.values()]
    return Health(active, running, error, catalogue.serving_error, unbuilt)
