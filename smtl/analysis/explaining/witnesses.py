"""Which steps of its operands decide a formula's value at some steps of one trace.

The steps are enough: whatever the operands were at all other steps, the value would stand. Each
rule is one pass over the trace.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeGuard, assert_never

import numpy as np
from numpy.typing import NDArray

from smtl.analysis.explaining.instances import Instance, instance_of
from smtl.engine.quantifiers import moved_inward, witnesses
from smtl.engine.rows import steps_where, values_of
from smtl.engine.timeline import Timeline, timeline_of
from smtl.syntax import nodes as n
from smtl.syntax.functions import FUNCTIONS
from smtl.syntax.operators import Operator
from smtl.traces.columns import Indices, Mask
from smtl.traces.masks import next_among
from smtl.traces.traces import Traces

Truths = NDArray[np.int8]  # a formula's value at each step
TRUE, UNKNOWN, FALSE = 1, 0, -1  # so that negation is a minus sign


def operands_of(node: n.Expr) -> tuple[n.Expr, ...]:
    """Empty for an atom."""
    match node:
        case n.Window(_, n.Given(left, right)):
            return left, right
        case n.Not() | n.Chain() | n.Implies() | n.Iff() | n.Temporal():
            return tuple(child for child in node.children() if isinstance(child, n.Expr))
    return ()


@dataclass(frozen=True)
class Evidence:
    """Subformulas along one trace, and the steps that decide them."""

    trace: Traces
    _signals: dict[n.Expr, Truths] = field(default_factory=dict)

    def signal(self, node: n.Expr) -> Truths:
        if node not in self._signals:
            true, false = (steps_where(self.trace, node, value) for value in (True, False))
            self._signals[node] = np.subtract(true, false, dtype=np.int8)
        return self._signals[node]

    def only(self, step: int) -> Mask:
        return np.arange(self.trace.steps) == step

    def parts(self, node: n.Expr, steps: Mask) -> list[tuple[n.Expr, Mask]]:
        """What to show under a node, with the steps that decide: its operands; for a quantifier
        the instance that settles it; and for a comparison what it counts."""
        match node:
            case n.Quantifier():
                if not steps.any() or not (instance := self.instance(node, int(steps.argmax()))):
                    return []
                return [(instance.body, steps & (self.signal(instance.body) == self.signal(node)))]
            case n.Compare(_, left, right):
                counts = (side for side in (left, right) if _is_count(side))
                return [(c.arguments[0], self.counted(c, steps)) for c in counts]
        return list(zip(operands_of(node), self.deciding(node, steps), strict=True))

    def deciding(self, node: n.Expr, steps: Mask) -> list[Mask]:
        """For each of the node's operands, the steps that decide its value at `steps`."""
        operands = [self.signal(operand) for operand in operands_of(node)]
        match node:
            case n.Chain():
                settling = FALSE if isinstance(node, n.And) else TRUE
                return _first_that_settles(steps, operands, settling)
            case n.Implies():
                return [steps, steps & (operands[0] != FALSE)]
            case n.Shift() | n.Window() | n.Until():
                way = -1 if node.operator.is_past else 1
                windows = _Windows(self.timeline(node), np.flatnonzero(steps[::way]))
                own, *faced = (signal[::way] for signal in (self.signal(node), *operands))
                return [mask[::way] for mask in _ahead(node.operator, windows, own, faced)]
        return [steps] * len(operands)

    def instance(self, node: n.Quantifier, step: int) -> Instance | None:
        """One that refutes a `forall` at this step, or satisfies an `exists`; the soonest to."""
        if self.signal(node)[step] != (TRUE if node.op == "exists" else FALSE):
            return None
        inner = node
        while moved := moved_inward(inner):
            assert isinstance(moved.operand, n.Quantifier)
            inner, step = moved.operand, int(self.deciding(moved, self.only(step))[0].argmax())
        return instance_of(node, witnesses(values_of(self.trace), inner, step))

    def timeline(self, node: n.Shift | n.Window | n.Until | n.Call) -> Timeline:
        is_past = (FUNCTIONS[node.name] if isinstance(node, n.Call) else node.operator).is_past
        return timeline_of(self.trace, None if isinstance(node, n.Shift) else node.bounds, is_past)

    def window(self, node: n.Window | n.Until | n.Call, steps: Mask) -> Mask:
        """The steps in the node's window at any of `steps`."""
        timeline = self.timeline(node)
        way = -1 if timeline.is_past else 1
        return _Windows(timeline, np.flatnonzero(steps[::way])).whole()[::way]

    def counted(self, count: n.Call, steps: Mask) -> Mask:
        return self.window(count, steps) & (self.signal(count.arguments[0]) == TRUE)


