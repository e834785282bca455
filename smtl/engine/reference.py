"""The meaning of a formula, written as the manual states it. Slow, and for tests only.

It shares nothing with the engine but the tree. A trace is a list of rows; None is a missing value
and an unknown verdict, and an empty label is "". The clock is the column `time`, in seconds.
Formulas hold no bare labels.
"""

import math
import operator
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from fnmatch import fnmatchcase
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any, assert_never

from smtl.syntax import nodes as n
from smtl.syntax.bounds import is_timed, range_values, window_of
from smtl.syntax.operators import Operator

Trace = Sequence[Mapping[Any, Any]]  # by column, or by variable
Verdicts = list[bool | None]


class _Lack(Enum):
    """Two ways to have no value that are not unknown."""

    NO_LABEL = "equals nothing"
    NO_STEP = "makes any comparison false"


_TESTS: dict[str, Callable[..., bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "matches": fnmatchcase,
    "contains": lambda label, text: text.casefold() in label.casefold(),
    "regex": lambda label, pattern: bool(re.search(pattern, label)),
}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,
    "mod": operator.mod,
    "abs": abs,
    "sign": lambda a: (a > 0) - (a < 0),
    "min": min,
    "max": max,
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log", "sin", "cos", "atan2")},
}
_AGGREGATES: dict[str, Callable[[list[Any]], Any]] = {
    "count": lambda found: sum(map(bool, found)),
    "sum": sum,
    "mean": lambda found: sum(found) / len(found) if found else None,
    "highest": lambda found: max(found, default=None),
    "lowest": lambda found: min(found, default=None),
}


def evaluate(formula: n.Expr, trace: Trace) -> list[bool]:
    """The verdict at each step. A final unknown counts as false."""
    return [verdict is True for verdict in _verdicts(formula, trace)]


def values(node: n.Expr, trace: Trace) -> list[Any]:
    """The value of a value or a formula at each step; None where there is none."""
    return [None if isinstance(value, _Lack) else value for value in _values(node, trace)]


def _values(node: n.Expr, trace: Trace) -> list[Any]:
    length = len(trace)
    match node:
        case n.Name(name):
            cells = [_Lack.NO_LABEL if row[name] == "" else row[name] for row in trace]
            is_closing = re.fullmatch("action(_.*)?", name) and cells[-1] is _Lack.NO_LABEL
            return [*cells[:-1], None] if is_closing else cells
        case n.Variable():
            return [row[node] for row in trace]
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
            return _values(n.Or((nothing, *(n.Compare("=", value, item) for item in items))), trace)
        case n.Case(branches):
            return _case(branches, trace)
        case n.Call():
            return _call(node, trace)
        case n.Not(operand):
            return _negated(_verdicts(operand, trace))
        case n.And(operands):
            return list(map(_all, *(_verdicts(operand, trace) for operand in operands)))
        case n.Quantifier("forall", _, _, body):
            instances = (_verdicts(body, bound) for bound in _bindings(node, trace))
            return list(map(_all, [True] * length, *instances))
        case n.Shift() | n.Window() | n.Until():
            return _temporal(node, trace)
    return _values(_defined(node), trace)


def _defined(node: n.Expr) -> n.Expr:
    """A connective, in terms of others."""
    match node:
        case n.Or(operands):
            return n.Not(n.And(tuple(map(n.Not, operands))))
        case n.Implies(left, right):
            return n.Or((n.Not(left), right))
        case n.Iff(left, right):
            return n.And((n.Implies(left, right), n.Implies(right, left)))
        case n.Quantifier("exists", variable, domain, body):
            return n.Not(n.Quantifier("forall", variable, domain, n.Not(body)))
        case n.Until("R", left, right, bounds):
            return n.Not(n.Until("U", n.Not(left), n.Not(right), bounds))
        case n.Until("W", left, right):
            return n.Or((n.Until("U", left, right), n.Window("G", left)))
    raise TypeError(node)


def _verdicts(formula: n.Expr, trace: Trace) -> Verdicts:
    found = _values(formula, trace)
    return [None if x is None else bool(x) and x is not _Lack.NO_STEP for x in found]


def _negated(verdicts: Verdicts) -> Verdicts:
    return [None if verdict is None else not verdict for verdict in verdicts]


def _all(*verdicts: bool | None) -> bool | None:
    return False if False in verdicts else None if None in verdicts else True


def _bindings(node: n.Quantifier, trace: Trace) -> list[Trace]:
    domain = set(values(node.domain, trace)) - {None}
    return [[{**row, node.variable: value} for row in trace] for value in domain]


def _strictly(function: Callable[..., Any], operands: Iterable[n.Expr], trace: Trace) -> list[Any]:
    def result(*given: Any) -> Any:
        if _Lack.NO_STEP in given or None in given:
            return _Lack.NO_STEP if _Lack.NO_STEP in given else None
        try:
            return _unless_nan(function(*given))
        except (ValueError, ZeroDivisionError):
            return None

    return list(map(result, *(_values(operand, trace) for operand in operands)))


