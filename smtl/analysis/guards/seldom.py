"""A response that comes once in most traces, and yet seldom follows its trigger."""

import numpy as np

from smtl.analysis.counting import Columns, Counted
from smtl.analysis.guards import timing
from smtl.analysis.guards.guard import Guard, Rulings, rulings

MOSTLY = 0.5


def measure(counted: Counted) -> Columns:
    """The rule's occasions, the share at which the response follows, and that at other steps."""
    if not counted.rule:
        return {}
    counts, is_habit = counted.by_occasion(), timing.is_habit(counted)
    shares = np.where(is_habit, np.nan, counts.shares)
    return {"occasions": counts.trials, "follows": shares[0], "follows_otherwise": shares[1]}


def judge(counted: Counted, columns: Columns) -> Rulings:
    """Flags the candidates whose trigger is not mostly followed by the response."""
    return rulings(columns.get("follows", np.ones(len(counted))) < MOSTLY)


GUARD = Guard(
    "seldom",
    "the response mostly does not follow",
    judge,
    ("occasions", "follows", "follows_otherwise"),
    measure,
)
