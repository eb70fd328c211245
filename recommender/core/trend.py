"""How much attention each item has had lately, at any time scale."""

from collections.abc import Sequence

import numpy as np

from recommender.core.arrays import Floats
from recommender.core.data import Dataset, Log, Scene

# Anyone can repeat a read that has no session, so n of them count as this times the square root of n.
ANONYMOUS_WEIGHT = 0.25


def fit_trend(data: Dataset, half_lives: Sequence[float]) -> Floats:
    """Decayed counts as of `data.now`, of accounts and of anonymous reads: 2 x half-lives x items."""
    return _counts(data.interest, data.anonymous, half_lives, data.now, data.n_items).astype(np.float32)


def live_trend(fitted: Floats, half_lives: Sequence[float], scene: Scene) -> Floats:
    """Attention as of `scene.now`: half-lives x items. An infinite half-life gives popularity."""
    counts = _counts(scene.recent.interest(scene.scale), scene.recent_anonymous, half_lives, scene.now, scene.n_items)
    fading = np.exp2(-max(scene.now - scene.built_at, 0) / np.array(half_lives))
    counts[:, :, : scene.n_built] += fitted * fading[:, None]
    attention: Floats = counts[0] + ANONYMOUS_WEIGHT * np.sqrt(counts[1])
    return attention


def _counts(accounts: Log, anonymous: Log, half_lives: Sequence[float], now: float, n_items: int) -> Floats:
    counts = np.zeros((2, len(half_lives), n_items))
    for source, (log, size) in enumerate([(accounts, 1), (anonymous, anonymous.value)]):
        age, dated = np.maximum(now - log.time, 0), log.time != 0
        for at, half_life in enumerate(half_lives if len(log) else ()):
            weights = size * np.exp2(-age / half_life) * (dated | np.isinf(half_life))
            counts[source, at] = np.bincount(log.item, weights, n_items)
    return counts
