"""A rule that was put there by picking the traces: the winners of a lottery all drew well."""

import numpy as np

from smtl.analysis.counting import Columns, Counted
from smtl.analysis.guards import timing
from smtl.analysis.guards.guard import Guard, Rulings, rulings


def judge(counted: Counted, columns: Columns) -> Rulings:
    """A subset's rule must show in the set that it came from, on average or trace by trace."""
    flagged = np.zeros(len(counted), bool)
    if (parent := counted.contrast.parent) and counted.rule and counted.rule.action:
        flagged = timing.claims_a_response(counted)
        flagged[flagged] = ~timing.shows_in(counted.take(flagged), parent, either_way=True)
    return rulings(flagged)


GUARD = Guard(
    "selection", "this shows only once the traces are picked, so it is no response", judge
)
