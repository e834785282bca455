"""`learn` beside Scarlet on the public problems, and alone on noisy and on fresh ones.

    python -m benchmarks.learning [beside_scarlet] [noisy] [fresh] [fresh_noisy] [planted]

Scarlet (`pip install scarlet-ltl`) runs under the interpreter that `SMTL_SCARLET_PYTHON` names, or
else under this one. Times are processor times, without reading the files.
"""

import logging
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np

import smtl
from tests.analysis.enumeration import problems, public
from tests.analysis.enumeration.problems import errors_of, nodes_of, traces_from

LIMIT = 60  # seconds for Scarlet on one file, which is also what a timeout counts as
SCARLET = f"""
import signal, sys, time
from Scarlet.inferLTL import inferLTL
from Scarlet.sample import Sample
sample = Sample(positive=[], negative=[])
sample.readFromFile(sys.argv[1])
signal.setitimer(signal.ITIMER_PROF, {LIMIT})  # its signal ends the process
start = time.process_time()
inferLTL(sample, sys.argv[2])
print(time.process_time() - start)
"""


def scarlet(path):
    """Its seconds, or None at the limit; and the size of its best formula, if it has one."""
    python = os.environ.get("SMTL_SCARLET_PYTHON", sys.executable)
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "found.csv")
        done = subprocess.run([python, "-c", SCARLET, path, log], capture_output=True, text=True)
        if done.returncode > 0:
            sys.exit(f"Scarlet did not run under {python}:\n{done.stderr}")
        found = log.read_text().splitlines()[1:]
    size = public.size_of(found[-1].split(",")[2]) if found else None
    return float(done.stdout) if done.returncode == 0 else None, size


def timed(text, **sets):
    session, start = smtl.Session(**sets), time.process_time()
    best = session.run(text).row(0, named=True)
    return time.process_time() - start, best


def on_file(problem):
    return timed("learn on file where positive against rest", file=public.path_of(problem))


def on_sides(sides):
    return timed("learn on a against b", a=traces_from(sides[0]), b=traces_from(sides[1]))


def beside_scarlet():
    print("| Problem | True size | `learn` | Size | Errors | Scarlet | Size | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    ratios, finished = [], []
    for problem in public.CLEAN:
        times, (best, *_) = zip(*(on_file(problem) for _ in range(5)), strict=True)
        ours, (theirs, size) = median(times), scarlet(public.path_of(problem))
        ratios.append((theirs or LIMIT) / ours)
        finished += ratios[-1:] * bool(theirs)
        name = "/".join(problem.split("/")[1:]).removeprefix("perfect/").split("-nw")[0]
        print(
            f"| {name} | {public.true_size(problem)} | {1000 * ours:.0f} ms | {best['size']} "
            f"| {best['errors']} | {f'{1000 * theirs:,.0f} ms' if theirs else 'timeout'} "
            f"| {size or 'none'} | {ratios[-1]:,.1f} |",
            flush=True,
        )
    print(f"\nGeometric mean of the ratios: {geometric_mean(ratios):.0f}, a timeout as {LIMIT} s.")
    print(f"On the {len(finished)} that Scarlet finished: {geometric_mean(finished):.0f}.\n")


def noisy():
    print("| With 5% of labels flipped | Formula | Errors on the clean file |\n|---|---|--:|")
    for name in public.SAMPLES2LTL:
        formula = on_file(f"samples2ltl/misclass-5/{name}")[1]["formula"]
        clean = smtl.load(public.path_of(f"samples2ltl/perfect/{name}"))
        wrong = smtl.check(formula, clean) != smtl.check("positive", clean)
        print(f"| {name} | `{formula}` | {wrong.sum()} of {len(wrong)} |", flush=True)
    print()


def fresh():
    times, solved = [], 0
    for formula in problems.FAMILIES:
        for length in (5, 10, 15):
            for seed in (100, 101, 102):
                sides = problems.short_problem(formula, seed, length)
                seconds, best = on_sides(sides)
                times.append(seconds)
                if best["size"] <= nodes_of(formula) and not errors_of(best["formula"], sides):
                    solved += 1
                else:
                    print(f"Missed {formula} on {length} steps with seed {seed}: {best['formula']}")
    print(f"Fresh problems solved with no error and no larger: {solved} of {len(times)}.")
    print(f"Median {1000 * median(times):.0f} ms, longest {max(times):.1f} s.\n")


def fresh_noisy():
    errors = []
    for formula in problems.FAMILIES:
        sides = problems.short_problem(formula, 100, length=5, each=150)
        best = on_sides(problems.flipped(sides, 0.05, 100))[1]
        errors.append(errors_of(best["formula"], sides) / sum(map(len, sides)))
    within = sum(share <= 0.01 for share in errors)
    print(f"With 5% flipped, at most 1% errors on the true labels: {within} of {len(errors)}.")
    print(f"The worst has {max(errors):.1%}.\n")


def planted():
    print(
        "| Planted | Wrong labels | Found | Time | Right on fresh traces |\n|---|--:|---|--:|--:|"
    )
    for formula, on, off in problems.PLANTED:
        for share in (0, 0.05):
            rng = np.random.default_rng(100)
            taught, unseen = (problems.long_problem(formula, rng, on, off) for _ in range(2))
            seconds, best = on_sides(problems.flipped(taught, share, 0))
            right = 1 - errors_of(best["formula"], unseen) / sum(map(len, unseen))
            found = best["formula"].replace("|", "\\|")
            print(
                f"| `{formula}` | {share:.0%} | `{found}` | {seconds:.1f} s | {right:.1%} |",
                flush=True,
            )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    on_sides(problems.short_problem("F a", 0))  # loads the kernels
    parts = {part.__name__: part for part in (beside_scarlet, noisy, fresh, fresh_noisy, planted)}
    for part in sys.argv[1:] or parts:
        parts[part]()
