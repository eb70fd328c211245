"""Predicted ratings: for one reader and item, or for many, a batch of readers at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from django.core.exceptions import ValidationError

from recommender.core.arrays import Floats, Ints, Mask, part
from recommender.core.codes import Kind
from recommender.core.data import Dataset, Histories
from recommender.core.lists import PREDICTOR, Lineup
from recommender.core.ratings.averages import Averages
from recommender.registry import Reader, Recommender
from recommender.registry.reader import Identity
from recommender.serving.current import current_stage
from recommender.serving.history import Audience, Past
from recommender.serving.traffic import named_strategy
from recommender.strategies import BASELINES, Strategy

READERS_PER_BATCH = 5000


def predict(recommender: Recommender, reader: Reader, key: str, strategy: str | None = None) -> float:
    """For a page, so a strategy that fails or is not built yet leaves it to another."""
    name, stage = named_strategy(recommender, strategy), current_stage(recommender)
    histories = Audience(stage, Past.read(recommender, [reader.identity])).histories
    asked = histories, np.zeros(1, np.int32), stage.index.rows([key])
    return float(stage.attempt(name, lambda each: stage.lineup.predict(each, *asked))[0])


class Batch(NamedTuple):
    pairs: Ints  # which of the pairs that were asked about
    ratings: Floats
    has_history: Mask


@dataclass(frozen=True, eq=False)
class Predictor:
    """Readers and items are positions in the lists that it was made with."""

    lineup: Lineup
    strategy: str
    item_rows: Ints  # -1 if unknown
    histories: Callable[[slice], Histories]
    step: float

    @classmethod
    def of_site(
        cls, recommender: Recommender, strategy: str | None, users: Sequence[str], items: Sequence[str]
    ) -> Self:
        """The active build with live histories. An empty key is nobody's."""
        name, stage = named_strategy(recommender, strategy), current_stage(recommender)
        if name not in stage.lineup.fitted:
            raise ValidationError(f"The strategy {name!r} is not built yet. Run recommender_rebuild.", code="strategy")

        def histories(readers: slice) -> Histories:
            identities = [Identity(False, key) if key else None for key in users[readers]]
            return Audience(stage, Past.read(recommender, identities)).histories

        return cls(stage.lineup, name, stage.index.rows(items), histories, float(recommender.rating_step))

    @classmethod
    def of_data(cls, data: Dataset, strategy: Strategy, reader_rows: Ints, item_rows: Ints, step: float) -> Self:
        methods = {"chosen": strategy, PREDICTOR: BASELINES[PREDICTOR]}
        lineup = Lineup(methods, {name: method.fit(data, {}) for name, method in methods.items()}, data.scene())
        everyone = data.histories(reader_rows)
        return cls(lineup, "chosen", item_rows, lambda some: everyone.take(np.arange(len(everyone))[some]), step)

    def batches(self, readers: Ints, items: Ints, rounded: bool = False) -> Iterator[Batch]:
        order = readers.argsort(kind="stable")
        sorted_readers = readers[order]
        for first in range(0, readers.max(initial=-1) + 1, READERS_PER_BATCH):
            start, end = sorted_readers.searchsorted(np.array([first, first + READERS_PER_BATCH], readers.dtype))
            pairs, positions = order[start:end], sorted_readers[start:end] - first
            histories = self.histories(slice(first, first + READERS_PER_BATCH))
            ratings = self.lineup.predict(self.strategy, histories, positions, self.item_rows[items[pairs]])
            has_history = np.bincount(histories.events.reader, minlength=len(histories))[positions] > 0
            yield Batch(pairs, self._rounded(ratings, histories) if rounded else ratings, has_history)

    def _rounded(self, ratings: Floats, histories: Histories) -> Floats:
        """To the nearest step of the scale, or to a like or a dislike. Halves go up."""
        averages = Averages(part("averages", self.lineup.fitted[PREDICTOR]), self.lineup.scene)
        if averages.kind(histories) == Kind.LIKE:
            return np.where(ratings < 0, -1.0, 1.0)
        low, high = self.lineup.scene.scale
        return np.minimum(low + np.floor((ratings - low) / self.step + 0.5) * self.step, high)
