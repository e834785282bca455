"""Reads a formula by the grammar of another tool."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from lark import UnexpectedInput, v_args

from smtl.syntax import nodes as n
from smtl.syntax.builder import FormulaBuilder
from smtl.syntax.diagnostics import unclosed
from smtl.syntax.errors import Error, IncompleteInput, ParseError
from smtl.syntax.grammars import compiled
from smtl.syntax.parser import feed_all
from smtl.syntax.source import Span
from smtl.syntax.tokens import ParserPass, Token, acceptable, span_of
from smtl.syntax.traversal import within_limits
from smtl.syntax.wellformed import check_form

_FOUND = re.compile(r"(?:\s|//[^\r\n]*|/\*(?s:.*?)\*/)*+(\w+|.)")


@v_args(inline=True)
class DialectBuilder(FormulaBuilder):
    """Rules that mean what they do in SMTL keep its builder's methods."""

    tool: ClassVar[str]  # in small letters, the name of its grammar
    lacking: ClassVar[Mapping[str, str]] = {}  # signs that SMTL has nothing for, and what they are

    def xor(self, left: n.Expr, _: Token, right: n.Expr) -> n.Expr:
        return placed(n.Not(n.Iff(left, right)), left, right)


def placed(node: n.Expr, *items: Any) -> n.Expr:
    """`node` with the span of the tokens and nodes that it was made from."""
    return within_limits(replace(node, span=span_of(*items)))


def read(whole: Span, builder: type[DialectBuilder]) -> n.Expr:
    """The formula that the text means to the builder's tool."""
    reading = ParserPass(compiled(builder.tool.lower(), "start", builder), whole)
    try:
        feed_all(reading)
        tree: n.Expr = reading.finish()
    except UnexpectedInput:
        raise _diagnosed(reading, builder) from None
    check_form(tree)
    return tree


def _diagnosed(reading: ParserPass, builder: type[DialectBuilder]) -> Error:
    whole, expected = reading.span, acceptable(reading.lark, reading.seen)
    in_bounds = (opening := unclosed(reading.seen)) == "["
    wanted = "a formula" if "NUMBER" in expected or "ATOM" in expected else "an operator"
    wanted = "bounds" if in_bounds else "`(`" if expected == {"LPAR"} else wanted
    if not (found := _FOUND.match(whole.source.text, reading.position, whole.end)):
        if "RPAR" in expected and opening:
            return IncompleteInput("this `(` is never closed", opening.span)
        end = Span(whole.source, whole.end, whole.end + 1)
        return IncompleteInput(f"this ends too soon: expected {wanted}", end)
    word, span = found[1], Span(whole.source, *found.span(1))
    if word in builder.lacking:
        return Error(f"SMTL cannot say {builder.tool}'s {builder.lacking[word]}", span)
    if word == ")" and wanted == "an operator":
        return ParseError("nothing is open here", span, "remove it")
    hint = "write them as in F[1:3]" if in_bounds else None
    return ParseError(f"expected {wanted} of {builder.tool}, but found `{word[:60]}`", span, hint)
