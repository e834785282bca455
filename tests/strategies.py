"""Hypothesis strategies for formulas and traces.

A trace is a list of rows, as the reference evaluator takes it: Booleans a, b and c, numbers x and
y, and a label k. None is a missing value, and "" an empty label.
"""

from decimal import Decimal

import numpy as np
import polars as pl
from hypothesis import strategies as st

import smtl
from smtl.syntax import nodes as n

LABELS = ["red", "green", "blue"]
SCHEMA = dict.fromkeys("abc", pl.Boolean) | {"x": pl.Float64, "y": pl.Float64, "k": pl.String}
WORD_EDGES = [1, 2, 3, 5, 9, 31, 63, 64, 65, 127, 128, 129]


def number(value):
    return n.Number(Decimal(str(value)))


names = st.sampled_from("abc").map(n.Name)
rates = st.sampled_from(["0.000001", "0.28", "0.5", "0.7", "0.75", "0.9", "0.999999", "1"]).map(
    number
)
_steps = st.integers(0, 6) | st.sampled_from([20, 62, 63, 64, 65, 130, 10**12])


@st.composite
def bounds(draw, rated=False):
    low, width = draw(st.just(0) | _steps), draw(st.none() | _steps)
    high = n.INFINITY if width is None else number(low + width)
    if rated:
        return n.Bounds(*draw(st.sampled_from([(None, None), (number(low), high)])), draw(rates))
    return draw(st.sampled_from([None, n.Bounds(number(low), high), n.Bounds(number(low), high)]))


def _call(name, *arguments):
    return st.tuples(*arguments).map(lambda parts: n.Call(name, parts))


values = st.recursive(
    st.sampled_from([n.Name("x"), n.Name("y"), number(0), number(1), number("2.5")])
    | _call("step")
    | _call("length"),
    lambda inner: st.one_of(
        st.builds(n.Arithmetic, st.sampled_from("+-*/"), inner, inner),
        *(_call(name, inner) for name in ("abs", "sqrt", "prev", "initial", "final")),
        *(_call(name, inner, inner) for name in ("min", "max")),
        _call("upcoming", inner, names),
    ),
    max_leaves=3,
)
_labels = st.sampled_from(LABELS).map(n.Label)
_cases = st.lists(st.builds(n.Branch, _labels, names), min_size=1, max_size=3).map(
    lambda b: n.Case(tuple(b))
)
_k = st.just(n.Name("k"))
_moved_labels = _k | _call("prev", _k) | _call("upcoming", _k, names)
atoms = st.one_of(
    st.builds(n.Compare, st.sampled_from(["=", "!=", "<", "<=", ">", ">="]), values, values),
    st.builds(n.Compare, st.sampled_from(["=", "!="]), st.just(n.Name("k")) | _cases, _labels),
    st.builds(
        n.Member, values, st.lists(values, max_size=3).map(lambda v: n.Enumeration(tuple(v)))
    ),
    st.builds(n.Compare, st.sampled_from(["=", "!="]), _moved_labels, _moved_labels | _labels),
    _call("upcoming", names, names),
    _call("missing", values | names | _moved_labels),
    _call("matches", st.just(n.Name("k")), st.sampled_from(["*e*n", "r?d", "x"]).map(n.Label)),
)


_leaves = names | st.sampled_from([n.TRUE, n.FALSE])


def formulas(leaves=_leaves, max_leaves=6, bounds=bounds):
    """Every operator, over these leaves."""

    def extend(inner):
        several = st.lists(inner, min_size=2, max_size=3).map(tuple)
        return st.one_of(
            st.builds(n.Not, inner),
            st.builds(n.And, several),
            st.builds(n.Or, several),
            st.builds(n.Implies, inner, inner),
            st.builds(n.Iff, inner, inner),
            st.builds(n.Shift, st.sampled_from(["X", "WX", "Y"]), inner),
            st.builds(n.Window, st.sampled_from("FGOH"), inner, bounds()),
            st.builds(
                n.Window,
                st.sampled_from("GH"),
                inner | st.builds(n.Given, inner, inner),
                bounds(True),
            ),
            st.builds(n.Until, st.sampled_from("URS"), inner, inner, bounds()),
            st.builds(n.Until, st.sampled_from("US"), inner, inner, bounds(True)),
            st.builds(n.Until, st.just("W"), inner, inner),
        )

    return st.recursive(leaves, extend, max_leaves=max_leaves)


def random_trace(rng, length, missing=0.1):
    """Columns come in runs, of a length drawn anew for each, so that long windows are met too."""

    def column(choices):
        runs = np.cumsum(rng.random(length) < rng.choice([0.03, 0.3, 1]))
        gaps = rng.random(length) < rng.choice([0, missing])
        picks = rng.integers(len(choices), size=length + 1)[runs]
        return [None if gap else choices[pick] for pick, gap in zip(picks, gaps, strict=True)]

    columns = {name: column([False, True]) for name in "abc"}
    columns |= {name: column([-1.0, 0.0, 1.0, 2.5]) for name in "xy"}
    columns["k"] = [label or "" for label in column(LABELS)]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@st.composite
def trace_sets(draw, lengths=WORD_EDGES, most=4):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    return [
        random_trace(rng, size)
        for size in draw(st.lists(st.sampled_from(lengths), min_size=1, max_size=most))
    ]


def loaded(traces):
    rows = [{"trace": i, **row} for i, trace in enumerate(traces) for row in trace]
    frame = pl.DataFrame(rows, {"trace": pl.Int64, **SCHEMA})
    return smtl.load(frame.with_columns(pl.col("k").replace("", None)))
