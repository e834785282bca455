import gzip
import json
import random
import re
from itertools import islice

import numpy as np
import pytest

from smtl.engine import reference
from smtl.syntax import Error, parse, rewrite, substitute
from smtl.syntax import nodes as n
from smtl.syntax.dialects import from_dialect, to_dialect
from tests.strategies import number, random_trace
from tests.support import needs, public_data
from tests.syntax.dialects.record_spot import RECORD, sample_traces
from tests.syntax.generators import CONNECTIVES, FUTURE, PAST, boolean, random_formula

pytestmark = pytest.mark.filterwarnings("ignore:typing.io is deprecated")  # by rtamt
ROUNDS = 150
COMPARISONS = ["=", "!=", "<", "<=", ">", ">="]


def rows_for(seed, shortest=1):
    """Their numbers are few, so comparisons often tie."""
    return random_trace(np.random.default_rng(seed), shortest + seed % 9, missing=0)


def with_arithmetic(rng):
    left = rng.choice(
        [
            "x",
            "x - y + 1",
            "-x * 2",
            "abs(x - 1)",
            "x / 2 / 2",
            "sqrt(abs(y))",
            "a + b",
            "-x ^ 2",
            "exp(x) / 3",
        ]
    )
    test = f"{left} {rng.choice(COMPARISONS)} {rng.choice(['y', '0', '-1', '2.5', '1e-9'])}"
    return rng.choice([boolean(rng), parse(test), parse(test), parse("x in {-1..0, y}")])


def with_labels(rng):
    sides = rng.sample([n.Name("x"), number(rng.choice([-1, 0, 2.5]))], 2)
    tests = ['k = "red"', '"blue" != k', 'k in {"red", "green"}', "a = false", "x in {0, 1}"]
    return rng.choice(
        [boolean(rng), n.Compare(rng.choice(COMPARISONS), *sides), parse(rng.choice(tests))]
    )


def robustness(text, rows):
    specification = needs("rtamt").StlDiscreteTimeSpecification()
    for name in "abcxy":
        specification.declare_var(name, "float")
    specification.spec = text
    specification.parse()
    signals = {name: [float(row[name]) for row in rows] for name in "abcxy"}
    return [
        value for _, value in specification.evaluate({"time": list(range(len(rows))), **signals})
    ]


def test_rtamt_gives_our_verdicts():
    for seed in range(ROUNDS):
        formula = random_formula(
            random.Random(seed), CONNECTIVES + FUTURE + PAST, with_arithmetic, 2
        )
        rows = rows_for(seed, shortest=2)  # rtamt fails on a trace of one step
        text, holds = to_dialect(formula, "rtamt"), reference.evaluate(formula, rows)
        assert [value > 0 for value in robustness(text, rows)] == holds, formula
        assert reference.evaluate(from_dialect(text, "rtamt"), rows) == holds, formula


def test_we_give_the_verdicts_of_rtamt():
    prefixes = ["not", "!", "next", "X", "s_next", "sX", "prev", "Y", "s_prev", "sY", "G", "once"]
    prefixes += ["always[1:2]", "F[0,3]", "H[1:1]"]
    infixes = ["and", "&", "or", "|", "->", "implies", "until", "U[1:2]", "unless[1,3]", "since"]
    atoms = [
        "a > 0.5",
        "(b < 0.5)",
        "x * 2 + y >= 0.3",
        "abs(x) <= .7",
        "rise(c > 0.5)",
        "fall(c > 0.5)",
    ]
    for seed in range(ROUNDS):
        rng, rows = random.Random(seed), rows_for(seed, shortest=2)
        operands = [[*rng.sample(prefixes, rng.randrange(3)), rng.choice(atoms)] for _ in range(3)]
        text = " ".join(
            [*operands[0], rng.choice(infixes), *operands[1], rng.choice(infixes), *operands[2]]
        )
        theirs = [value > 0 for value in robustness(text, rows)]
        assert reference.evaluate(from_dialect(text, "rtamt"), rows) == theirs, text


