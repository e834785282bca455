"""A time outside bounds is seconds, so a column in another unit must not be compared with it."""

import polars as pl
import pytest

import smtl
from smtl.monitor import Monitor

ROWS = [
    {"timestamp": 1_700_000_000_000 + t, "wait_ms": 300, "wait_s": 0.3, "stay_hours": 2, "go": go}
    for t, go in [(0, False), (500, False), (1500, True)]
]


def in_check(text):
    return smtl.check(text, pl.DataFrame(ROWS))[0]


def in_monitor(text):
    monitor = Monitor(text)
    for row in ROWS:
        monitor.step(row)
    return monitor.finish()


@pytest.mark.parametrize("verdict", [in_check, in_monitor])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("G(wait_ms < 2s)", "wait_ms is in milliseconds"),
        ("1s > sum(wait_ms)", "wait_ms is in milliseconds"),
        ("upcoming(timestamp, go) - timestamp <= 2s", "timestamp is in milliseconds"),
        ("final(timestamp) <= timestamp + 2s", "timestamp is in milliseconds"),
        ("stay_hours > 1h", "stay_hours is in hours"),
    ],
)
def test_a_time_beside_another_unit_is_refused(verdict, text, message):
    with pytest.raises(smtl.Error, match=message):
        verdict(text)


@pytest.mark.parametrize("verdict", [in_check, in_monitor])
@pytest.mark.parametrize(
    "text",
    [
        "G(wait_s < 400ms)",
        "G(wait_ms < 2000)",
        "G(wait_ms / 1000 < 2s)",
        "stay_hours * 3600 > 1h",
        "last(wait_s, wait_ms > 0) < 1s",
        "F[0,2s] go",
    ],
)
def test_seconds_and_converted_columns_are_compared(verdict, text):
    assert verdict(text)


def test_a_monitor_refuses_it_in_a_column_of_floats_too():
    with pytest.raises(smtl.Error, match="wait_ms is in milliseconds"):
        Monitor("G(wait_ms < 2s)").step({"wait_ms": 300.0})


def test_a_range_of_times_is_refused_too():
    session = smtl.Session(runs=pl.DataFrame(ROWS))
    with pytest.raises(smtl.Error, match="wait_ms is in milliseconds"):
        session.run("infer G(wait_ms < d) for d in {1s..100s by 1s} on runs")
