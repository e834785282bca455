"""Formulas in the spellings of other tools.

A translation has the same verdicts on traces without missing values, which those tools lack. What
cannot be said in a dialect is refused.
"""

from collections.abc import Callable

from smtl.syntax.dialects import latex, mltl, r2u2, reelay, rtamt, spot
from smtl.syntax.dialects.parsing import DialectBuilder, read
from smtl.syntax.dialects.rtamt_parser import RtamtBuilder
from smtl.syntax.dialects.spot_parser import SpotBuilder
from smtl.syntax.errors import Error, suggest
from smtl.syntax.expansion import expand
from smtl.syntax.kinds import check_kinds
from smtl.syntax.nodes import Expr
from smtl.syntax.parser import as_span, parse
from smtl.syntax.source import Span

__all__ = ["from_dialect", "to_dialect"]

WRITERS: dict[str, Callable[[Expr], str]] = {
    "rtamt": rtamt.write,
    "reelay": reelay.write,
    "spot": spot.write,
    "mltl": mltl.write,
    "r2u2": r2u2.write,
    "latex": latex.write,
}
NOTATIONS: dict[str, type[DialectBuilder]] = {"rtamt": RtamtBuilder, "spot": SpotBuilder}


def to_dialect(formula: Expr | str, dialect: str) -> str:
    """`formula` for "rtamt", "reelay", "spot", "mltl", "r2u2" or "latex", once it is expanded."""
    if dialect not in WRITERS:
        raise Error(f"there is no dialect {dialect}", hint=suggest(dialect, WRITERS, "dialects"))
    tree = formula if isinstance(formula, Expr) else parse(formula)
    if dialect != "latex":  # which can show a value, or a template's call
        tree = expand(tree, {})
        check_kinds(tree, {})
    return WRITERS[dialect](tree)


def from_dialect(text: str | Span, dialect: str, name: str = "<formula>") -> Expr:
    """The tree of a formula written for "rtamt" or "spot"."""
    if dialect not in NOTATIONS:
        raise Error(f"{dialect} cannot be read", hint=f"only {' and '.join(NOTATIONS)} can")
    return read(as_span(text, name), NOTATIONS[dialect])
