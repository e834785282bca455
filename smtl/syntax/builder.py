"""Turns each rule of the grammar into a node: a method for each, named as the rule is."""

import re
from dataclasses import replace
from decimal import Decimal
from string import ascii_lowercase
from typing import Any

from lark import Transformer, v_args

from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.bounds import EXACT, UNITS
from smtl.syntax.errors import ParseError
from smtl.syntax.limits import MAX_DIGITS
from smtl.syntax.source import Span
from smtl.syntax.tokens import Token, span_of
from smtl.syntax.traversal import rewrite, settled, within_limits
from smtl.syntax.wellformed import refuse_two_readings
from smtl.syntax.words import WORD_OPERATORS, unquote

_COMMANDS = {kind.keyword: kind for kind in reversed(s.Command.__subclasses__())}
# The last is rtamt's.
COMPARISON_SPELLINGS = {"==": "=", "≤": "<=", "≥": ">=", "≠": "!=", "!==": "!="}


def _letter(token: Token) -> str:
    return WORD_OPERATORS.get(token.lower(), str(token))


def _name(token: Token) -> str:
    return unquote(token) if token.startswith("`") else str(token)


def _decimal(written: str, token: Token) -> Decimal:
    digits, _, exponent = written.lower().partition("e")
    if len(digits) > MAX_DIGITS or len(exponent) > 9 or abs(int(exponent or 0)) > MAX_DIGITS:
        raise ParseError(f"a number may have {MAX_DIGITS} digits, which is the limit", token.span)
    return Decimal(str(written))


def _bound(body: n.Expr, name: n.Name) -> n.Expr:
    return rewrite(body, lambda x: n.Variable(name.name, span=x.span) if x == name else x)


def _check_ordinal(number: n.Number, what: str, hint: str) -> None:
    if number.value < 1 or not number.is_whole:
        raise ParseError(f"{what} takes a whole number from 1", number.span, hint)


