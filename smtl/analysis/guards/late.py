"""An action that seems to respond to its own effect, as the state was logged after it."""

import numpy as np

from smtl.analysis.counting import Columns, Counted
from smtl.analysis.guards import timing
from smtl.analysis.guards.guard import Guard, Rulings, rulings
from smtl.analysis.responsiveness import late_columns


def judge(counted: Counted, columns: Columns) -> Rulings:
    """In such a log, flags whatever ties an action to the state."""
    comparison, roles = counted.comparison, counted.inquiry.roles
    claims = timing.may_claim_a_response(counted)
    if not (roles.actions and claims.any()):
        return rulings(np.zeros(len(counted), bool))
    whole = counted.contrast.parent or counted.ours
    return rulings(claims & bool(comparison.remember(late_columns, whole, roles)))


GUARD = Guard(
    "late", "the state seems to be logged after the action, and so shows its effect", judge
)
