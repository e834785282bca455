"""Tree to text, such that `parse(to_text(f)) == f`."""

import re
from decimal import Decimal
from enum import IntEnum, auto

from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.bounds import EXACT, UNITS
from smtl.syntax.limits import MAX_DIGITS
from smtl.syntax.traversal import fold
from smtl.syntax.words import LETTER_OPERATORS, quote, spell_name


class Precedence(IntEnum):
    """How tightly a piece of text binds, loosest first."""

    GIVEN = auto()
    QUANTIFIER = auto()
    IFF = auto()
    IMPLIES = auto()
    OR = auto()
    AND = auto()
    UNTIL = auto()
    UNARY = auto()
    COMPARE = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGNED = auto()
    POWER = auto()
    PRIMARY = auto()


Piece = tuple[str, Precedence]

_OPTIONAL_CLAUSE = re.compile(r"\[([^{]*\{(\w+)\})\]")


@n.text_of.register
def to_text(root: n.Node) -> str:
    """What `str` gives for a node."""
    return fold(root, _piece)[0]


def number_text(value: Decimal) -> str:
    """A number as SMTL writes it: with an exponent only if it is very large or small."""
    if value.is_infinite():
        return "inf"
    return f"{value:f}" if -9 < value.adjusted() < 21 else f"{value:e}".replace("e+", "e")


def _duration_text(node: n.Duration) -> str:
    amount = EXACT.divide(node.value, UNITS[node.unit])
    if len(amount.as_tuple().digits) > MAX_DIGITS:  # as 100 s has in minutes
        return f"{number_text(node.value)}s"
    return number_text(amount.normalize(EXACT)) + node.unit


def _bounds_text(node: n.Bounds, parts: list[Piece]) -> str:
    """A count of steps has no point and a lone rate has one, or the parser would refuse them."""
    texts = [_at(part, Precedence.SUM) for part in parts]
    if node.low is None:
        return "[1.0]" if texts[0] == "1" else f"[{texts[0]}]"
    ends = (
        number_text(end.value.normalize(EXACT)) if type(end) is n.Number else text
        for end, text in zip((node.low, node.high), texts, strict=False)
    )
    return f"[{';'.join([','.join(ends), *texts[2:]])}]"


def _at(piece: Piece, level: Precedence) -> str:
    return piece[0] if piece[1] >= level else f"({piece[0]})"


def _infixed(left: Piece, op: str, right: Piece, level: Precedence, leans: str = "") -> Piece:
    """An operand of the same level needs parentheses, but on the side to which `op` `leans`."""
    first, second = (Precedence(level + (side != leans)) for side in ("left", "right"))
    return f"{_at(left, first)} {op} {_at(right, second)}", level


def _listed(pieces: list[Piece]) -> str:
    return ", ".join(text for text, _ in pieces)


def _with_bare_letters(node: n.Node, parts: list[Piece]) -> list[Piece]:
    """In `heading = W` the letter may be a label, which backticks would make a column."""
    return [
        (child.name, Precedence.PRIMARY)
        if isinstance(child, n.Name) and not child.quoted and child.name in LETTER_OPERATORS
        else part
        for child, part in zip(node.children(), parts, strict=True)
    ]


def _prefixed(op: str, operand: Piece) -> Piece:
    # Parentheses round a comparison are redundant, but `F(x = 1)` reads better than `F x = 1`.
    text, level = operand
    if level not in (Precedence.UNARY, Precedence.PRIMARY):
        return f"{op}({text})", Precedence.UNARY
    return op + text if op == "!" else f"{op} {text}", Precedence.UNARY


