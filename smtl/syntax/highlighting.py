"""Patterns that colour a script, whole or not. Pygments' lexer and TextMate's grammar use them."""

import re
from collections.abc import Iterable

from smtl.syntax.bounds import UNITS
from smtl.syntax.functions import COLLECTION_FUNCTIONS, FUNCTIONS
from smtl.syntax.grammars import grammar_text
from smtl.syntax.words import CONNECTIVE_WORDS, LETTER_OPERATORS, RESERVED_WORDS, WORD_OPERATORS

_WORD_END = r"(?!\w|\.\w)"
_DIGITS = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_UNIT = f"(?:{'|'.join(UNITS)}){_WORD_END}"
_CALLED = r"(?:\[[^\]]*\]\s*)?\("
_BLANK = r"(?:\s|#[^\n]*\n)*"
# Before these an operator letter is a name, and so is a statement word.
_ENDS_NAME = rf"{_BLANK}(?:[)\]}},:&|+*/^<>=∧∨→↔≤≥≠]|->|!=)"
_ENDS_LETTER_NAME = rf"{_ENDS_NAME}|{_BLANK}(?:;|(?i:and|or|in|given){_WORD_END})"


def patterns() -> dict[str, str]:
    """By TextMate's name for what they match. At each place, the first that matches wins."""
    listed = re.findall(r"\(\?ai:([a-z|]+)\)", grammar_text("script"))
    keywords = {word for words in listed for word in words.split("|")} - RESERVED_WORDS
    letters = "|".join(sorted(LETTER_OPERATORS, reverse=True))
    return {
        "comment.line.number-sign": r"#.*",
        "string.quoted.double": _quoted('"'),
        "string.quoted.single": _quoted("'"),
        "variable.other.quoted": _quoted("`"),
        "constant.numeric": rf"{_DIGITS}(?:{_UNIT})?|inf{_WORD_END}",
        "constant.language": _any_of(["true", "false"]),
        "keyword.other.temporal": (
            rf"{_any_of(WORD_OPERATORS)}|(?:{letters})(?![\w.])(?!{_ENDS_LETTER_NAME})"
        ),
        "keyword.operator.word": _any_of(CONNECTIVE_WORDS),
        "support.function": rf"(?:{'|'.join([*FUNCTIONS, *COLLECTION_FUNCTIONS])})(?=\s*{_CALLED})",
        "keyword.control": rf"{_any_of(sorted(keywords))}(?!{_ENDS_NAME})",
        "entity.name.function": r"[^\W\d]\w*(?:\.\w+)*(?=\s*\()",
        "variable.other": r"[^\W\d]\w*(?:\.\w+)*",
        "keyword.operator": r"[-+*/^<>=!&|¬∧∨→↔≤≥≠]+",
        "punctuation": r"\.\.|[()\[\]{},;:]",
    }


def _any_of(words: Iterable[str]) -> str:
    return rf"(?i:{'|'.join(words)}){_WORD_END}"


def _quoted(mark: str) -> str:
    return rf"{mark}(?:[^{mark}\\\n]|\\.?)*{mark}?"
