"""A story about an agent that reads no state: whatever it does, some goal follows."""

import numpy as np

from smtl.analysis.counting import Columns, Counted
from smtl.analysis.guards import timing
from smtl.analysis.guards.guard import Guard, Rulings, rulings
from smtl.analysis.responsiveness import responsiveness


def judge(counted: Counted, columns: Columns) -> Rulings:
    """For the formulas that tie an action to the state in a way that `timing` cannot test."""
    roles, claims = counted.inquiry.roles, timing.may_claim_a_response(counted)
    if (counted.rule and counted.rule.action) or not (roles.actions and claims.any()):
        return rulings(np.zeros(len(counted), bool))
    found = counted.comparison.remember(
        responsiveness, counted.ours, roles, counted.contrast.parent
    )
    return rulings(claims & (not found.reads_state))


GUARD = Guard("blind", "nothing shows that the agent reads the state", judge)
