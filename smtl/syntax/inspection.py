"""Facts about a formula that need no data."""

import math
from dataclasses import dataclass

from smtl.syntax import nodes as n
from smtl.syntax.bounds import interval, is_timed
from smtl.syntax.expansion import callee
from smtl.syntax.functions import FUNCTIONS
from smtl.syntax.traversal import fold, walk


def features(formula: n.Node) -> tuple[str, ...]:
    """The names that a formula reads, in order of appearance.

    Only the data can tell a bare label, as in `distance = close`, from a column, so it is listed.
    """
    return tuple(dict.fromkeys(node.name for node in walk(formula) if isinstance(node, n.Name)))


def looks_ahead(node: n.Node) -> bool:
    """Whether the node itself, whatever its operands, may read later steps."""
    if isinstance(node, n.Call):
        function = FUNCTIONS[node.name]
        is_ahead = bool(function.aggregate) and not function.is_past
        return is_ahead or node.name in ("final", "length", "upcoming")
    return isinstance(node, n.Temporal) and not node.operator.is_past


@dataclass(frozen=True)
class Reach:
    """The verdict at step t depends on no step outside `t - back` to `t + ahead`.

    Both are whole numbers, or `math.inf`.
    """

    ahead: float = 0
    back: float = 0


def reach(formula: n.Expr) -> Reach:
    """How far an expanded formula looks ahead and back."""
    return fold(formula, _reach)


def _reach(node: n.Node, parts: list[Reach]) -> Reach:
    match node:
        case n.Shift():
            return _seen_from(parts[0], 1, 1, node.operator.is_past)
        case n.Window(_, _, bounds):
            return _seen_from(parts[0], *_window(bounds), node.operator.is_past)
        case n.Until(_, _, _, bounds):
            (low, high), is_past = _window(bounds), node.operator.is_past
            held = _seen_from(parts[0], 0, high - 1, is_past) if high else Reach()
            return _union([held, _seen_from(parts[1], low, high, is_past)])
        case n.Call("prev"):
            return _seen_from(parts[0], 1, 1, is_past=True)
        case n.Call("initial" | "step" | "final" as name):
            return _seen_from(_union(parts), 0, math.inf, is_past=name != "final")
        case n.Call("upcoming"):
            return _seen_from(_union(parts), 1, math.inf, is_past=False)
        case n.Call("last"):
            return _seen_from(_union(parts), 0, math.inf, is_past=True)
        case n.Call("length") | n.Quantifier():
            return Reach(math.inf, math.inf)
        case n.Call(name, _, bounds):
            callee(node, {})  # refuses a template, whose reach cannot be known here
            if FUNCTIONS[name].aggregate:
                return _seen_from(parts[0], *_window(bounds), FUNCTIONS[name].is_past)
    return _union(parts)


def _window(bounds: n.Bounds | None) -> tuple[float, float]:
    if is_timed(bounds):
        return 0, math.inf  # any number of steps may share a time
    steps = interval(bounds and n.Bounds(bounds.low, bounds.high, span=bounds.span))
    return steps.low, math.inf if steps.high is None else steps.high


def _seen_from(operand: Reach, nearest: float, farthest: float, is_past: bool) -> Reach:
    """The reach of reading an operand at the steps that are `nearest` to `farthest` away."""
    if is_past:
        return Reach(max(0, _sum(operand.ahead, -nearest)), _sum(operand.back, farthest))
    return Reach(_sum(operand.ahead, farthest), max(0, _sum(operand.back, -nearest)))


def _sum(a: float, b: float) -> float:
    return math.inf if math.inf in (a, b) else a + b  # a bound may be too large for a float


def _union(parts: list[Reach]) -> Reach:
    return Reach(max((p.ahead for p in parts), default=0), max((p.back for p in parts), default=0))
