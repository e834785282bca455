"""A first `check`, and sweeps over a threshold, against the last release, in processor time."""

import sys
import tempfile

from benchmarks.released import ROOT, python, release
from benchmarks.timing import row

SAMPLES = ROOT / "examples" / "data"

CHECK = (
    f'load "{SAMPLES / "agent.csv"}" as agent;'
    "check G(battery < 20 -> F[0,2] action = charge) on agent"
)
# Prints the least time of some runs, after one with a few values, and then the best score.
SWEEP = """
import sys, time
import numpy as np, polars as pl, smtl

def walks(seed, drift):
    steps = np.random.default_rng(seed).normal(drift, 2, (100, 100))
    return pl.DataFrame({"trace": np.arange(10**4) // 100, "battery": 70 + steps.cumsum(1).ravel()})

formula, data, runs = sys.argv[1:]
sets = [f"{data}/{name}.csv" for name in ("agent", "random")]
sets = [walks(0, -0.3), walks(1, -0.1)] if data == "walks" else sets
times = []
for step in [0.5] + [0.001] * int(runs):
    session = smtl.Session(a=sets[0], b=sets[1])
    start = time.process_time()
    table = session.run(f"infer {formula} for x in {{{step}..100 by {step}}} on a against b")
    times.append(time.process_time() - start)
print(min(times[1:]), table["score"][0])
"""


def first_check(old):
    for tree in (ROOT, old):
        python(tree, "-m", "compileall", "-q", "smtl")  # as pip does when it installs a wheel
    with tempfile.TemporaryDirectory() as cache:
        settings = {"NUMBA_CACHE_DIR": cache, "XDG_CACHE_HOME": cache}
        cold, *again = (
            [python(tree, "-m", "smtl", "run", "-c", CHECK, **settings)[1] for tree in (ROOT, old)]
            for _ in range(8)
        )
    warm = [min(times) for times in zip(*again, strict=True)]
    row("A first `check`, with nothing cached", cold[0], "the release", cold[1], 0.4)
    print(f"Once cached, it takes {warm[0]:.2f} s, and the release {warm[1]:.2f} s.")


def sweeps(old):
    for formula, data, where in (
        ("F(battery < x)", SAMPLES, "the sample"),
        ("F G[0,5](battery < x)", "walks", "20,000 different floats"),
    ):
        (ours, score), (theirs, their_score) = (
            map(float, python(tree, "-c", SWEEP, formula, data, runs)[0].split())
            for tree, runs in ((ROOT, 3), (old, 1))
        )
        assert score == their_score
        row(f"`infer {formula}`, 100,000 values, on {where}", ours, "the release", theirs, 1 / 50)


if __name__ == "__main__":
    with release() as old:
        for part in (first_check, sweeps):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(old)
