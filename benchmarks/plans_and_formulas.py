"""`chains` on wide logs, and `learn` on numbers and at its first run, beside the last release.

python -m benchmarks.plans_and_formulas [wide] [naval] [first_run] [growth]

Times are processor times of the statement alone, with kernels warm unless it says otherwise.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import smtl
from benchmarks.released import ROOT, python, release
from benchmarks.timing import row
from tests.support import SAMPLES, public_data

TIMED = """
import json, logging, sys, time
import smtl
logging.disable(logging.WARNING)
session = smtl.Session()
session.run(sys.argv[1])
for statement in sys.argv[2:]:
    start = time.process_time()
    table = session.run(statement)
    print(json.dumps([time.process_time() - start, table.head(1).to_dicts()]))
"""
ROBOTS = f'load "{SAMPLES / "agent.csv"}" as agent; load "{SAMPLES / "random.csv"}" as random;'


def timed(tree, setup, *statements, **settings):
    """For each statement, its seconds and its first row in a list."""
    printed, _ = python(tree, "-c", TIMED, setup, *statements, **settings)
    return list(map(json.loads, printed.splitlines()))


def controller(traces=200, steps=100, columns=40, actions=17):
    """A linear policy with continuous actions, on numbers that wander."""
    rng = np.random.default_rng(0)
    state = rng.normal(size=(traces, steps, columns)).cumsum(axis=1).reshape(-1, columns)
    acts = state @ rng.normal(size=(columns, actions)) + rng.normal(size=(len(state), actions))
    named = {f"s{i}": c for i, c in enumerate(state.T)}
    named |= {f"action_{i}": c for i, c in enumerate(acts.T)}
    return pl.DataFrame({"episode": np.repeat(np.arange(traces), steps), **named})


def caller(traces=300, steps=30, labels=150):
    """An agent that answers each of many kinds of message with a call of its own, or slips."""
    rng = np.random.default_rng(0)
    seen, slips = rng.integers(labels, size=(2, traces * steps))
    calls = np.where(rng.random(len(seen)) < 0.8, seen, slips)
    named = {"message": [f"m{i}" for i in seen], "action": [f"a{i}" for i in calls]}
    return pl.DataFrame({"episode": np.repeat(np.arange(traces), steps), **named})


def chains_seconds(tree, frame):
    with tempfile.TemporaryDirectory() as folder:
        frame.write_parquet(path := Path(folder, "runs.parquet"))
        setup = f'{ROBOTS} chains on agent; load "{path}" as runs;'
        return timed(tree, setup, "chains on runs")[0][0]


def wide(old):
    for name, frame in (
        ("20,000 rows, 40 columns, 17 actions", controller()),
        ("9,000 rows, 150 labels", caller()),
    ):
        ours, theirs = (chains_seconds(tree, frame) for tree in (ROOT, old))
        row(f"`chains`, {name}", ours, "released", theirs, 1 / 20)


def growth(old):
    usual = chains_seconds(ROOT, controller())
    for name, size in (("traces", 2000), ("steps", 1000), ("columns", 400)):
        larger = chains_seconds(ROOT, controller(**{name: size}))
        row(f"`chains`, ten times the {name}", larger, "the usual size", usual, 10)


def naval(old):
    path = public_data("stl/naval/naval.parquet")
    setup = f'{ROBOTS} learn on agent against random with rounds = 1; load "{path}" as tracks;'
    folds = [
        f"let taught = tracks where !(trace in {{{', '.join(map(str, range(fold, 2000, 5)))}}});"
        "learn on taught where normal against rest"
        for fold in range(5)
    ]
    found, tracks, errors = timed(ROOT, setup, *folds), pl.read_parquet(path), 0
    for fold, (_, (best,)) in enumerate(found):
        unseen = tracks.filter(pl.col("trace") % 5 == fold)
        errors += (smtl.check(best["formula"], unseen) != smtl.check("normal", unseen)).sum()
    size = max(best["size"] for _, (best,) in found)
    work = f"`learn`, naval: size at most {size}, {errors} errors in 2,000 over five folds"
    row(
        work,
        max(seconds for seconds, _ in found),
        "released",
        timed(old, setup, folds[0])[0][0],
        0.1,
    )


def first_run(old):
    def seconds(tree):
        with tempfile.TemporaryDirectory() as empty:
            setup = f"{ROBOTS} strategies on agent against random"
            statement = "learn on agent against random with rounds = 1"
            return timed(tree, setup, statement, NUMBA_CACHE_DIR=empty)[0][0]

    ours, theirs = np.median([(seconds(ROOT), seconds(old)) for _ in range(3)], axis=0)
    row("First `learn`, after `strategies`", ours, "released", theirs, 0.5)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (wide, naval, first_run, growth)}
    with release() as old:
        for part in sys.argv[1:] or parts:
            parts[part](old)
