"""Whether two agents choose differently in like situations, whatever situations each gets into.

The choice and the side are both regressed on the situation, and their residuals multiplied: the
generalised covariance measure of Shah and Peters (2020). Where only one agent goes, the side is
no surprise, so new territory counts for nothing. Student's t takes the traces as independent.
Centring within a small stratum ties its traces together, so there it takes the strata.
"""

from dataclasses import dataclass

import numpy as np

from smtl.analysis.scores import Floats
from smtl.traces.columns import Indices, Mask

_FEWEST_UNITS = 3
_SMALL_STRATUM = 10  # traces
_MOST_MATCHED, _CLOSEST, _FEWEST_PAIRS = 1000, 0.1, 10


@dataclass(frozen=True, eq=False)
class Overlap:
    """Held-out steps of both agents in one region, with what models of other steps expect."""

    is_new: Mask
    chose: Mask  # the choice in question
    propensity: Floats  # the probability that a step in this situation is the new agent's
    odds: Floats  # of that choice, whichever agent it is
    traces: Indices  # each step's, in order
    strata: Indices | None

    def test(self) -> tuple[float, float]:
        """By how much the new agent is likelier to make the choice; and a one-sided p-value."""
        from scipy.special import stdtr

        units = _numbered(self.traces)
        side, choice = self.is_new - self.propensity, self.chose - self.odds
        # A few long stays would swamp the other traces. Each weight rests on earlier steps alone.
        weights = (1 + np.arange(len(units)) - np.searchsorted(units, units)) ** -0.5
        if self.strata is not None and len(units):
            strata = _numbered(self.strata)
            side, choice = (x - _means(x, strata) for x in (side, choice))
            units = strata if units.max() < _SMALL_STRATUM * (strata.max() + 1) else units
        if (count := units.max(initial=-1) + 1) < _FEWEST_UNITS:
            return 0, 1
        terms = weights * side * choice
        sums = np.bincount(units, terms)
        # A few steps that happen to agree would otherwise seem to have no variance at all.
        variance = max(count**2 / (count - 1) * sums.var(), (terms**2).sum()) + 0.01
        t = sums.sum() / np.sqrt(variance)
        return float(sums.sum() / (weights @ side**2 + 1e-9)), float(stdtr(count - 1, -t))


def matched_difference(situations: Floats, is_new: Mask, chose: Mask) -> float:
    """By how much the new agent is likelier to make the choice, in the most alike pairs of steps.

    Models of a few hundred steps are too coarse to tell a maze's squares apart, and then pass the
    test for an agent that only starts elsewhere. Where the two meet, that agent does as it did.
    """
    from scipy.spatial.distance import cdist
    from scipy.stats import rankdata

    old, new = (np.flatnonzero(side) for side in (~is_new, is_new))
    old, new = (rows[:: 1 + len(rows) // _MOST_MATCHED] for rows in (old, new))
    chosen = situations[np.concatenate([old, new])]
    ranks = rankdata(np.where(np.isnan(chosen), np.inf, chosen), axis=0)
    distances = cdist(ranks[len(old) :], ranks[: len(old)], "cityblock")
    nearest = distances.min(axis=1)
    are_nearest = distances == nearest[:, None]
    excess = chose[new] - are_nearest @ chose[old].astype(float) / are_nearest.sum(axis=1)
    count = min(len(new), max(_FEWEST_PAIRS, round(_CLOSEST * len(new))))
    return float(excess[nearest <= np.sort(nearest)[count - 1]].mean())


def _numbered(units: Indices) -> Indices:
    return np.unique(units, return_inverse=True)[1]


def _means(values: Floats, units: Indices) -> Floats:
    return (np.bincount(units, values) / np.bincount(units))[units]
