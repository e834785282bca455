"""Clock bounds, values, margins and quantifiers, against the slow reference."""

import math
import random
import re

import numpy as np
import pytest

import smtl
from smtl.engine import copies, quantifiers, reference, search
from smtl.engine.grid import Grid
from smtl.engine.rows import column_of, steps_where
from smtl.engine.search import Search
from smtl.semantics.gaps import certain
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.syntax.traversal import fill, substitute
from tests.engine import generators as some
from tests.engine.generators import Formulas


def cases(count, make, lengths=(1, 2, 6, 17), missing=0.1, **options):
    """A tree, rows and their traces for each seed. The data change every ten."""
    for seed in range(count):
        if seed % 10 == 0:
            rng = random.Random(seed)
            rows = [
                some.trace(rng, length, missing=missing)
                for length in rng.sample(lengths, len(lengths))
            ]
            traces = some.loaded(rows)
        yield smtl.parse(make(Formulas(seed, **options))), rows, traces


def assert_same_verdicts(formula, rows, traces):
    for value in (True, False):
        wanted = formula if value else n.Not(formula)
        expected = [step for trace in rows for step in reference.evaluate(wanted, trace)]
        assert steps_where(traces, formula, value).tolist() == expected, str(wanted)


def assert_same_values(value, rows, traces):
    expected = [step for trace in rows for step in reference.values(value, trace)]
    found = column_of(traces, Schema(traces).value(value)[0]).to_series().to_list()
    found, expected = (np.array(x, float) for x in (found, expected))
    np.testing.assert_allclose(found, expected, atol=1e-9, err_msg=str(value))


def test_clock_bounds():
    for case in cases(300, lambda f: f.formula(2, f.flag), timed=0.9):
        assert_same_verdicts(*case)


@pytest.mark.parametrize("tick", [0.1, 1.3])
def test_on_an_even_clock_seconds_are_steps(tick):
    rng = random.Random(0)
    traces = some.loaded([some.trace(rng, length, [tick]) for length in (2, 3, 40)])

    def in_seconds(window):
        ends = (end if end == "inf" else f"{int(end) * tick:.1f}s" for end in window.groups())
        return "[{},{}".format(*ends)

    for seed in range(100):
        f = Formulas(seed, timed=0)
        text = f.formula(2, f.flag if seed % 2 else lambda f=f: f"{f.value(1)} > 1")
        timed = re.sub(r"\[(\d+),(\d+|inf)", in_seconds, text)
        found, expected = (np.concatenate(smtl.evaluate(t, traces)) for t in (timed, text))
        assert found.tolist() == expected.tolist(), timed


def test_values():
    for case in cases(400, Formulas.value):
        assert_same_values(*case)


def test_tests_of_labels():
    for case in cases(60, Formulas.label_test):
        assert_same_verdicts(*case)


def test_margins():
    for formula, rows, traces in cases(300, lambda f: f.formula(2, f.inequality), (1, 2, 5, 11)):
        assert_same_values(n.Call("margin", (formula,)), rows, traces)
        margins = smtl.margin(formula, traces)
        assert ((margins > 0) == smtl.check(formula, traces))[margins != 0].all(), str(formula)


@pytest.mark.parametrize("few", [0, math.inf], ids=["sliced", "whole"])
def test_quantifiers(monkeypatch, few):
    monkeypatch.setattr(quantifiers, "FEW_VALUES", few)
    monkeypatch.setattr(copies, "BATCH_STEPS", 1)
    sliced, slices = [], copies.Domain.slices
    monkeypatch.setattr(copies.Domain, "slices", lambda *a: sliced.append(1) or slices(*a))
    count = 40 if few else 200
    for case in cases(count, Formulas.quantified, (1, 4, 26), timed=0.3, rates=bool(few)):
        assert_same_verdicts(*case)
    assert not sliced if few else len(sliced) > count / 2


