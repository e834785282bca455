"""Loading a CSV of 5 million rows, against `polars.read_csv` on the same file.

Each figure is the processor time of the best of three runs, taken in turn. `load` finds and checks
the traces and types every column; "with all columns" also lays each one out for the engine, as the
first query that reads it would.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import smtl

ROWS = 5_000_000
RUNS = 3


def episodes(rows):
    random = np.random.default_rng(0)
    index = np.arange(rows)
    return pl.DataFrame(
        {
            "episode": index // 200,
            "step": index % 200,
            **{f"observation_{i}": random.normal(size=rows).round(6) for i in range(4)},
            "action": pl.Series(["left", "right", "fire", "wait"]).gather(
                random.integers(0, 4, rows)
            ),
            "done": index % 200 == 199,
            "reward": pl.Series(random.random(rows).round(3)).scatter(index[199::200], None),
        }
    )


def flags(rows):
    """The paper's kind of table, and the least favourable: polars has next to nothing to parse."""
    random = np.random.default_rng(0)
    index = np.arange(rows)
    features = {f"f{i}": random.random(rows) < 0.3 for i in range(8)}
    return pl.DataFrame({"Episode": index // 200, "Timestep": index % 200, **features})


def seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def compare(name, path):
    jobs = (
        lambda: pl.read_csv(path),
        lambda: smtl.load(path),
        lambda: list(smtl.load(path).columns.values()),
    )
    polars, load, whole = np.min([[seconds(job) for job in jobs] for _ in range(RUNS)], axis=0)
    print(
        f"{name} ({path.stat().st_size / 1e6:.0f} MB): polars {polars:.2f} s, "
        f"load {load:.2f} s ({load / polars:.1f}×), "
        f"with all columns {whole:.2f} s ({whole / polars:.1f}×)"
    )


def main(rows=ROWS):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "steps.csv"
        for table in (episodes, flags):
            table(rows).write_csv(path)
            compare(table.__name__, path)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
