"""Mission-time LTL, in which every window is bounded and an until holds from its window on."""

import re

from smtl.syntax import nodes as n
from smtl.syntax.bounds import interval
from smtl.syntax.dialects import lowering
from smtl.syntax.dialects.lowering import cannot, kind_of_atom
from smtl.syntax.traversal import fold, rewrite, within_limits
from smtl.syntax.words import spell_name

LETTERS = "X WX F G U R W"
_CONNECTIVES = {n.And: "&", n.Or: "|", n.Implies: "->", n.Iff: "<->"}


def write(formula: n.Expr) -> str:
    """The formula in MLTL, or an error for what that cannot say."""
    lowering.refuse_operators("MLTL", formula, LETTERS)
    return fold(within_limits(rewrite(formula, _lowered)), _text)


def _lowered(node: n.Node) -> n.Node:
    match node:
        case n.Shift(op, operand):
            return n.Window("F" if op == "X" else "G", operand, n.step_bounds(1, 1))
        case n.Window(op, _, bounds) | n.Until(op, _, _, bounds) if interval(bounds).high is None:
            hint = "write (a U[0,100] b) | G[0,100] a" if op == "W" else f"write {op}[0,100]"
            raise cannot("MLTL", f"{op} without a last step", node, hint)
        case n.Until(op, left, _, bounds) if low := interval(bounds).low:
            early = n.Window("G" if op == "U" else "F", left, n.step_bounds(0, low - 1))
            return (n.And if op == "U" else n.Or)((early, node))
        case n.Compare() | n.Member() | n.Call() | n.Case():
            hint = "it has only Boolean columns; add one that holds this"
            raise cannot("MLTL", kind_of_atom(node), node, hint)
    return node


def _text(node: n.Node, parts: list[str]) -> str:
    match node:
        case n.Truth():
            return str(node)
        case n.Name(name):
            if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", spell_name(name)):
                raise cannot("MLTL", f"the name {node}", node, "rename it with `substitute`")
            return name
        case n.Bounds():
            return f"[{interval(node).low},{interval(node).high}]"
        case n.Not():
            return f"!{parts[0]}"
        case n.Chain() | n.Implies() | n.Iff():
            return f"({f' {_CONNECTIVES[type(node)]} '.join(parts)})"
        case n.Window(op):
            return f"({op}{parts[1]} {parts[0]})"
        case n.Until(op):
            return f"({parts[0]} {op}{parts[2]} {parts[1]})"
    return ""  # a number in bounds
