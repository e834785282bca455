from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import smtl
from smtl.engine import execution, reference
from smtl.engine.grid import Grid, Listed
from smtl.engine.layout import lay_out
from smtl.engine.search import Search
from smtl.syntax import nodes as n
from smtl.syntax.traversal import fill
from tests import strategies as some
from tests.strategies import loaded, number


def agrees(formula, rows):
    expected = [reference.evaluate(formula, trace) for trace in rows]
    assert smtl.check(formula, loaded(rows)).tolist() == [steps[0] for steps in expected]
    assert [steps.tolist() for steps in smtl.evaluate(formula, loaded(rows))] == expected


@settings(max_examples=400)
@given(some.formulas(), some.trace_sets())
def test_formulas_on_mixed_lengths(both_layouts, formula, rows):
    agrees(formula, rows)


@settings(max_examples=200)
@given(some.formulas(some.atoms, max_leaves=2), some.trace_sets([1, 2, 7, 20]))
def test_values(formula, rows):
    agrees(formula, rows)


def test_a_missing_value_is_not_known_to_be_outside_the_empty_set():
    row = dict.fromkeys(some.SCHEMA)
    formula = smtl.parse("!(x in {})")
    agrees(formula, [[row, row | {"x": 1.0}]])
    assert reference.evaluate(formula, [row]) == [False]


OUTER = ["{}", "F({})", "G({})", "F(c & X({}))", "F[2,5]({})", "G(c -> ({}))", "O({})", "X X({})"]
INNER = [
    *(f"{op}{bounds} a" for op in "FGOH" for bounds in ("", "[0,3]", "[2,70]", "[1,inf]")),
    *(
        f"{op}{bounds}{operand}"
        for op in "GH"
        for bounds in ("[0.7]", "[0,4;0.7]", "[2,9;1]", "[1,70;0.5]")
        for operand in (" a", "(a given b)")
    ),
    *(
        f"a {op}{bounds} b"
        for op in "US"
        for bounds in (
            "",
            "[1,9]",
            "[0.7]",
            "[1,999;0.7]",
            "[1,999;1]",
            "[1,6;0.6]",
            "[3,999;0.9]",
            "[2,5;1]",
        )
    ),
]


@pytest.mark.parametrize("outer", OUTER)
def test_each_operator_under_each_that_may_rewrite_it(both_layouts, outer):
    rng = np.random.default_rng(1)
    rows = [some.random_trace(rng, length) for length in [*rng.integers(1, 15, 25), 75]]
    for inner in INNER:
        agrees(smtl.parse(outer.format(inner)), rows)


@pytest.mark.parametrize("length", [511, 512, 513, 1100])
def test_traces_at_the_edges_of_a_vector(length):
    rng = np.random.default_rng(length)
    rows = [some.random_trace(rng, size) for size in (length, 3)]
    for text in (
        "G[1,600;0.5] a",
        "a U[2,40;0.7] b",
        "H[0,70] a",
        "F[500,520] b",
        "a S[0,30] b",
        "G[0,9;0.5](a given b)",
    ):
        agrees(smtl.parse(text), rows)


@pytest.mark.parametrize("rate", ["0.1", "0.5", "0.7", "0.8", "0.9", "0.97", "0.123457", "1"])
@pytest.mark.parametrize("length", [2, 3, 31, 140])
def test_a_rated_until_somewhere_with_rare_goals_and_long_deficits(both_layouts, rate, length):
    rng = np.random.default_rng(length)
    steps = np.arange(length)
    turns, shares = rng.integers(length, size=(2, 500, 1)), rng.choice([0, 0.5, 1, 1], (500, 1))
    holds = (steps < turns[0]) & (rng.random((500, length)) <= shares)
    goals = (steps == turns[1]) | (rng.random((500, length)) < 0.01)
    traces = smtl.Traces.from_arrays(list(np.dstack([holds, goals])), ["a", "b"])
    k, m = Fraction(rate).as_integer_ratio()
    surplus = np.cumsum(m * holds - k, axis=1) - (m * holds - k)
    meets = (surplus[:, None] >= surplus[..., None]) & goals[:, None] & (steps > steps[:, None])
    for high in (1, 9, 64, 70, 999):
        starts = (meets & (steps <= steps[:, None] + high)).any(axis=2)
        expected = np.logical_or.accumulate(starts[:, ::-1], axis=1)[:, ::-1]
        assert np.array_equal(smtl.evaluate(f"F(a U[1,{high};{rate}] b)", traces), expected)


