"""STL for rtamt's discrete-time offline monitor. Its robustness is above 0 just where ours is true.

rtamt gives 0 on a tie, for `x > 3` and `x >= 3` alike. So each comparison is written for the side
of the negations that it stands on, with the least margin that a float has where a tie would
otherwise read wrongly. Everything is in parentheses: rtamt groups `a - b + c` as `a - (b + c)`.
"""

import math
import re

from smtl.syntax import nodes as n
from smtl.syntax.bounds import interval
from smtl.syntax.dialects import lowering
from smtl.syntax.dialects.lowering import cannot, kind_of_atom
from smtl.syntax.printer import number_text
from smtl.syntax.traversal import fold, rewrite, within_limits

MARGIN = math.ulp(0)
OPERATORS = {
    "X": "s_next",
    "WX": "next",
    "Y": "s_prev",
    "F": "eventually",
    "G": "always",
    "O": "once",
    "H": "historically",
    "U": "until",
    "S": "since",
}
_FUNCTIONS = ("abs", "sqrt", "exp")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_TAKEN = {
    *OPERATORS.values(),
    *("X", "Y", "F", "G", "O", "H", "U", "S", "W", "sX", "sY", "prev", "unless", "rise", "fall"),
    *("not", "and", "or", "xor", "iff", "implies", "true", "false", "TRUE", "FALSE"),
    *("abs", "sqrt", "exp", "pow", "s", "ms", "us", "ns", "ps", "time", "out"),
    *("topic", "import", "from", "input", "output", "internal", "const", "assertion"),
    *("specification", "real", "float", "long", "complex", "int", "bool"),
}

# A formula's text whose robustness is above 0 just where it is true, and its text whose
# robustness is below 0 just where it is false. A negation swaps them.
Sides = tuple[str, str]


def write(formula: n.Expr) -> str:
    """The formula for rtamt, or an error for what that cannot say."""
    lowering.refuse_operators("rtamt", formula, " ".join([*OPERATORS, "R", "W"]))
    return fold(within_limits(rewrite(formula, _lowered)), _sides)[0]


def _lowered(node: n.Node) -> n.Node:
    match node:
        case n.Member():
            return lowering.as_comparisons(node)
        case n.Iff():
            return lowering.both_ways(node)  # rtamt's own is never above 0
        case n.Until("W", left, right):
            return n.Or((n.Until("U", left, right), n.Window("G", left)))
        case n.Until("R"):
            return n.Not(_lowered(lowering.release_as_until(node)))  # type: ignore[arg-type]
        case n.Until(_, _, _, bounds) if interval(bounds).high is None:
            return lowering.from_its_window(node)
        case n.Window(op, operand, bounds) if (window := interval(bounds)).high is None:
            endless, start = n.Window(op, operand), n.step_bounds(window.low, window.low)
            return n.Window(op, endless, start) if window.low else endless
    return node


def _sides(node: n.Node, parts: list[Sides]) -> Sides:
    def each(form: str, *operands: Sides) -> Sides:
        return form.format(*(o[0] for o in operands)), form.format(*(o[1] for o in operands))

    match node:
        case n.Truth(value):
            return each("1 > 0" if value else "0 > 1")
        case n.Name():
            return each(f"{_value(node)} > 0.5")
        case n.Compare(op, left, right):
            return _comparison(op, _value(left), _value(right))
        case n.Not():
            return each("not({})", parts[0][::-1])
        case n.Chain():
            word = " and " if isinstance(node, n.And) else " or "
            return each(word.join(["({})"] * len(parts)), *parts)
        case n.Implies():
            return each("({}) implies ({})", parts[0][::-1], parts[1])
        case n.Shift(op):
            return each(OPERATORS[op] + "({})", parts[0])
        case n.Window(op, _, bounds):
            return each(OPERATORS[op] + _window(bounds) + "({})", parts[0])
        case n.Until(op, _, _, bounds):
            return each(f"({{}}) {OPERATORS[op]}{_window(bounds)} ({{}})", *parts[:2])
        case n.Case():
            raise cannot("rtamt", kind_of_atom(node), node)
        case n.Call(name) if name not in _FUNCTIONS:
            raise cannot("rtamt", kind_of_atom(node), node)
    return "", ""  # part of a comparison or of bounds, which is written with them


def _comparison(op: str, left: str, right: str) -> Sides:
    plain, gap = f"{left} {op} {right}", f"({left} - ({right}))"
    return {
        ">": (plain, f"{gap} >= {MARGIN}"),
        "<": (plain, f"{gap} <= (-{MARGIN})"),
        ">=": (f"{gap} > (-{MARGIN})", plain),
        "<=": (f"{gap} < {MARGIN}", plain),
        "=": (f"abs{gap} < {MARGIN}", f"{left} == {right}"),
        "!=": (f"{left} !== {right}", f"abs{gap} >= {MARGIN}"),
    }[op]


def _value(root: n.Expr) -> str:
    def text(node: n.Node, parts: list[str]) -> str:
        match node:
            case n.Name(name) if _NAME.fullmatch(name) and name not in _TAKEN:
                return name
            case n.Name():
                raise cannot("rtamt", f"the name {node}", node, "rename it with `substitute`")
            case n.Number(value):
                return f"({number_text(value)})" if value.is_signed() else number_text(value)
            case n.Truth(truth):
                return str(int(truth))
            case n.Minus():
                return f"(0 - ({parts[0]}))"
            case n.Arithmetic("-", _, n.Number()):
                return f"({parts[0]} - ({parts[1]}))"  # rtamt finds `x - 1` ambiguous
            case n.Arithmetic("^"):
                return f"pow({parts[0]}, {parts[1]})"
            case n.Arithmetic(op):
                return f"({parts[0]} {op} {parts[1]})"
            case n.Call(name) if name in _FUNCTIONS:
                return f"{name}({parts[0]})"
        raise cannot("rtamt", kind_of_atom(node), node)

    return fold(root, text)


def _window(bounds: n.Bounds | None) -> str:
    window = interval(bounds)
    return "" if window.high is None else f"[{window.low},{window.high}]"
