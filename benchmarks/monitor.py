"""The online monitor's time for a step, against sentil's and reelay's, all called from Python.

Each figure is the median of 15 runs, taken in turn, in processor time. Rows are dictionaries, made
beforehand, of the columns that the formula reads. sentil is given floats, and its times apart.
"""

import random
import re
import time
from functools import partial
from statistics import median

import reelay
import sentil

from smtl import parse
from smtl.monitor import Monitor, StepMonitor, ValueMonitor
from smtl.syntax.inspection import features

STEPS = 20_000
RUNS = 15
# Ours, and sentil's. With `Monitor` they stay open, so that no step is skipped.
EACH_STEP = {
    "x > 1 -> O[0,10] y > 0": "x > 1 implies once[0,10](y > 0)",
    "H[0,1000] x > -3": "historically[0,1000](x > -3)",
    "x > -1 S[5,100] y > 1": "(x > -1) since[5,100] (y > 1)",
    "H[0,50](x > 2 -> O[2,20](y < -1 & z > 0))": (
        "historically[0,50](x > 2 implies once[2,20](y < -1 and z > 0))"
    ),
    "O[0,30](abs(x - y) > 2 * z + 3)": "once[0,30](abs(x - y) > 2 * z + 3)",
    "x > 1 -> F[0,10] y > 0": "x > 1 implies eventually[0,10](y > 0)",
    "x > -1 U[0,100] y > 1": "(x > -1) until[0,100] (y > 1)",
    "x > 1 -> O[0,2.5s] y > 0": "x > 1 implies once[0,2.5](y > 0)",
    "F[0,20] G[0,3] x > 0": "eventually[0,20](always[0,3](x > 0))",
    "F[0,5] x > 1 | G[0,5] y > -1": "eventually[0,5](x > 1) or always[0,5](y > -1)",
}
WHOLE_TRACE = {
    "G(abs(x) < 6 & y < 6)": "always(abs(x) < 6 and y < 6)",
    "G(x > 1 -> F[0,40] y > 0)": "always(x > 1 implies eventually[0,40](y > 0))",
    "G(x > 2 -> y > -6 U[1,500] z > 1)": "always(x > 2 implies ((y > -6) until[1,500] (z > 1)))",
    "F(x > 1 & G[1,20] y > 0)": "eventually(x > 1 and always[1,20](y > 0))",
    "G(x > 1 -> F[0,9s] y > 0)": "always(x > 1 implies eventually[0,9](y > 0))",
    "G(x > 2 -> F[0,200](z > 0 & F[0,5] y > 0))": (
        "always(x > 2 implies eventually[0,200](z > 0 and eventually[0,5](y > 0)))"
    ),
    "G(x > 2 -> F[0,200] G[0,2] y > 0)": (
        "always(x > 2 implies eventually[0,200](always[0,2](y > 0)))"
    ),
}
# Of a server's log, which has Booleans, integers and Unix times.
REQUIREMENTS = {
    "G(request -> F[0,2s] ack)": "always(request > 0 implies eventually[0,2](ack > 0))",
    "G(request -> F[0,5](ack & F[0,50] done))": (
        "always(request > 0 implies eventually[0,5](ack > 0 and eventually[0,50](done > 0)))"
    ),
    "G(request -> F[0,2] ack | F[0,40] done)": (
        "always(request > 0 implies (eventually[0,2](ack > 0) or eventually[0,40](done > 0)))"
    ),
    "G(G[0,3] heat > 70 -> F[0,60] fan)": (
        "always(always[0,3](heat > 70) implies eventually[0,60](fan > 0))"
    ),
    "G(!fan & X fan -> X G[0,3] fan)": (
        "always((fan < 1 and eventually[1,1](fan > 0)) implies always[1,4](fan > 0))"
    ),
    "G(ack -> busy U[0,50] done)": "always(ack > 0 implies ((busy > 0) until[0,50] (done > 0)))",
    "G(heat > 70 -> F[0,30s] G[0,1s] heat < 70)": (
        "always(heat > 70 implies eventually[0,30](always[0,1](heat < 70)))"
    ),
    "G F[0,200] done": "always(eventually[0,200](done > 0))",
    "G(backlog <= 50 & (done -> O[0,10s] request))": (
        "always(backlog <= 50 and (done > 0 implies once[0,10](request > 0)))"
    ),
}
CONDITIONS = {
    "F[0,2s] G[0,0.5s] heat < 66": "eventually[0,2](always[0,0.5](heat < 66))",
    "request & X(ack & X busy)": (
        "request > 0 and eventually[1,1](ack > 0 and eventually[1,1](busy > 0))"
    ),
}
# sentil has no rates, and no future within an until or the past. It is given a simpler formula.
BEYOND_SENTIL = {
    "G(fan -> fan U[0,200] G[0,2] heat < 66)": (
        "always(fan > 0 implies ((fan > 0) until[0,200] (heat < 66)))"
    ),
    "G(ack -> (error -> F[0,9] !error) U[0,40] done)": (
        "always(ack > 0 implies ((error < 1) until[0,40] (done > 0)))"
    ),
    "G(done -> H[0,20](request -> F[0,4] ack))": (
        "always(done > 0 implies historically[0,20](request > 0 implies ack > 0))"
    ),
    "G(count[0,50](error) <= 12)": "always(always[0,50](error < 1))",
    "G(step() > 99 -> H[0,99;0.8] !error)": "always(historically[0,99](error < 1))",
    "G[0.9] !error": "always(error < 1)",
    "G[0.9](F[0,3] ack given request)": "always(request > 0 implies eventually[0,3](ack > 0))",
    "G(done -> H[0,1s;0.3] busy)": "always(done > 0 implies historically[0,1](busy > 0))",
}
MARGINS = {
    "x > 1 -> O[0,10] y > 0": "{x > 1} implies once[0:10]{y > 0}",
    "H[0,1000] x > -3": "historically[0:1000]{x > -3}",
    "x > -1 S y > 1": "{x > -1} since {y > 1}",
    "x > -1 S[0,100] y > 1": "{x > -1} since[0:100] {y > 1}",
    "x > -1 S[5,100] y > 1": "{x > -1} since[5:100] {y > 1}",
    "H[0,50](x > 2 -> O[2,20](y < -1 & z > 0))": (
        "historically[0:50]({x > 2} implies once[2:20]({y < -1} and {z > 0}))"
    ),
}
FILES = (
    'forall f in id: (op = "close" & id = f -> '
    'Y(!(op = "close" & id = f) S (op = "open" & id = f)))',
    'forall[f]. ({op: "close", id: *f} implies '
    'pre(not {op: "close", id: *f} since {op: "open", id: *f}))',
)
WINDOWS = [
    "x > 0.5 -> F[0,{}] y > 3.5",
    "F[0,{0}] G[0,{0}] x > -3",
    "G[0,{};0.9] x > -1.3",
    "H[0,{};0.9](x > -1.3 given y > 0)",
    "x > -1.3 U[0,{};0.9] y > 3.5",
    "x > -1.3 S[0,{};0.9] y > 3.5",
    "past_mean[0,{}](x) > 0",
    "margin(F[0,{}] x > 0) > 1",
]