@v_args(inline=True)
class FormulaBuilder(Transformer[Any, Any]):
    """The rules of formulas and values."""

    def name(self, token: Token) -> n.Name:
        return n.Name(_name(token), quoted=token.startswith("`"), span=span_of(token))

    def number(self, token: Token) -> n.Number:
        return n.Number(_decimal(token, token), span=token.span)

    def duration(self, token: Token) -> n.Duration:
        digits = token.rstrip(ascii_lowercase)
        unit = token[len(digits) :]
        seconds = EXACT.multiply(_decimal(digits, token), UNITS[unit])
        return n.Duration(seconds, unit=unit, span=token.span)

    def label(self, token: Token) -> n.Label:
        return n.Label(unquote(token), span=span_of(token))

    def truth(self, token: Token) -> n.Truth:
        return n.Truth(token.lower() == "true", span=span_of(token))

    def call(self, name: Token, _: Token, arguments: Any, end: Token) -> n.Call:
        return within_limits(n.Call(_name(name), arguments, span=span_of(name, end)))

    def aggregate(
        self, name: Token, bounds: n.Bounds, _: Token, arguments: Any, end: Token
    ) -> n.Call:
        refuse_two_readings(name, bounds)
        return within_limits(n.Call(str(name), arguments, bounds, span=span_of(name, end)))

    def arguments(self, *items: Any) -> tuple[Any, ...]:
        return items

    binder = arguments

    def quantifier(self, word: Token, *rest: Any) -> n.Expr:
        *binders, body = rest
        span = span_of(word, body)
        pairs = [(name, domain) for *names, domain in binders for name in names]
        for name, domain in reversed(pairs):
            variable = n.Variable(name.name, span=name.span)
            body = within_limits(
                n.Quantifier(word.lower(), variable, domain, _bound(body, name), span=span)
            )
        return body

    def parenthesised(self, opening: Token, inner: n.Node, closing: Token) -> n.Node:
        vars(inner)["span"] = span_of(opening, closing)  # nothing else holds this node yet
        return inner

    def parenthesised_given(
        self, opening: Token, formula: n.Expr, condition: n.Expr, closing: Token
    ) -> n.Given:
        return n.Given(formula, condition, span=span_of(opening, closing))

    def branch(self, label: n.Expr, condition: n.Expr) -> n.Branch:
        return n.Branch(label, condition, span=span_of(label, condition))

    def branches(self, opening: Token, *rest: Any) -> n.Case:
        return within_limits(n.Case(rest[:-1], span=span_of(opening, rest[-1])))

    def case(self, word: Token, branches: n.Case) -> n.Case:
        return replace(branches, span=span_of(word, branches))

    def enumeration(self, opening: Token, *rest: Any) -> n.Enumeration:
        return n.Enumeration(rest[:-1], span=span_of(opening, rest[-1]))

    def range(self, first: n.Expr, last: n.Expr, step: n.Expr | None) -> n.Range:
        return n.Range(first, last, step, span=span_of(first, last, step))

    def minus(self, sign: Token, operand: n.Expr) -> n.Node:
        return within_limits(settled(n.Minus(operand, span=span_of(sign, operand))))

    def arithmetic(self, left: n.Expr, op: Token, right: n.Expr) -> n.Expr:
        return within_limits(n.Arithmetic(str(op), left, right, span=span_of(left, right)))

    def compare(self, left: n.Expr, op: Token, right: n.Expr) -> n.Expr:
        spelled = COMPARISON_SPELLINGS.get(op, str(op))
        return within_limits(n.Compare(spelled, left, right, span=span_of(left, right)))

    def member(self, value: n.Expr, choices: n.Enumeration) -> n.Expr:
        return within_limits(n.Member(value, choices, span=span_of(value, choices)))

    def bounds(self, low: n.Expr, high: n.Expr, rate: n.Expr | None, closing: Token) -> n.Bounds:
        if high == n.Name("inf"):
            high = replace(n.INFINITY, span=high.span)
        return n.Bounds(low, high, rate, span=span_of(low, high, rate))

    def rate(self, rate: n.Expr, closing: Token) -> n.Bounds:
        return n.Bounds(rate=rate, span=rate.span)

    def negation(self, op: Token, operand: n.Expr) -> n.Expr:
        return within_limits(n.Not(operand, span=span_of(op, operand)))

    def shift(self, op: Token, operand: n.Expr) -> n.Expr:
        return within_limits(n.Shift(_letter(op), operand, span=span_of(op, operand)))

    def bracketed_shift(self, op: Token, operand: n.Expr, closing: Token) -> n.Expr:
        return within_limits(n.Shift(_letter(op), operand, span=span_of(op, closing)))

    def window(self, op: Token, bounds: n.Bounds | None, operand: n.Expr) -> n.Expr:
        refuse_two_readings(_letter(op), bounds)
        return within_limits(n.Window(_letter(op), operand, bounds, span=span_of(op, operand)))

    def until(self, left: n.Expr, op: Token, bounds: n.Bounds | None, right: n.Expr) -> n.Expr:
        refuse_two_readings(_letter(op), bounds)
        return within_limits(n.Until(_letter(op), left, right, bounds, span=span_of(left, right)))

    def prefix_until(
        self, op: Token, bounds: n.Bounds | None, _: Token, left: n.Expr, right: n.Expr, end: Token
    ) -> n.Expr:
        refuse_two_readings(_letter(op), bounds)
        return within_limits(n.Until(_letter(op), left, right, bounds, span=span_of(op, end)))

    def conjunction(self, *operands: n.Expr) -> n.Expr:
        return within_limits(n.And(operands, span=span_of(operands[0], operands[-1])))

    def disjunction(self, *operands: n.Expr) -> n.Expr:
        return within_limits(n.Or(operands, span=span_of(operands[0], operands[-1])))

    def implies(self, left: n.Expr, _: Token, right: n.Expr) -> n.Expr:
        return within_limits(n.Implies(left, right, span=span_of(left, right)))

    def iff(self, left: n.Expr, _: Token, right: n.Expr) -> n.Expr:
        return within_limits(n.Iff(left, right, span=span_of(left, right)))


