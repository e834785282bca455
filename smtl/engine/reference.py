"""The meaning of a formula, written as the manual states it. Slow, and for tests only.

It shares nothing with the engine but the tree. A trace is a list of rows; None is a missing value
and an unknown verdict, and an empty label is "". Formulas hold no bare labels.
"""

import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from fnmatch import fnmatchcase
from fractions import Fraction
from typing import Any

from smtl.syntax import nodes as n
from smtl.syntax.bounds import interval, range_values

Trace = Sequence[Mapping[str, Any]]
Verdicts = list[bool | None]

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else None,
    "abs": abs,
    "sqrt": lambda a: math.sqrt(a) if a >= 0 else None,
    "min": min,
    "max": max,
    "matches": fnmatchcase,
}


class _Lack(Enum):
    """Two ways to have no value that are not unknown."""

    NO_LABEL = "equals nothing"
    NO_STEP = "makes any comparison false"


_FUTURE = {"Y": "X", "O": "F", "H": "G", "S": "U"}


def evaluate(formula: n.Expr, trace: Trace) -> list[bool]:
    """The verdict at each step. A final unknown counts as false."""
    return [verdict is True for verdict in _verdicts(formula, trace)]


def values(node: n.Expr, trace: Trace) -> list[Any]:
    """The value of a value or a formula at each step."""
    length = len(trace)
    match node:
        case n.Name(name):
            cells = [_Lack.NO_LABEL if row[name] == "" else row[name] for row in trace]
            is_closing = re.fullmatch("action(_.*)?", name) and cells[-1] is _Lack.NO_LABEL
            return [*cells[:-1], None] if is_closing else cells
        case n.Number(number):
            return [float(number)] * length
        case n.Label(constant) | n.Truth(constant):
            return [constant] * length
        case n.Minus(operand):
            return _strictly(operator.neg, [operand], trace)
        case n.Compare(op, left, right):
            return _tested(op, [left, right], trace)
        case n.Arithmetic(op, left, right):
            return _strictly(_OPERATIONS[op], [left, right], trace)
        case n.Member(value, choices):
            items = [
                v
                for i in choices.items
                for v in (range_values(i) if isinstance(i, n.Range) else [i])
            ]
            same = n.Compare("=", value, value)
            nothing = n.And((same, n.Not(same)))  # false, or unknown if the value is
            return values(n.Or((nothing, *(n.Compare("=", value, item) for item in items))), trace)
        case n.Case(branches):
            return _case(branches, trace)
        case n.Call():
            return _call(node, trace)
        case n.Not(operand):
            return _negated(_verdicts(operand, trace))
        case n.And(operands):
            return [
                _all(step) for step in zip(*(_verdicts(o, trace) for o in operands), strict=True)
            ]
        case n.Or(operands):
            return values(n.Not(n.And(tuple(n.Not(operand) for operand in operands))), trace)
        case n.Implies(left, right):
            return values(n.Or((n.Not(left), right)), trace)
        case n.Iff(left, right):
            return values(n.And((n.Implies(left, right), n.Implies(right, left))), trace)
    return _temporal(node, trace)


def _verdicts(formula: n.Expr, trace: Trace) -> Verdicts:
    return [
        None if value is None else bool(value) and value is not _Lack.NO_STEP
        for value in values(formula, trace)
    ]


def _negated(verdicts: Verdicts) -> Verdicts:
    return [None if verdict is None else not verdict for verdict in verdicts]


def _all(verdicts: Sequence[bool | None]) -> bool | None:
    return False if False in verdicts else None if None in verdicts else True


def _strictly(function: Callable[..., Any], operands: Iterable[n.Expr], trace: Trace) -> list[Any]:
    steps = zip(*(values(operand, trace) for operand in operands), strict=True)
    results = [
        _Lack.NO_STEP if _Lack.NO_STEP in given else None if None in given else function(*given)
        for given in steps
    ]
    return [None if result != result else result for result in results]


