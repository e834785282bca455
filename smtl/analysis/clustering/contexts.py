"""The contexts in which an action is counted."""

from collections.abc import Sequence
from decimal import Decimal

from smtl.analysis.clustering.habits import Habit
from smtl.semantics.domains import columns_of, negation
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.syntax.parser import parse

MOST_HABITS = 2_000_000

FIRST_HALF = parse("2 * step() < length()")
MIDDLE_HALF = parse("abs(4 * step() - 2 * length()) < length()")
PHASES = (FIRST_HALF, MIDDLE_HALF)
SOON = n.Bounds(n.Number(Decimal(2)), n.Number(Decimal(4)))


def right_after(formula: n.Expr) -> n.Expr:
    """The steps that directly follow one at which `formula` holds."""
    return n.Shift("Y", formula)


def soon_after(formula: n.Expr) -> n.Expr:
    """The steps that come 2 to 4 after one at which `formula` holds."""
    return n.Window("O", formula, SOON)


def habits_of(actions: Sequence[n.Expr], conditions: Sequence[n.Expr]) -> list[Habit]:
    """Each action by itself, in each phase, with each condition, and soon after any feature."""
    actions, conditions = one_way(actions), one_way(conditions)
    features = one_way([*actions, *conditions])
    earlier = [*map(right_after, features), *map(soon_after, features)]
    if (count := len(actions) * (1 + len(PHASES) + len(conditions) + len(earlier))) > MOST_HABITS:
        raise Error(
            f"these features make {count:,} habits, and the limit is {MOST_HABITS:,}",
            hint="name fewer, with the options actions and conditions",
        )
    columns = {feature: set(columns_of(feature)) for feature in [*actions, *conditions]}
    habits = []
    for action in actions:
        others = (c for c in conditions if columns[c].isdisjoint(columns[action]))
        habits += [Habit(context, action) for context in (n.TRUE, *PHASES, *others, *earlier)]
    return habits


def one_way(formulas: Sequence[n.Expr]) -> list[n.Expr]:
    """Of `x <= c` and `x > c`, the first says it all."""
    kept: dict[n.Expr, None] = {}
    for formula in formulas:
        if negation(formula) not in kept:
            kept[formula] = None
    return list(kept)