def test_margins_of_quantifiers():
    def make(f):
        body = f.formula(2, lambda: f.pick(["x < v", "key = v & y > 0", f.inequality()]))
        return f"margin({f.pick(['forall', 'exists'])} v in key: {body})"

    for case in cases(40, make, (1, 7)):
        assert_same_values(*case)


GRID = {"P": ["a", "x > 0"], "d": ["0.2s", "1s", "3"], "l": ["0", "0.5s"], "z": ["1", "2"]}
GRID |= {"t": ["0.5s", "0.7s", "1s", "2.5s", "inf"], "r": ["0.1", "0.333333", "0.5", "0.7", "1"]}


@pytest.mark.parametrize(
    "template",
    [
        "G(P -> F[0,d] b)",
        "F(P U[0,d;0.5] b)",
        "F(count[0,d](P) > z)",
        "margin(G[0,d](x < z)) > -1",
        "forall v in id: G(P & id = v -> O[0,d](b & id = v))",
        "exists v in P: G[0,z](a = v)",
        "G(last(x, P) < z)",
        "X H[l,1s] P",
        "F[0,d](P & X b)",
        "!G[l,1s](P | b) -> F[l,inf] !P",
        "F[l,0.5s] P <-> G[0,d](x < z)",
        "G[0,d;0.5] P | X F[0,d] P",
        *(f"F({test} {op}[l,t] P)" for op in "FGOH" for test in ("b & !", "!b & X")),
        *(f"F({test} {op}[l,t;r] P)" for op in "GH" for test in ("b & !", "!b & X")),
    ],
)
@pytest.mark.parametrize("most_rows", [2, 1000])
def test_a_template_gives_what_its_instances_do(monkeypatch, template, most_rows):
    monkeypatch.setattr(search, "MOST_INPUT_BYTES", 0)
    monkeypatch.setattr(search, "FEWEST_INPUT_ROWS", most_rows)
    rng = random.Random(1)
    rows = [some.trace(rng, length) for length in (1, 5, 9, 9, 14)]
    traces, names = (
        some.loaded(rows),
        [name for name in GRID if re.search(rf"\b{name}\b", template)],
    )
    grid = Grid({name: list(map(smtl.parse, GRID[name])) for name in names})
    tree = substitute(smtl.parse(template), {name: n.Parameter(name) for name in names})
    found = Search([Schema(traces).formula(tree)], [traces], grid).verdicts()[0]
    instances = [fill(tree, grid.binding(candidate)) for candidate in range(grid.size)]
    assert found.tolist() == [[reference.evaluate(f, t)[0] for t in rows] for f in instances]


def test_a_certain_pass_survives_any_filling_of_the_gaps():
    def make(f):
        def atom():
            return f"{f.value(f.pick([0, 1, 2]))} {f.pick(['<', '>=', '='])} 1"

        return f.formula(
            f.pick([0, 1]),
            f.pick([atom, atom, lambda: f"margin({f.formula(1, f.inequality)}) > 0"]),
        )

    rng, doubted = random.Random(0), 0
    for formula, rows, traces in cases(300, make, (6,), missing=0.4):
        if re.search(r"last\((?![^()]*,)|[/^]|log|case", str(formula)):
            continue  # these are meant to bridge gaps, or may have no value whatever fills them
        sure, passes = (
            steps_where(traces, certain(formula, Schema(traces))),
            steps_where(traces, formula),
        )
        assert not (sure & ~passes).any(), str(formula)
        doubted += (passes & ~sure).any()
        for _ in range(4):
            choices = {
                name: [False, True] if name in "abc" else [-3.0, 1.0, 9.0] for name in rows[0][0]
            }
            filled = [
                {k: rng.choice(choices[k]) if v is None else v for k, v in row.items()}
                for row in rows[0]
            ]
            assert not (sure & ~np.array(reference.evaluate(formula, filled))).any(), str(formula)
    assert doubted > 5
