"""Particular values, refusals and notices of the clock, aggregates, text and quantifiers."""

import random
from sys import getrecursionlimit, setrecursionlimit

import numpy as np
import polars as pl
import pytest

import smtl
from smtl.engine import copies
from tests.engine import generators as some
from tests.engine.test_missing_values import steps, trace_of
from tests.support import ROOT


@pytest.mark.parametrize(
    ("name", "formula", "holds"),
    [
        ("tenths", "G[0,4s](x <= 6)", False),
        ("period", "G(req -> F[0,2s] gnt)", False),
        ("period", "G(req -> F[0,4s] gnt)", True),
        ("sparse", "F(last(x) = 1 & last(y) = 1)", True),
    ],
)
def test_signals(name, formula, holds):
    assert smtl.check(formula, ROOT / f"tests/cases/signals/{name}.csv").tolist() == [holds]


def test_decimal_times_are_exact():
    trace = trace_of(time=[0.0, 0.1, 0.1 + 0.2], a=[False, False, True])
    assert steps("F[0,0.3s] a", trace) == "111"
    assert steps("F[300ms,300ms] a", trace) == "100"


def test_a_rate_of_six_decimals_over_a_century_does_not_overflow():
    year = 365 * 86400
    trace = trace_of(
        time=[0, 99 * year, 100 * year - 3600, 100 * year], a=[1, 1, 0, 1], b=[0, 0, 0, 1]
    )
    assert steps("a U[0s,inf;0.999998] b", trace)[0] == "1"
    assert steps("a U[0s,inf;0.999999] b", trace)[0] == "0"


def test_a_sum_is_not_spoilt_by_a_huge_value_outside_its_window():
    trace = trace_of(x=[1e30, np.inf, 1.0, 2.0])
    assert steps("sum[0,1](x) = 3", trace) == "0010"
    assert steps("past_sum[0,1](x) = 3", trace) == "0001"


def test_literals_are_rounded_as_a_float32_column_is():
    trace = trace_of(x=pl.Series([0.1, 0.3], dtype=pl.Float32), a=[True, False])
    assert steps("x = case { 0.1: a, 0.3: true }", trace) == "11"
    assert steps("highest(x) <= 0.3 & last(x) >= 0.1", trace) == "11"
    assert smtl.margin("x > 0.1", trace).tolist() == [0]


def test_a_quantifier_tells_apart_ids_that_floats_cannot():
    trace = trace_of(key=[2**60, 2**60 + 1] * 6 + list(range(12)))
    assert steps("forall v in key: count(key = v) <= 6", trace)[0] == "1"


def test_an_inner_quantifier_may_use_the_same_name():
    trace = trace_of(k=["a", "b"], x=[1, 2])
    assert steps("exists v in k: k = v & forall v in x: x >= v", trace) == "01"


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ('regex(k, "(a")', "unclosed group"),
        ('regex(k, "(?<=a)b")', "look-around"),
        ('contains(x, "a")', "contains needs labels"),
        ("sum(k) > 0", "k is a label, where a number is needed"),
        ("count(x) > 0", "x is a number, where true or false is needed"),
        ("x = case { k: x > 1, 2: true }", "one branch of this case gives a label"),
        ("k = case { a: x > 1 }", "there is no column a"),
        ("forall v in k: x = v", "v holds labels, and x is not one"),
        ("forall v in kk: k = v", "there is no column kk"),
        ("F[0,2s] x > 1", "these traces have no clock"),
        ("sum[0,x](x) > 1", "a fixed number is needed here"),
    ],
)
def test_refusals(formula, message):
    with pytest.raises(smtl.Error, match=message):
        smtl.check(formula, trace_of(k=["a", "b"], x=[1, 2]))


@pytest.mark.parametrize(
    ("formula", "notice"),
    [
        ('matches(k, "Error")', "a glob must fit the whole label"),
        ('regex(k, "^error")', "begin it with (?i)"),
        ('contains(k, "fault")', 'is never true; the labels are "Error: no seat", "ok"'),
        ('contains(k, "ERROR") & regex(k, "no s") & matches(k, "o?")', ""),
    ],
)
def test_a_pattern_that_fits_nothing_gets_a_notice(caplog, formula, notice):
    smtl.check(formula, trace_of(k=["Error: no seat", "ok"]))
    assert notice in caplog.text if notice else not caplog.text


def test_a_pattern_that_would_backtrack_for_ever():
    assert steps('regex(k, "^(a+)+$")', trace_of(k=["a" * 5000 + "!", "aa"])) == "01"


def test_only_a_body_that_needs_every_step_meets_the_limit(monkeypatch):
    monkeypatch.setattr(copies, "MAX_COPIED_STEPS", 1000)
    trace = trace_of(file=list(range(50)) * 2, opens=[True] * 50 + [False] * 50)
    for body in (
        "G(!opens & file = f -> Y(!(!opens & file = f) S (opens & file = f)))",
        "G[0,500](opens & file = f -> F[1,50] file = f)",
        "count(file = f) = 2",
        "forall o in opens: F(file = f & opens = o)",
    ):
        assert steps(f"forall f in file: {body}", trace)[0] == "1"
    with pytest.raises(smtl.Error, match="needs 5,000 steps times values on a trace of 100 steps"):
        smtl.check("forall f in file: F(file > f)", trace)


@pytest.mark.parametrize(
    ("outer", "step", "inner", "times"),
    [
        ("{}", "F[0,1s] {}", "a", 199),
        ("{}", "a <-> ({})", "x > 1", 198),
        ("{}", "upcoming(a, F {})", "a", 99),
        ("{} > 0", "last({})", "x", 198),
        ("margin({}) > 0", "a <-> ({})", "x > 1", 100),
        ("margin({}) > 0", "G !{}", "x > 1", 98),
    ],
)
def test_formulas_as_deep_as_the_limit_over_missing_values(outer, step, inner, times):
    for _ in range(times):
        inner = step.format(inner)
    trace, limit = (
        trace_of(time=[0, 1, 2], a=[True, None, False], x=[1, None, 3]),
        getrecursionlimit(),
    )
    try:
        assert smtl.Session(t=trace).run(f"check {outer.format(inner)} on t")["total"][0] == 1
    finally:
        setrecursionlimit(limit)


def test_a_streamed_set_gives_the_same(tmp_path):
    rng = random.Random(3)
    frame = some.frame([some.trace(rng, length) for length in (3, 9, 1, 14, 6, 8)])
    for (part,), rows in frame.group_by(pl.col("trace") // 2):
        rows.write_parquet(tmp_path / f"{part}.parquet")
    whole, streamed = (
        smtl.load(tmp_path / "*.parquet", trace="trace", stream=stream) for stream in (False, True)
    )
    for seed in range(12):
        f = some.Formulas(seed)
        for text in (f.formula(2, f.inequality), f.quantified(), f"F({f.value()} > 0)"):
            assert smtl.check(text, streamed).tolist() == smtl.check(text, whole).tolist(), text
            assert smtl.margin(text, streamed).tolist() == smtl.margin(text, whole).tolist(), text
