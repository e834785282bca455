"""Negation normal form. Every step keeps the verdicts, where values are missing too."""

from collections.abc import Callable
from dataclasses import replace

from smtl.syntax import nodes as n
from smtl.syntax.operators import Operator
from smtl.syntax.traversal import fold, within_limits

_AT_FIRST_STEP = n.Window("H", n.FALSE, n.step_bounds(1, 1))

Both = tuple[n.Expr, n.Expr]  # a formula and its negation


def negation_normal_form(formula: n.Expr) -> n.Expr:
    """An equivalent formula without `->` and `<->`, and with `!` pushed down to the atoms.

    `S` and the operators with a rate have no dual in the language, so a `!` stays before them.
    """
    return within_limits(fold(formula, _both)[0])


def _both(node: n.Node, parts: list[Both]) -> Both:
    if not isinstance(node, n.Expr):
        return n.TRUE, n.FALSE  # bounds and the like, which their parent takes as they are
    yes, no = tuple(part[0] for part in parts), tuple(part[1] for part in parts)
    match node:
        case n.Truth(value):
            return node, n.Truth(not value)
        case n.Not():
            return no[0], yes[0]
        case n.And():
            return n.And(yes), n.Or(no)
        case n.Or():
            return n.Or(yes), n.And(no)
        case n.Implies():
            return n.Or((no[0], yes[1])), n.And((yes[0], no[1]))
        case n.Iff():
            differ = n.And((yes[0], no[1])), n.And((no[0], yes[1]))
            return n.Or((n.And(yes), n.And(no))), n.Or(differ)
        case n.Given():
            return _without_dual(n.Given(*yes))
        case n.Quantifier(op):
            dual = "exists" if op == "forall" else "forall"
            return replace(node, body=yes[2]), replace(node, op=dual, body=no[2])
        case n.Temporal():
            operands = node.operator.arity
            return _temporal(node, yes[:operands], no[:operands])
    return _without_dual(node)


def _temporal(node: n.Temporal, yes: tuple[n.Expr, ...], no: tuple[n.Expr, ...]) -> Both:
    bounds = [child for child in node.children() if isinstance(child, n.Bounds)]
    build: Callable[..., n.Expr] = type(node)
    kept = build(node.op, *yes, *bounds)
    match node.operator:
        case Operator.PREVIOUSLY:
            return kept, n.Or((_AT_FIRST_STEP, n.Shift("Y", no[0])))
        case Operator.WEAK_UNTIL:
            return kept, n.And((n.Until("R", no[0], no[1]), n.Window("F", no[0])))
    if (dual := node.operator.dual) and not any(window.rate for window in bounds):
        return kept, build(dual, *no, *bounds)
    return _without_dual(kept)


def _without_dual(formula: n.Expr) -> Both:
    return formula, n.Not(formula)
