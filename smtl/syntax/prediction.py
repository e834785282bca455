"""What may come next in a script, for completion."""

from copy import copy

from lark import UnexpectedInput

from smtl.syntax.errors import Error
from smtl.syntax.parser import as_span, feed_all, lark_for
from smtl.syntax.recovery import pieces
from smtl.syntax.tokens import Reading, Token, acceptable
from smtl.syntax.vocabulary import NAME, spellings
from smtl.syntax.words import LETTER_OPERATORS

# Before these, an operator letter is a name.
_AFTER_LETTER_NAME = {
    *("RPAR", "RSQB", "RBRACE", "_COMMA", "_SEMICOLON", "_AND", "_OR", "_IN", "_GIVEN"),
    *("_COLON", "PLUS", "TIMES", "POWER", "COMPARE", "IMPLIES", "IFF"),
}


def expected(text: str) -> frozenset[str]:
    """The words, signs and kinds of token that may follow `text` in a script.

    The kinds are "<name>", "<number>" and "<label>". Leave off a word that is still being typed.
    Only the last statement counts. Nothing may follow a fault in it, an open quote or a comment.
    """
    try:
        *_, last = pieces(as_span(text, "<input>"))
        reading = Reading(lark_for("script"), last)
        feed_all(reading)
    except (UnexpectedInput, Error):
        return frozenset()
    seen = reading.seen
    if "#" in text[reading.position :].rpartition("\n")[2]:
        return frozenset()
    terminals = acceptable(reading.lark, seen)
    if seen and seen[-1] in LETTER_OPERATORS and seen[-1].type != "NAME":
        terminals |= _if_named(seen)
    words = {word for terminal in terminals for word in spellings(terminal)}
    if seen and seen[-1].type == "_PER" and not any(token.type == "_TOP" for token in seen):
        words = words - {NAME} | {"trace", "step"}
    return frozenset(words)


def _if_named(seen: list[Token]) -> set[str]:
    """What may follow if the last token turns out to be a column, as the X of `G(X > 3)` does."""
    name = copy(seen[-1])
    name.type = "NAME"
    try:
        return acceptable(lark_for("script"), [*seen[:-1], name]) & _AFTER_LETTER_NAME
    except UnexpectedInput:
        return set()
