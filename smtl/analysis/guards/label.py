"""The label, found again: sets that were picked by a column differ in that column."""

from smtl.analysis.counting import Columns, Counted
from smtl.analysis.guards.guard import Guard, Rulings, rulings


def judge(counted: Counted, columns: Columns) -> Rulings:
    """Flags a formula that reads the outcome that picked the sets, or a copy of it."""
    target, picked = counted.target, counted.inquiry.roles.picked
    return rulings(target.reads(target.query, picked, counted.candidates))


GUARD = Guard("label", "this reads what the sets were picked by", judge)
