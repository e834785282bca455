"""How operators, names and labels are spelled."""

import re

from smtl.syntax.operators import Operator
from smtl.syntax.source import printable

WORD_OPERATORS = {operator.word: operator.value for operator in Operator if operator.word}
LETTER_OPERATORS = frozenset(operator.value for operator in Operator)
CONNECTIVE_WORDS = ("not", "and", "or", "in", "given")
RESERVED_WORDS = frozenset({*WORD_OPERATORS, *CONNECTIVE_WORDS, "true", "false"})

# A pattern for a label or a name in backticks.
QUOTED = "|".join(rf"{mark}(?:[^{mark}\\\n]|\\.)*+{mark}" for mark in "\"'`")

_PLAIN_NAME = re.compile(r"[^\W\d]\w*(?:\.\w+)*")
# Any other backslash is itself, so that "C:\runs\new.csv" means what it says.
_ESCAPE = re.compile(r"""\\(?:([\\"'`])|u\{(10[0-9a-fA-F]{4}|[0-9a-fA-F]{1,5})\})""")


def spell_name(name: str) -> str:
    """`name` as it can be written anywhere: in backticks unless it is a plain word."""
    plain = _PLAIN_NAME.fullmatch(name) and not (name.isascii() and name.lower() in RESERVED_WORDS)
    return name if plain and name not in LETTER_OPERATORS else quote(name, "`")


def quote(text: str, mark: str = '"') -> str:
    """Text between marks, with the escapes that `unquote` undoes."""
    return mark + printable(text.replace("\\", "\\\\").replace(mark, "\\" + mark)) + mark


def unquote(written: str) -> str:
    """The text of a label or a name in backticks, without its marks and escapes."""
    return _ESCAPE.sub(lambda m: m[1] or chr(int(m[2], 16)), written[1:-1])
