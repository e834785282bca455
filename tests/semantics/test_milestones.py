"""`milestones`, `upcoming`, `case` and `comparisons`, against their definitions."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import smtl
from smtl.engine.rows import column_of
from smtl.semantics.reading import Reading

STEP = st.tuples(*[st.sampled_from([True, False, False, None])] * 2, st.sampled_from([1, 2, None]))
TRACES = st.lists(st.lists(STEP, min_size=1, max_size=7), min_size=1, max_size=4)


def session_of(traces):
    rows = [(i, *step) for i, trace in enumerate(traces) for step in trace]
    schema = {"trace": pl.Int64, "a": pl.Boolean, "b": pl.Boolean, "x": pl.Int64}
    return smtl.Session(runs=pl.DataFrame(rows, schema, orient="row"))


def values(session, text):
    traces = session.sets["runs"].traces
    value, _ = Reading(session.scope, traces).value(smtl.parse(text))
    return column_of(traces, value).to_series().to_list()


def each_step(traces, answer):
    """`answer` gets a step and the later steps of its trace."""
    return [answer(trace[t], trace[t + 1 :]) for trace in traces for t in range(len(trace))]


@settings(max_examples=60)
@given(TRACES)
def test_milestones_name_the_first_at_a_later_step(traces):
    session = session_of(traces)
    session.run('milestones m = {"A": a, "B": b}')
    assert values(session, "m") == each_step(
        traces, lambda _, later: next(("A" if a else "B" for a, b, _ in later if a or b), "none")
    )


@settings(max_examples=60)
@given(TRACES)
def test_upcoming_reads_the_first_later_step_where_a_formula_is_true(traces):
    assert values(session_of(traces), "upcoming(x, a | !b)") == each_step(
        traces, lambda _, later: next((x for a, b, x in later if a or b is False), None)
    )


@settings(max_examples=60)
@given(TRACES)
def test_case_takes_the_first_true_branch(traces):
    assert values(session_of(traces), 'case {"p": a, "q": !b, "p": x = 2}') == each_step(
        traces,
        lambda now, _: "p" if now[0] else "q" if now[1] is False else "p" if now[2] == 2 else None,
    )


def test_a_milestone_is_any_formula_and_labels_may_be_relative_to_the_present():
    frame = pl.DataFrame({"fuel": [3, 3, 2, 2, 1], "at": [0, 1, 2, 3, 4], "near": [2, 4, 4, 9, 9]})
    session = smtl.Session(runs=frame)
    session.run('formula takes = fuel < prev(fuel); milestones m = {"fuel": takes}')
    assert values(session, "m") == ["fuel"] * 4 + ["none"]
    relative = 'case {"near": upcoming(at, takes) = near, "other": m = "fuel"}'
    assert values(session, relative) == ["near", "other", "near", "other", None]
    assert values(session, "upcoming(m, takes)") == ["fuel", "fuel", "none", "none", None]
    assert session.run("check m = none on runs per step")["satisfied"][0] == 1


def test_comparisons_pair_the_numeric_columns_both_ways():
    frame = pl.DataFrame({"p": [5, 2], "q": [2.5, 1], "flag": [True, False], "word": ["u", "v"]})
    session = smtl.Session(runs=frame)
    found = session.run('infer F c for c in comparisons("*") on runs top all')
    assert dict(found["c", "p"].rows()) == {"q < p": 1, "p < q": 0}
    with pytest.raises(smtl.Error, match="is empty"):
        session.run('infer F c for c in comparisons("p") on runs')