def ours(kind, formula, rows):
    monitor = kind(formula)
    start = time.process_time()
    for row in rows:
        told = monitor.step(row)
    assert not isinstance(told, bool), f"{formula} was settled early"
    return time.process_time() - start


def samples_of(rows):
    times = [row.get("time", float(t)) for t, row in enumerate(rows)]
    values = ({name: float(row[name]) for name in row if name != "time"} for row in rows)
    return list(zip(times, values, strict=True))


def with_sentil(formula, samples):
    monitor = sentil.OnlineMonitor(formula)
    start = time.process_time()
    for t, row in samples:
        monitor.update(t, row)
    return time.process_time() - start


def with_reelay(formula, rows, semantics):
    monitor = reelay.discrete_timed_monitor(formula, semantics=semantics, condense=False)
    start = time.process_time()
    for row in rows:
        monitor.update(row)
    return time.process_time() - start


def compare(formula, own, other):
    times = [(own(), other()) for _ in range(RUNS)]
    a, b = (median(side) / STEPS * 1e6 for side in zip(*times, strict=True))
    ratio = median(x / y for x, y in times)  # neighbouring runs share the machine's noise
    print(f"| `{formula}` | {a:.2f} | {b:.2f} | {ratio:.2f} |", flush=True)


def heading(title, own, other):
    print(f"\n| {title} | {own}, µs | {other}, µs | Ratio |\n|---|---|---|---|")


