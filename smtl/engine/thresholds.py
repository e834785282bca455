"""An input of a plan under each of many thresholds, for the price of about their square root.

Where raising a threshold can only help a formula, or only hurt it, each step has a rank: the place
among the sorted thresholds at which its verdict turns. A rank is written in two digits, and the
plan tests it against a candidate's with three ready rows, one from each of three short lists.
"""

from collections.abc import Sequence
from math import inf, isqrt

import numpy as np
import polars as pl

from smtl.engine.cells import ABSENT, rounded_like, stretched
from smtl.engine.evaluator import Evaluator
from smtl.engine.execution import Inputs
from smtl.engine.grid import Grid, Listed, numbers_of
from smtl.engine.margins import ORDERS, infinite, signal_of
from smtl.engine.store import store_of
from smtl.engine.timeline import Floats
from smtl.syntax import nodes as n
from smtl.syntax.traversal import fill, parameters_of
from smtl.traces.columns import numbers
from smtl.traces.traces import Traces

FEWEST = 64  # thresholds; with fewer, a row for each is as cheap

# The step's high digit is at most the candidate's; it is at least that; and so is its low digit.
TESTS = ("not above", "not below", "low not below")


class Digit(n.Expr):
    """One of the `TESTS` of the steps at which `formula` has some value. An input of a plan."""

    formula: n.Expr
    parameter: str
    test: str


def swept_parameter(formula: n.Expr, grid: Grid) -> str | None:
    """The parameter with the most values, of those that are thresholds which all pull one way."""
    if isinstance(grid, Listed):
        return None
    many = [name for name in parameters_of(formula) if len(grid.domains[name]) >= FEWEST]
    for name in sorted(many, key=lambda name: -len(grid.domains[name])):
        uses = _uses(formula, name, True)
        if uses and len(uses) == 1 and numbers_of(grid.domains[name]) is not None:
            return name
    return None


def as_inequalities(formula: n.Expr, grid: Grid) -> n.Expr | None:
    """`x = c` or `x != c` as two inequalities, if those can be swept."""
    if not (grid.domains and isinstance(formula, n.Compare) and formula.op in ("=", "!=")):
        return None
    join, ops = (n.And, ("<=", ">=")) if formula.op == "=" else (n.Or, ("<", ">"))
    halves = tuple(n.Compare(op, formula.left, formula.right) for op in ops)
    return join(halves) if swept_parameter(halves[0], grid) else None


def digit_rows(
    evaluator: Evaluator, formula: n.Expr, value: bool, name: str, domain: Sequence[n.Expr]
) -> dict[str, Inputs]:
    """For each of the `TESTS`. `formula` is checked, and has no parameter but `name`."""
    uses = _uses(formula, name, value)
    assert uses
    ((threshold, rises),) = uses
    thresholds = _thresholds(evaluator, threshold, name, domain)
    ordered, places = np.unique(thresholds, return_inverse=True)

    def leaf(evaluator: Evaluator, node: n.Expr, value: bool) -> Floats | None:
        if not parameters_of(node):
            return infinite(evaluator.where(node, value))
        return _turn(evaluator, node, value, ordered) if isinstance(node, n.Compare) else None

    # It has the value under the threshold at place p where `signal + p`, or `signal - p`, is > 0.
    signal = signal_of(evaluator, formula, value, leaf)
    count = len(ordered)
    ranks = np.clip(0.5 - signal + (0 if rises else count - 1), 0, count).astype(np.int64)
    classes = np.cumsum(np.bincount(ranks, minlength=count + 1) > 0)  # only ranks that occur count
    needs = classes[places if rises else count - 1 - places]  # it holds where class < need
    base = isqrt(int(classes[-1])) + 1
    high, low = (digit.astype(np.uint16) for digit in np.divmod(classes[ranks] - 1, base))
    pack = store_of(evaluator.traces).layout.pack
    return {
        "not above": ([pack(high <= digit) for digit in range(base)], needs // base),
        "not below": ([pack(high >= digit) for digit in range(base)], needs // base),
        "low not below": ([pack(low >= digit) for digit in range(base)], needs % base),
    }


def _turn(evaluator: Evaluator, atom: n.Compare, value: bool, ordered: Floats) -> Floats:
    """A margin in places: how far the first threshold is from giving the atom this value."""
    subject, _, rises = _sides(atom)
    cells, steps = evaluator.cells(subject), evaluator.traces.steps
    ties_come_first = rises == (atom.op in ("<", ">"))
    thresholds = rounded_like(ordered, cells.values) if cells.values.ndim else ordered
    turns = np.searchsorted(thresholds, cells.values, "right" if ties_come_first else "left")
    signal = stretched(np.asarray(turns - 0.5), steps) * (-1 if rises == value else 1)
    if cells.lack is None:
        return signal
    return np.where(cells.lack > 0, infinite((cells.lack == ABSENT) & (not value)), signal)


def _sides(atom: n.Compare, name: str | None = None) -> tuple[n.Expr, n.Expr, bool]:
    """What is compared, the threshold, and whether raising that makes the atom true."""
    on_left = parameters_of(atom.left)
    if on_left and (name is None or name in on_left):
        return atom.right, atom.left, atom.op.startswith(">")
    return atom.left, atom.right, atom.op.startswith("<")


def _uses(node: n.Node, name: str, value: bool) -> set[tuple[n.Expr, bool]] | None:
    """The thresholds that hold the parameter, each with whether raising it helps `node` to have
    this value. None if the parameter is used in any other way."""
    if name not in parameters_of(node):
        return set()
    match node:
        case n.Compare(op) if op in ORDERS:
            subject, threshold, rises = _sides(node, name)
            is_alone = name not in parameters_of(subject) and _is_linear(threshold, name)
            return {(threshold, rises == value)} if is_alone else None
        case n.Not(operand):
            parts = [_uses(operand, name, not value)]
        case n.Implies(left, right):
            parts = [_uses(left, name, not value), _uses(right, name, value)]
        case n.Chain() | n.Temporal():
            parts = [_uses(child, name, value) for child in node.children()]
        case _:
            return None
    return None if None in parts else {use for part in parts for use in part or ()}


def _is_linear(threshold: n.Expr, name: str) -> bool:
    """Whether it is the parameter, perhaps scaled or moved by numbers, and so never missing."""
    match threshold:
        case n.Parameter():
            return threshold.name == name
        case n.Minus(operand):
            return _is_linear(operand, name)
        case n.Arithmetic("+" | "-" | "*" | "/", operand, n.Number(number)) | n.Arithmetic(
            "+" | "-" | "*", n.Number(number), operand
        ):
            return 0 < abs(float(number)) < inf and _is_linear(operand, name)
    return False


def _thresholds(
    evaluator: Evaluator, threshold: n.Expr, name: str, domain: Sequence[n.Expr]
) -> Floats:
    """Its value under each of the parameter's, worked out as along a trace of those."""
    values = numbers_of(domain)
    assert values is not None
    table = Traces({name: numbers(values)}, np.array([0, len(values)]), pl.Series([0]))
    return evaluator.on(table).cells(fill(threshold, {name: n.Name(name)})).values
