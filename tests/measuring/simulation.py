"""Seeded audiences in which a few readers see and click far more than the rest."""

import numpy as np

from recommender.measuring.rates import Counts, gain
from recommender.measuring.totals import BUCKETS


def simulate(rng, readers, shares=(0.5, 0.5), lift=0.0, each_view=False):
    """Each arm's counts. The last arm is clicked `lift` more. With `each_view`, a reader meets every arm."""
    views = np.ceil(rng.lognormal(1.5, 1.0, readers)).astype(int)
    keenness, bucket = rng.beta(0.6, 11, readers), rng.integers(BUCKETS, size=readers)
    shown = rng.multinomial(views, shares) if each_view else rng.multinomial(1, shares, readers) * views[:, None]
    lifts = [1] * (len(shares) - 1) + [1 + lift]
    clicks = rng.binomial(shown, np.minimum(keenness[:, None] * lifts, 1))
    return [
        Counts(np.bincount(bucket, seen, BUCKETS), np.bincount(bucket, clicked, BUCKETS))
        for seen, clicked in zip(shown.T, clicks.T, strict=True)
    ]


def share_called(verdicts, runs=1000, **audience):
    """The share of simulated comparisons in which some arm gets one of the verdicts against the first."""
    rng, called = np.random.default_rng(0), 0
    for _ in range(runs):
        base, *others = simulate(rng, **audience)
        called += any(gain(arm, base, len(others)).verdict in verdicts for arm in others)
    return called / runs
