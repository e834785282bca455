"""Margins, clock bounds and quantifiers on one trace of a million steps, in processor time.

Each run gets a new set, so nothing that it works out is kept for the next. As with the peers, the
data are already loaded: the columns are arrays, and the clock has been read.
"""

import sys
import time
from dataclasses import replace

import numpy as np
import polars as pl
import reelay
import sentil

import smtl
from benchmarks.timing import row

STEPS, FILES = 10**6, 10_000


def cpu_seconds(work, runs=5):
    times = []
    for _ in range(runs):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def loaded(**columns):
    return smtl.load(pl.DataFrame(columns).with_columns(trace=0), trace="trace")


def anew(traces):
    copy = replace(traces)
    if traces.clock_column:
        vars(copy)["times"] = traces.times
    return copy


def signals(rng, ticks):
    x, y = rng.normal(size=(2, STEPS))
    return {"time": np.cumsum(rng.choice(ticks, STEPS)).astype(float), "x": x, "y": y}


def margins(rng):
    even, uneven = signals(rng, [1]), signals(rng, np.arange(1, 16) / 8)
    for ours, theirs, columns in (
        ("G(x > 1 -> F[0,10] y > 0)", "always(x > 1 implies eventually[0,10](y > 0))", even),
        ("G(x > 1 -> F[0,1000] y > 0)", "always(x > 1 implies eventually[0,1000](y > 0))", even),
        ("G(x > -1 U[0,100] y > 1)", "always((x > -1) until[0,100] (y > 1))", even),
        ("G(x > 1 -> F[0,10s] y > 0)", "always(x > 1 implies eventually[0,10](y > 0))", uneven),
    ):
        traces, peer = loaded(**columns), sentil.Formula.parse(theirs)
        trace = sentil.Trace(columns["time"], {name: columns[name] for name in "xy"})
        own, found = cpu_seconds(lambda: smtl.margin(ours, anew(traces)))  # noqa: B023
        rival, expected = cpu_seconds(lambda: peer.robustness(trace), runs=3)  # noqa: B023
        assert found.tolist() == [expected]
        clock = ", on an uneven clock" * (columns is uneven)
        row(f"The margin of `{ours}`{clock}", own, "sentil", rival, 1 / 3)


def clock_bounds(rng):
    traces = loaded(**signals(rng, np.arange(1, 20) / 10))
    print(f"Reading that clock, once: {cpu_seconds(lambda: replace(traces).times)[0] * 1e3:.0f} ms")

    def timed(text):
        return cpu_seconds(lambda: smtl.check(text, anew(traces)), runs=9)[0]

    for text in (
        "G(x > 1 -> F[0,10s] y > 0)",
        "G(x > 1 -> O[0,1000s] y > 0)",
        "G(x > 1 -> F[2s,10s] y > 0)",
        "G(x > -1 U[0,100s] y > 1)",
        "F G[0,10s;0.8] y > 0",
        "G(x > -1 U[0,100s;0.8] y > 1)",
    ):
        row(f"`{text}`", timed(text), "bounds in steps", timed(text.replace("s", "")), 4)


def quantifiers(rng):
    files = pl.Series(rng.integers(FILES, size=STEPS)).cast(str)
    log = pl.DataFrame({"file": "f" + files}).with_columns(
        event=pl.when(pl.int_range(pl.len()).over("file") % 2 == 0)
        .then(pl.lit("open"))
        .otherwise(pl.lit("close"))
    )
    traces, rows = loaded(**log.to_dict()), log.to_dicts()
    opens, closes = (f"(event = {event} & file = f)" for event in ("open", "close"))
    ours = f"forall f in file: G({closes} -> Y(!{closes} S {opens}))"
    opens, closes = (f'{{event: "{event}", file: *f}}' for event in ("open", "close"))
    theirs = f"forall[f]. ({closes} implies pre((not {closes}) since {opens}))"

    def monitored():
        monitor = reelay.discrete_timed_monitor(theirs, condense=False)
        return all(monitor.update(step)["value"] for step in rows)

    own, found = cpu_seconds(lambda: smtl.check(ours, anew(traces)), runs=2)
    rival, expected = cpu_seconds(monitored, runs=1)
    assert found.tolist() == [expected] == [True]
    row(f"A file is closed only if open, with {FILES:,} files", own, "reelay", rival, 1)


if __name__ == "__main__":
    for part in (margins, clock_bounds, quantifiers):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part(np.random.default_rng(18))
