"""LTLf for Spot. An atom that is more than a name becomes a proposition, named by its text."""

import re

from smtl.syntax import nodes as n
from smtl.syntax.bounds import interval
from smtl.syntax.dialects import lowering
from smtl.syntax.dialects.lowering import cannot
from smtl.syntax.traversal import fold, rewrite, within_limits

_MAX_BOUND = 2**31 - 1
_WORDS = ("xor", "first_match")  # all that its scanner has in small letters, but true and false
_CONNECTIVES = {n.And: " & ", n.Or: " | ", n.Implies: " -> ", n.Iff: " <-> "}


def write(formula: n.Expr) -> str:
    """The formula for Spot, or an error for what that cannot say."""
    lowering.refuse_operators("Spot", formula, "X WX F G U R W")
    return fold(within_limits(rewrite(formula, _lowered)), _text)


def _lowered(node: n.Node) -> n.Node:
    match node:
        case n.Until("U", _, _, n.Bounds()):
            return lowering.from_its_window(node)
        case n.Until("R", _, _, n.Bounds()):
            return n.Not(lowering.from_its_window(lowering.release_as_until(node)))
    return node


def _text(node: n.Node, texts: list[str]) -> str:
    parts = [
        f"({text})" if isinstance(child, n.Chain | n.Implies | n.Iff | n.Until) else text
        for child, text in zip(node.children(), texts, strict=True)
    ]
    match node:
        case n.Truth(value):
            return str(int(value))
        case n.Name(name) if re.fullmatch(r"[a-z_][A-Za-z0-9_]*", name) and name not in _WORDS:
            return name if str(n.Name(name)) == name else _proposition(n.Name(name))
        case n.Name(name):
            return _proposition(n.Name(name))
        case n.Compare() | n.Member() | n.Call() | n.Case():
            lowering.refuse_other_steps("Spot", node)
            return _proposition(node)
        case n.Not():
            return f"!{parts[0]}"
        case n.Chain() | n.Implies() | n.Iff():
            return _CONNECTIVES[type(node)].join(parts)
        case n.Shift(op):
            return f"{'X[!]' if op == 'X' else 'X'}({texts[0]})"
        case n.Window(op, _, bounds):
            return f"{op}{_window(op, bounds)}({texts[0]})"
        case n.Until(op):
            return f"{parts[0]} {op} {parts[1]}"
    return ""  # part of an atom or of bounds, which is written with them


def _proposition(atom: n.Expr) -> str:
    return '"' + str(atom).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _window(op: str, bounds: n.Bounds | None) -> str:
    """Spot unrolls a window into nexts, which are weak without the `!`."""
    window = interval(bounds)
    if max(window.low, window.high or 0) > _MAX_BOUND:
        raise cannot("Spot", f"a bound above {_MAX_BOUND:,}", bounds or n.TRUE)
    if window.high is None and not window.low:
        return ""
    return f"[{window.low}:{'$' if window.high is None else window.high}{'!' * (op == 'F')}]"
