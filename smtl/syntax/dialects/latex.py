"""A formula for LaTeX's math mode, token for token as SMTL prints it. It needs no package."""

import re
from collections import Counter
from string import ascii_lowercase

from smtl.syntax.nodes import Arithmetic, Expr
from smtl.syntax.parser import as_span, read
from smtl.syntax.source import printable
from smtl.syntax.tokens import Token, span_of
from smtl.syntax.traversal import walk
from smtl.syntax.words import unquote

_SIGNS = {
    "!": r"\neg",
    "&": r"\land",
    "|": r"\lor",
    "->": r"\rightarrow",
    "<->": r"\leftrightarrow",
    "!=": r"\neq",
    "<=": r"\leq",
    ">=": r"\geq",
    "*": r"\cdot",
    "^": "^{",
    "forall": r"\forall",
    "exists": r"\exists",
    "in": r"\in",
    "given": r"\mid",
    "by": r"\mathrel{\mathrm{by}}",
    "case": r"\mathrm{case}",
    "true": r"\top",
    "false": r"\bot",
    "..": r"\ldots",
    "{": r"\{",
    "}": r"\}",
    "[": "_{[",
    "]": "]}",
}
_ESCAPES = str.maketrans(
    {sign: "\\" + sign for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "-": "-{}", "`": r"\`{}"}
)


def write(formula: Expr) -> str:
    """The formula in LaTeX."""
    tree, tokens = read("script", as_span(f"check {formula} on s", "<formula>"))
    tokens = tokens[1:-2]
    powers = (node for node in walk(tree) if isinstance(node, Arithmetic) and node.op == "^")
    exponent_ends = Counter(span_of(power.right).end for power in powers)
    pieces: list[str] = []
    closers: list[str] = []  # for each operator whose bounds are open, what comes after them
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if token.type in ("SHIFT", "WINDOW", "UNTIL"):
            is_infix = token.type == "UNTIL"
            pieces.append(r"\mathbin{" * is_infix + rf"\mathbf{{{token}}}")
            closers.append("}" if is_infix else "" if following == "(" else r"\,")
        else:
            pieces.append(
                "\\infty" if token == "inf" and following in ("]", ";") else _piece(token)
            )
        if closers and following != "[" and token.type in ("SHIFT", "WINDOW", "UNTIL", "RSQB"):
            pieces.append(closers.pop())
        pieces.append("}" * exponent_ends[token.end])
    return " ".join(filter(None, pieces))


def _piece(token: Token) -> str:
    match token.type:
        case "NAME" | "AGGREGATE" if token.isascii() and token.isalnum():
            return rf"\mathit{{{token}}}"  # which, unlike text, shrinks in a subscript
        case "NAME" | "AGGREGATE":
            return rf"\textit{{{_escaped(unquote(token) if token[0] == '`' else token)}}}"
        case "STRING":
            return rf"\textrm{{``{_escaped(unquote(token))}''}}"
        case "NUMBER" | "DURATION":
            digits = token.rstrip(ascii_lowercase)
            unit = token.removeprefix(digits)
            return re.sub(r"e(.*)", r"\\mathrm{e}{\1}", digits) + (unit and rf"\,\mathrm{{{unit}}}")
    return _SIGNS.get(token, str(token))


def _escaped(text: str) -> str:
    return printable(text).translate(_ESCAPES)