def _unless_nan(value: Any) -> Any:
    return value if value == value else None


def _tested(test: str, operands: Iterable[n.Expr], trace: Trace) -> Verdicts:
    def verdict(*given: Any) -> bool | None:
        if _Lack.NO_STEP in given:
            return False
        if _Lack.NO_LABEL in given:
            return test == "!="
        return None if None in given else _TESTS[test](*given)

    return list(map(verdict, *(_values(operand, trace) for operand in operands)))


def _nothing_like(found: Iterable[Any]) -> Any:
    """What an empty cell is among these values."""
    is_label = any(isinstance(x, str) or x is _Lack.NO_LABEL for x in found)
    return _Lack.NO_LABEL if is_label else None


def _case(branches: Sequence[n.Branch], trace: Trace) -> list[Any]:
    given = [_values(branch.label, trace) for branch in branches]
    nothing = _nothing_like(x for found in given for x in found)

    def chosen(t: int, *conditions: bool | None) -> Any:
        if True in conditions:
            return given[conditions.index(True)][t]
        return None if None in conditions else nothing

    conditions = (_verdicts(branch.condition, trace) for branch in branches)
    return list(map(chosen, range(len(trace)), *conditions))


def _call(node: n.Call, trace: Trace) -> list[Any]:
    name, length, steps = node.name, len(trace), range(len(trace))
    if name in _TESTS:
        return _tested(name, node.arguments, trace)
    if name in _OPERATIONS:
        return _strictly(_OPERATIONS[name], node.arguments, trace)
    if name in ("step", "length"):
        return list(steps) if name == "step" else [length] * length
    x = _values(node.arguments[0], trace)
    known = [value is not None and not isinstance(value, _Lack) for value in x]
    if aggregate := _AGGREGATES.get(name.removeprefix("past_")):
        windows = _windows(node.bounds, trace, name.startswith("past_"))
        return [_unless_nan(aggregate([x[u] for u in w.steps if known[u]])) for w in windows]
    if name == "margin":
        margins = _margins(node.arguments[0], True, trace)
        return [None if x[t] is None else margins[t] for t in steps]
    if name in ("upcoming", "last"):
        event, nothing = known, _nothing_like(x)
        if len(node.arguments) > 1:
            event, nothing = evaluate(node.arguments[1], trace), _Lack.NO_STEP
        ways = [steps[t + 1 :] if name == "upcoming" else steps[t::-1] for t in steps]
        return [next((x[u] for u in way if event[u]), nothing) for way in ways]
    return {
        "prev": [None, *x[:-1]],
        "initial": [x[0]] * length,
        "final": [x[-1]] * length,
        "missing": [not is_known for is_known in known],
    }[name]


@dataclass(frozen=True)
class _Window:
    start: int
    steps: range
    lasting: list[Any]  # how long each step of the trace lasts
    beyond: Any  # how long the window's steps past the trace's edge would last
    rate: Fraction | None

    def way_to(self, u: int) -> range:
        return range(self.start, u, 1 if u > self.start else -1)

    def time(self, steps: Iterable[int]) -> Any:
        return sum(self.lasting[u] for u in steps)

    def is_enough(self, hits: Iterable[int], whole: Any) -> bool:
        assert self.rate
        return bool(self.time(hits) * self.rate.denominator >= self.rate.numerator * whole)