def _tested(test: str, operands: Iterable[n.Expr], trace: Trace) -> Verdicts:
    def verdict(*given: Any) -> bool | None:
        if _Lack.NO_STEP in given:
            return False
        if _Lack.NO_LABEL in given:
            return test == "!="
        return None if None in given else _OPERATIONS[test](*given)

    return list(map(verdict, *(values(operand, trace) for operand in operands)))


def _case(branches: Sequence[n.Branch], trace: Trace) -> list[Any]:
    def chosen(*conditions: bool | None) -> Any:
        if True in conditions:
            return branches[conditions.index(True)].label.text
        return None if None in conditions else _Lack.NO_LABEL

    return list(map(chosen, *(_verdicts(branch.condition, trace) for branch in branches)))


def _call(node: n.Call, trace: Trace) -> list[Any]:
    length = len(trace)
    if node.name == "matches":
        return _tested(node.name, node.arguments, trace)
    if node.name in _OPERATIONS:
        return _strictly(_OPERATIONS[node.name], node.arguments, trace)
    if node.name in ("step", "length"):
        return list(range(length)) if node.name == "step" else [length] * length
    x = values(node.arguments[0], trace)
    if node.name == "upcoming":
        event = evaluate(node.arguments[1], trace)
        return [
            next((x[u] for u in range(t + 1, length) if event[u]), _Lack.NO_STEP)
            for t in range(length)
        ]
    return {
        "prev": [None, *x[:-1]],
        "initial": [x[0]] * length,
        "final": [x[-1]] * length,
        "missing": [value is None or isinstance(value, _Lack) for value in x],
    }[node.name]


def _temporal(node: n.Expr, trace: Trace) -> Verdicts:
    assert isinstance(node, n.Shift | n.Window | n.Until)
    op, direction = _FUTURE.get(node.op, node.op), -1 if node.op in _FUTURE else 1

    def of(operand: n.Expr) -> Verdicts:
        return _verdicts(operand, trace)[::direction]

    if isinstance(node, n.Shift):
        return [*of(node.operand)[1:], op == "WX"][::direction]
    bounds = interval(node.bounds)
    last = len(trace) - 1
    high = last if bounds.high is None else bounds.high
    windows = [range(t + bounds.low, min(t + high, last) + 1) for t in range(len(trace))]
    rate = bounds.rate
    result: Verdicts
    match node:
        case n.Window(_, n.Given(formula, condition)) if rate:
            a, b = of(formula), of(condition)
            trials = [[a[u] for u in window if b[u] and a[u] is not None] for window in windows]
            result = [bool(steps) and steps.count(True) >= rate * len(steps) for steps in trials]
        case n.Window(_, operand) if rate:
            a = of(operand)
            sizes = [len(w) if bounds.high is None else high - bounds.low + 1 for w in windows]
            hits = [sum(a[u] is True for u in window) for window in windows]
            result = [
                size > 0 and hit >= rate * size for hit, size in zip(hits, sizes, strict=True)
            ]
        case n.Window(_, operand) if op == "F":
            a = of(operand)
            result = [any(a[u] is True for u in window) for window in windows]
        case n.Window(_, operand):
            a = of(operand)
            result = [not any(a[u] is False for u in window) for window in windows]
        case n.Until("R", left, right):
            result = _negated(_until(_negated(of(left)), _negated(of(right)), windows, None))
        case n.Until("W", left, right):
            result = _verdicts(n.Or((n.Until("U", left, right), n.Window("G", left))), trace)
        case n.Until(_, left, right):
            result = _until(of(left), of(right), windows, rate)
    return result[::direction]


def _until(hold: Verdicts, goal: Verdicts, windows: list[range], rate: Fraction | None) -> Verdicts:
    def held(t: int, u: int) -> bool:
        return hold[t:u].count(True) >= rate * (u - t) if rate else False not in hold[t:u]

    return [any(goal[u] is True and held(t, u) for u in window) for t, window in enumerate(windows)]
