"""Rules of a formula's form that the grammar is too coarse to state."""

from collections.abc import Iterable

from smtl.syntax.bounds import interval, rate_of
from smtl.syntax.errors import Error
from smtl.syntax.nodes import Bounds, Given, Name, Node, Parameter, Until, Window
from smtl.syntax.operators import Operator
from smtl.syntax.statements import Check, Infer
from smtl.syntax.traversal import walk


def check_form(root: Node, checked: Iterable[Node] = ()) -> None:
    """Refuses bounds that their operator cannot take, and `given` where it has no meaning."""
    if isinstance(root, Given):
        raise _misplaced(root)
    for node in walk(root, without=checked):
        if isinstance(node, Window | Until) and node.bounds:
            _check_bounds(node.operator, node.bounds)
        for child in node.children():
            if isinstance(child, Given) and not _takes_given(node, child):
                raise _misplaced(child)


def _takes_given(parent: Node, child: Given) -> bool:
    match parent:
        case Window("G" | "H", _, Bounds(rate=rate)):
            return rate is not None
        case Check(queries) | Infer(queries):
            return any(child is query for query in queries)
    return False


def _misplaced(node: Given) -> Error:
    return Error(
        "`given` belongs directly inside a G or H that has a rate",
        node.span,
        f"write G[0.9]({node}); or, for every such step, use ->",
    )


def _check_bounds(op: Operator, bounds: Bounds) -> None:
    if not op.takes_bounds:
        raise Error(f"{op} takes no bounds", bounds.span, "write (a U[0,5] b) | G[0,5] a")
    if bounds.rate is not None and not op.takes_rate:
        *others, last = sorted(op for op in Operator if op.takes_rate)
        raise Error(
            f"{op} takes no rate; only {', '.join(others)} and {last} do",
            bounds.span,
            f"for a window write {op}[0,5]; for a share of the steps write {op.dual or 'G'}[0.9]",
        )
    if bounds.rate is not None and _is_fixed(bounds.rate):
        try:
            rate_of(bounds.rate)
        except Error as error:
            if error.hint:
                error.hint = error.hint.replace("write [", f"write {op}[")
            raise
    window = Bounds(bounds.low, bounds.high, span=bounds.span)
    if _is_fixed(window):
        interval(window)


def _is_fixed(node: Node) -> bool:
    return not any(isinstance(n, Name | Parameter) for n in walk(node))
