"""Rules of a formula's form that the grammar is too coarse to state."""

from collections.abc import Iterable

from smtl.syntax.bounds import is_timed, rate_of, window_of
from smtl.syntax.errors import Error, ParseError
from smtl.syntax.nodes import (
    Bounds,
    Call,
    Duration,
    Given,
    Name,
    Node,
    Number,
    Parameter,
    Quantifier,
    Until,
    Variable,
    Window,
)
from smtl.syntax.operators import OPERATORS, Operator
from smtl.syntax.phrases import listed
from smtl.syntax.statements import Check, Infer
from smtl.syntax.traversal import walk


def check_form(root: Node, checked: Iterable[Node] = ()) -> None:
    """Refuses bounds that their operator cannot take, and `given` where it has no meaning."""
    if isinstance(root, Given):
        raise _misplaced(root)
    for node in walk(root, without=checked):
        match node:
            case Window(bounds=Bounds() as bounds) | Until(bounds=Bounds() as bounds):
                _check_bounds(node.operator, bounds)
            case Call(name, _, Bounds() as bounds):
                _check_aggregate(name, bounds)
            case Quantifier(_, variable, domain):
                if others := [part for part in walk(domain) if isinstance(part, Variable)]:
                    message = f"{variable} ranges over a column, and {others[0]} is a variable"
                    raise Error(message, others[0].span)
        for child in node.children():
            if isinstance(child, Given) and not _takes_given(node, child):
                raise _misplaced(child)


def refuse_two_readings(name: str, bounds: Bounds | None) -> None:
    """Refuses `G[1]` and `F[0.0,4.0]` as they are written, which other tools read otherwise.

    A template's argument or a parameter may still put such a number there.
    """
    match bounds:
        case Bounds(None, _, Number(1) as rate) if not (_has_point(rate) or is_timed(rate)):
            if name in OPERATORS and OPERATORS[name].takes_rate:
                raise ParseError(
                    f"{name}[1] could mean a window or a rate",
                    bounds.span,
                    f"for steps 0 to 1 write {name}[0,1]; for a rate of 100% write {name}[1.0]",
                )
        case Bounds(Number() as low, Number() as high, rate) if not is_timed(bounds):
            ends = (low, high)
            if any(map(_has_point, ends)) and all(end.is_whole for end in ends):
                timed = Bounds(_as_seconds(low), _as_seconds(high), rate)
                raise ParseError(
                    f"{name}[{low},{high}] could count steps or seconds",
                    bounds.span,
                    f"for steps write {name}{bounds}; for seconds write {name}{timed}",
                )


def _as_seconds(end: Number) -> Number:
    return Duration(end.value) if end.value and end.value.is_finite() else end


def _has_point(number: Number) -> bool:
    return number.span is not None and "." in number.span.text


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
        rated = listed(sorted(op for op in Operator if op.takes_rate), "and")
        raise Error(
            f"{op} takes no rate; only {rated} do",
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
    _check_window(bounds)


def _check_aggregate(name: str, bounds: Bounds) -> None:
    if bounds.rate is not None:
        raise Error(f"{name} takes no rate", bounds.span, f"for a window write {name}[0,9]")
    _check_window(bounds)


def _check_window(bounds: Bounds) -> None:
    window = Bounds(bounds.low, bounds.high, span=bounds.span)
    if _is_fixed(window):
        window_of(window)


def _is_fixed(node: Node) -> bool:
    return not any(isinstance(n, Name | Parameter) for n in walk(node))
