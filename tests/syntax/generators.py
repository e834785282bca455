"""Seeded formulas and scripts that are deeper, and quicker to draw, than Hypothesis's own."""

from decimal import Decimal

from smtl.syntax import nodes as n
from smtl.syntax.bounds import UNITS
from tests.strategies import number

CONNECTIVES = ["!", "&", "|", "->", "<->"]
FUTURE = ["X", "WX", "F", "G", "U", "R", "W"]
PAST = ["Y", "O", "H", "S"]
RATED = ["G;", "H;", "U;", "S;", "G given", "H given"]
EVERY_OPERATOR = CONNECTIVES + FUTURE + PAST + RATED


def boolean(rng):
    return n.Truth(rng.random() < 0.5) if rng.random() < 0.1 else n.Name(rng.choice("abc"))


def random_formula(rng, operators=EVERY_OPERATOR, atom=boolean, depth=3, endless=0.4):
    def operand():
        return random_formula(rng, operators, atom, depth - rng.choice([1, 1, 2]), endless)

    def bounds(rate=None):
        low = rng.choice([0, 0, 1, 2, 3])
        if rng.random() >= endless:
            return n.Bounds(number(low), number(low + rng.randrange(4)), rate)
        if low:
            return n.Bounds(number(low), n.INFINITY, rate)
        return rate and n.Bounds(rate=rate)

    if depth <= 0:
        return atom(rng)
    rate = number(rng.choice(["0.3", "0.5", "0.7", "1"]))
    match op := rng.choice(operators):
        case "!":
            return n.Not(operand())
        case "&" | "|":
            return (n.And if op == "&" else n.Or)((operand(), operand()))
        case "->" | "<->":
            return (n.Implies if op == "->" else n.Iff)(operand(), operand())
        case "X" | "WX" | "Y":
            return n.Shift(op, operand())
        case "F" | "G" | "O" | "H":
            return n.Window(op, operand(), bounds())
        case "G;" | "H;":
            return n.Window(op[0], operand(), bounds(rate))
        case "G given" | "H given":
            return n.Window(op[0], n.Given(operand(), operand()), bounds(rate))
        case "W":
            return n.Until(op, operand(), operand())
    return n.Until(op[0], operand(), operand(), bounds(rate if ";" in op else None))


def random_value(rng, depth=2):
    """A number, which may come from other steps."""
    if depth <= 0:
        return rng.choice([n.Name("x"), n.Name("y"), number(1), n.Call("step", ())])
    inner = random_value(rng, depth - 1)
    match rng.choice(
        ["+", "-", "*", "/", "abs", "sqrt", "prev", "initial", "final", "max", "?", ""]
    ):
        case "+" | "-" | "*" | "/" as op:
            return n.Arithmetic(op, inner, random_value(rng, depth - 1))
        case "max":
            return n.Call("max", (inner, n.Call("length", ())))
        case "?":
            return n.Call("upcoming", (inner, random_formula(rng, depth=1)))
        case "":
            return inner
        case name:
            return n.Call(name, (inner,))


def any_atom(rng):
    """An atom over the columns of `tests.strategies`, perhaps with formulas inside it."""
    inner, value = random_formula(rng, depth=1), random_value(rng, rng.randrange(3))
    branches = n.Branch(n.Label("red"), inner), n.Branch(n.Label("blue"), boolean(rng))
    choices = n.Enumeration((n.Range(number(0), number(1)), random_value(rng, 1)))
    return rng.choice(
        [
            boolean(rng),
            n.Compare(rng.choice(["=", "!=", "<", "<=", ">", ">="]), value, random_value(rng, 1)),
            n.Member(value, choices),
            n.Call(rng.choice(["prev", "initial", "final", "missing"]), (inner,)),
            n.Compare("=", inner, boolean(rng)),
            n.Compare("!=", n.Case(branches), n.Name("k")),
            n.Call("matches", (n.Name("k"), n.Label("*e?"))),
        ]
    )


def timed_or_quantified_atom(rng):
    """An atom with a quantifier, an aggregate, clock time, a power or a case of values."""
    inner, value = random_formula(rng, depth=1), random_value(rng, 1)
    seconds = n.Duration(Decimal(rng.choice(["0.25", "3", "100"])), unit=rng.choice(list(UNITS)))
    window = rng.choice([None, n.Bounds(number(1), number(3)), n.Bounds(number(0), seconds)])
    variable = n.Variable(rng.choice(["v", "W"]))
    body = n.Implies(n.Compare("=", n.Name("x"), variable), inner)
    past = rng.choice(["", "past_"])
    quantity = rng.choice(
        [
            n.Call(f"{past}count", (inner,), window),
            n.Call(past + rng.choice(["sum", "mean", "highest", "lowest"]), (value,), window),
            n.Call("last", (value, inner)[: rng.randint(1, 2)]),
            n.Call("margin", (inner,)),
            n.Arithmetic("^", rng.choice([value, number(-2)]), number(rng.choice([2, -1]))),
            n.Case((n.Branch(value, inner), n.Branch(number(-1), n.TRUE))),
        ]
    )
    return rng.choice(
        [
            n.Compare(">", quantity, number(1)),
            n.Window(rng.choice("FGOH"), inner, n.Bounds(number(0), seconds)),
            n.Quantifier(rng.choice(["forall", "exists"]), variable, n.Name("y"), body),
        ]
    )


