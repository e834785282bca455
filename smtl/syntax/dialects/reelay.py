"""Past-time MTL for reelay's discrete-time Boolean monitor."""

import re

from smtl.syntax import nodes as n
from smtl.syntax.bounds import interval
from smtl.syntax.dialects import lowering
from smtl.syntax.dialects.lowering import cannot, kind_of_atom
from smtl.syntax.operators import MIRRORED
from smtl.syntax.traversal import fold, rewrite, within_limits

_MAX_BOUND = 2**24  # it reads bounds as 32-bit floats
_TRUE = "{_: *} or not {_: *}"
# It has no escapes, and drops the spaces after an opening quote.
_QUOTABLE = re.compile(r'(?! )[^"]*')


def write(formula: n.Expr) -> str:
    """The formula for reelay, or an error for what that cannot say."""
    lowering.refuse_operators("reelay", formula, "Y O H S")
    return fold(within_limits(rewrite(formula, _lowered)), _text)


def _lowered(node: n.Node) -> n.Node:
    match node:
        case n.Member():
            return lowering.as_comparisons(node)
        case n.Iff():
            return lowering.both_ways(node)
        case n.Window(_, now, bounds) | n.Until(_, _, now, bounds) if interval(bounds).high == 0:
            return now  # to reelay, a window that ends at 0 is endless
    return node


def _text(node: n.Node, parts: list[str]) -> str:
    match node:
        case n.Truth(value):
            return _TRUE if value else f"not({_TRUE})"
        case n.Name():
            return f"{{{_key(node)}}}"
        case n.Compare():
            return _comparison(node)
        case n.Not():
            return f"not({parts[0]})"
        case n.Chain():
            return (" and " if isinstance(node, n.And) else " or ").join(map(_operand, parts))
        case n.Implies():
            return f"{_operand(parts[0])} -> {_operand(parts[1])}"
        case n.Shift():
            return f"pre({parts[0]})"
        case n.Window(op, _, bounds):
            return f"{'once' if op == 'O' else 'historically'}{_window(bounds)}({parts[0]})"
        case n.Until(_, _, _, bounds):
            return f"{_operand(parts[0])} since{_window(bounds)} {_operand(parts[1])}"
        case n.Call() | n.Case():
            raise cannot("reelay", kind_of_atom(node), node)
    return ""  # part of a comparison or of bounds, which is written with them


def _operand(text: str) -> str:
    return text if re.fullmatch(r"\{[^{}]*\}", text) else f"({text})"


def _comparison(node: n.Compare) -> str:
    op, left, right = node.op, node.left, node.right
    if isinstance(right, n.Name) and not isinstance(left, n.Name):
        op, left, right = MIRRORED[op], right, left
    match left, right:
        case n.Name() as column, n.Number(value):
            return f"{{{_key(column)} {'==' if op == '=' else op} {value:f}}}"
        case n.Name() as column, n.Label() | n.Truth() if op in ("=", "!="):
            wanted = _quoted(right.text, right) if isinstance(right, n.Label) else right
            test = f"{{{_key(column)}: {wanted}}}"
            return test if op == "=" else f"not({test})"
    hint = "it compares a column with a number, or with a label in quotes"
    raise cannot("reelay", kind_of_atom(node), node, hint)


def _key(node: n.Name) -> str:
    if node.name == "time":
        raise cannot("reelay", "the name time, which is its clock", node)
    is_plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", node.name)
    return node.name if is_plain else _quoted(node.name, node)


def _quoted(text: str, node: n.Node) -> str:
    if not (_QUOTABLE.fullmatch(text) and text.isprintable()):
        raise cannot("reelay", f"the text {node}", node, "it has no way to escape characters")
    return f'"{text}"'


def _window(bounds: n.Bounds | None) -> str:
    window = interval(bounds)
    if bounds and max(window.low, window.high or 0) > _MAX_BOUND:
        raise cannot("reelay", f"a bound above {_MAX_BOUND:,}", bounds)
    return f"[{window.low}:{window.high or ''}]" if window.low or window.high else ""
