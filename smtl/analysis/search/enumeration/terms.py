"""Formulas as the search holds them: plain tuples, cheap to build and to hand to a kernel."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from smtl.engine.term_codes import (
    AND,
    EVERY,
    GIVEN,
    IMPLIES,
    LEAF,
    NO_END,
    NOT,
    NUMBER,
    OR,
    RATED,
    RATED_UNTIL,
    SAME,
    SOME,
    UNBOUNDED,
    UNTIL,
    WEAK_UNTIL,
    parts_of,
)
from smtl.syntax import nodes as n


class CodedTerm(NamedTuple):
    """A formula by the kernels' codes. Terms sort by size first."""

    size: int  # one for each leaf and operator, `given` among them, and `NUMBER` for each bound
    op: int
    number: int  # a leaf's position, or an operator's window
    operands: tuple["CodedTerm", ...] = ()


def leaf(position: int) -> CodedTerm:
    """The term for the atom at this position."""
    return CodedTerm(1, LEAF, position)


def apply(op: int, *operands: CodedTerm, bounds: int = UNBOUNDED) -> CodedTerm:
    """The term for an operator over its operands, with its size worked out."""
    if op == SAME:
        return operands[0]
    size = 1 + operands[0].size + (operands[1].size if op >= AND else 0)
    if bounds != UNBOUNDED:
        low, high, percent = parts_of(bounds)
        size += NUMBER * ((low > 0) + (high < NO_END) + (percent > 0)) + (op == GIVEN)
    return CodedTerm(size, op, bounds, operands)


def leaves_of(term: CodedTerm) -> Iterator[int]:
    """The positions of a term's atoms, from left to right, with any repeats."""
    if term.op == LEAF:
        yield term.number
    for operand in term.operands:
        yield from leaves_of(operand)


def with_leaf(term: CodedTerm, old: int, new: int) -> CodedTerm:
    """The term with one leaf in place of another."""
    if term.op == LEAF:
        return leaf(new) if term.number == old else term
    return term._replace(operands=tuple(with_leaf(part, old, new) for part in term.operands))


def formula_of(term: CodedTerm, leaves: Sequence[n.Expr]) -> n.Expr:
    """The term as a tree of SMTL, with `leaves` for its atoms."""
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
    steps = n.step_bounds(low, None if high == NO_END else high)
    return replace(steps or n.Bounds(), rate=n.Number(Decimal(percent) / 100)) if percent else steps
