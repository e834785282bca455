"""The quick reading of a row's time, held to the clock's own."""

import random

import pytest

import smtl
from smtl.monitor import StepMonitor
from smtl.monitor.clock import clock_of
from smtl.monitor.dial import READ_TICK, set_dial
from tests.monitor.feeding import at_each_step

DAY = 86_400


@pytest.mark.parametrize(
    ("name", "first", "pace", "decimals"),
    [
        ("time", 0.0, 0.1, 3),
        ("time", -50.0, 0.1, 6),
        ("time", 1_125_800.0, 1, 3),  # it grows too large to hold every nanosecond
        ("time", 2.0**23 - 100, 1, 6),  # it loses a decimal
        ("time", 1.7e9, 0.1, 9),
        ("time", 1.7e9, DAY, 9),  # its ticks grow too large for floats
        ("time_ms", 1.7e12, 20, 2),
        ("time_ms", 1_700_000_000_000, 20, None),
        ("time_min", 2.8e7, 1, 2),
    ],
)
def test_it_reads_what_the_clock_reads(name, first, pace, decimals):
    rng, time, code = random.Random(0), first, compile(READ_TICK, "dial", "exec")
    set_dial(namespace := {}, clock := clock_of({name: first}, name), longest=10**9)
    careful, slow_readings = namespace["tick_of"], []
    namespace["tick_of"] = lambda time: slow_readings.append(time) or careful(time)
    for _ in range(1000):
        exec(code, namespace, found := {"row": {name: time}})
        assert found["tick"] == clock.tick(time), time
        time = round(time + rng.choice([0, pace, pace]) * rng.random(), decimals)
    assert len(slow_readings) < 500


@pytest.mark.parametrize("first", [0.0, 1.7e9])
@pytest.mark.parametrize("days", [1, 12, 60, 400])
def test_a_long_window_ends_exactly(first, days):
    times = [0, 0.000001, days * DAY - 1, days * DAY + 0.000001, days * DAY + 0.000002]
    rows = [{"time": first + time, "a": i == 1, "b": i == 3} for i, time in enumerate(times)]
    assert at_each_step(f"O[0,{days}d] a", rows) == [False, True, True, True, False]
    assert at_each_step(f"F[0,{days}d] b", rows) == [False, True, True, True, False]
    assert at_each_step(f"count[0,{days}d](b) > 0", rows) == [False, True, True, True, False]


def test_a_refused_time_does_not_spoil_the_next():
    monitor = StepMonitor("O[0,1s] a")
    for time in (1.7e9, 1.7e9 + 0.5):
        monitor.step({"time": time, "a": time == 1.7e9})
    with pytest.raises(smtl.Error, match="a was"):
        monitor.step({"time": 1.9e9, "a": "no"})
    assert [monitor.step({"time": 1.7e9 + t, "a": False}) for t in (1, 1.1)] == [
        {2: True},
        {3: False},
    ]
