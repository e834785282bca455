"""Highlighting for the REPL, the report, and anything else that uses Pygments."""

from typing import Any, ClassVar

from pygments.lexer import RegexLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

from smtl.syntax.highlighting import patterns

_TOKENS = {
    "comment.line.number-sign": Comment.Single,
    "string.quoted.double": String,
    "string.quoted.single": String,
    "constant.numeric": Number,
    "constant.language": Keyword.Constant,
    "keyword.other.temporal": Operator.Word,
    "keyword.operator.word": Operator.Word,
    "support.function": Name.Builtin,
    "keyword.control": Keyword,
    "keyword.operator": Operator,
    "punctuation": Punctuation,
}


class SmtlLexer(RegexLexer):  # type: ignore[misc]
    """SMTL for Pygments, from the patterns that the editors' grammar has too."""

    name = "SMTL"
    aliases = ("smtl",)
    filenames = ("*.smtl",)
    tokens: ClassVar[dict[str, Any]] = {
        "root": [
            (r"\s+", Whitespace),
            *((pattern, _TOKENS.get(scope, Name)) for scope, pattern in patterns().items()),
        ]
    }
