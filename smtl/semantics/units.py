"""Refuses a time such as `2s`, which is a number of seconds, beside a column in another unit."""

from collections.abc import Callable, Iterator

from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.syntax.functions import FUNCTIONS
from smtl.traces.clock_units import SECOND, spelled_unit

# Functions whose result is in the unit of their first argument, or of all of them.
_OF_FIRST = ("abs", "prev", "initial", "final", "upcoming", "last")
_OF_ALL = ("min", "max")


def check_units(test: n.Compare, unit_of: Callable[[str], int]) -> None:
    """`unit_of` gives the nanoseconds in one of a column's numbers."""
    terms = [*_terms(test.left), *_terms(test.right)]
    if not (times := [term for term in terms if isinstance(term, n.Duration)]):
        return
    for column in terms:
        if isinstance(column, n.Name) and (unit := unit_of(column.name)) != SECOND:
            in_seconds = f"/ {SECOND // unit}" if unit < SECOND else f"* {unit // SECOND}"
            raise Error(
                f"{column} is in {spelled_unit(unit)}, and {times[0]} is a number of seconds",
                test.span,
                f"write a plain number of {spelled_unit(unit)}, or convert: {column} {in_seconds}",
            )


def _terms(value: n.Expr) -> Iterator[n.Expr]:
    """The parts that must be in the same unit as the whole. A product may well convert."""
    pending = [value]
    while pending:
        match node := pending.pop():
            case n.Arithmetic("+" | "-", left, right):
                pending += [right, left]
            case n.Minus(operand):
                pending.append(operand)
            case n.Case(branches):
                pending += [branch.label for branch in branches]
            case n.Call(name, arguments) if name in _OF_ALL:
                pending += arguments
            case n.Call(name, (first, *_)) if _keeps_unit(name):
                pending.append(first)
            case _:
                yield node


def _keeps_unit(function: str) -> bool:
    return function in _OF_FIRST or FUNCTIONS[function].aggregate not in (None, "count")
