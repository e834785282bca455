"""The label, found again: sets that were picked by a column differ in that column."""

from smtl.analysis.counting import Columns, Counted
from smtl.analysis.guards.guard import Guard, Rulings, rulings


def judge(counted: Counted, columns: Columns) -> Rulings:
    """Flags a formula that reads an outcome that picked the sets, or only conditions that did."""
    target, roles = counted.target, counted.inquiry.roles
    used = counted.comparison.picked_by.intersection(roles.conditions)
    outcome, condition, other = (
        target.reads(target.query, columns, counted.candidates)
        for columns in (roles.picked, used, roles.assignments.keys() - used)
    )
    return rulings(outcome | (condition & ~other))


GUARD = Guard("label", "this reads what the sets were picked by", judge, needs_baseline=True)
