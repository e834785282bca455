"""Says in users' terms why the parser stopped, and what to write instead."""

import re

from smtl.syntax.bounds import UNITS
from smtl.syntax.errors import IncompleteInput, ParseError, nearest, suggest
from smtl.syntax.functions import FUNCTIONS
from smtl.syntax.phrases import listed
from smtl.syntax.source import Span
from smtl.syntax.tokens import END, ParserPass, Token, acceptable
from smtl.syntax.vocabulary import STATEMENT_WORDS, spellings
from smtl.syntax.words import LETTER_OPERATORS, RESERVED_WORDS, WORD_OPERATORS

_OPERATORS = {"SHIFT", "WINDOW", "UNTIL"}
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_INFIX = {"IFF", "IMPLIES", "_OR", "_AND", "UNTIL", "COMPARE", "PLUS", "MINUS", "TIMES", "POWER"}
_KINDS = {
    "NAME": "a name",
    "NUMBER": "a number",
    "STRING": "text in quotes",
    "TRUTH": "true or false",
    END: "the end",
}
_FOUND = r"(?:\s|^\ufeff|#[^\r\n]*)*+([\w.]+|<->|->|=>|[<>!=]=|&&|\|\||.)"


def diagnose(reading: ParserPass) -> ParseError:
    """The error for a reading that got stuck."""
    source, seen, end = reading.span.source, reading.seen, reading.position
    expected = acceptable(reading.lark, seen)
    word = re.compile(_FOUND).match(source.text, end, reading.span.end)
    if word is None:
        message = f"this ends too soon: expected {_describe(expected)}"
        return IncompleteInput(message, Span(source, end, end + 1), _hint("", expected, seen))
    found, span = word[1], Span(source, *word.span(1))
    if found in "\"'`":
        return ParseError(f"this {found} is never closed", span, "close it on the same line")
    if found in "“”‘’":
        return ParseError("this is a curly quote", span, 'write a straight one: "')
    message = f"expected {_describe(expected)}, but found `{found[:60]}`"
    return ParseError(message, span, _hint(found, expected, seen))


def ambiguous_minus(letter: Span) -> ParseError:
    """The error for `F - x`, where the letter could be a column or an operator."""
    rest = re.compile(r"[^\n;,&|()]{0,40}").match(letter.source.text, letter.end)
    tail = re.split(r"\s(?:on|and|or)\s", rest[0])[0].strip() if rest else ""
    return ParseError(
        f"{letter.text} before a minus could be a column or the operator",
        letter,
        f"for the column write `{letter.text}` {tail}; for the operator, {letter.text}({tail})",
    )


def _describe(expected: set[str]) -> str:
    if "LOAD" in expected:
        return "a statement"
    if "WINDOW" in expected:
        return "a formula"
    if {"CASE", "NUMBER"} <= expected:
        return "a value"
    if {"NAME", "LBRACE"} <= expected:
        return "a value" if "NUMBER" in expected else "a set or a domain"
    choices = []
    if expected & _INFIX and "NUMBER" not in expected:
        choices.append("an operator")
        expected = expected - {"_IN", "LPAR"}
    choices += sorted(_KINDS.get(t) or f"`{spellings(t)[0]}`" for t in expected - _INFIX)
    return listed(choices, "or")


def _hint(found: str, expected: set[str], seen: list[Token]) -> str | None:
    last = seen[-1] if seen else None
    if "LOAD" in expected:
        return suggest(found, STATEMENT_WORDS, "statements")
    for at, token in enumerate(reversed(seen[-2:])):
        # One token further back as well, as in `check X on runs`, where `on` became the operand.
        swallowed = token in LETTER_OPERATORS and last in ("on", "as", "by", "against")
        if token.type in _OPERATORS and (at == 0 or (swallowed and found.isidentifier())):
            return f"{token} is an operator here; a column of that name is written `{token}`"
    if any(t.type == "SHIFT" and seen[i + 1] == "[" for i, t in list(enumerate(seen[:-1]))[-4:]):
        return "X, WX and Y take no bounds; for three steps ahead write F[3,3]"
    if found in (":", "..") and {"_COMMA", "RSQB"} <= expected:
        return "a window is written with a comma, as in F[0,5]"
    if hint := _about_units(found, expected, seen) or _about_quantifiers(found, seen):
        return hint
    if found == last == "*":
        return "a power is written x ^ 2"
    if found.lower() in RESERVED_WORDS and "NAME" in expected:
        return f"{found} is a word of the language; a name spelled so is written `{found}`"
    if found in ("<", ">", "<=", ">=", "=", "!=") and "_AND" in expected:
        return "comparisons do not chain; write 0 < x & x < 5"
    if found.lower() in STATEMENT_WORDS and "_SEMICOLON" in expected:
        return "end the statement before this one with `;`"
    if found in LETTER_OPERATORS and "_AND" in expected:
        return "join the two formulas with &, |, -> or U"
    if last is not None and last.type == "NAME" and re.fullmatch(r"[fgxyoh]|[FGX]{2,}", last):
        return f"letter operators are capitals, set apart: {' '.join(last.upper())}"
    if found == "[" and last is not None and last.type == "NAME" and "_AND" in expected:
        takers = [*WORD_OPERATORS, *(name for name in FUNCTIONS if FUNCTIONS[name].aggregate)]
        if near := nearest(last, takers, likeness=0.8):
            return f"did you mean {near}?"
        return f"{last} takes no bounds; the parts of a vector are named as in {last}_0"
    if opening := unclosed(seen):
        if _CLOSING[opening] != found and not found.isidentifier():
            place = opening.span
            return f"the `{opening}` on line {place.line}, column {place.column} is still open"
    elif found in _CLOSING.values():
        return "nothing is open here; remove it"
    if "STRING" in expected and "NAME" not in expected:
        return 'paths and labels go in quotes, as in "runs.csv"'
    if "_ON" in expected and found in ("", ";"):
        return "say which traces: on NAME"
    if "_TRACE" in expected and END not in expected and found in ("", ";"):
        return "say which one: trace ID"
    if last is not None and last.type == "NAME" and found and "_AND" in expected:
        return "join formulas with an operator; a name with spaces or signs goes in `backticks`"
    return None


def _about_units(found: str, expected: set[str], seen: list[Token]) -> str | None:
    if found in UNITS and seen and seen[-1].type == "NUMBER":
        return f"a unit follows its number with no space: {seen[-1]}{found}"
    if "DURATION" in expected and re.fullmatch(r"[0-9.]+[A-Za-z]+", found):
        return f"the units of time are {', '.join(UNITS)}; a name that starts so needs `backticks`"
    return None


def _about_quantifiers(found: str, seen: list[Token]) -> str | None:
    for token in reversed(seen):
        if token in (":", ";"):
            break
        is_bare = token is seen[-1] and token.lower() in spellings("QUANTIFIER")
        if token.type == "QUANTIFIER" or (is_bare and found not in ("", ";")):
            return f"write {token.lower()} v in COLUMN: FORMULA"
    return None


def unclosed(seen: list[Token]) -> Token | None:
    """The innermost bracket that is still open."""
    opened: list[Token] = []
    for token in seen:
        if token in _CLOSING:
            opened.append(token)
        elif opened and token == _CLOSING[opened[-1]]:
            opened.pop()
    return opened[-1] if opened else None
