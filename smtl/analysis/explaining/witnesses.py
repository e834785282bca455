"""Which steps of its operands decide a formula's value at some steps of one trace.

The steps are enough: whatever the operands were at all other steps, the value would stand. Each
rule is one pass over the trace.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from smtl.syntax import nodes as n
from smtl.syntax.bounds import interval
from smtl.syntax.words import PAST_OPERATORS
from smtl.traces.columns import Indices, Mask

Signal = NDArray[np.int8]  # a formula's value at each step
TRUE, UNKNOWN, FALSE = 1, 0, -1  # so that negation is a minus sign


def operands_of(node: n.Expr) -> tuple[n.Expr, ...]:
    """Empty for an atom."""
    match node:
        case n.Window(_, n.Given(left, right)):
            return left, right
        case n.Implies(left, right) | n.Iff(left, right) | n.Until(_, left, right):
            return left, right
        case n.Not(operand) | n.Shift(_, operand) | n.Window(_, operand):
            return (operand,)
        case n.Chain(operands):
            return operands
    return ()


def deciding(node: n.Expr, steps: Mask, signal_of: Callable[[n.Expr], Signal]) -> list[Mask]:
    """For each of the node's operands, the steps that decide its value at `steps`."""
    own, operands = signal_of(node), [signal_of(operand) for operand in operands_of(node)]
    match node:
        case n.Chain():
            return _first_that_settles(steps, operands, FALSE if isinstance(node, n.And) else TRUE)
        case n.Implies():
            return [steps, steps & (operands[0] != FALSE)]
        case n.Shift() | n.Window() | n.Until():
            way = -1 if node.op in PAST_OPERATORS else 1
            marks = _ahead(node, steps[::way], own[::way], [signal[::way] for signal in operands])
            return [mask[::way] for mask in marks]
    return [steps] * len(operands)


def _first_that_settles(steps: Mask, operands: list[Signal], settling: int) -> list[Mask]:
    marks, unsettled = [], steps
    for signal in operands:
        marks.append(unsettled & (signal == settling))
        unsettled = unsettled & ~marks[-1]
    return [mask | unsettled for mask in marks]


@dataclass(frozen=True)
class _Windows:
    """For each of some steps `starts`, the steps `firsts` to `lasts`, which may be none."""

    starts: Indices
    firsts: Indices
    lasts: Indices
    length: int

    @staticmethod
    def of(bounds: n.Bounds | None, steps: Mask) -> "_Windows":
        window, starts, length = interval(bounds), np.flatnonzero(steps), len(steps)
        high = length if window.high is None else min(window.high, length)
        firsts = np.minimum(starts + min(window.low, length), length)
        return _Windows(starts, firsts, np.minimum(starts + high, length - 1), length)

    def covered(self, firsts: Indices, lasts: Indices) -> Mask:
        kept = firsts <= lasts
        opened = np.bincount(firsts[kept], minlength=self.length + 1)
        closed = np.bincount(lasts[kept] + 1, minlength=self.length + 1)
        return np.cumsum(opened - closed)[:-1] > 0

    def whole(self) -> Mask:
        return self.covered(self.firsts, self.lasts)


def next_among(steps: Mask, origins: Indices) -> Indices:
    """The first of `steps` from each origin on, or the trace's length."""
    places = np.append(np.flatnonzero(steps), len(steps))
    return places[np.searchsorted(places, origins)]


def _ahead(
    node: n.Shift | n.Window | n.Until, steps: Mask, own: Signal, operands: list[Signal]
) -> list[Mask]:
    if isinstance(node, n.Shift):
        return [np.concatenate([[False], steps[:-1]])]
    windows, rate = _Windows.of(node.bounds, steps), interval(node.bounds).rate
    holds = own[windows.starts] == TRUE
    match node.op, operands:
        case "G" | "H", [_, condition]:
            return [windows.whole() & (condition == TRUE), windows.whole()]
        case "G" | "H", [_] if rate:
            return [windows.whole()]
        case "F" | "O" | "G" | "H", [operand]:
            witness = next_among(operand == (TRUE if node.op in "FO" else FALSE), windows.firsts)
            firsts = np.where(witness <= windows.lasts, witness, windows.firsts)
            return [windows.covered(firsts, np.minimum(witness, windows.lasts))]
        case _, [hold, goal] if rate:
            return _soft_until(windows, holds, hold, goal, rate)
        case "R", [hold, goal]:
            return _until(windows, -hold, -goal)
    return _until(windows, *operands)


def _until(windows: _Windows, hold: Signal, goal: Signal) -> list[Mask]:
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


def _soft_until(
    windows: _Windows, holds: Mask, hold: Signal, goal: Signal, rate: Fraction
) -> list[Mask]:
    if len(holds) != 1 or not holds[0]:
        return [windows.covered(windows.starts, windows.lasts), windows.whole()]
    balance = np.cumsum(rate.denominator * (hold == TRUE) - rate.numerator)
    balance = np.concatenate([[0], balance[:-1]])
    reached = next_among((goal == TRUE) & (balance >= balance[windows.starts]), windows.firsts)
    return [windows.covered(windows.starts, reached - 1), windows.covered(reached, reached)]
