"""The targets of V-trace (Espeholt and others, 2018), which learns from an older policy's play."""

import numpy as np


def vtrace(
    rewards: np.ndarray,
    discounts: np.ndarray,
    values: np.ndarray,
    ratios: np.ndarray,
    rho_bar: float = 1.0,
    c_bar: float = 1.0,
) -> tuple[np.ndarray, np.ndarray]:
    """The targets for the values, and the advantages for the policy's gradient.

    Time is the first axis, and `values` has one more step, to bootstrap from. A discount is 0
    where an episode ends. A ratio is the action's probability under the policy that learns, over
    that under the policy that acted.
    """
    rho, c = np.minimum(ratios, rho_bar), np.minimum(ratios, c_bar)
    errors = rho * (rewards + discounts * values[1:] - values[:-1])
    targets = values.copy()
    for t in reversed(range(len(rewards))):
        targets[t] += errors[t] + discounts[t] * c[t] * (targets[t + 1] - values[t + 1])
    return targets[:-1], rho * (rewards + discounts * targets[1:] - values[:-1])
