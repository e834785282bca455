"""Whether a quantifier's body can run on slices, where many values cost no more than few.

A step is idle for a value v if no key, the x of some `x = v`, has that value there or nearby. Idle
steps can be left out under an operator that they cannot affect, such as `F(open & file = v)`; and
a stretch of them can be cut to one under operators that do not count steps. This is the parametric
trace slicing of runtime verification, with its conditions checked on the formula and the data.
"""

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import reduce
from typing import Any

import numpy as np

from smtl.engine.cells import Cells, compared
from smtl.engine.copies import Inherited
from smtl.engine.evaluator import Evaluator
from smtl.syntax import nodes as n
from smtl.syntax.bounds import constant, is_endless, is_timed, steps_of
from smtl.syntax.functions import FUNCTIONS
from smtl.syntax.operators import Operator
from smtl.syntax.traversal import fold
from smtl.traces.columns import Kind

TRUE, UNKNOWN, FALSE = 1, 0, -1


@dataclass(frozen=True)
class Idle:
    """What a subformula is at idle steps."""

    least: Any = FALSE  # its verdict is at least this: one number, or one for each step
    most: Any = TRUE
    is_steady: bool = False  # the same all along a stretch of idle steps
    shifts: int = 0  # how many steps away `X` and `Y` make it look

    def __neg__(self) -> "Idle":
        return replace(self, least=-self.most, most=-self.least)

    @property
    def is_never_true(self) -> bool:
        return bool(np.max(self.most) < TRUE)


@dataclass(frozen=True)
class Slicing:
    """How to slice. With `counts_steps`, `body` has seconds for the steps of its bounds."""

    body: n.Expr
    keys: list[Cells]
    idle: Idle
    counts_steps: bool

    @property
    def reach(self) -> int:
        """Twice the shifts, so that the steps at a slice's cuts read only idle ones."""
        return 2 * self.idle.shifts


def slicing_of(evaluator: Evaluator, variable: n.Variable, body: n.Expr) -> Slicing | None:
    """For a body from `inheriting`. None if it needs whole traces."""
    analysis = _Analysis(evaluator, variable)
    try:
        idle = analysis.formula(body)
    except _NeedsEveryStep:
        return None
    if len(analysis.timed) > 1:
        return None  # a slice has one clock
    counts_steps = False in analysis.timed
    body = fold(body, _in_seconds, opaque=(Inherited,)) if counts_steps else body
    return Slicing(body, list(analysis.keys.values()), idle, counts_steps)


class _NeedsEveryStep(Exception):
    pass


