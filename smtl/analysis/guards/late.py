"""An action that seems to respond to its own effect, as the state was logged after it."""

import numpy as np

from smtl.analysis.counting import Columns, Counted
from smtl.analysis.guards import timing
from smtl.analysis.guards.guard import Guard, Rulings, rulings
from smtl.analysis.responsiveness import late_columns
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.syntax.traversal import walk
from smtl.traces.columns import Mask


def judge(counted: Counted, columns: Columns) -> Rulings:
    """In such a log, flags whatever ties an action to the state."""
    comparison, roles = counted.comparison, counted.inquiry.roles
    claims, flagged = timing.may_claim_a_response(counted), _answers_its_outcome(counted)
    if roles.actions and claims.any():
        whole = counted.contrast.parent or counted.ours
        flagged |= claims & bool(comparison.remember(late_columns, whole, roles))
    return rulings(flagged)


def _answers_its_outcome(counted: Counted) -> Mask:
    """In any log: the rules whose action is due on the very row of a reward or a result."""
    rule, target, roles = counted.rule, counted.target, counted.inquiry.roles
    if not (rule and rule.action == rule.response and (results := roles.feedback(counted.ours))):
        return np.zeros(len(counted), bool)

    def is_result(trigger: n.Expr) -> bool:
        is_present = not any(isinstance(node, n.Temporal | n.Call) for node in walk(trigger))
        return is_present and not set(results).isdisjoint(columns_of(trigger))

    acts = target.reads(rule.response, roles.actions, counted.candidates)
    return acts & target.of_each(rule.trigger, is_result, counted.candidates, bool)


GUARD = Guard(
    "late", "the state seems to be logged after the action, and so shows its effect", judge
)
