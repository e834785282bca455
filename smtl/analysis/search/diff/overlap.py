"""Whether two agents choose differently in like situations, whatever situations each gets into.

The choice and the side are both regressed on the situation, and their residuals multiplied: the
generalised covariance measure of Shah and Peters (2020). Where only one agent goes, the side is
no surprise, so new territory counts for nothing. Student's t takes the traces as independent, or
with strata the strata.
"""

from dataclasses import dataclass

import numpy as np

from smtl.analysis.scores import Floats
from smtl.traces.columns import Indices, Mask

_FEWEST_UNITS = 3


@dataclass(frozen=True, eq=False)
class Overlap:
    """Held-out steps of both agents in one region, with what models of other steps expect."""

    is_new: Mask
    chose: Mask  # the choice in question
    propensity: Floats  # the probability that a step in this situation is the new agent's
    odds: Floats  # of that choice, whichever agent it is
    units: Indices  # each step's trace, or its stratum
    is_stratified: bool

    def test(self) -> tuple[float, float]:
        """By how much the new agent is likelier to make the choice; and a one-sided p-value."""
        from scipy.special import stdtr

        distinct, units = np.unique(self.units, return_inverse=True)
        if (count := len(distinct)) < _FEWEST_UNITS:
            return 0, 1
        side, choice = self.is_new - self.propensity, self.chose - self.odds
        if self.is_stratified:
            side, choice = (x - _means(x, units) for x in (side, choice))
        sums = np.bincount(units, side * choice)
        # A few steps that happen to agree would otherwise seem to have no variance at all.
        variance = max(count**2 / (count - 1) * sums.var(), ((side * choice) ** 2).sum()) + 0.01
        t = sums.sum() / np.sqrt(variance)
        return float(sums.sum() / ((side**2).sum() + 1e-9)), float(stdtr(count - 1, -t))


def _means(values: Floats, units: Indices) -> Floats:
    return (np.bincount(units, values) / np.bincount(units))[units]