class _Analysis:
    def __init__(self, evaluator: Evaluator, variable: n.Variable) -> None:
        self.evaluator, self.variable = evaluator, variable
        self.keys: dict[n.Expr, Cells] = {}
        self.timed: set[bool] = set()  # of each window
        self._found: dict[n.Expr, Idle] = {}

    def formula(self, node: n.Expr) -> Idle:
        if node not in self._found:
            idle = self._formula(node)
            is_constant = np.min(idle.least) == np.max(idle.most)
            self._found[node] = replace(idle, is_steady=True) if is_constant else idle
        return self._found[node]

    def _formula(self, node: n.Expr) -> Idle:
        match node:
            case n.Truth(value):
                return _exactly(value, not value)
            case Inherited(original):
                return _exactly(*(self.evaluator.where(original, v) for v in (True, False)))
            case n.Compare("=" | "!=" as op, Inherited(key), self.variable) | n.Compare(
                "=" | "!=" as op, self.variable, Inherited(key)
            ):
                cells = self.keys[key] = self.evaluator.cells(key)
                no_value = np.asarray(-1 if cells.kind is Kind.LABEL else np.nan)
                verdicts = compared(op, cells, Cells(cells.kind, no_value))
                return _exactly(verdicts.where(True), verdicts.where(False))
            case n.Not(operand):
                return -self.formula(operand)
            case n.And(operands):
                return _all(list(map(self.formula, operands)))
            case n.Or(operands):
                return -_all([-self.formula(operand) for operand in operands])
            case n.Implies(left, right):
                return -_all([self.formula(left), -self.formula(right)])
            case n.Iff(left, right):
                return _loosely([self.formula(left), self.formula(right)])
            case n.Shift("X" | "WX" | "Y", operand):
                inner, edge = self.formula(operand), TRUE if node.op == "WX" else FALSE
                least, most = min(np.min(inner.least), edge), max(np.max(inner.most), edge)
                return Idle(least, most, inner.is_steady, inner.shifts + 1)
            case n.Window("F" | "O" | "G" | "H", operand, bounds) if not (bounds and bounds.rate):
                inner = self.formula(operand)
                seeks_truth = node.operator in (Operator.EVENTUALLY, Operator.ONCE)
                return self._window(bounds, inner if seeks_truth else -inner)
            case n.Until("U" | "S" | "R" | "W", left, right, bounds) if not (
                bounds and bounds.rate
            ):
                hold, goal = self.formula(left), self.formula(right)
                is_release = node.operator is Operator.RELEASE
                return self._window(bounds, *((hold, -goal) if is_release else (-hold, goal)))
            case n.Quantifier(op, variable, _, body) if variable != self.variable:
                inner = self.formula(body)  # or, where there are no values, the vacuous verdict
                return replace(inner, most=TRUE) if op == "forall" else replace(inner, least=FALSE)
            case n.Temporal() | n.Quantifier():
                raise _NeedsEveryStep
        return self._value(node)

    def _value(self, node: n.Node) -> Idle:
        match node:
            case Inherited():
                return Idle()
            case n.Call("count" | "past_count", (event,), bounds):
                return self._window(bounds, self.formula(event), counts=True)
            case n.Call("last" | "upcoming", (Inherited(), event)):
                return self._window(None, self.formula(event), counts=True)
            case n.Call(name) if FUNCTIONS[name].aggregate or name in _OF_OTHER_STEPS:
                raise _NeedsEveryStep
            case n.Temporal() | n.Quantifier() | n.Not() | n.Chain() | n.Implies() | n.Iff():
                return _loosely([self.formula(node)])
        return _loosely(list(map(self._value, node.children())))

    def _window(self, bounds: n.Bounds | None, *events: Idle, counts: bool = False) -> Idle:
        """For an operator that is affected only by the steps at which an event is true."""
        is_bounded = _is_bounded(bounds)
        if is_bounded:
            self.timed.add(is_timed(bounds))
        joint = _loosely(list(events))
        if not all(event.is_never_true for event in events) and (
            is_bounded or counts or not joint.is_steady
        ):
            raise _NeedsEveryStep
        return replace(joint, is_steady=not is_bounded)


_OF_OTHER_STEPS = ("prev", "initial", "final", "upcoming", "last", "margin")


def _is_bounded(bounds: n.Bounds | None) -> bool:
    if bounds is None or bounds.low is None or bounds.high is None:
        return False
    return bool(constant(bounds.low)) or not is_endless(bounds.high)


def _exactly(true: Any, false: Any) -> Idle:
    verdicts = np.subtract(true, false, dtype=np.int8)
    return Idle(verdicts, verdicts)


def _loosely(parts: list[Idle]) -> Idle:
    """For anything that is worked out from these, step by step."""
    shifts = max((part.shifts for part in parts), default=0)
    return Idle(is_steady=all(part.is_steady for part in parts), shifts=shifts)


def _all(parts: list[Idle]) -> Idle:
    least = reduce(np.minimum, (part.least for part in parts))
    most = reduce(np.minimum, (part.most for part in parts))
    return replace(_loosely(parts), least=least, most=most)


def _in_seconds(node: Any, children: list[Any]) -> Any:
    if isinstance(node, n.Bounds) and _is_bounded(node):
        ends = (e if is_endless(e) else n.Duration(Decimal(steps_of(e))) for e in children)
        return n.Bounds(*ends)
    return node if isinstance(node, Inherited) else type(node)(*node.parts_with(children))
