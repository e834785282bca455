"""What may come next in a script, for completion."""

import re
from contextlib import suppress

from lark import UnexpectedInput

from smtl.syntax.errors import Error
from smtl.syntax.functions import FUNCTIONS
from smtl.syntax.parser import as_span, feed_all, lark_for
from smtl.syntax.recovery import pieces
from smtl.syntax.source import Source, Span
from smtl.syntax.tokens import ParserPass, Token, acceptable
from smtl.syntax.vocabulary import NAME, spellings
from smtl.syntax.words import LETTER_OPERATORS

# Before these, an operator letter is a name.
_AFTER_LETTER_NAME = {
    *("RPAR", "RSQB", "RBRACE", "_COMMA", "_SEMICOLON", "_AND", "_OR", "_IN", "_GIVEN"),
    *("_COLON", "PLUS", "TIMES", "POWER", "COMPARE", "IMPLIES", "IFF"),
}
# What these words are depends on what follows: the X of `G(X > 3)` is a column, and so is `case`
# without a brace. Each has the sequels that bring out its other reading.
_SEQUELS = {
    **dict.fromkeys(LETTER_OPERATORS, (" in",)),
    **dict.fromkeys(spellings("QUANTIFIER"), (" in", " v in")),
    **{name: (" [",) for name, function in FUNCTIONS.items() if function.aggregate},
    "case": (" {",),
}
_BLANK = re.compile(r"(?:[\s\ufeff]|#[^\r\n]*+[\r\n])*+")


def expected(text: str) -> frozenset[str]:
    """The words, signs and kinds of token that may follow `text` in a script.

    The kinds are "<name>", "<number>" and "<label>". Leave off a word that is still being typed.
    Only the last statement counts. Nothing may follow a fault in it, an open quote or a comment.
    """
    try:
        *_, last = pieces(as_span(text, "<input>"))
    except Error:
        return frozenset()
    text = last.text
    readings = [seen := _tokens(text)]
    for word in seen[-2:]:
        sequels = _SEQUELS.get(word) or _SEQUELS.get(word.lower(), ())
        readings += (_tokens(text, sequel) for sequel in sequels)
    whole = (seen for seen in readings if _BLANK.fullmatch(text, seen[-1].end if seen else 0))
    return frozenset(word for seen in whole for word in _words_after(seen))


def _tokens(text: str, sequel: str = "") -> list[Token]:
    """Those of `text` up to any fault, were it followed by `sequel`."""
    reading = ParserPass(lark_for("script"), Span(Source(text + sequel), 0, len(text + sequel)))
    with suppress(UnexpectedInput, Error):
        feed_all(reading)
    return [token for token in reading.seen if token.end <= len(text)]


def _words_after(seen: list[Token]) -> set[str]:
    terminals = acceptable(lark_for("script"), seen)
    is_letter = seen and seen[-1].type == "NAME" and seen[-1] in LETTER_OPERATORS
    if is_letter and "WINDOW" in acceptable(lark_for("script"), seen[:-1]):
        terminals &= _AFTER_LETTER_NAME
    words = {word for terminal in terminals for word in spellings(terminal)}
    if seen and seen[-1].type == "_PER" and not any(token.type == "_TOP" for token in seen):
        return words - {NAME} | {"trace", "step"}
    return words
