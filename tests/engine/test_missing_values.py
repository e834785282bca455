"""A check must not pass because something is absent."""

import itertools

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given, settings

import smtl
from smtl.engine import reference
from smtl.engine.rows import steps_where
from smtl.engine.search import holds
from smtl.engine.undecided import Gap, first_gap
from smtl.semantics.gaps import certain, known
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from tests import strategies as some
from tests.support import ROOT


def trace_of(**columns):
    return smtl.load(pl.DataFrame(columns).with_columns(trace=0))


def steps(text, trace):
    return "".join(str(int(v)) for v in smtl.evaluate(text, trace)[0])


def outcome(text, trace):
    """True, False, or the gap that a pass rests on."""
    schema = Schema(trace)
    formula = schema.formula(smtl.parse(text))
    passes, is_certain = (bool(holds(trace, f)[0]) for f in (formula, certain(formula, schema)))
    return passes if passes == is_certain else first_gap(formula, trace, 0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('tool = "a"', "0100"),
        ('tool != "a"', "1011"),
        ('!(tool in {"a", "b"})', "1001"),
        ('!matches(tool, "*")', "1001"),
        ("missing(tool)", "1001"),
        ('prev(tool) != "a"', "0101"),
        ("tool = tool", "0110"),
        ('action != "go"', "0110"),
        ('G(action in {"go", "stop"})', "0011"),
        ('nothing != "a"', "1111"),
    ],
)
def test_an_empty_cell_has_no_label(text, expected):
    trace = trace_of(
        tool=[None, "a", "b", None], action=["go", None, "stop", None], nothing=[None] * 4
    )
    assert steps(text, trace) == expected


def test_a_cancellation_after_no_lookup_is_caught():
    traces = smtl.load(ROOT / "tests/cases/tables/empty-labels.csv")
    assert smtl.check("G(tool = cancel -> Y(tool = lookup))", traces).tolist() == [False, True]


def test_upcoming_is_strong():
    trace = trace_of(time=[0, 5, 9], ask=[True, False, True], answer=[False, True, False])
    assert steps("ask -> upcoming(time, answer) - time <= 5", trace) == "110"
    assert steps("upcoming(time, answer) != 7", trace) == "100"
    assert steps("!upcoming(ask, answer)", trace) == "111"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("G(z <= 120)", Gap("z", 1)),
        ("!F(z > 120)", Gap("z", 1)),
        ("G(z <= 50)", False),
        ("F(z = 100)", True),
        ("G(on -> z <= 120)", Gap("z", 3)),
        ("G(missing(z) | z <= 120)", True),
        ("G(y >= prev(y))", True),
        ("G(reward >= 0 & action < 9)", True),
        ("G(reward >= 0 & z > 0)", Gap("z", 1)),
        ("G(prev(z) <= 120)", Gap("z", 1)),
        ("G(1 / (y - 2) < 5)", Gap("1 / (y - 2)", 2)),
        ("G[0.9](z <= 120 given y >= 0)", Gap("z", 1)),
        ("G[0.5](z <= 120 given y >= 0)", True),
    ],
)
def test_a_pass_that_rests_on_a_gap_is_undecided(text, expected):
    trace = trace_of(
        z=[100, None, 100, None, 100],
        y=[0, 1, 2, 3, 4],
        on=[True, False, True, True, False],
        action=[1, 2, 1, 2, None],
        reward=[0, 1, 0, 1, None],
    )
    assert outcome(text, trace) == expected


def test_a_last_row_is_a_closing_row_only_if_it_has_no_action():
    assert outcome("G(z < 9)", trace_of(z=[1, None], action=[1, 1])) == Gap("z", 1)
    assert outcome("G(z < 9)", trace_of(z=[1, None], action=[1, None])) is True


@pytest.mark.parametrize("stream", [False, True])
def test_check_in_python_tells_of_passes_that_rest_on_a_gap(stream, tmp_path, caplog):
    frame = pl.DataFrame({"trace": [7, 7, 8, 8, 8, 9, 9], "z": [1, 2, 1, None, 1, None, 500]})
    frame.write_parquet(tmp_path / "a.parquet")
    traces = smtl.load(tmp_path / "a.parquet", stream=stream)
    assert smtl.check("F(z > 1)", traces).tolist() == [True, False, True]
    assert "missing" not in caplog.text
    assert smtl.check("G(z < 9)", traces).tolist() == [True, True, False]
    assert "passes 1 trace only" in caplog.text
    assert "in trace 8, z is missing at step 1" in caplog.text


@pytest.mark.parametrize("stored_as", [pl.String, pl.Float64])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('G(e != "x")', True),
        ('G !(e in {"x", "y"})', True),
        ('G !contains(e, "x")', True),
        ('G(case { e: v > 0 } != "x")', True),
        ('G(prev(e) != "x")', True),
        ('G(last(e, v > 0) != "x")', True),
        ("G(e != k)", True),
        ("forall z in k: G(e != z)", True),
        ("G !(e > 3)", Gap("e", 0)),
        ("G(e != v)", Gap("e", 0)),
    ],
)
def test_an_empty_column_has_gaps_unless_it_is_used_as_labels(text, expected, stored_as):
    trace = trace_of(e=pl.Series([None] * 3, dtype=stored_as), k=["a", "b", "a"], v=[1, 2, 3])
    assert outcome(text, trace) == expected


def test_a_formula_that_reads_no_gap_is_left_as_it_is():
    schema = Schema(trace_of(x=[1, 2], z=[None, 1], k=["a", None]))
    formula = schema.formula(smtl.parse('G(x > prev(x) / 2 <-> k = "a" U missing(z))'))
    assert certain(formula, schema) is formula


def test_the_steps_at_which_a_formula_is_known():
    trace = trace_of(action=["a", None, "b", None])
    assert steps_where(trace, known(smtl.parse('action = "a"'))).tolist() == [1, 1, 1, 0]


@settings(max_examples=150)
@given(some.formulas(max_leaves=4) | some.atoms | some.atoms.map(n.Not), some.trace_sets([4], 1))
def test_a_certain_pass_survives_any_filling_of_the_gaps(formula, rows):
    assume("missing" not in str(formula))
    (trace,) = rows
    trace[1]["a"] = trace[2]["b"] = trace[1]["x"] = None
    traces = some.loaded(rows)
    sure = np.array(reference.evaluate(certain(formula, Schema(traces)), trace))
    gaps = [(t, name) for t, row in enumerate(trace) for name in row if row[name] is None]
    fillings = [[-1.0, 2.5] if name in "xy" else [False, True] for _, name in gaps]
    assert not (sure & ~np.array(reference.evaluate(formula, trace))).any()
    for filling in itertools.islice(itertools.product(*fillings), 16):
        for (t, name), value in zip(gaps, filling, strict=True):
            trace[t][name] = value
        assert not (sure & ~np.array(reference.evaluate(formula, trace))).any()
