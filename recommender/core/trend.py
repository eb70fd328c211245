"""How much attention each item has had lately, at any time scale."""

from collections.abc import Sequence

import numpy as np

from recommender.core.arrays import Floats, Ints, locate
from recommender.core.data import Dataset, Log, Scene

# Anyone can repeat a read that has no session, so n of them count as this times the square root of n.
ANONYMOUS_WEIGHT = 0.25


def fit_trend(data: Dataset, half_lives: Sequence[float]) -> Floats:
    """Decayed counts as of `data.now`, of accounts and of anonymous reads: 2 x half-lives x items."""
    logs = data.interest, data.anonymous
    return _counts(logs, [log.item for log in logs], data.n_items, half_lives, data.now)


class Trend:
    """The fitted counts brought up to `scene.now`, at a cost that follows the feedback since the build."""

    def __init__(self, fitted: Floats, half_lives: Sequence[float], scene: Scene) -> None:
        logs = scene.recent.interest(scene.scale), scene.recent_anonymous
        self.touched, places = np.unique(np.concatenate([log.item for log in logs]), return_inverse=True)
        self._recent = _counts(logs, np.split(places, [len(logs[0])]), len(self.touched), half_lives, scene.now)
        self._fitted = fitted
        self._fading = np.exp2(-max(scene.now - scene.built_at, 0) / np.array(half_lives))[:, None]

    def of(self, items: Ints) -> Floats:
        """Attention, as half-lives x items. An infinite half-life gives popularity."""
        built = self._fitted.shape[2]
        if built:
            counts = self._fitted.take(items, axis=2, mode="clip") * (self._fading * (items < built))
        else:
            counts = np.zeros((2, len(self._fading), len(items)))
        if len(self.touched):
            places = locate(self.touched, items)
            counts += self._recent.take(places, axis=2) * (places >= 0)
        attention: Floats = counts[0] + ANONYMOUS_WEIGHT * np.sqrt(counts[1])
        return attention


def live_trend(fitted: Floats, half_lives: Sequence[float], scene: Scene) -> Floats:
    """The attention of every item of the scene: half-lives x items."""
    return Trend(fitted, half_lives, scene).of(np.arange(scene.n_items))


def _counts(logs: Sequence[Log], places: Sequence[Ints], size: int, half_lives: Sequence[float], now: float) -> Floats:
    """`logs` has the accounts' events, which count once each, then the anonymous reads, which carry their number."""
    counts = np.zeros((2, len(half_lives), size), np.float32)
    for source, (log, numbers) in enumerate([(logs[0], np.ones(len(logs[0]))), (logs[1], logs[1].value)]):
        age, dated = np.maximum(now - log.time, 0), log.time != 0
        for at, half_life in enumerate(half_lives):
            counted = slice(None) if np.isinf(half_life) else dated & (age < 30 * half_life)
            weights = numbers[counted] * np.exp2(-age[counted] / half_life)
            counts[source, at] = np.bincount(places[source][counted], weights, size)
    return counts