@v_args(inline=True)
class ScriptBuilder(FormulaBuilder):
    """The rules of statements, sets and domains, besides those of formulas."""

    def script(self, *statements: s.Statement) -> s.Script:
        return s.Script(statements)

    def statement(self, command: s.Command, *tail: Any) -> s.Statement:
        options = next((part for part in tail if isinstance(part, tuple)), ())
        into = next((part for part in tail if isinstance(part, n.Label)), None)
        span = span_of(command, *tail)
        return s.Statement(command, options, into, span=span, doc=_comment_above(span))

    options = bindings = queries = expressions = embeddings = FormulaBuilder.arguments

    def parameters(self, opening: Token, *rest: Any) -> tuple[n.Node, ...]:
        return rest[:-1]

    def maybe(self, items: tuple[n.Node, ...] = ()) -> tuple[n.Node, ...]:
        return items

    def into(self, path: n.Label) -> n.Label:
        return path

    def option(self, name: n.Name, value: n.Node) -> s.Option:
        return s.Option(name, value, span=span_of(name, value))

    def binding(self, name: n.Name, domain: n.Node | None) -> s.Binding:
        return s.Binding(name, domain, span=span_of(name, domain))

    parameter = binding

    def given(self, formula: n.Expr, condition: n.Expr) -> n.Given:
        return n.Given(formula, condition, span=span_of(formula, condition))

    def unit(self, word: Token) -> Token:
        if _name(word).lower() not in ("trace", "step"):
            raise ParseError(f"cannot count per {word}", word.span, "write per trace or per step")
        return word

    def top(self, count: n.Number | Token, per: n.Name | None) -> s.Top:
        if isinstance(count, Token):
            return s.Top(None, per, span=span_of(count, per))
        _check_ordinal(count, "top", "write top 5, or top all")
        return s.Top(count, per, span=span_of(count, per))

    def apply(self, name: Token, _: Token, *rest: Any) -> s.Apply:
        return within_limits(s.Apply(_name(name), rest[:-1], span=span_of(name, rest[-1])))

    def where(self, source: n.Node, condition: n.Expr) -> s.Where:
        return within_limits(s.Where(source, condition, span=span_of(source, condition)))

    def except_(self, source: n.Node, removed: n.Node) -> s.Except:
        return within_limits(s.Except(source, removed, span=span_of(source, removed)))

    def index(self, source: n.Node, key: n.Expr, closing: Token) -> s.Index:
        return within_limits(s.Index(source, key, span=span_of(source, closing)))

    def command(self, word: Token, *parts: Any) -> s.Command:
        kind = _COMMANDS[word.lower()]
        values = (_name(part).lower() if type(part) is Token else part for part in parts)
        fields = dict(zip(re.findall(r"{(\w+)}", kind.form), values, strict=True))
        return kind(**fields, span=span_of(word, *parts))

    def explain_row(self, word: Token, row: n.Number, trace: n.Expr | None) -> s.Command:
        _check_ordinal(row, "explain", "write explain 1 for the first row of the last table")
        return s.ExplainRow(row, trace, span=span_of(word, row, trace))

    def milestones(self, word: Token, name: n.Name, body: n.Case) -> s.Command:
        for label in (branch.label for branch in body.branches):
            if not isinstance(label, n.Label):
                raise ParseError("a milestone has a label", label.span, 'write it in quotes: "key"')
        return s.DefineMilestones(name, body.branches, span=span_of(word, body))


def _comment_above(span: Span) -> str:
    text, end = span.source.text, span.start
    while end and text[end - 1] in " \t":
        end -= 1
    lines: list[str] = []
    while end and text[end - 1] == "\n":
        start = text.rfind("\n", 0, end - 1) + 1
        line = text[start:end].strip()
        if not line.startswith("#"):
            break
        lines.append(line.lstrip("#").strip())
        end = start
    return "\n".join(reversed(lines))
