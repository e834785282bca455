"""Why a formula holds or fails along one trace, in one sentence."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from smtl.analysis.explaining.witnesses import FALSE, TRUE, UNKNOWN, Signal, deciding, operands_of
from smtl.engine.rows import column_of
from smtl.feedback import counted
from smtl.syntax import nodes as n
from smtl.syntax.bounds import interval
from smtl.syntax.words import PAST_OPERATORS
from smtl.traces.columns import Indices
from smtl.traces.traces import Traces

MOST_PARTS = 4  # of a chain
LONGEST = 40  # nodes; a larger formula is told by its verdict alone, as its timeline has the rest


@dataclass(frozen=True)
class Reasons:
    trace: Traces
    signal_of: Callable[[n.Expr], Signal]

    def verdict(self, formula: n.Expr) -> tuple[int, str]:
        """The step to look at, and a sentence that starts with "holds" or "fails"."""
        word = "holds" if self.signal_of(formula)[0] == TRUE else "fails"
        node, step = formula, 0
        while narrowed := self._narrowed(node, step):
            node, step = narrowed
        is_about_all = step == 0 and isinstance(node, n.Window | n.Until | n.Chain)
        place = "" if is_about_all else f" at step {step:,}"
        return step, f"{word}{place}: {self._why(node, step, step)}"

    def _marks(self, node: n.Expr, step: int) -> list[Indices]:
        steps = np.arange(self.trace.steps) == step
        return [np.flatnonzero(mask) for mask in deciding(node, steps, self.signal_of)]

    def _narrowed(self, node: n.Expr, step: int) -> tuple[n.Expr, int] | None:
        """One operand at one step, where that alone settles the node."""
        value = self.signal_of(node)[step]
        match node:
            case n.Not(operand):
                return operand, step
            case n.Chain(operands) if value == (FALSE if isinstance(node, n.And) else TRUE):
                return next(o for o in operands if self.signal_of(o)[step] == value), step
            case n.Window(op, _, bounds) if not interval(bounds).rate:
                if value != (TRUE if op in "FO" else FALSE):
                    return None
            case n.Shift():
                pass
            case _:
                return None
        (steps,) = self._marks(node, step)
        return (node.operand, int(steps[0])) if len(steps) else None

    def _why(self, node: n.Expr, step: int, focus: int) -> str:
        while narrowed := self._narrowed(node, step):
            node, step = narrowed
        value, there = self.signal_of(node)[step], f" at step {step:,}" * (step != focus)
        match node:
            case n.Implies(left, _) if self.signal_of(left)[step] == FALSE:
                return self._why(left, step, focus)
            case n.Chain() | n.Implies() | n.Iff() if node.size <= LONGEST:
                operands = operands_of(node)
                parts = dict.fromkeys(self._why(o, step, focus) for o in operands[:MOST_PARTS])
                more = ["so on"] * (len(operands) > MOST_PARTS)
                return ", and ".join([*parts, *more])
            case n.Chain() | n.Implies() | n.Iff():
                return f"{_named(node)} {_STATES[value]}{there}"
            case n.Shift(op):
                return f"there is no step {'before' if op == 'Y' else 'after'} step {step:,}"
            case n.Window():
                return self._window(node, step, focus)
            case n.Until():
                return self._until(node, step)
        return self._atom(node, step, there)

    def _atom(self, node: n.Expr, step: int, there: str) -> str:
        value = self.signal_of(node)[step]
        match node:
            case n.Compare(op, subject, other) if not isinstance(subject, n.Number | n.Label):
                found = self._value(subject, step)
            case n.Member(subject):
                op, other, found = "in", node, self._value(subject, step)
            case _:
                return f"{node} {_STATES[value]}{there}"
        if found is None:
            return f"{subject} is missing{there}"
        if op in ("=", "!=") and isinstance(other, n.Label | n.Number):
            is_equal = (value == TRUE) == (op == "=")
            return f"{subject} is {other if is_equal else f'{found} (not {other})'}{there}"
        return f"{node} {_STATES[value]}{there} ({subject} is {found})"

    def _value(self, node: n.Expr, step: int) -> str | None:
        series = column_of(self.trace, node).take(np.array([step])).to_series()
        if (value := series[0]) is None:
            return None
        if isinstance(value, str):
            return str(n.Label(value))
        return str(series.cast(str)[0]).removesuffix(".0")  # with the digits that its type has

    def _window(self, node: n.Window, step: int, focus: int) -> str:
        window, steps = interval(node.bounds), self._marks(node, step)[-1]
        if not len(steps):
            return f"the window of {_named(node)} at step {step:,} lies outside the trace"
        operand, *condition = operands_of(node)
        signal, span = self.signal_of(operand)[steps], _span(steps)
        is_past = node.op in PAST_OPERATORS
        size = None if window.high is None else window.high - window.low + 1
        edge = "starts" if is_past else f"ends at step {self.trace.steps - 1:,}"
        cut = f" (the trace {edge} before the window does)" if is_past else f" (the trace {edge})"
        cut *= size is not None and len(steps) < size
        if condition:
            signal = signal[(self.signal_of(condition[0])[steps] == TRUE) & (signal != UNKNOWN)]
            where = f"where {_named(condition[0])} holds"
            if not len(signal):
                return f"there is no step {span} {where} and {_named(operand)} is known"
            return _share(operand, signal, len(signal), f"{span} {where}", window.rate)
        if window.rate:
            start = f"from step {steps[0]:,}" if not is_past else f"up to step {steps[-1]:,}"
            return _share(operand, signal, size or len(steps), start, window.rate) + cut
        if node.op in "FO":
            if node.op == "F" and window.low == 0 and window.high and step == focus > 0:
                return (
                    f"{_named(operand)} does not follow within {counted(window.high, 'step')}{cut}"
                )
            return f"{_named(operand)} never holds {span}{cut}"
        if isinstance(operand, n.Implies) and (signal == TRUE).all():
            cause, effect = _named(operand.left), _named(operand.right)
            if not (count := int((self.signal_of(operand.left)[steps] == TRUE).sum())):
                return f"{cause} never holds {span}, so nothing is required"
            return f"{cause} holds at {counted(count, 'step')} {span}, and at each so does {effect}"
        known = " where it is known" * bool((signal == UNKNOWN).any())
        return f"{_named(operand)} holds at every step {span}{known}"

    def _until(self, node: n.Until, step: int) -> str:
        left, right, rate = _named(node.left), _named(node.right), interval(node.bounds).rate
        held, awaited = self._marks(node, step)
        holds = self.signal_of(node)[step] == TRUE
        sign = -1 if node.op == "R" else 1
        hold, goal = (sign * self.signal_of(side) for side in (node.left, node.right))
        if not len(awaited) and (rate or not (hold[held] == FALSE).any()):
            return f"the window of {_named(node)} at step {step:,} lies outside the trace"
        arrives = bool((goal[awaited] == TRUE).any())
        if rate and arrives and not holds:
            return (
                f"{right} holds at some step {_span(awaited)}, but {left} does not hold at "
                f"{_percent(rate)} of the steps between step {step:,} and any such step"
            )
        if arrives:
            arrival = f"{right} {_STATES[sign]} at step {awaited[0]:,}"
            if not len(held):
                return arrival
            if rate:
                return (
                    f"{arrival}, and {_share(node.left, hold[held], len(held), _span(held), rate)}"
                )
            return f"{arrival}, and {left} never {'holds' if sign < 0 else 'fails'} {_span(held)}"
        never = f"{right} never {'fails' if sign < 0 else 'holds'}"
        if len(broken := held[hold[held] == FALSE]) and not rate:
            broke = f"{left} {_STATES[-sign]} at step {broken[0]:,}"
            return f"{broke}, and {never} {_span(awaited)}" if len(awaited) else broke
        if node.op == "W":
            return f"{left} never fails {_span(held)}"
        return f"{never} {_span(awaited)}"


_STATES = {TRUE: "holds", FALSE: "does not hold", UNKNOWN: "is unknown (a value is missing)"}


def _named(node: n.Expr) -> str:
    return str(node) if node.size <= LONGEST else "a long subformula"


def _span(steps: Indices) -> str:
    first, last = steps[0], steps[-1]
    return f"at step {first:,}" if first == last else f"from step {first:,} to {last:,}"


def _share(node: n.Expr, signal: Signal, size: int, where: str, rate: Fraction | None) -> str:
    assert rate
    hits, needed = int((signal == TRUE).sum()), -(-rate * size // 1)
    short = f", short of the {needed:,} that make {_percent(rate)}" * (hits < needed)
    return f"{_named(node)} holds at {hits:,} of the {counted(size, 'step')} {where}{short}"


def _percent(rate: Fraction) -> str:
    return f"{float(100 * rate):g}%"
