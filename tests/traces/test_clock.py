from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smtl
from tests.traces.support import CASES, refused


def test_decimal_times_are_exact():
    frame = pl.DataFrame({"time": [0.0, 0.1, 0.1 + 0.2, 0.7]})
    for dtype in (pl.Float64, pl.Float32):
        assert smtl.load(frame.cast(dtype)).times.tolist() == [0, 10**8, 3 * 10**8, 7 * 10**8]


@given(st.lists(st.integers(-(10**13), 2 * 10**15), min_size=1, max_size=5).map(sorted))
def test_microseconds_survive_in_unix_times(micros):
    frame = pl.DataFrame({"time": [float(Decimal(each) / 10**6) for each in micros]})
    assert smtl.load(frame).times.tolist() == [1000 * (each - micros[0]) for each in micros]


def test_dates_keep_their_nanoseconds():
    traces = smtl.load(CASES / "tables/nanoseconds.csv", step="time:timestamp")
    assert smtl.check("`concept:name` = first", traces).tolist() == [True, True]
    assert traces.times.tolist() == [0, 88, 0, 10**6]
    assert traces.take(np.array([1, 0]), 2).times.tolist() == [0, 10**6, 0, 88]


@pytest.mark.parametrize(
    ("text", "clock", "second"),
    [
        ("t,x\n0,1\n2,1", "t", 2),
        ("t,Time\n0,1\n1,4", "Time", 3),
        ("t,at\n0,2024-01-01\n1,2024-01-02", "at", 86400),
        ("time,born\n5,2024-01-01\n6,2024-01-01", "time", 1),
        ("Time (ms),x\n0,1\n2000,1", "Time (ms)", 2),
        ("time_min,x\n0.5,1\n2,1", "time_min", 90),
        ("timestamp,x\n1700000000000,1\n1700000003000,1", "timestamp", 3),
        ("time,x\n9:00:00,1\n9:01:00,1", "time", 60),
    ],
)
def test_the_clock_is_found(load, text, clock, second):
    traces = load(text)
    assert (traces.clock, traces.times.tolist()) == (clock, [0, second * 10**9])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("step,T\n0,1", "no clock"),
        ("start,end\n2024-01-01,2024-01-02", "which column is the clock: start, end"),
        ("trace,time\na,1\nb,1\nb,", "no value at step 1 of trace b"),
        ("trace,time\na,5\nb,2\nb,1", "runs backwards at step 1 of trace b"),
        ("time\nnoon", "neither numbers nor dates"),
        ("time\n2024-01-01\n9999-12-31", "over 146 years"),
    ],
)
def test_a_bad_clock_is_an_error_only_when_it_is_asked_for(load, text, message):
    traces = load(text)
    with refused(message):
        traces.times  # noqa: B018


def test_a_named_clock_follows_a_rename(load):
    traces = load("a,time\n0,0\n2,1", time="a", rename={"a": "b"})
    assert (traces.clock, traces.times.tolist()) == ("b", [0, 2 * 10**9])
    with refused("no column c, which the option time names"):
        load("a\n1", time="c")


def test_a_streamed_set_has_the_same_clock_and_files(tmp_path):
    for i in range(2):
        moments = [datetime(2024, 1, 1 + i, 0, 0, s * (i + 1), tzinfo=UTC) for s in range(3)]
        pl.DataFrame({"at": moments, "x": [1, 2, 3]}).write_parquet(tmp_path / f"{i}.parquet")
    for stream in (True, False):
        traces = smtl.load(tmp_path / "*.parquet", stream=stream)
        assert (traces.times // 10**9).tolist() == [0, 1, 2, 0, 2, 4]
        assert (traces.take(np.array([1]), 2).times // 10**9).tolist() == [0, 2]
        assert smtl.check('file = "1.parquet"', traces).tolist() == [False, True]
