import json
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import pytest
from lark import Lark
from lark.lexer import Lexer

from smtl.syntax import Error, Source, Span, parse, parse_script, walk
from smtl.syntax import nodes as n
from smtl.syntax.bounds import TimeInterval, interval, range_values, window_of
from smtl.syntax.grammars import compiled, grammar_text
from smtl.syntax.vocabulary import STATEMENT_WORDS
from tests.support import ROOT

A, B = n.Name("a"), n.Name("b")


@pytest.mark.parametrize(
    ("text", "grouped"),
    [
        ("a -> b -> c", "a -> (b -> c)"),
        ("a <-> b <-> c", "(a <-> b) <-> c"),
        ("a <-> b -> c | d & e U f", "a <-> (b -> (c | (d & (e U f))))"),
        ("a U b & c | d -> e <-> f", "((((a U b) & c) | d) -> e) <-> f"),
        ("a U b S c R d W e", "a U (b S (c R (d W e)))"),
        ("F a U !b", "(F a) U (!b)"),
        ("!x = 1", "!(x = 1)"),
        ("G x + 1 in {2}", "G((x + 1) in {2})"),
        ("a - b - c / d * -e > 0", "((a - b) - ((c / d) * (-e))) > 0"),
        ("(((bx) - (ax)) >= (0.0))", "bx - ax >= 0"),
        ("-x ^ 2 * 2 ^ -y ^ z", "(-(x ^ 2)) * (2 ^ (-(y ^ z)))"),
        ("a & forall v in x: b | c <-> d", "a & (forall v in x: ((b | c) <-> d))"),
        ("G exists u, v in x: a U b", "G(exists u in x: (exists v in x: (a U b)))"),
        ("(a & b) & (c & d)", "a & b & c & d"),
    ],
)
def test_precedence(text, grouped):
    assert parse(text) == parse(grouped)


def test_grouping_matters():
    assert parse("a -> b -> a") == n.Implies(A, n.Implies(B, A)) != parse("(a -> b) -> a")


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("NOT a AND b Or TRUE", "!a & b | true"),
        ("¬a ∧ b ∨ c → d ↔ e", "!a && b || c => d <=> e"),
        ("x ≤ 1 & x ≥ 0 & x ≠ 2 & x == 3", "x <= 1 & x >= 0 & x != 2 & x = 3"),
        ("Next Eventually ALWAYS previously once historically a", "X F G Y O H a"),
        ("a until b RELEASE c Since d", "a U b R c S d"),
        ("U[1,2;0.5](a, b)", "a U[1,2;0.5] b"),
        ("X[a & b]", "X(a & b)"),
        ("k = 'it'", 'k = "it"'),
        ("F # a comment\r a", "F a"),
        ("\ufeffF a", "F a"),
        ("F(U[1,1000;r](A AND NOT(G), G))", "F((A & !`G`) U[1,1000;r] `G`)"),
    ],
)
def test_spellings(text, same):
    assert parse(text) == parse(same)


@pytest.mark.parametrize(
    "name",
    [
        *("FINISHED", "android", "Goal", "Far", "Present_Friendly_Blue", "nothing", "order", "Xa"),
        *(
            "größe",
            "速度",
            "_x1",
            "obs.pos.0",
            "in.x",
            "true_",
            "GF",
            "f",
            "sİnce",
            "falſe",
            "case",
        ),
        *("forall", "exists", "count", "last", "margin", "s", "min"),
        *("top", "on", "by", "step", "trace", "per", "with", *STATEMENT_WORDS),
    ],
)
def test_these_are_names(name):
    assert parse(f"{name} U {name}") == n.Until("U", n.Name(name), n.Name(name))
    assert parse_script(f"check {name} on s").statements[0].command.queries == (n.Name(name),)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("`case:concept:name`", "case:concept:name"),
        ("`a b`", "a b"),
        ("`and`", "and"),
        (r"`a\`b`", "a`b"),
    ],
)
def test_backticks_quote_any_name(text, name):
    assert parse(text) == n.Name(name)


@pytest.mark.parametrize("letter", ["X", "WX", "Y", "F", "G", "O", "H", "U", "R", "W", "S"])
@pytest.mark.parametrize(
    "form",
    [
        *("({})", "X[{}]", "x in {{{}}}", "f({}, a)", "{} and a", "{} OR a", "{} in {{1}}"),
        *("G[1.0]({} given a)", "{} # so\n & a", "a = {}"),
        *(
            f"{{}} {sign} a"
            for sign in ["&", "|", "->", "=>", "<->", "=", "!=", "<", ">=", "+", "*", "/"]
        ),
    ],
)
def test_an_operator_letter_is_a_name_where_nothing_else_fits(letter, form):
    assert parse(form.format(letter)) == parse(form.format(f"`{letter}`"))