def _is_count(node: n.Expr) -> TypeGuard[n.Call]:
    return isinstance(node, n.Call) and FUNCTIONS[node.name].aggregate == "count"


def _first_that_settles(steps: Mask, operands: list[Truths], settling: int) -> list[Mask]:
    marks, unsettled = [], steps
    for signal in operands:
        marks.append(unsettled & (signal == settling))
        unsettled = unsettled & ~marks[-1]
    return [mask | unsettled for mask in marks]


@dataclass(frozen=True)
class _Windows:
    """For each of some steps `starts`, the steps `firsts` to `lasts`, which may be none."""

    timeline: Timeline
    starts: Indices

    @cached_property
    def firsts(self) -> Indices:
        return self.timeline.windows[0][self.starts]

    @cached_property
    def lasts(self) -> Indices:
        return self.timeline.windows[1][self.starts] - 1

    @property
    def length(self) -> int:
        return len(self.timeline.clock)

    def covered(self, firsts: Indices, lasts: Indices) -> Mask:
        kept = firsts <= lasts
        opened = np.bincount(firsts[kept], minlength=self.length + 1)
        closed = np.bincount(lasts[kept] + 1, minlength=self.length + 1)
        return np.cumsum(opened - closed)[:-1] > 0

    def whole(self) -> Mask:
        return self.covered(self.firsts, self.lasts)


def _ahead(
    operator: Operator, windows: _Windows, own: Truths, operands: list[Truths]
) -> list[Mask]:
    is_rated = windows.timeline.rate is not None
    match operator:
        case Operator.NEXT | Operator.WEAK_NEXT | Operator.PREVIOUSLY:
            nexts = windows.starts + 1
            return [windows.covered(nexts, np.minimum(nexts, windows.length - 1))]
        case Operator.EVENTUALLY | Operator.ONCE:
            return _sought(windows, operands[0] == TRUE)
        case Operator.ALWAYS | Operator.HISTORICALLY:
            if len(operands) > 1:
                return [windows.whole() & (operands[1] == TRUE), windows.whole()]
            return [windows.whole()] if is_rated else _sought(windows, operands[0] == FALSE)
        case Operator.UNTIL | Operator.SINCE | Operator.WEAK_UNTIL:
            if is_rated:
                return _soft_until(windows, own[windows.starts] == TRUE, *operands)
            return _until(windows, *operands)
        case Operator.RELEASE:
            return _until(windows, -operands[0], -operands[1])
        case _:
            assert_never(operator)


def _sought(windows: _Windows, steps: Mask) -> list[Mask]:
    """The first of `steps` in each window, or all of a window that has none."""
    witness = next_among(steps, windows.firsts)
    firsts = np.where(witness <= windows.lasts, witness, windows.firsts)
    return [windows.covered(firsts, np.minimum(witness, windows.lasts))]


def _until(windows: _Windows, hold: Truths, goal: Truths) -> list[Mask]:
    """It holds up to the goal, or it breaks off or runs out with no goal before. Serves W too."""
    reached, broken = (
        next_among(goal == TRUE, windows.firsts),
        next_among(hold == FALSE, windows.starts),
    )
    ends = np.minimum(broken, windows.lasts)
    arrives, breaks = reached <= ends, broken <= windows.lasts
    return [
        windows.covered(
            np.where(breaks & ~arrives, broken, windows.starts),
            np.where(arrives, reached - 1, ends),
        ),
        windows.covered(np.where(arrives, reached, windows.firsts), np.minimum(reached, ends)),
    ]


def _soft_until(windows: _Windows, holds: Mask, hold: Truths, goal: Truths) -> list[Mask]:
    timeline, rate = windows.timeline, windows.timeline.rate
    if len(holds) != 1 or not holds[0] or rate is None:
        return [windows.covered(windows.starts, windows.lasts), windows.whole()]
    lasting = timeline.durations[:: -1 if timeline.is_past else 1].astype(object)  # past 64 bits
    balance = np.cumsum((rate.denominator * (hold == TRUE) - rate.numerator) * lasting)
    balance = np.concatenate([[0], balance[:-1]])
    reached = next_among((goal == TRUE) & (balance >= balance[windows.starts]), windows.firsts)
    return [windows.covered(windows.starts, reached - 1), windows.covered(reached, reached)]
