"""From signals to a score: a weighted sum, plus a small network for what the signals say together."""

from typing import NamedTuple, Self

import numpy as np

from recommender.core.arrays import Floats
from recommender.core.auto.signals import MEMBERS, PRIOR


class Blend(NamedTuple):
    """Signals come as readers x signals x candidates, and scores are logarithms of odds, up to a constant."""

    weights: Floats
    inner: Floats  # units x signals
    bias: Floats  # units x 1
    outer: Floats  # units
    # The network sees the signals held within the range that it learned from: signals x 1.
    low: Floats
    high: Floats

    @classmethod
    def linear(cls, weights: Floats = PRIOR) -> Self:
        shapes = (0, len(weights)), (0, 1), (0,), (len(weights), 1), (len(weights), 1)
        return cls(weights.astype(np.float32), *(np.zeros(shape, np.float32) for shape in shapes))

    def trusting(self, trust: float) -> Self:
        """The blend with only this share of its network."""
        return self._replace(outer=self.outer * trust) if trust else self.linear(self.weights)

    def scores(self, signals: Floats) -> Floats:
        scores: Floats = self.weights @ signals
        if len(self.outer):
            units = self._units(self._held(signals))
            scores += self.outer @ np.maximum(units, 0, out=units)
        return scores

    def shares(self, signals: Floats, usual: Floats) -> Floats:
        """What each group of signals adds to a score, beside that of the `usual` signals: readers x groups x items.

        Each signal gets its change times the mean slope on the straight way there, so the shares add up exactly.
        """
        shares = self.weights[:, None] * (signals - usual)
        if len(self.outer):
            signals, usual = self._held(signals), self._held(usual)
            end, start = self._units(signals), self._units(usual)
            active = (np.maximum(end, 0) + np.maximum(start, 0)) / (np.abs(end) + np.abs(start) + 1e-12)
            shares += (self.inner.T * self.outer) @ active * (signals - usual)
        grouped: Floats = MEMBERS @ shares
        return grouped

    def _held(self, signals: Floats) -> Floats:
        held: Floats = np.maximum(signals, self.low)
        return np.minimum(held, self.high, out=held)

    def _units(self, signals: Floats) -> Floats:
        units: Floats = self.inner @ signals
        units += self.bias
        return units
