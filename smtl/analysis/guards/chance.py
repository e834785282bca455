"""The luckiest of many candidates."""

import numpy as np

from smtl.analysis.counting import Columns, Counted
from smtl.analysis.guards.guard import Guard, Rulings, rulings
from smtl.analysis.scores import SIGNIFICANCE


def measure(counted: Counted) -> Columns:
    """The max-T p-value: for a cluster, the larger of its two. None where no test is valid."""
    families = zip(counted.inquiry.test.families, counted.evidence(), strict=False)
    p_values = [family.p_values(evidence) for family, evidence in families]
    return {"p_value": np.max(p_values, axis=0) if p_values else np.full(len(counted), np.nan)}


def judge(counted: Counted, columns: Columns) -> Rulings:
    return rulings(columns["p_value"] > SIGNIFICANCE, ~np.isnan(columns["p_value"]))


GUARD = Guard("chance", "chance could explain this", judge, ("p_value",), measure)