@pytest.mark.parametrize(
    "text", ["a android", "a and and", "a andb", "G X G", "X", "a..b", "1a", "a.", "f a"]
)
def test_these_are_not_formulas(text):
    with pytest.raises(Error):
        parse(text)


def test_operators_before_a_name():
    assert parse("X G a") == n.Shift("X", n.Window("G", A))


@pytest.mark.parametrize(
    ("bounds", "meaning"),
    [
        ("", (0, None, None)),
        ("[2,5]", (2, 5, None)),
        ("[2,inf]", (2, None, None)),
        ("[0,2*5+1;0.28]", (0, 11, Decimal("0.28"))),
        ("[1,1e3;1]", (1, 1000, 1)),
        ("[0.000001]", (0, None, Decimal("0.000001"))),
        ("[0,1e30]", (0, 10**30, None)),
    ],
)
@pytest.mark.parametrize("form", ["G{} a", "H{} a", "a U{} b", "a S{} b"])
def test_bounds(form, bounds, meaning):
    found = interval(parse(form.format(bounds)).bounds)
    assert (found.low, found.high, found.rate) == meaning


@pytest.mark.parametrize(
    ("bounds", "low", "high"),
    [
        ("[0,0.1s + 200ms]", 0, Fraction(3, 10)),
        ("[1.5min,2 * 1h]", 90, 7200),
        ("[1d,inf]", 86400, None),
        ("[0.0,1.00000000000000000000000000000001min]", 0, 60 + Fraction(6, 10**31)),
    ],
)
def test_bounds_in_clock_time_are_exact_and_never_taken_for_steps(bounds, low, high):
    found = parse(f"F{bounds} a").bounds
    assert window_of(found) == TimeInterval(low, high)
    with pytest.raises(Error, match="clock time"):
        interval(found)


def test_a_range_of_times_gives_times():
    (item,) = parse("x in {30s..2min by 45s}").choices.items
    assert list(map(str, range_values(item))) == ["30s", "75s", "120s"]


def test_labels_keep_their_backslashes():
    assert parse(r'"C:\runs\new \"1\" \\ \u{1b}"') == n.Label('C:\\runs\\new "1" \\ \x1b')


def test_every_node_has_the_span_of_its_text():
    text = "F[0,5] (x + 1 > f(y)) U !`a b`"
    spans = [node.span.text for node in walk(parse(text))]
    assert spans[:4] == [text, "F[0,5] (x + 1 > f(y))", "(x + 1 > f(y))", "x + 1"]
    assert spans[-2:] == ["!`a b`", "`a b`"]


def test_a_host_parses_a_span_of_its_own_file():
    source = Source("rule one:\n  holds F(a & b) # end\n", "rules.txt")
    last = list(walk(parse(Span(source, 18, 26))))[-1].span
    assert (last.source.name, last.line, last.column, last.text) == ("rules.txt", 2, 15, "b")
    with pytest.raises(Error, match=r"too soon(?s:.*)rules\.txt:2:14"):
        parse(Span(source, 18, 23))


@pytest.mark.parametrize(("text", "place"), [("a b", "7:13"), ("a &\n b c", "8:4")])
def test_a_host_says_where_a_piece_of_text_is_from(text, place):
    with pytest.raises(Error, match=f"spec.yaml:{place}\n"):
        parse(Span(Source(text, "spec.yaml", line=7, column=11), 0, len(text)))


def test_the_comment_above_a_statement_is_its_doc():
    script = parse_script("# far\n\n# near\n#  too\nformula f = a; # beside\nreport")
    assert [statement.doc for statement in script.statements] == ["near\ntoo", ""]


def test_threads_do_not_disturb_each_other():
    lines = (ROOT / "tests/engine/semantics.jsonl").read_text().splitlines()[:400]
    texts = [json.loads(line)["formula"] for line in lines]
    alone = list(map(parse, texts))
    compiled.cache_clear()
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(parse, texts, texts))
    assert together == alone
    for text, tree in zip(texts, together, strict=True):
        assert {node.span.source for node in walk(tree)} == {Source(text, text)}


@pytest.mark.parametrize(
    ("grammar", "start"),
    [("formula", "expr"), ("script", "script"), ("rtamt", "start"), ("spot", "start")],
)
def test_the_grammars_have_no_conflict(grammar, start):
    """Lark would settle one in silence. Its strict check of terminals needs another package."""
    text = grammar_text(grammar).replace("_COLON expr -> quantifier", "_COLON expr RPAR")
    Lark(text, parser="lalr", start=start, lexer=NoLexer, strict=True)


class NoLexer(Lexer):
    def __init__(self, _):
        pass

    def lex(self, *_):
        return iter(())


@pytest.mark.parametrize("kind", [n.Shift, n.Window])
def test_a_node_refuses_an_operator_of_another_shape(kind):
    for letter in ("U", "Z"):
        with pytest.raises(Error, match="is not an operator"):
            kind(letter, A)
