"""The luckiest of many candidates."""

import numpy as np

from smtl.analysis.counting import Columns, Counted
from smtl.analysis.guards.guard import Guard, Rulings, rulings
from smtl.analysis.scores import SIGNIFICANCE


def measure(counted: Counted) -> Columns:
    """Each candidate's p-value, corrected for all that were tried."""
    return {"p_value": counted.p_values()}


def judge(counted: Counted, columns: Columns) -> Rulings:
    """Flags the candidates that are not significant, among those that could be tested."""
    return rulings(columns["p_value"] > SIGNIFICANCE, ~np.isnan(columns["p_value"]))


GUARD = Guard(
    "chance", "chance could explain this", judge, ("p_value",), measure, needs_baseline=True
)
