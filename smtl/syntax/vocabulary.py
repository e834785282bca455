"""The words and signs that each terminal of the grammar stands for."""

from smtl.syntax.operators import Operator, Shape
from smtl.syntax.statements import Command

# Kinds of token. No word or sign of the language is spelled like these.
NAME, NUMBER, LABEL = "<name>", "<number>", "<label>"

STATEMENT_WORDS = tuple(dict.fromkeys(command.keyword for command in Command.__subclasses__()))

_SPELLINGS = {
    "NAME": NAME,
    "NUMBER": NUMBER,
    "AGGREGATE": NAME,
    "DURATION": NUMBER,
    "QUANTIFIER": "forall exists",
    "POWER": "^",
    "STRING": LABEL,
    **{
        shape.name: " ".join(word for op in Operator if op.shape is shape for word in op.spellings)
        for shape in Shape
    },
    "NOT": "! not",
    "_AND": "& and",
    "_OR": "| or",
    "IMPLIES": "-> =>",
    "IFF": "<->",
    "COMPARE": "= != < <= > >=",
    "TRUTH": "true false",
    "PLUS": "+",
    "MINUS": "-",
    "TIMES": "* /",
    "LPAR": "(",
    "RPAR": ")",
    "_LSQB": "[",
    "RSQB": "]",
    "LBRACE": "{",
    "RBRACE": "}",
    "_COMMA": ",",
    "_COLON": ":",
    "_SEMICOLON": ";",
    "_EQUALS": "=",
    "_DOTS": "..",
    "$END": "",
}


def spellings(terminal: str) -> list[str]:
    """The usual ways to write a terminal. A keyword is named after its word."""
    return _SPELLINGS.get(terminal, terminal.strip("_").lower()).split()
