"""Click rates and their 95% intervals. One reader's clicks are not independent, but buckets of readers are."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

RISK = 0.05
# With less than this in either arm, the normal approximation cannot be trusted.
FEWEST_BUCKETS = 20
FEWEST_CLICKS = 20

Verdict = Literal["early", "unclear", "better", "worse"]


@dataclass(frozen=True, eq=False)
class Counts:
    """Impressions and clicks, for each bucket."""

    shown: NDArray[np.float64]
    clicks: NDArray[np.float64]

    @property
    def rate(self) -> float:
        return float(self.clicks.sum() / self.shown.sum()) if self.shown.any() else 0.0

    @property
    def n_buckets(self) -> int:
        return int(np.count_nonzero(self.shown))

    @property
    def errors(self) -> NDArray[np.float64]:
        """How far each bucket pulls the rate. Their squares add up to its variance."""
        pulls: NDArray[np.float64] = (self.clicks - self.rate * self.shown) / self.shown.sum()
        return pulls * math.sqrt(self.n_buckets / (self.n_buckets - 1))

    def interval(self) -> tuple[float, float] | None:
        """`None` while there is too little to go on. It is taken on the log scale, and so stays above 0."""
        if self.n_buckets < FEWEST_BUCKETS or self.clicks.sum() < FEWEST_CLICKS:
            return None
        factor = math.exp(_margin(self.errors / self.rate, self.n_buckets, RISK))
        return self.rate / factor, self.rate * factor


@dataclass(frozen=True)
class Gain:
    """One arm's rate against another's, where 0.1 is a tenth more. The figures are `None` if they cannot be had."""

    verdict: Verdict
    value: float | None = None
    low: float | None = None
    high: float | None = None


def gain(arm: Counts, base: Counts, n_comparisons: int = 1) -> Gain:
    """Several comparisons share the risk, so that equal arms are called different 1 time in 20 in all."""
    n_buckets = min(arm.n_buckets, base.n_buckets)
    if n_buckets < FEWEST_BUCKETS:
        return Gain("early")
    # Judged by the clicks that each would have at their common rate, or an arm that nobody clicks would never lose.
    common = Counts(arm.shown + base.shown, arm.clicks + base.clicks).rate
    if common * min(arm.shown.sum(), base.shown.sum()) < FEWEST_CLICKS:
        return Gain("early")
    if not (arm.rate and base.rate):
        return Gain("better" if arm.rate else "worse")
    # A visitor falls in both arms but always in one bucket, so the errors are paired by bucket.
    factor = math.exp(_margin(arm.errors / arm.rate - base.errors / base.rate, n_buckets, RISK / n_comparisons))
    ratio = arm.rate / base.rate
    low, high = ratio / factor - 1, ratio * factor - 1
    return Gain("better" if low > 0 else "worse" if high < 0 else "unclear", ratio - 1, low, high)


def _margin(errors: NDArray[np.float64], n_buckets: int, risk: float) -> float:
    return float(stdtrit(n_buckets - 1, 1 - risk / 2) * np.linalg.norm(errors))