@pytest.mark.parametrize("window", ["", "[0,63]", "[1,64]", "[70,199]", "[300,400]"])
def test_a_join_sees_each_step_of_a_long_window(both_layouts, window):
    rng = np.random.default_rng(3)
    names, matrices = [f"c{i}" for i in range(11)], list(rng.random((40, 200, 11)) < 0.05)
    for matrix in matrices:
        matrix[:130, 5:9] = False
    traces, atoms = smtl.Traces.from_arrays(matrices, names), list(map(n.Name, names))
    template = smtl.parse(f"F{window} a")
    template = replace(template, operand=n.And((n.Parameter("P"), n.Parameter("Q"))))
    found = Search([template], [traces], Grid({"P": atoms[:5], "Q": atoms[5:]})).verdicts()[0]
    low, high = map(int, (window or "[0,199]")[1:-1].split(","))
    steps = np.array(matrices)[:, low : high + 1]
    expected = (steps[..., :5, None] & steps[..., None, 5:]).any(axis=1)
    assert np.array_equal(found, expected.reshape(40, -1).T)


def test_more_traces_than_a_vector_holds():
    rng = np.random.default_rng(2)
    rows = [some.random_trace(rng, length) for length in rng.integers(1, 8, 1100)]
    for text in ("a U[1,3;0.5] b", "G(a -> Y b)", "G[0.5](a given b)"):
        agrees(smtl.parse(text), rows)


@pytest.mark.parametrize("misses", [0, 1])
def test_a_rate_of_six_decimals_on_100_000_steps(misses):
    steps = np.ones((100_000, 2), bool)
    steps[:-1, 1] = False
    steps[50_000, 0] = not misses
    traces = smtl.Traces.from_arrays([steps, steps[:5]], ["a", "b"])
    after_the_miss = (np.arange(100_000) > 50_000) | (not misses)
    for text in ("G[0.999999] a", "a U[0.999999] b", "G[0.999999](a given true)"):
        assert (smtl.evaluate(text, traces)[0] == after_the_miss).all()
        assert smtl.check(text, traces)[0] == (not misses)
    assert smtl.check("G[0.99999] a", traces)[0]  # exactly 99,999 of 100,000


@st.composite
def _open_bounds(draw, rated=False):
    low, high = (
        draw(st.sampled_from([number(0), n.Parameter("l")])),
        draw(st.sampled_from([n.INFINITY, n.Parameter("h")])),
    )
    return n.Bounds(
        low, high, draw(st.sampled_from([number("0.6"), n.Parameter("r")])) if rated else None
    )


GRID = Grid(
    {
        "P": [smtl.parse(text) for text in ("a", "!b", "x > 0", "F[0,1] c", "true")],
        "Q": [smtl.parse(text) for text in ("b", "a | c")],
        "l": [number(0), number(2)],
        "h": [number(2), number(7), n.INFINITY],
        "r": [number("0.5"), number(1)],
    }
)
templates = some.formulas(
    st.sampled_from([n.Parameter("P"), n.Parameter("Q"), n.Name("c")]), 4, _open_bounds
)


@settings(max_examples=100)
@given(templates, some.trace_sets([1, 4, 11, 20]), st.sampled_from([1, 7, 8192]), st.booleans())
def test_a_template_gives_what_its_expansions_do(both_layouts, template, rows, tile, per_step):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(execution, "MOST_TILE_CANDIDATES", tile)
        found = Search([template], [loaded(rows)], GRID, per_step=per_step).tallies()[0]
    instances = [fill(template, GRID.binding(candidate)) for candidate in range(GRID.size)]
    steps = {f: [reference.evaluate(f, trace) for trace in rows] for f in set(instances)}
    assert found.tolist() == [[sum(s) if per_step else s[0] for s in steps[f]] for f in instances]
    chosen = [5, 77, 5, 119]
    listed = Listed({name: [GRID.binding(c)[name] for c in chosen] for name in GRID.domains})
    assert (
        Search([template], [loaded(rows)], listed, per_step=per_step).tallies()[0] == found[chosen]
    ).all()


@pytest.mark.parametrize("most", [1, 5, 13, 24, 500])
def test_slabs_cover_the_grid_in_order(most):
    bindings = []
    for first, slab in GRID.slabs(most):
        assert first == len(bindings)
        assert slab.size <= most
        bindings += map(slab.binding, range(slab.size))
    assert bindings == [GRID.binding(candidate) for candidate in range(GRID.size)]


@pytest.mark.parametrize("longest", [1, 64, 65, 700])
def test_unpacking_undoes_packing_and_ignores_the_padding(both_layouts, longest):
    rng = np.random.default_rng(longest)
    offsets = np.cumsum([0, *rng.integers(1, longest + 1, 600)])
    layout, steps = lay_out(offsets), rng.random(offsets[-1]) < 0.5
    assert np.array_equal(layout.unpack(layout.pack(steps)), steps)
    assert np.array_equal(layout.unpack(~layout.pack(steps)), ~steps)