def _windows(bounds: n.Bounds | None, trace: Trace, is_past: bool) -> list[_Window]:
    limits, steps = window_of(bounds), range(len(trace))
    low, high = limits.low, math.inf if limits.high is None else limits.high
    times: Sequence[Any] = steps
    tick: Any = 1
    if is_timed(bounds):
        times, tick = [Fraction(str(row["time"])) for row in trace], Fraction(1, 10**9)
    gaps = [later - earlier for earlier, later in pairwise(times)]
    paces = [gap for gap in gaps if gap] or [tick]
    lasting, pace = [*gaps, paces[-1]], paces[0 if is_past else -1]
    windows = []
    for t in steps:
        way = steps[t::-1] if is_past else steps[t:]
        distance = partial(_distance, times, t)
        inside = way[bisect_left(way, low, key=distance) : bisect_right(way, high, key=distance)]
        edge, beyond = distance(way[-1]), 0
        if (
            limits.rate and limits.high is not None
        ):  # the steps 1, 2, … paces past the edge that fall inside
            first, last = max(1, -((edge - low) // pace)), (limits.high - edge) // pace
            beyond = max(0, last - first + 1) * pace
        windows.append(_Window(t, inside, lasting, beyond, limits.rate))
    return windows


def _distance(times: Sequence[Any], t: int, u: int) -> Any:
    return abs(times[u] - times[t])


def _temporal(node: n.Shift | n.Window | n.Until, trace: Trace) -> Verdicts:
    op, operands = node.operator, [child for child in node.children() if isinstance(child, n.Expr)]
    if given := isinstance(operands[0], n.Given):
        operands = [operands[0].formula, operands[0].condition]
    a, b = _verdicts(operands[0], trace), _verdicts(operands[1], trace) if operands[1:] else []
    windows = [] if isinstance(node, n.Shift) else _windows(node.bounds, trace, op.is_past)

    def always(w: _Window) -> bool:
        if not w.rate:
            return not any(a[u] is False for u in w.steps)
        trials = [u for u in w.steps if not given or (b[u] and a[u] is not None)]
        whole = w.time(trials) + (0 if given else w.beyond)
        return whole > 0 and w.is_enough((u for u in trials if a[u]), whole)

    def held(w: _Window, way: range) -> bool:
        if w.rate:
            return w.is_enough((u for u in way if a[u]), w.time(way))
        return not any(a[u] is False for u in way)

    match op:
        case Operator.NEXT | Operator.WEAK_NEXT:
            return [*a[1:], op is Operator.WEAK_NEXT]
        case Operator.PREVIOUSLY:
            return [False, *a[:-1]]
        case Operator.EVENTUALLY | Operator.ONCE:
            return [any(a[u] is True for u in w.steps) for w in windows]
        case Operator.ALWAYS | Operator.HISTORICALLY:
            return list(map(always, windows))
        case Operator.UNTIL | Operator.SINCE:
            return [any(b[u] is True and held(w, w.way_to(u)) for u in w.steps) for w in windows]
        case Operator.RELEASE | Operator.WEAK_UNTIL:
            return _verdicts(_defined(node), trace)
        case _:
            assert_never(op)


def _margins(node: n.Expr, value: bool, trace: Trace) -> list[float]:
    """How far `node` is from not having this value."""
    join = min if value else max
    match node:
        case n.Not(operand):
            return _margins(operand, not value, trace)
        case n.And(operands):
            return list(map(join, *(_margins(operand, value, trace) for operand in operands)))
        case n.Quantifier("forall", _, _, body):
            instances = [_margins(body, value, bound) for bound in _bindings(node, trace)]
            return list(
                map(join, *[[math.inf if value else -math.inf] * len(trace)] * 2, *instances)
            )
        case n.Or() | n.Implies() | n.Iff() | n.Quantifier() | n.Until("R" | "W"):
            return _margins(_defined(node), value, trace)
        case n.Shift(op, operand):
            inner, edge = (
                _margins(operand, value, trace),
                math.inf if value == (op == "WX") else -math.inf,
            )
            return [edge, *inner[:-1]] if op == "Y" else [*inner[1:], edge]
        case n.Window() | n.Until():
            return [x if value else -x for x in _temporal_margins(node, trace)]
    distances: list[Any] = [None] * len(trace)
    if isinstance(node, n.Compare) and node.op not in ("=", "!="):
        sides = values(node.left, trace), values(node.right, trace)
        distances = [
            None if None in (a, b) else abs(a - b) if a != b else 0
            for a, b in zip(*sides, strict=True)
        ]
    return [
        (math.inf if distance is None else distance) * (1 if verdict is value else -1)
        for distance, verdict in zip(distances, _verdicts(node, trace), strict=True)
    ]


def _temporal_margins(node: n.Window | n.Until, trace: Trace) -> list[float]:
    windows = _windows(node.bounds, trace, node.operator.is_past)

    def level(w: _Window, x: list[float], steps: Sequence[int], whole: Any) -> float:
        """The highest that x keeps for the rate of the time."""
        levels = [math.inf, *(x[u] for u in steps)]
        kept = (c for c in levels if w.is_enough((u for u in steps if x[u] >= c), whole))
        return max(kept, default=-math.inf)

    if isinstance(node, n.Until):
        true, false = (_margins(node.left, value, trace) for value in (True, False))
        goal = _margins(node.right, True, trace)

        def held(w: _Window, way: range) -> float:
            if w.rate:
                return level(w, true, way, w.time(way))
            return min((-false[u] for u in way), default=math.inf)

        return [
            max((min(goal[u], held(w, w.way_to(u))) for u in w.steps), default=-math.inf)
            for w in windows
        ]
    operand, is_given = node.operand, isinstance(node.operand, n.Given)
    if node.op in "FO" or not windows[0].rate:
        x, sign = _margins(operand, node.op in "FO", trace), 1 if node.op in "FO" else -1
        return [sign * max((x[u] for u in w.steps), default=-math.inf) for w in windows]
    counts = [True] * len(trace)
    if isinstance(operand, n.Given):
        condition, operand = operand.condition, operand.formula
        counts = evaluate(n.And((condition, n.Or((operand, n.Not(operand))))), trace)
    x, margins = _margins(operand, True, trace), []
    for w in windows:
        trials = [u for u in w.steps if counts[u]]
        whole = w.time(trials) + (0 if is_given else w.beyond)
        margins.append(level(w, x, trials, whole) if whole else -math.inf)
    return margins
