"""`smtl strategies` as a user runs it, against the last release, in processor time."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.released import ROOT, python, release
from benchmarks.searches import wide_sets
from benchmarks.timing import row

SAMPLE = ("-m", "smtl", "strategies", ROOT / "examples/data/agent.csv", "--actions", "action")
LIBRARIES = "import click, lark, numba, polars, rich.table, sklearn.ensemble, sklearn.linear_model"


def first_run(tree):
    with tempfile.TemporaryDirectory() as empty:
        return python(tree, *SAMPLE, NUMBA_CACHE_DIR=empty, XDG_CACHE_HOME=empty)[1]


if __name__ == "__main__":
    with release() as old, tempfile.TemporaryDirectory() as folder:
        settings = {"NUMBA_CACHE_DIR": folder, "XDG_CACHE_HOME": folder}
        for tree in (ROOT, old):
            python(tree, "-m", "compileall", "-q", "smtl")  # as pip does when it installs a wheel
        ours, theirs = np.median([list(map(first_run, (ROOT, old))) for _ in range(5)], axis=0)
        row("A first `smtl strategies`, with nothing cached", ours, "the release", theirs, 0.5)

        python(old, *SAMPLE, **settings)  # so that its kernels are cached too
        runs = [
            [python(ROOT, *a, **settings)[1] for a in (SAMPLE, ("-c", LIBRARIES))] for _ in range(5)
        ]
        warm, imports = map(min, zip(*runs, strict=True))
        row("`smtl strategies` on the sample", warm, "importing its libraries", imports, 1.5)

        wide_sets()["x"].to_frame().write_parquet(wide := Path(folder, "wide.parquet"))
        command = ("-m", "smtl", "strategies", wide, "--actions", "action_*")
        ours, theirs = (python(tree, *command, **settings)[1] for tree in (ROOT, old))
        row(
            "`smtl strategies`, 100,000 rows, 400 columns, 17 actions",
            ours,
            "the release",
            theirs,
            0.2,
        )
