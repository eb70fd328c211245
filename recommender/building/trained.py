"""What a build holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from recommender.building.directory import Directory
from recommender.building.snapshot import Snapshot
from recommender.core.arrays import Arrays, Ints, Mask, locate, nest, part, run_starts
from recommender.core.data import Log
from recommender.strategies import Strategy


@dataclass(frozen=True, eq=False)
class Trained:
    directory: Directory
    touched: Ints  # sorted: a reader times the number of items, plus an item, for each pair that the build has seen
    built_at: float
    last_feedback_id: int
    first_open_hour: int
    fitted: Mapping[str, Arrays]
    settings: Mapping[str, str]  # each strategy's repr

    @classmethod
    def fit(cls, snapshot: Snapshot, strategies: Mapping[str, Strategy], previous: Trained | None = None) -> Self:
        data = snapshot.data
        pairs: Any = data.log.reader.astype(np.uint32 if (data.n_readers + 1) * data.n_items < 2**32 else np.int64)
        pairs *= data.n_items
        pairs += data.log.item.view(np.uint32)
        pairs.sort()
        return cls(
            directory=snapshot.directory,
            touched=pairs[run_starts(pairs)],
            built_at=data.now,
            last_feedback_id=snapshot.last_feedback_id,
            first_open_hour=snapshot.first_open_hour,
            fitted={
                name: strategy.fit(data, (previous and previous.arrays_of(strategy)) or {})
                for name, strategy in strategies.items()
            },
            settings={name: repr(strategy) for name, strategy in strategies.items()},
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays, settings: Mapping[str, str]) -> Self:
        return cls(
            directory=Directory(**part("directory", arrays)),
            touched=arrays["touched"],
            built_at=float(arrays["built_at"]),
            last_feedback_id=int(arrays["last_feedback_id"]),
            first_open_hour=int(arrays["first_open_hour"]),
            fitted={name: part(f"strategies/{name}", arrays) for name in settings},
            settings=settings,
        )

    def arrays(self) -> Arrays:
        arrays = nest("directory", self.directory.arrays())
        for name in ("touched", "built_at", "last_feedback_id", "first_open_hour"):
            arrays[name] = np.asarray(getattr(self, name))
        for name, fitted in self.fitted.items():
            arrays |= nest(f"strategies/{name}", {key: np.asarray(array) for key, array in fitted.items()})
        return arrays

    def arrays_of(self, strategy: Strategy) -> Arrays | None:
        """What was fitted with these very settings, under whichever name."""
        return next((self.fitted[name] for name, settings in self.settings.items() if settings == repr(strategy)), None)

    def items_of(self, reader: int) -> Ints:
        first = reader * self.directory.n_items
        start, end = self.touched.searchsorted(np.array([first, first + self.directory.n_items], self.touched.dtype))
        return (self.touched[start:end] - first).astype(np.int32)

    def has_seen(self, log: Log) -> Mask:
        """For each event, whether the build knows that reader to have met that item."""
        n_readers, n_items = self.directory.n_readers, self.directory.n_items
        pairs = (log.reader.astype(np.int64) * n_items + log.item).astype(self.touched.dtype)
        seen: Mask = (log.reader < n_readers) & (log.item < n_items) & (locate(self.touched, pairs) >= 0)
        return seen
