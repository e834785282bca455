"""Time and memory as the traces grow, in memory and streamed from Parquet files.

python -m benchmarks.scale [in_memory] [streamed]
"""

import logging
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import polars as pl

import smtl
from benchmarks import paper_search
from benchmarks.timing import seconds
from tests.analysis import planted

STATEMENTS = {
    "`check`": "check F(c0 & X G[0,20;0.8] a0), G(c1 -> F[0,10] a1) on agent",
    "`infer`": (
        "infer condition_action for C in literals(conds), A in acts on agent against baseline"
    ),
    "`strategies`": "strategies on agent against baseline with actions = acts",
    "`cluster`": "cluster agent as groups with actions = acts",
    "`cluster … by`": "cluster agent by sgt(acts), counts(conds) as groups",
}
FILES, TRACES_PER_FILE, LENGTH = 100, 5000, 200


def in_memory():
    """Each run starts from the loaded columns, so that packing their bits is measured too."""
    found = {label: [] for label in STATEMENTS}
    for scale in (1, 10, 100):
        sets = {}
        for seed, name in enumerate(("agent", "baseline")):
            sets[name] = smtl.Traces.from_arrays(
                paper_search.workload(900 * scale, seed), paper_search.NAMES
            )
            dict(sets[name].columns)
        for label, statement in STATEMENTS.items():

            def work(statement=statement, sets=sets):
                fresh = {name: traces.with_columns({}) for name, traces in sets.items()}
                smtl.Session(**fresh).run(planted.PRELUDE + statement)

            (took,) = seconds(work, runs=1)
            tracemalloc.start()
            work()
            found[label].append(f"{took:.2g} s, {tracemalloc.get_traced_memory()[1] / 1e6:,.0f} MB")
            tracemalloc.stop()
    print("| Statement | 900 + 900 traces | 10 times | 100 times |\n|---|---|---|---|")
    for label, cells in found.items():
        print(f"| {label} | {' | '.join(cells)} |")


def write_file(path, seed):
    """34 Boolean conditions, 6 numeric ones and 20 actions. The agent does a0 while c0 holds."""
    rng, rows = np.random.default_rng(seed), TRACES_PER_FILE * LENGTH

    def runs(mean):
        return np.logical_xor.accumulate(rng.integers(mean, size=rows, dtype=np.uint8) == 0)

    columns = {"episode": np.arange(rows) // LENGTH, "step": np.arange(rows) % LENGTH}
    columns |= {f"c{i}": runs(60) for i in range(34)} | {f"a{i}": runs(8) for i in range(20)}
    columns |= {f"c{i}": rng.normal(size=rows // 10).round(2).repeat(10) for i in range(34, 40)}
    if path.name.startswith("agent"):
        columns["a0"] |= columns["c0"]
    pl.DataFrame(columns).write_parquet(path)


def streamed():
    """The whole command, loading included, in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        for i in range(FILES):
            write_file(Path(folder, f"{('agent', 'baseline')[i % 2]}-{i}.parquet"), i)
        prelude = planted.PRELUDE + 'load "agent-*" as agent; load "baseline-*" as baseline;'
        statements = dict(list(STATEMENTS.items())[:3])
        statements["`check`"] += ";" + statements["`check`"].replace("agent", "baseline")
        print("\n| Statement | Time | Peak memory |\n|---|---|---|")
        for label, statement in statements.items():
            command = [
                sys.executable,
                "-m",
                "smtl",
                "run",
                "--format",
                "csv",
                "-c",
                prelude + statement,
            ]
            began = time.perf_counter()
            process = subprocess.Popen(
                command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            first_row = process.stdout.read().decode().splitlines()[1]
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0 and "c0" in first_row and "a0" in first_row
            took, peak = time.perf_counter() - began, usage.ru_maxrss / 1e3
            print(f"| {label} | {took:.0f} s | {peak:,.0f} MB |", flush=True)


if __name__ == "__main__":
    logging.getLogger("smtl").setLevel(logging.ERROR)
    for name in sys.argv[1:] or ["in_memory", "streamed"]:
        {"in_memory": in_memory, "streamed": streamed}[name]()
