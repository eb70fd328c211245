"""Fits a blend to cases, so that the softmax of its scores puts most on what each reader went on to choose."""

import numpy as np
from scipy.optimize import minimize

from recommender.core.arrays import Floats, Mask
from recommender.core.auto.blend import Blend
from recommender.core.auto.cases import Cases
from recommender.core.auto.signals import DISLIKES, PRIOR, SIGNALS

PRIOR_STRENGTH = 30.0  # a weight 1 away from its prior costs as much as this many choices made e times less likely
UNITS = 24
DECAY = 15.0  # the same for the network's weights, which start from none
STEPS = 1200
MAX_PASSES = 15
BATCH = 64
RATE = 0.03


def learn_weights(cases: Cases, start: Floats = PRIOR, steps: int = 60) -> Blend:
    """The weighted sum alone."""
    targets = _targets(cases)
    # Every weight is measured in its signal's spread, or the search would crawl.
    sample = cases.signals[:: len(cases.signals) // 500 + 1]
    unit = 1 / np.sqrt(sample.var(axis=2).mean(axis=0, dtype=np.float64) * targets.sum() + 2 * PRIOR_STRENGTH)

    def cost(scaled: Floats) -> tuple[float, Floats]:
        weights = scaled * unit
        loss, slopes = _softmax_loss(weights.astype(np.float32) @ cases.signals, cases.real, targets)
        slope = (cases.signals @ slopes[:, :, None]).sum(axis=0, dtype=np.float64)[:, 0]
        away = weights - PRIOR
        return loss + PRIOR_STRENGTH * float(away @ away), (slope + 2 * PRIOR_STRENGTH * away) * unit

    bounds = [(signal.least / size, signal.most / size) for signal, size in zip(SIGNALS, unit, strict=True)]
    found = minimize(
        cost, start / unit, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": steps, "ftol": 1e-6}
    )
    return Blend.linear(found.x * unit)


def learn_network(cases: Cases, linear: Blend) -> Blend:
    """Add a network that learns what the weighted sum gets wrong. It descends by Adam, on batches of cases."""
    targets, base = _targets(cases), linear.scores(cases.signals)
    useful = np.flatnonzero(targets.any(axis=1))
    sample = cases.part(slice(None, None, len(targets) // 2000 + 1))
    values = sample.signals.transpose(1, 0, 2)[:, sample.real]
    low, high = values.min(axis=1, keepdims=True), values.max(axis=1, keepdims=True)
    centre, spread = values.mean(axis=1, keepdims=True), values.std(axis=1, keepdims=True)
    # The network is blind to signals that never varied, and to dislikes, which must always push away.
    seen = (high - low > 1e-3) & np.array([[signal.group != DISLIKES] for signal in SIGNALS])
    scale = (seen / (spread + 0.05)).astype(np.float32)

    chance = np.random.default_rng(0)
    inner = (chance.normal(size=(UNITS, len(SIGNALS))) / np.sqrt(len(SIGNALS))).astype(np.float32)
    bias, outer = np.zeros((UNITS, 1), np.float32), np.zeros(UNITS, np.float32)
    descent = _Adam([inner, bias, outer], min(STEPS, MAX_PASSES * len(useful) // BATCH))
    decay, usual_total = DECAY / targets.sum(), BATCH * targets.sum() / len(useful)
    for _ in range(descent.steps):
        batch = chance.choice(useful, BATCH)
        inputs = (np.clip(cases.signals[batch], low, high) - centre) * scale
        units = np.maximum(inner @ inputs + bias, 0)
        _, slopes = _softmax_loss(base[batch] + outer @ units, cases.real[batch], targets[batch] / usual_total)
        back = (units > 0) * slopes[:, None]
        descent.step(
            (back @ inputs.transpose(0, 2, 1)).sum(axis=0) * outer[:, None] + decay * inner,
            (back.sum(axis=(0, 2)) * outer)[:, None],
            (units @ slopes[:, :, None]).sum(axis=(0, 2)) + decay * outer,
        )
    inner *= scale.T
    return Blend(linear.weights, inner, bias - inner @ centre, outer, low, high)


class _Adam:
    """Updates the parameters in place, at a rate that falls to nothing over `steps`."""

    def __init__(self, parameters: list[Floats], steps: int) -> None:
        self.steps, self._taken = steps, 0
        self._state = [(values, np.zeros_like(values), np.zeros_like(values)) for values in parameters]

    def step(self, *slopes: Floats) -> None:
        self._taken += 1
        rate = RATE * (1 - self._taken / self.steps) * np.sqrt(1 - 0.99**self._taken) / (1 - 0.9**self._taken)
        for (values, mean, square), slope in zip(self._state, slopes, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            values -= rate * mean / (np.sqrt(square) + 1e-8)


def _targets(cases: Cases) -> Floats:
    """The gains, damped so that the few readers who choose everything do not decide for the rest."""
    targets: Floats = cases.gains / np.sqrt(np.maximum(cases.gains.sum(axis=1, keepdims=True), 1))
    return targets


def _softmax_loss(scores: Floats, real: Mask, targets: Floats) -> tuple[float, Floats]:
    """The cross-entropy, and its slope in each score."""
    scores = np.where(real, scores, -1e4)
    scores -= scores.max(axis=1, keepdims=True)
    odds = np.exp(np.maximum(scores, -30))
    totals, wanted = odds.sum(axis=1, keepdims=True), targets.sum(axis=1, keepdims=True)
    loss = (wanted * np.log(totals)).sum(dtype=np.float64) - (targets * scores).sum(dtype=np.float64)
    return float(loss), odds * (wanted / totals) - targets
