"""What the rules of spot.lark mean as LTLf. Spot's nexts and windows are weak without a `!`."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

from lark import v_args

from smtl.syntax import nodes as n
from smtl.syntax.bounds import empty_window
from smtl.syntax.dialects.parsing import DialectBuilder, placed
from smtl.syntax.errors import Error
from smtl.syntax.parser import parse
from smtl.syntax.tokens import Token, span_of
from smtl.syntax.traversal import rewrite


@v_args(inline=True)
class SpotBuilder(DialectBuilder):
    """Builds SMTL's nodes, with a method for each rule."""

    tool = "Spot"
    lacking: ClassVar[Mapping[str, str]] = {"{": "regular expressions"}

    def atom(self, word: Token, equals: Token | None) -> n.Expr:
        atom: n.Expr = n.Name(str(word))
        if word.lower() in ("0", "1", "true", "false"):
            atom = n.Truth(word.lower() in ("1", "true"))
        elif word.startswith('"'):
            atom = _quoted(re.sub(r"\\(.)", r"\1", word[1:-1]))
        return placed(n.Not(atom) if equals and equals.endswith("0") else atom, word, equals)

    def infix(self, left: n.Expr, op: Token, right: n.Expr) -> n.Expr:
        if op == "M":
            return placed(n.Until("U", right, n.And((left, right))), left, right)
        return placed(n.Until("R" if op == "V" else op, left, right), left, right)

    def repeats(self, count: Token | None, strong: Token | None) -> tuple[int, bool]:
        return int(count or 1), bool(strong)

    def next(self, op: Token, repeats: tuple[int, bool] | None, operand: n.Expr) -> n.Expr:
        count, is_strong = repeats or (1, False)
        if count == 1:
            return placed(n.Shift("X" if is_strong else "WX", operand), op, operand)
        return placed(
            n.Window("F" if is_strong else "G", operand, n.step_bounds(count, count)), op, operand
        )

    def steps(
        self, low: Token, high: Token | None, strong: Token | None
    ) -> tuple[int, int | None, bool]:
        if high and int(high) < int(low):
            raise empty_window(span_of(low, high), low, high)
        return int(low), int(high) if high else None, bool(strong)

    def span(
        self, sign: Token, window: tuple[int, int | None, bool] | None, operand: n.Expr
    ) -> n.Expr:
        op = "F" if sign in ("F", "<>") else "G"
        return placed(_window(op, operand, *(window or (0, None, False))), sign, operand)


def _quoted(text: str) -> n.Expr:
    """The atom of SMTL that the text spells, or else the column of that name."""
    with suppress(Error):
        if isinstance(atom := parse(text), n.ATOMS):
            return rewrite(atom, lambda node: replace(node, span=None))
    return n.Name(text)


def _window(op: str, operand: n.Expr, low: int, high: int | None, is_strong: bool) -> n.Expr:
    window, other = n.Window(op, operand, n.step_bounds(low, high)), "G" if op == "F" else "F"
    if is_strong == (op == "F") or (low if high is None else high) == 0:
        return window
    if high is None:
        return n.Window(other, n.Window(op, operand), n.step_bounds(low, low))
    # A weak F also holds, and a strong G also fails, where the trace ends within the window.
    ending = n.Window(other, n.Truth(op == "G"), n.step_bounds(high, high))
    return (n.Or if op == "F" else n.And)((window, ending))