def every_atom(rng):
    return rng.choice([any_atom, timed_or_quantified_atom])(rng)


# A capital word stands for one of its choices; the first never leads to more of them.
_PHRASES = {
    "NAME": [
        "a",
        "top",
        "on",
        "load",
        "café",
        "a.b",
        "`x y`",
        "`X`",
        "`#;`",
        "Goal",
        "exists",
        "count",
        "android",
        "a_rather_long_name_of_a_column",
    ],
    "TEXT": ['"red"', "'it'", '"a;b # c"', "'say \"no\"'", r'"C:\runs"', '""'],
    "TIME": ["90s", "0.50ms", "1e1min", ".5h", "2d"],
    "NUM": ["3", "0.50", "1e3", ".5", "- 2"],
    "TERM": [
        "NAME",
        "NAME",
        "NUM",
        "TEXT",
        "( VAL )",
        "- ( VAL )",
        "abs ( VAL )",
        "f ( PHI , VAL )",
        "step ( )",
        "case { TEXT : PHI , VAL : PHI , }",
        "count ( PHI )",
        "past_mean [ 0 , TIME ] ( VAL )",
        "sum [ 1 , inf ] ( VAL )",
        "TIME",
    ],
    "VAL": ["TERM", "TERM", "TERM + VAL", "TERM * TERM - TERM", "TERM ^ TERM"],
    "ATOM": [
        "NAME",
        "TRUE",
        "( VAL >= VAL )",
        "NAME == TERM",
        "( X ≤ 3 )",
        "NAME = W",
        "NAME in { NUM , 1 .. 9 by 2 , }",
        "( PHI )",
    ],
    "UNARY": [
        "ATOM",
        "ATOM",
        "! UNARY",
        "NOT UNARY",
        "F [ 0 , d + 1 ] UNARY",
        "Always UNARY",
        "X [ PHI ]",
        "WX UNARY",
        "O [ 0 , TIME ] UNARY",
        "Forall NAME in k : PHI",
        "exists a , NAME in `a:b` , top in x : PHI",
        "G [ 0 , inf ; 0.9 ] ( PHI given PHI )",
        "U [ 0.5 ] ( PHI , PHI )",
    ],
    "PHI": [
        "UNARY",
        "UNARY",
        "UNARY && PHI",
        "UNARY and PHI",
        "UNARY ∨ PHI",
        "UNARY => PHI",
        "UNARY <-> PHI",
        "UNARY U [ 1 , 2 ] PHI",
        "UNARY since PHI",
    ],
    "PART": [
        "NAME",
        "{ PHI , NUM }",
        "{ }",
        "NAME [ 0 ]",
        "NAME [ TEXT ]",
        "f ( SET , k = NUM )",
        "( SET )",
    ],
    "SET": ["PART", "PART", "PART where PHI", "SET except PART"],
    "TAIL": [
        "",
        "",
        "with k = 2 .. 5 , j = SET , i = false",
        "into TEXT",
        "into TEXT with k = TEXT",
    ],
    "TOP": ["", "top 3", "top all per NAME"],
    "STATEMENT": [
        "report",
        "import TEXT",
        "formula NAME = PHI",
        "VALUE NAME = VAL",
        "template NAME ( NAME , NAME in SET ) = PHI",
        "template NAME ( ) = PHI",
        "milestones NAME = { TEXT : PHI , TEXT : PHI }",
        "let NAME = SET",
        "load TEXT as NAME",
        "describe SET",
        "check PHI , PHI given PHI on SET per step",
        "assert PHI ON SET",
        "explain PHI on SET trace NUM",
        "explain 2",
        "check PHI on SET against SET",
        "assert PHI on SET against SET",
        "find PHI on SET TOP",
        "show SET trace TEXT",
        "measure VAL , VAL on SET per trace",
        "rules on SET as NAME",
        "diff SET against SET",
        "why PHI on SET",
        "split SET by VAL as NAME",
        "cluster SET by PART , PART as NAME",
        "cluster SET as NAME",
        "infer PHI for NAME in SET , NAME in SET on SET against SET per trace having PHI TOP",
        "infer PHI on SET TOP",
        "strategies on SET against SET TOP",
        "chains on SET TOP",
        "learn from SET on SET against SET TOP",
        "learn on SET against SET",
        "predict VAL on SET from SET",
        "occupancy on SET",
    ],
}


def random_words(rng, phrase, depth=9):
    for word in phrase.split(" ") if phrase[:1] not in "\"'`" else [phrase]:
        if word in _PHRASES:
            choices = (
                _PHRASES[word] if depth > 0 or word in ("NAME", "TEXT") else _PHRASES[word][:1]
            )
            yield from random_words(rng, rng.choice(choices), depth - rng.choice([1, 2]))
        elif word:
            yield word


def random_script(rng, comments=0.0):
    """Valid text, oddly spaced. That share of the gaps hold a comment, each with its own number."""
    words = random_words(
        rng, " ".join(["STATEMENT TAIL ;"] * rng.randint(1, 3)) + rng.choice(["", " ;"])
    )
    text = ""
    for count, word in enumerate(words):
        while rng.random() < comments:
            text += rng.choice([" ", "\n", "\n\n"]) + f'# note {count}; "so\n'
        text += rng.choice([" ", " ", "  ", "\t", "\n", "\n\n\n"]) + word
    return text + " # the end" * (rng.random() < comments)
