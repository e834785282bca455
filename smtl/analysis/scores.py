"""How far one share lies above another, for arrays of counts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Counts = Any  # a number, or an array of them

SIGNIFICANCE = 0.05
_Z_95 = 1.959964


def share(hits: Counts, trials: Counts) -> Floats:
    """NaN where there are no trials."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.true_divide(hits, trials)


def divergence(p: Floats, q: Floats) -> Floats:
    """The Kullback-Leibler divergence of a share p from a share q, in nats. Neither is 0 or 1."""
    return p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))


def kl(hits: Counts, trials: Counts, base_hits: Counts, base_trials: Counts) -> Floats:
    """The paper's score."""
    p, q = share(hits, trials), share(base_hits, base_trials)
    return np.where(p > q, divergence(*(np.clip(x, 1e-10, 1 - 1e-10) for x in (p, q))), 0.0)


def score(hits: Counts, trials: Counts, base_hits: Counts, base_trials: Counts) -> Floats:
    """`kl` with half a trace added on each side, so that a count of zero does not swamp it."""
    p, q = (hits + 0.5) / (trials + 1), (base_hits + 0.5) / (base_trials + 1)
    ahead = hits * (base_trials * (1 - 1e-13)) > base_hits * (trials * 1.0)
    return np.where(ahead & (p > q), divergence(p, q), 0.0)


def evidence(hits: Counts, trials: Counts, base_hits: Counts, base_trials: Counts) -> Floats:
    """`score`, scaled so that chance gives about z²/2 whatever the sizes of the two sets."""
    size = np.multiply(trials, base_trials, dtype=float) / np.maximum(trials + base_trials, 1)
    return size * score(hits, trials, base_hits, base_trials)


def z_score(hits: Counts, trials: Counts, base_hits: Counts, base_trials: Counts) -> Floats:
    """Of the likelihood-ratio test that the first share is the larger."""
    p, q = (hits + 0.5) / (trials + 1), (base_hits + 0.5) / (base_trials + 1)
    pooled = (hits + base_hits + 1) / (trials + base_trials + 2)
    both = trials * divergence(p, pooled) + base_trials * divergence(q, pooled)
    return np.sign(p - q) * np.sqrt(2 * np.abs(both))


def interval(p: Floats, traces: Counts) -> tuple[Floats, Floats]:
    """Wilson's 95% interval for a share that rests on this many traces."""
    weight = share(_Z_95**2, traces)
    with np.errstate(invalid="ignore"):
        centre = (p + weight / 2) / (1 + weight)
        reach = np.sqrt(weight * p * (1 - p) + weight**2 / 4) / (1 + weight)
    return np.clip(centre - reach, 0, p), np.clip(centre + reach, p, 1)


def critical_t(tests: int, freedom: Floats) -> Floats:
    """The value that Student's t must exceed, one-sided, as one of this many tests (Bonferroni)."""
    from scipy.special import stdtrit  # slow to import, and most statements do without

    return np.where(freedom > 0, -stdtrit(np.maximum(freedom, 1), SIGNIFICANCE / tests), np.inf)
