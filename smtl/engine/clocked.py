"""Temporal operators whose bounds are lengths of time."""

from typing import assert_never

from smtl.engine.evaluator import Evaluator
from smtl.engine.timeline import timeline_of
from smtl.engine.windows import sides_of
from smtl.syntax import nodes as n
from smtl.syntax.operators import Operator
from smtl.traces.columns import Mask


def clocked(evaluator: Evaluator, node: n.Window | n.Until) -> Mask:
    """The steps at which it holds. At all others it is false."""
    where, operator = evaluator.where, node.operator
    timeline = timeline_of(evaluator.traces, node.bounds, operator.is_past)
    left, right = sides_of(node)
    match operator:
        case Operator.EVENTUALLY | Operator.ONCE:
            return timeline.reaches(where(right))
        case Operator.ALWAYS | Operator.HISTORICALLY:
            if isinstance(right, n.Given):
                trials = trials_of(evaluator, right)
                return timeline.meets_rate(where(right.formula) & trials, trials)
            if timeline.rate:
                return timeline.meets_rate(where(right))
            return ~timeline.reaches(where(right, False))
        case Operator.UNTIL | Operator.SINCE:
            if timeline.rate:
                return timeline.reaches_at_rate(where(left), where(right))
            return timeline.reaches(where(right), broken=where(left, False))
        case Operator.RELEASE:
            return ~timeline.reaches(where(right, False), broken=where(left))
        case Operator.WEAK_UNTIL | Operator.NEXT | Operator.WEAK_NEXT | Operator.PREVIOUSLY:
            raise AssertionError(f"{operator} takes no bounds")
        case _:
            assert_never(operator)


def trials_of(evaluator: Evaluator, given: n.Given) -> Mask:
    """The steps that count: those where the condition is true and the formula known."""
    where = evaluator.where
    return where(given.condition) & (where(given.formula) | where(given.formula, False))