def _piece(node: n.Node, parts: list[Piece]) -> Piece:
    match node:
        case n.Name(name):
            return quote(name, "`") if node.quoted else spell_name(name), Precedence.PRIMARY
        case n.Parameter(name) | n.Variable(name):
            return spell_name(name), Precedence.PRIMARY
        case n.Number(value):
            text = _duration_text(node) if isinstance(node, n.Duration) else number_text(value)
            return text, Precedence.SIGNED if value.is_signed() else Precedence.PRIMARY
        case n.Label(text):
            return quote(text), Precedence.PRIMARY
        case n.Truth(value):
            return "true" if value else "false", Precedence.PRIMARY
        case n.Minus():
            return "-" + _at(parts[0], Precedence.POWER), Precedence.SIGNED
        case n.Arithmetic("^"):
            base, exponent = _at(parts[0], Precedence.PRIMARY), _at(parts[1], Precedence.SIGNED)
            return f"{base} ^ {exponent}", Precedence.POWER
        case n.Arithmetic(op):
            level = Precedence.SUM if op in "+-" else Precedence.PRODUCT
            return _infixed(parts[0], op, parts[1], level, "left")
        case n.Call(name, _, n.Bounds()):
            return f"{spell_name(name)}{parts[-1][0]}({_listed(parts[:-1])})", Precedence.PRIMARY
        case n.Call(name) | s.Apply(name):
            return f"{spell_name(name)}({_listed(parts)})", Precedence.PRIMARY
        case n.Branch():
            return f"{_at(parts[0], Precedence.SUM)}: {parts[1][0]}", Precedence.GIVEN
        case n.Case():
            return f"case {{ {_listed(parts)} }}", Precedence.PRIMARY
        case n.Compare(op):
            parts = _with_bare_letters(node, parts) if op in ("=", "!=") else parts
            return _infixed(parts[0], op, parts[1], Precedence.COMPARE)
        case n.Range():
            first, last, *step = (_at(part, Precedence.SUM) for part in parts)
            return " by ".join([f"{first}..{last}", *step]), Precedence.GIVEN
        case n.Enumeration():
            return f"{{{_listed(_with_bare_letters(node, parts))}}}", Precedence.PRIMARY
        case n.Member():
            return _infixed(parts[0], "in", parts[1], Precedence.COMPARE)
        case n.Not():
            return _prefixed("!", parts[0])
        case n.And():
            return " & ".join(_at(part, Precedence.UNTIL) for part in parts), Precedence.AND
        case n.Or():
            return " | ".join(_at(part, Precedence.AND) for part in parts), Precedence.OR
        case n.Implies():
            return _infixed(parts[0], "->", parts[1], Precedence.IMPLIES, "right")
        case n.Iff():
            return _infixed(parts[0], "<->", parts[1], Precedence.IFF, "left")
        case n.Quantifier(op, _, _, body):
            binder, rest = f"{op} {parts[0][0]} in {_at(parts[1], Precedence.SUM)}", parts[2][0]
            if isinstance(body, n.Quantifier) and body.op == op:
                return f"{binder},{rest.removeprefix(op)}", Precedence.QUANTIFIER
            return f"{binder}: {rest}", Precedence.QUANTIFIER
        case n.Bounds():
            return _bounds_text(node, parts), Precedence.PRIMARY
        case n.Given():
            return f"{parts[0][0]} given {parts[1][0]}", Precedence.GIVEN
        case n.Shift(op):
            return _prefixed(op, parts[0])
        case n.Window(op, _, bounds):
            return _prefixed(op + (parts[1][0] if bounds else ""), parts[0])
        case n.Until(op, _, _, bounds):
            infix = op + (parts[2][0] if bounds else "")
            return _infixed(parts[0], infix, parts[1], Precedence.UNTIL, "right")
        case s.Option():
            return f"{parts[0][0]} = {parts[1][0]}", Precedence.GIVEN
        case s.Binding():
            return " in ".join(text for text, _ in parts), Precedence.GIVEN
        case s.Where():
            return f"{parts[0][0]} where {parts[1][0]}", Precedence.GIVEN
        case s.Except():
            return f"{parts[0][0]} except {_at(parts[1], Precedence.PRIMARY)}", Precedence.GIVEN
        case s.Index():
            return f"{_at(parts[0], Precedence.PRIMARY)}[{parts[1][0]}]", Precedence.PRIMARY
        case s.Cluster():
            embeddings = [(_at(part, Precedence.PRIMARY), Precedence.PRIMARY) for part in parts[1:]]
            parts = [parts[0], *embeddings]
    return _statement_text(node, [text for text, _ in parts]), Precedence.GIVEN


def _statement_text(node: n.Node, texts: list[str]) -> str:
    match node:
        case s.Script():
            return "".join(f"{text};\n" for text in texts)
        case s.Top(count):
            return " per ".join(texts if count else ["all", *texts])
    assert isinstance(node, s.Statement | s.Command)
    names: tuple[str, ...] = node.__match_args__
    fields = {
        name: ", ".join(part) if isinstance(part, tuple) else part
        for name, part in zip(names, node.parts_with(texts), strict=True)
    }
    present = _OPTIONAL_CLAUSE.sub(lambda clause: clause[1] if fields[clause[2]] else "", node.form)
    return present.format_map(fields)
