"""Temporal operators whose bounds are lengths of time."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import assert_never

from smtl.engine.evaluator import Evaluator
from smtl.engine.timeline import Timeline, ends_of, timeline_of
from smtl.engine.windows import sides_of
from smtl.syntax import nodes as n
from smtl.syntax.bounds import rate_of
from smtl.syntax.operators import Operator
from smtl.traces.clock_units import LONGEST
from smtl.traces.columns import Mask

_RATES_AT_ONCE = 4  # each takes a word for every step

Found = Iterator[tuple[n.Window, Mask]]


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


def family_of(node: n.Expr) -> Hashable | None:
    """What it shares with those that `clocked_family` takes together.

    With a rate that is its window, and otherwise all but its window's end.
    """
    match node:
        case n.Window(op, operand, n.Bounds(low, high, rate)) if not isinstance(operand, n.Given):
            return (op, low, operand) if rate is None else (op, low, high, "rated")
    return None


def clocked_family(evaluator: Evaluator, nodes: Sequence[n.Window]) -> Found:
    """`clocked` for each of one family, with one sweep for each operand."""
    first = nodes[0]
    # A copy, as its arrays are of no use afterwards.
    timeline = replace(timeline_of(evaluator.traces, first.bounds, first.operator.is_past))
    return (_at_rates if timeline.rate else _within_ends)(evaluator, timeline, nodes)


def _within_ends(evaluator: Evaluator, timeline: Timeline, nodes: Sequence[n.Window]) -> Found:
    is_some = nodes[0].operator in (Operator.EVENTUALLY, Operator.ONCE)
    delays = timeline.delays(evaluator.where(nodes[0].operand, is_some))
    for node in nodes:
        high = LONGEST - 1 if (end := ends_of(node.bounds)[1]) is None else end
        yield node, delays <= high if is_some else delays > high


def _at_rates(evaluator: Evaluator, timeline: Timeline, nodes: Sequence[n.Window]) -> Found:
    by_rate: dict[n.Expr, list[n.Window]] = defaultdict(list)
    for node in nodes:
        assert node.bounds and node.bounds.rate
        by_rate[node.bounds.rate].append(node)
    rates = list(by_rate)
    for start in range(0, len(rates), _RATES_AT_ONCE):
        by_operand = defaultdict(list)
        for rate in rates[start : start + _RATES_AT_ONCE]:
            needs = timeline.needs(rate_of(rate))
            for node in by_rate[rate]:
                by_operand[node.operand].append((node, needs))
        for operand, alike in by_operand.items():
            held = timeline.held(evaluator.where(operand))
            yield from ((node, held >= needs) for node, needs in alike)


def trials_of(evaluator: Evaluator, given: n.Given) -> Mask:
    """The steps that count: those where the condition is true and the formula known."""
    where = evaluator.where
    return where(given.condition) & (where(given.formula) | where(given.formula, False))
