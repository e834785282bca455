"""Formulas as the search holds them: plain tuples, cheap to build and to hand to a kernel."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from math import gcd
from typing import NamedTuple

from smtl.syntax import nodes as n

# Plain integers, which kernels compile faster than members of an enum.
LEAF, SAME, NOT, NEXT, SOME, EVERY, RATED = range(7)
AND, OR, IMPLIES, UNTIL, WEAK_UNTIL, RATED_UNTIL, GIVEN = range(7, 14)  # with two operands

NUMBER = 2  # the size of a bound: tuned to the data, it can say about as much as two nodes
NO_END = (1 << 24) - 1  # also the mask of either end in a packed window


def window(low: int = 0, high: int = NO_END, percent: int = 0) -> int:
    """Bounds in one integer: 24 bits for each end, then 7 each for the rate k/m."""
    common = gcd(percent, 100)
    return low | high << 24 | percent // common << 48 | 100 // common << 55


def parts_of(packed: int) -> tuple[int, int, int]:
    """The arguments of `window`."""
    return packed & NO_END, packed >> 24 & NO_END, (packed >> 48 & 127) * 100 // (packed >> 55)


UNBOUNDED = window()


class Term(NamedTuple):
    size: int  # one for each leaf and operator, `given` among them, and `NUMBER` for each bound
    op: int
    number: int  # a leaf's position, or an operator's window
    operands: tuple["Term", ...] = ()


def leaf(position: int) -> Term:
    return Term(1, LEAF, position)


def apply(op: int, *operands: Term, bounds: int = UNBOUNDED) -> Term:
    if op == SAME:
        return operands[0]
    size = 1 + operands[0].size + (operands[1].size if op >= AND else 0)
    if bounds != UNBOUNDED:
        low, high, percent = parts_of(bounds)
        size += NUMBER * ((low > 0) + (high < NO_END) + (percent > 0)) + (op == GIVEN)
    return Term(size, op, bounds, operands)


def leaves_of(term: Term) -> Iterator[int]:
    if term.op == LEAF:
        yield term.number
    for operand in term.operands:
        yield from leaves_of(operand)


def formula_of(term: Term, leaves: Sequence[n.Expr]) -> n.Expr:
    if term.op == LEAF:
        return leaves[term.number]
    operands = tuple(formula_of(operand, leaves) for operand in term.operands)
    first, last, bounds = operands[0], operands[-1], _bounds(term.number)
    if term.op in (SOME, EVERY, RATED, GIVEN):
        operand = n.Given(first, last) if term.op == GIVEN else first
        return n.Window("F" if term.op == SOME else "G", operand, bounds)
    if term.op in (UNTIL, WEAK_UNTIL, RATED_UNTIL):
        return n.Until("W" if term.op == WEAK_UNTIL else "U", first, last, bounds)
    if term.op in (AND, OR):
        return n.And(operands) if term.op == AND else n.Or(operands)
    if term.op == IMPLIES:
        return n.Implies(first, last)
    return n.Not(first) if term.op == NOT else n.Shift("X", first)


def _bounds(packed: int) -> n.Bounds | None:
    low, high, percent = parts_of(packed)
    rate = n.Number(Decimal(percent) / 100) if percent else None
    if (low, high) == (0, NO_END):
        return n.Bounds(rate=rate) if rate else None
    end = n.INFINITY if high == NO_END else n.Number(Decimal(high))
    return n.Bounds(n.Number(Decimal(low)), end, rate)
