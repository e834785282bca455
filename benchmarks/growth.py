"""Each statement's time and memory when one dimension of its input is ten times the usual.

Time is processor time. Memory is the peak of what Python and NumPy allocate, so polars' is not in
it, and tracing it is a second run.
"""

import sys
import time
import tracemalloc

import numpy as np
import polars as pl

import smtl

USUAL = {"traces": 200, "length": 50, "columns": 8, "labels": 6, "groups": 2}
STATEMENTS = [
    "check G(x0 > 1 -> F[0,5] action = a0) on g",
    "infer F(x0 > v & X action = a0) for v in {0..2 by 0.01} on g against old",
    "strategies on g against old",
    "rules on g",
    "chains on g",
    "diff g against old",
    "why F lost on g",
    "cluster new as ways",
    'learn from features("x*") on new where F lost against rest',
    'predict action on new from features("x*")',
]


def agent(seed, traces, length, columns, labels, groups):
    """It answers two of its columns, with slips. The seed moves a threshold."""
    rng, steps = np.random.default_rng(seed), traces * length
    state, episode = rng.normal(size=(columns, steps)), np.arange(steps) // length
    ruled = (state[0] > seed / 2) + 2 * (state[1] > 0)
    action = np.where(rng.random(steps) < 0.2, rng.integers(labels, size=steps), ruled)
    is_last = np.arange(steps) % length == length - 1
    return pl.DataFrame(
        {
            "episode": episode,
            **{f"x{i}": column for i, column in enumerate(state)},
            "action": np.char.add("a", action.astype(str)),
            "task": episode % groups,
            "lost": is_last & (state[2, episode * length] > 0),
        }
    )


def cost(statement, sizes):
    def spent():
        session = smtl.Session(new=agent(1, **sizes), old=agent(0, **sizes))
        session.run("split new by task as g")
        tracemalloc.reset_peak()
        held, start = tracemalloc.get_traced_memory()[0], time.process_time()
        session.run(statement)
        return time.process_time() - start, tracemalloc.get_traced_memory()[1] - held

    seconds = spent()[0]
    tracemalloc.start()
    peak = spent()[1]
    tracemalloc.stop()
    return np.array([seconds, peak])


if __name__ == "__main__":
    print("| Statement | Usual | " + " | ".join(USUAL) + " |\n|---|" + "---:|" * 6)
    for statement in STATEMENTS:
        if (name := statement.split()[0]) in sys.argv or len(sys.argv) == 1:
            *_, usual = (cost(statement, USUAL) for _ in range(2))  # the first imports and compiles
            grown = (cost(statement, USUAL | {key: 10 * USUAL[key]}) / usual for key in USUAL)
            cells = " | ".join(f"{seconds:.1f}; {peak:.1f}" for seconds, peak in grown)
            print(f"| {name} | {usual[0]:.3f} s; {usual[1] / 1e6:.1f} MB | {cells} |", flush=True)
