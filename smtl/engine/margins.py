"""STL's robustness: by how much a formula holds, or below 0 by how much it fails.

As in `lowering`, a formula has two signals: how far it is true, and how far it is false. They are
each other's negatives, but for an unknown atom, which is infinitely far from both.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from typing import assert_never

import numpy as np

from smtl.engine.cells import UNKNOWN, Cells, aligned, lacking, stretched
from smtl.engine.clocked import trials_of
from smtl.engine.copies import Copies, Inherited, whole_copies
from smtl.engine.evaluator import Evaluator
from smtl.engine.timeline import Floats, timeline_of
from smtl.engine.windows import sides_of
from smtl.syntax import nodes as n
from smtl.syntax.operators import Operator
from smtl.syntax.traversal import walk
from smtl.traces.columns import Kind, Mask

ORDERS = ("<", "<=", ">", ">=")


# The signal of a subformula and a value, or None to have it worked out from its operands.
Leaf = Callable[[Evaluator, n.Expr, bool], Floats | None]


def margin(evaluator: Evaluator, formula: n.Expr) -> Cells:
    """`margin(formula)` at every step. It is missing where the formula is unknown."""
    signal = signal_of(evaluator, formula, True) + 0.0  # which turns -0.0 into 0.0
    is_unknown = ~(evaluator.where(formula) | evaluator.where(formula, False))
    return Cells(Kind.NUMBER, signal, lacking(is_unknown, UNKNOWN))


def infinite(steps: Mask) -> Floats:
    """The margin of a verdict that has no degree: inf where it holds, and else -inf."""
    return np.where(steps, np.inf, -np.inf)


def _distance(evaluator: Evaluator, node: n.Expr, value: bool) -> Floats | None:
    """For an inequality, the difference of its sides."""
    if not (isinstance(node, n.Compare) and node.op in ORDERS):
        return None
    left, right = evaluator.cells(node.left), evaluator.cells(node.right)
    a, b = aligned(left, right)[:: 1 if node.op.startswith(">") == value else -1]
    with np.errstate(all="ignore"):
        distance = stretched(np.asarray(np.subtract(a, b, dtype=float)), evaluator.traces.steps)
    if np.isnan(distance.min()):  # between equal infinities
        distance = np.where(np.isnan(distance), 0, distance)
    for lack in (left.lack, right.lack):
        if lack is not None:
            distance = np.where(lack > 0, infinite(evaluator.where(node, value)), distance)
    return distance


def signal_of(evaluator: Evaluator, formula: n.Expr, value: bool, leaf: Leaf = _distance) -> Floats:
    """Above 0 only where `formula` has this value, and below 0 only where it has not.

    `leaf` gives the signals of atoms. Those that it leaves alone are infinite.
    """
    uses: Counter[n.Node] = Counter()
    for node in walk(formula):
        for child in node.children():
            uses[child] += 1 + isinstance(node, n.Iff)
    shared = {node for node, count in uses.items() if count > 1 and node.depth > 1}
    return _Margins(evaluator, leaf, shared).signal(formula, value)


@dataclass(frozen=True)
class _Margins:
    evaluator: Evaluator
    leaf: Leaf
    shared: set[n.Node]  # whose signals are kept, lest the work double at each level
    kept: dict[tuple[n.Expr, bool], Floats] = field(default_factory=dict)

    def signal(self, node: n.Expr, value: bool) -> Floats:
        if (signal := self.kept.get((node, value))) is None:
            signal = self.leaf(self.evaluator, node, value)
            signal = self._signal(node, value) if signal is None else signal
            if node in self.shared:
                self.kept[node, value] = signal
        return signal

    def _signal(self, node: n.Expr, value: bool) -> Floats:
        match node:
            case n.Not(operand):
                return self.signal(operand, not value)
            case n.Chain(operands):
                join = np.minimum if isinstance(node, n.And) == value else np.maximum
                return reduce(join, (self.signal(operand, value) for operand in operands))
            case n.Implies(left, right):
                return self._signal(n.Or((n.Not(left), right)), value)
            case n.Iff(left, right):
                both_ways = n.Implies(left, right), n.Implies(right, left)
                return self._signal(n.And(both_ways), value)
            case n.Shift(_, operand):
                return self._shifted(node, self.signal(operand, value), value)
            case n.Window() | n.Until():
                signal, is_negated = self._temporal(node)
                return signal if value != is_negated else -signal
            case n.Quantifier():
                return self._quantified(node, value)
            case Inherited(formula):
                copies = self.evaluator.traces
                assert isinstance(copies, Copies)
                return signal_of(copies.parent, formula, value, self.leaf)[copies.rows]
        return infinite(self.evaluator.where(node, value))

    def _shifted(self, node: n.Shift, signal: Floats, value: bool) -> Floats:
        offsets, is_past = self.evaluator.traces.offsets, node.operator.is_past
        shifted = np.roll(signal, 1 if is_past else -1)
        past_the_edge = value == (node.operator is Operator.WEAK_NEXT)
        shifted[offsets[:-1] if is_past else offsets[1:] - 1] = np.inf if past_the_edge else -np.inf
        return shifted

    def _temporal(self, node: n.Window | n.Until) -> tuple[Floats, bool]:
        """How far it is true, or if the flag is set how far it is false."""
        signal, operator = self.signal, node.operator
        timeline = timeline_of(self.evaluator.traces, node.bounds, operator.is_past)
        left, right = sides_of(node)
        match operator:
            case Operator.EVENTUALLY | Operator.ONCE:
                return timeline.greatest(signal(right, True)), False
            case Operator.ALWAYS | Operator.HISTORICALLY:
                if isinstance(right, n.Given):
                    trials = trials_of(self.evaluator, right)
                    return timeline.level(signal(right.formula, True), trials), False
                if timeline.rate:
                    return timeline.level(signal(right, True)), False
                return timeline.greatest(signal(right, False)), True
            case Operator.UNTIL | Operator.SINCE:
                if timeline.rate:
                    return timeline.until_level(signal(left, True), signal(right, True)), False
                return timeline.until(-signal(left, False), signal(right, True)), False
            case Operator.RELEASE:
                return timeline.until(-signal(left, True), signal(right, False)), True
            case Operator.WEAK_UNTIL:
                hold = -signal(left, False)
                always = -timeline.greatest(-hold)
                return np.maximum(timeline.until(hold, signal(right, True)), always), False
            case Operator.NEXT | Operator.WEAK_NEXT | Operator.PREVIOUSLY:
                raise AssertionError(f"{operator} has no window")
            case _:
                assert_never(operator)

    def _quantified(self, node: n.Quantifier, value: bool) -> Floats:
        join, nothing = (
            (np.maximum, -np.inf) if (node.op == "exists") == value else (np.minimum, np.inf)
        )
        signal = np.full(self.evaluator.traces.steps, nothing)
        for copies, body in whole_copies(self.evaluator, node):
            join.at(
                signal,
                copies.rows,
                signal_of(self.evaluator.on(copies), body, value, self.leaf),
            )
        return signal