def noise(rng):
    rows, now = [], 0.0
    for _ in range(STEPS):
        now = round(now + rng.choice([0.05, 0.1, 0.25]), 2)
        rows.append({"time": now} | {name: rng.gauss(0, 1) for name in "xyz"})
    return rows


def server_log(rng):
    """Requests are acknowledged and worked on, which heats the server until its fan cuts in."""
    rows, now, heat, fan = [], 1.7e9, 60.0, False
    while len(rows) < STEPS:
        idle, wait, work = rng.randint(1, 20), rng.randint(1, 4), rng.randint(5, 30)
        for t in range(-idle, wait + work + 1):
            now += rng.uniform(0.05, 0.15)
            heat = max(55.0, heat + 0.4 * (t >= wait) - 0.9 * fan + rng.gauss(0, 0.1))
            fan = heat > 71 or (fan and heat > 62)
            events = {"request": t == 0, "ack": t == wait, "done": t == wait + work}
            state = {"busy": t >= wait, "heat": heat, "fan": fan, "backlog": rng.randrange(40)}
            rows.append({"time": now, "error": rng.random() < 0.03} | events | state)
    return rows[:STEPS]


def against_sentil():
    rows, log = noise(random.Random(0)), server_log(random.Random(0))
    for title, kind, formulas, trace in [
        ("Noise, each step", StepMonitor, EACH_STEP, rows),
        ("Noise, the whole trace", Monitor, WHOLE_TRACE, rows),
        ("A server, each step", StepMonitor, CONDITIONS, log),
        ("A server, the whole trace", Monitor, REQUIREMENTS, log),
        ("Against a simpler formula", Monitor, BEYOND_SENTIL, log),
    ]:
        heading(title, "smtl", "sentil")
        for formula, theirs in formulas.items():
            names = {*features(parse(formula)), *["time"] * bool(re.search(r"\ds", formula))}
            read = [{name: row[name] for name in row if name in names} for row in trace]
            rival = partial(with_sentil, theirs, samples_of(read))
            compare(formula, partial(ours, kind, formula, read), rival)


def against_reelay():
    rows = noise(rng := random.Random(0))
    heading("Margins", "smtl", "reelay")
    for formula, theirs in MARGINS.items():
        own = partial(ours, ValueMonitor, f"margin({formula})", rows)
        compare(formula, own, partial(with_reelay, theirs, rows, "robustness"))
    heading("A file is closed only if open", "smtl", "reelay")
    for count in (10, 10_000):
        log = [
            {"op": rng.choice(["open", "close"]), "id": f"f{rng.randrange(count)}"} for _ in rows
        ]
        own = partial(ours, StepMonitor, FILES[0], log)
        compare(f"{count:,} files", own, partial(with_reelay, FILES[1], log, "boolean"))


def against_narrow_windows():
    rows = noise(random.Random(0))
    heading("`StepMonitor`", "w = 10,000", "w = 10")
    for formula in WINDOWS:
        wide, narrow = (partial(ours, StepMonitor, formula.format(w), rows) for w in (10_000, 10))
        compare(formula.format("w"), wide, narrow)


if __name__ == "__main__":
    against_sentil()
    against_reelay()
    against_narrow_windows()
