"""What tuning found, as it is kept from one build to the next."""

from typing import NamedTuple, Self

import numpy as np

from recommender.core.arrays import Arrays, nest, part
from recommender.core.auto.blend import Blend
from recommender.core.auto.settings import Settings
from recommender.core.auto.signals import SIGNALS
from recommender.core.data import DAY, Dataset

MIN_EVENTS = 1000  # with fewer, the priors serve
CHANGE = 0.25  # of the feedback, which calls for tuning again
SLOW_CHANGE, SLOW_PERIOD = 0.02, 30 * DAY  # and so does this much, after this long

# What was tuned for other signals or settings is of no use.
_LAYOUT = np.frombuffer(",".join([*Settings._fields, *(signal.name for signal in SIGNALS)]).encode(), np.uint8)


class Basis(NamedTuple):
    """The data that tuning saw."""

    events: float = 0
    dated_events: float = 0
    latest: float = 0
    has_text: float = 0

    @classmethod
    def of(cls, data: Dataset, has_text: bool) -> Self:
        times = data.log.time
        return cls(len(times), int(np.count_nonzero(times)), float(times.max(initial=0)), has_text)

    def is_outgrown_by(self, new: Basis, added: int) -> bool:
        """`added` counts the later events, since a site that forgets old reads changes without growing."""
        enough = SLOW_CHANGE if self.latest and new.latest - self.latest > SLOW_PERIOD else CHANGE
        return (
            max(abs(new.events - self.events), added) >= enough * self.events
            or new.dated_events - self.dated_events > max(self.dated_events, 5 * MIN_EVENTS)
            or new.has_text != self.has_text
        )


class Tuned(NamedTuple):
    settings: Settings
    blend: Blend
    basis: Basis

    @classmethod
    def load(cls, arrays: Arrays) -> Self:
        """The priors, if the arrays hold nothing of use."""
        if not np.array_equal(arrays.get("layout", ()), _LAYOUT):
            return cls(Settings(), Blend.linear(), Basis())
        blend = Blend(**{name: np.array(array) for name, array in part("blend", arrays).items()})
        return cls(Settings(*arrays["settings"].tolist()), blend, Basis(*arrays["basis"].tolist()))

    def arrays(self) -> Arrays:
        numbers = {"settings": np.array(self.settings, np.float64), "basis": np.array(self.basis, np.float64)}
        return {"layout": _LAYOUT, **numbers, **nest("blend", self.blend._asdict())}

    def brought_up_to(self, data: Dataset, has_text: bool) -> Tuned:
        """Tuned again if the data has changed enough."""
        priors, basis = Tuned.load({}), Basis.of(data, has_text)
        if len(data.interest) < MIN_EVENTS:
            return priors
        # What was tuned on a later log knows this one's future, as when an evaluation steps back in time.
        start = priors if self.basis.latest > max(data.now, basis.latest) else self
        if not start.basis.is_outgrown_by(basis, added=int(np.count_nonzero(data.log.time > start.basis.latest))):
            return start
        from recommender.core.auto.tuning import tune

        return Tuned(*tune(data, start.settings, start.blend), basis)
