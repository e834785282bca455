"""Text to tree."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lark import Lark, UnexpectedInput

from smtl.syntax.builder import FormulaBuilder, ScriptBuilder
from smtl.syntax.diagnostics import ambiguous_minus, diagnose
from smtl.syntax.errors import Error
from smtl.syntax.grammars import compiled
from smtl.syntax.limits import MAX_DEPTH, MAX_NODES, MAX_SCRIPT_BYTES
from smtl.syntax.nodes import Expr, Node
from smtl.syntax.source import Source, Span
from smtl.syntax.statements import Script
from smtl.syntax.tokens import ParserPass, Token
from smtl.syntax.traversal import too_deep
from smtl.syntax.wellformed import check_form
from smtl.syntax.words import LETTER_OPERATORS, QUOTED

_NESTING = {"LPAR": 1, "LBRACE": 1, "RPAR": -1, "RBRACE": -1}
# A level of nesting leaves fewer than ten symbols waiting, so more can only end in a refusal.
_MAX_WAITING = 10 * MAX_DEPTH


def parse(text: str | Span, name: str = "<formula>") -> Expr:
    """The tree of one formula or value. `name` stands for the text in errors.

    A host passes a `Span` of its own file, and all spans and errors then point into that file.
    """
    tree = read("formula", as_span(text, name))[0]
    assert isinstance(tree, Expr)
    return tree


def parse_script(text: str | Span, name: str = "<input>") -> Script:
    """The tree of a script. Its last `;` is optional."""
    span = as_span(text, name)
    tree = read("script", span)[0]
    assert isinstance(tree, Script)
    return replace(tree, span=span)


def read_script(path: Path) -> str:
    """The text of a script's file. Any fault in reading it is an `Error`."""
    return decode_script(read_bytes(path, MAX_SCRIPT_BYTES), str(path))


def read_bytes(path: Path, limit: int) -> bytes:
    """A file's content, as far as is needed to see that it is over the limit."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except (OSError, ValueError) as error:
        raise Error(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None


def decode_script(content: bytes, name: str) -> str:
    """A script's bytes as text. They must be UTF-8, and within the limit on size."""
    if len(content) > MAX_SCRIPT_BYTES:
        raise _too_long()
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Error(f"{name} is not UTF-8 text", hint="save it as UTF-8") from None
    if "\0" in text:
        raise Error(f"{name} has NUL characters, as UTF-16 does", hint="save it as UTF-8")
    return re.sub(r"\r(?!\n)", "\n", text)


def as_span(text: str | Span, name: str) -> Span:
    """All of `text`, if it is within the limit."""
    if not isinstance(text, str | Span):
        raise Error(f"the parser reads text, and this is of type {type(text).__name__}")
    span = Span(Source(text, name), 0, len(text)) if isinstance(text, str) else text
    if not 0 <= span.start <= span.end <= len(span.source.text):
        raise Error(f"the span from {span.start} to {span.end} is not within {span.source.name}")
    may_be_long = 4 * (span.end - span.start) > MAX_SCRIPT_BYTES  # four bytes to a character
    if may_be_long and len(span.text.encode(errors="replace")) > MAX_SCRIPT_BYTES:
        raise _too_long()
    return span


def read(grammar: str, span: Span) -> tuple[Node, list[Token]]:
    """The tree by the grammar "formula" or "script", and the tokens that it was made from."""
    _refuse_long_chains(span)
    reading = ParserPass(lark_for(grammar), span)
    with suppress(UnexpectedInput):
        feed_all(reading)
        tree = reading.finish()
        check_form(tree)
        return tree, reading.seen
    # Not chained to Lark's error, which cannot be pickled; Dask pickles an error's whole chain.
    raise diagnose(reading)


def lark_for(grammar: str) -> Lark:
    """The parser for scripts, or the smaller one for formulas."""
    start, builder = ("script", ScriptBuilder) if grammar == "script" else ("expr", FormulaBuilder)
    return compiled(grammar, start, builder)


def feed_all(reading: ParserPass) -> None:
    """Feeds the parser every token, refusing deep nesting and an ambiguous minus on the way."""
    depth, seen = 0, reading.seen
    for token in reading.tokens():
        depth += _NESTING.get(token.type, 0)
        if depth > MAX_DEPTH or reading.waiting > _MAX_WAITING:
            raise too_deep().at(token.span)
        if token.type == "MINUS" and seen and is_prefix_letter(seen[-1]):
            raise ambiguous_minus(seen[-1].span)
        reading.feed(token)


def is_prefix_letter(token: Token) -> bool:
    """Whether a token is an operator such as F or X, written as its letter."""
    return token.type in ("SHIFT", "WINDOW") and token in LETTER_OPERATORS


def _refuse_long_chains(span: Span) -> None:
    """Counting connectives takes a moment, where parsing a million of them takes many seconds."""
    if span.end - span.start > 2 * MAX_NODES:
        code = re.sub(rf"#.*|{QUOTED}", "", span.text)
        for part in (part for part in re.split("[,;]", code) if len(part) > MAX_NODES):
            if len(re.findall(r"&+|\|+|(?i:(?<![\w.])(?:and|or)(?![\w.]))", part)) >= MAX_NODES:
                raise Error(f"a formula may have {MAX_NODES:,} nodes, which is the limit")


def _too_long() -> Error:
    return Error(
        f"a script may be {MAX_SCRIPT_BYTES // 10**6} MB long, which is the limit",
        hint="traces are read with `load`, not as a script",
    )