def test_reelay_gives_our_verdicts():
    reelay = needs("reelay")
    for seed in range(ROUNDS // 2):  # it is slow to build a monitor
        formula = random_formula(random.Random(seed), CONNECTIVES + PAST, with_labels)
        monitor = reelay.discrete_timed_monitor(to_dialect(formula, "reelay"), condense=False)
        theirs = [monitor.update(row)["value"] for row in rows_for(seed)]
        assert theirs == reference.evaluate(formula, rows_for(seed)), formula


def test_spot_gave_our_verdicts():
    def verdicts(formula):
        return "".join(str(int(reference.evaluate(formula, rows)[0])) for rows in traces)

    traces, cases = sample_traces(), list(map(json.loads, RECORD.read_text().splitlines()))
    assert len(cases) > 200
    for case in cases:
        assert verdicts(from_dialect(case["spot"], "spot")) == case["verdicts"], case
        if "smtl" in case:
            assert to_dialect(case["smtl"], "spot") == case["spot"], "run record_spot again"
            assert verdicts(parse(case["smtl"])) == case["verdicts"], case


def as_mltl(text):
    """The formula that `text` is in MLTL, where an until asks for nothing before its window."""

    def moved(node):
        if not isinstance(node, n.Until):
            return node
        low, high = (int(bound.value) for bound in node.bounds.children())
        rest = n.Until(node.op, node.left, node.right, n.Bounds(number(0), number(high - low)))
        return n.Window("F" if node.op == "U" else "G", rest, n.Bounds(number(low), number(low)))

    assert not re.search(r"[FGUR](?!\[\d+,\d+\])|[XW]", text)
    return rewrite(parse(text), moved)


def test_that_reading_of_mltl_is_the_one_of_libmltl():
    folder = public_data("conformance/libmltl")
    with (
        gzip.open(folder / "formulas.txt.gz", "rt") as texts,
        gzip.open(folder / "results.txt.gz", "rt") as results,
    ):
        cases = list(islice(zip(texts, results, strict=True), 0, 6000, 60))
    assert sum(bool(re.search(r"[UR]\[[12]", text)) for text, _ in cases) > 10
    for text, verdicts in cases:
        formula = as_mltl(text)
        for j in range(0, 4096, 331):
            rows = [{f"p{v}": bool(j >> (2 * t + v) & 1) for v in (0, 1)} for t in range(6)]
            assert reference.evaluate(formula, rows)[0] == (verdicts[j] == "1"), text


def test_r2u2_gets_only_its_own_tokens_and_our_verdicts():
    operators = [op for op in CONNECTIVES + FUTURE if op != "W"]
    for seed in range(40):
        formula = random_formula(random.Random(seed), operators, with_labels, endless=0)
        *legend, text = to_dialect(formula, "r2u2").splitlines()
        assert re.fullmatch(r"(a\d+|true|false|[FGUR]\[\d+,\d+\]|<?->|[!&|() ])+", text)
        atoms = {name: parse(atom) for name, atom in (line[2:].split(": ", 1) for line in legend)}
        exported, rows = substitute(as_mltl(text), atoms), rows_for(seed)
        assert reference.evaluate(exported, rows) == reference.evaluate(formula, rows), formula


def test_mltl_keeps_the_verdicts():
    operators = [op for op in CONNECTIVES + FUTURE if op != "W"]
    for seed in range(ROUNDS):
        formula, rows = random_formula(random.Random(seed), operators, endless=0), rows_for(seed)
        exported = as_mltl(to_dialect(formula, "mltl"))
        assert reference.evaluate(exported, rows) == reference.evaluate(formula, rows), formula


@pytest.mark.parametrize(
    ("formula", "dialect", "text"),
    [
        ("X a | WX(x > 3)", "rtamt", "(s_next(a > 0.5)) or (next(x > 3))"),
        ("G[0,5](x <= 3)", "rtamt", "always[0,5]((x - (3)) < 5e-324)"),
        ('`my k` = "a b" S[2,inf] x > 1e3', "reelay", '{"my k": "a b"} since[2:] {x > 1000}'),
        ('G(Goal -> F[0,2](k = "a"))', "spot", r'G("Goal" -> F[0:2!]("k = \"a\""))'),
        ("a U[2,5] b", "mltl", "((G[0,1] a) & (a U[2,5] b))"),
        ("G[0,inf;0.9] !a_1", "latex", r"\mathbf{G} _{[ 0 , \infty ; 0.9 ]} \, \neg \textit{a\_1}"),
        ("first_match U xor", "spot", '"first_match" U "xor"'),
        ("a3 & F[0,1] a1", "r2u2", "(a3 & (F[0,1] a1))"),
        (
            "G[0,9](x > 1 -> X(a1 | x > 1))",
            "r2u2",
            "# a0: x > 1\n# a1: a1\n(G[0,9] (a0 -> (F[1,1] (a1 | a0))))",
        ),
        ("x ^ -y ^ 2 > 1", "latex", r"\mathit{x} ^{ - \mathit{y} ^{ 2 }} > 1"),
        (
            "exists v in k: F[0,2h] true",
            "latex",
            r"\exists \mathit{v} \in \mathit{k} : \mathbf{F} _{[ 0 , 2\,\mathrm{h} ]} \, \top",
        ),
        ("a U[0,1] b", "latex", r"\mathit{a} \mathbin{\mathbf{U} _{[ 0 , 1 ]} } \mathit{b}"),
        (r'k = "\input{x}%"', "latex", r"\mathit{k} = \textrm{``\textbackslash{}input\{x\}\%''}"),
    ],
)
def test_spellings(formula, dialect, text):
    assert to_dialect(formula, dialect) == text


@pytest.mark.parametrize(
    "atom", ['k = "a\\\\"', "`x > 3`", "Goal", "xor", "first_match", "`true`", "`X`", "é"]
)
def test_atoms_come_back_from_spot(atom):
    assert from_dialect(to_dialect(f"F({atom})", "spot"), "spot") == parse(f"F({atom})")


@pytest.mark.parametrize(
    ("formula", "dialect", "named"),
    [
        *(("H[0.9] a", d, "cannot say") for d in ("rtamt", "reelay", "spot", "mltl")),
        *(
            (formula, dialect, named)
            for dialect in ("rtamt", "spot", "mltl", "r2u2")
            for formula, named in [
                ("F[0,5s] a", "bounds in clock time, as in [0,5s]"),
                ("forall v in x: y = v", "forall over the values in a trace"),
                ("count[0,3](a) > 1", "count"),
                ("last(x) > 1", "last"),
            ]
        ),
        ("O[0,5s] a", "reelay", "bounds in clock time"),
        ("margin(x > 1) > 0", "rtamt", "the function margin"),
        ('regex(k, "a")', "reelay", "the function regex"),
        ("case { true: a }", "rtamt", "case"),
        ("case { true: a }", "mltl", "case"),
        ("a U[0,5;0.9] b", "rtamt", "rtamt cannot say a rate, as in U[0,5;0.9]"),
        ('k = "red"', "rtamt", 'the label "red"'),
        ("prev(x) < x", "rtamt", "the function prev"),
        ("(a & b) = c", "rtamt", "a formula used as a value"),
        ("G(time > 1)", "rtamt", "the name time"),
        ("G a", "reelay", "the future operator G"),
        ("x < y", "reelay", "the comparison x < y"),
        ("x + 1 < 3", "reelay", "the comparison x + 1 < 3"),
        ("O[0,16777217] a", "reelay", "a bound above 16,777,216"),
        ("k = ' a'", "reelay", 'the text " a"'),
        ("O a", "spot", "the past operator O"),
        ("prev(a)", "spot", "prev(a), which reads other steps"),
        ("F a", "mltl", "F without a last step"),
        ("F[0,1](x > 1)", "mltl", "the comparison x > 1"),
        ("F[0,d] a", "spot", "a fixed number is needed"),
        ("x + 1", "rtamt", "where true or false is needed"),
        ("a", "ltl", "there is no dialect ltl"),
        ("a <-> " * 40 + "a", "rtamt", "1,000,000 nodes"),
    ],
)
def test_what_a_dialect_cannot_say_is_refused_by_name(formula, dialect, named):
    with pytest.raises(Error, match=re.escape(named)):
        to_dialect(formula, dialect)


@pytest.mark.parametrize(
    ("text", "dialect", "formula"),
    [
        ("out = always(a>0 -> next b) // so", "rtamt", "G(a > 0 -> WX b)"),
        ("a -> b -> c", "rtamt", "(a -> b) -> c"),
        ("x - (y + 1.) !== -2", "rtamt", "x - (y + 1) != -2"),
        ("a xor b iff c", "rtamt", "!(a <-> (b <-> c))"),
        ("a unless b", "rtamt", "a W b"),
        ("always[0:5s] once[1:20ms] a", "rtamt", "G[0,5s] O[1ms,20ms] a"),
        ("F[0.0,4.0] pow(x, 2) > exp(-y)", "rtamt", "F[0,4] x ^ 2 > exp(-y)"),
        ("p=0Uq=1 /* so */", "spot", "!p U q"),
        ("GFa U F1", "spot", "G F a U F1"),
        ('"my column" & "x > 3"', "spot", "`my column` & x > 3"),
    ],
)
def test_reading(text, dialect, formula):
    assert from_dialect(text, dialect) == parse(formula)


@pytest.mark.parametrize(
    ("text", "dialect", "told", "marked"),
    [
        ("x - y + 1 > 0", "rtamt", "rtamt reads a - b + c as a - (b + c)", "-"),
        ("always[0:0.5] a", "rtamt", "a window counts whole steps", "0.5"),
        ("always[5:1] a", "rtamt", "this window is empty", "5:1"),
        ("abs x > 1", "rtamt", "expected `(`", "x"),
        ("a and and b", "rtamt", "expected a formula", "and"),
        ("(a", "rtamt", "never closed", "("),
        ("{a;b}", "spot", "Spot's regular expressions", "{"),
        ("G[2]a", "spot", "expected bounds of Spot", "]"),
        ("a)", "spot", "nothing is open", ")"),
    ],
)
def test_faults_in_what_is_read(text, dialect, told, marked):
    with pytest.raises(Error, match=re.escape(told)) as failure:
        from_dialect(text, dialect)
    assert failure.value.span.text == marked


@pytest.mark.parametrize("dialect", ["rtamt", "spot"])
def test_a_long_chain_is_read_and_deep_nesting_refused(dialect):
    assert len(from_dialect(" & ".join(["a"] * 3000), dialect).operands) == 3000
    with pytest.raises(Error, match="nested more than 200"):
        from_dialect("!" * 5000 + "a", dialect)
