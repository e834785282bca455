"""The online monitor's time for a step, against sentil's and reelay's, all called from Python.

Each figure is the processor time of the best of five runs, taken in turn. Rows are dictionaries.
"""

import random
import time
from functools import partial

import reelay
import sentil

from smtl.monitor import Monitor, StepMonitor, ValueMonitor

STEPS = 20_000
RUNS = 5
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


def with_sentil(formula, rows, is_timed):
    monitor = sentil.OnlineMonitor(formula)
    times = [row["time"] if is_timed else float(t) for t, row in enumerate(rows)]
    samples = list(zip(times, ({name: row[name] for name in "xyz"} for row in rows), strict=True))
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
    runs = [(own(), other()) for _ in range(RUNS)]
    a, b = (min(side) / STEPS * 1e6 for side in zip(*runs, strict=True))
    print(f"| `{formula}` | {a:.2f} | {b:.2f} | {a / b:.2f} |", flush=True)


def heading(title, own, other):
    print(f"\n| {title} | {own}, µs | {other}, µs | Ratio |\n|---|---|---|---|")


def main():
    rng, rows, now = random.Random(0), [], 0.0
    for _ in range(STEPS):
        now = round(now + rng.choice([0.05, 0.1, 0.25]), 2)
        rows.append({"time": now} | {name: rng.gauss(0, 1) for name in "xyz"})
    for kind, formulas in ((StepMonitor, EACH_STEP), (Monitor, WHOLE_TRACE)):
        heading(f"`{kind.__name__}`", "smtl", "sentil")
        for formula, theirs in formulas.items():
            rival = partial(with_sentil, theirs, rows, is_timed="s]" in formula)
            compare(formula, partial(ours, kind, formula, rows), rival)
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
    heading("`StepMonitor`", "w = 10,000", "w = 10")
    for formula in WINDOWS:
        wide, narrow = (partial(ours, StepMonitor, formula.format(w), rows) for w in (10_000, 10))
        compare(formula.format("w"), wide, narrow)


if __name__ == "__main__":
    main()
