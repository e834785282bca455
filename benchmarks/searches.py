"""`infer` and `strategies` on large, wide and streamed input, against the last release.

python -m benchmarks.searches [paper] [templates] [wide] [groups] [streamed]

Times are processor time on one thread, with warm kernels and the data loaded.
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

import smtl

sys.path.append(str(Path(__file__).parent))  # the release has no such package, and runs this file
import paper_search

PRELUDE = (
    'import "std/strategy"; let lits = literals(features("c*")); let acts = features("a*");'
    f"let ds = {{{', '.join(map(str, paper_search.DURATIONS))}}}; let rs = {{0.7..1 by 0.1}};"
)
PAPER = "condition_action, action_goal for C in lits, goal in lits, A in acts"
GRID = "for C in lits, A in acts, d in ds, r in rs"
TEMPLATES = [
    f"G(C -> (H[1,d;r] A | X C)) {GRID}",
    f"F(C & Y H[0,d;r] A) {GRID}",
    f"G(C -> F[0,3] G[0,d;r] A) {GRID}",
    f"F((H[0,d;r] C) & X A) {GRID}",
    f"G[0,d;r](F[0,2] A given C) {GRID}",
    f"G[0,d;r] A given C {GRID}",
    "policy for C in lits, A in acts, r in {0.37..1 by 0.01}",
    "G(C & B -> X A) for C in lits, B in lits, A in acts",
]
TIMED = [
    "F[0,t](C & X A) for C in lits, A in acts, t in {2s..128s by 2s}",
    "G(C -> F[0,t] A) for C in lits, A in acts, t in {2s..128s by 2s}",
    "F(C & X G[0,t;r] A) for C in lits, A in acts, t in {8s..128s by 8s}, r in rs",
]


def with_a_clock(traces):
    """Its steps last from half a second to one and a half."""
    gaps = np.random.default_rng(0).integers(2, 7, traces.steps) / 4
    return smtl.load(traces.to_frame().with_columns(time=np.cumsum(gaps)))


def paper_sets(is_planted=False):
    """With `is_planted`, five actions follow five conditions, so that the guards have work."""
    agent, baseline = (paper_search.workload(seed=seed) for seed in (0, 1))
    for matrix in agent * is_planted:
        matrix[1:, 34:39] = matrix[:-1, :5]
    sets = (smtl.Traces.from_arrays(each, paper_search.NAMES) for each in (agent, baseline))
    return dict(zip("xy", sets, strict=True))


def wide_sets():
    """100,000 rows of 400 drifting numbers. Each of 17 actions follows two of them, with noise."""
    rng = np.random.default_rng(0)
    state = rng.normal(size=(500, 200, 400)).astype(np.float32)
    for step in range(1, 200):
        state[:, step] = 0.9 * state[:, step - 1] + 0.44 * state[:, step]
    actions = np.tanh(state[..., :17] - state[..., 17:34] / 2 + rng.normal(0, 0.3, (500, 200, 17)))
    names = [f"obs_{i}" for i in range(400)] + [f"action_{i}" for i in range(17)]
    return {"x": smtl.Traces.from_arrays(list(np.concatenate([state, actions], axis=2)), names)}


def grouped_sets():
    """1,000 tasks with 10 episodes each."""
    rng, rows = np.random.default_rng(0), np.arange(300_000)
    columns = {"episode": rows // 30, "task": rng.permutation(10_000)[rows // 30] % 1000}
    columns |= {f"c{i}": rng.random(len(rows)) < 0.1 for i in range(5)}
    columns |= {f"a{i}": rng.random(len(rows)) < 0.3 for i in range(4)}
    return {"x": smtl.load(pl.DataFrame(columns))}


WORK = {
    "paper": (paper_sets, f"infer {PAPER} on x against y"),
    "wide": (wide_sets, "strategies on x"),
    "groups": (
        grouped_sets,
        "split x by task as g; infer F(C & X A) for C in lits, A in acts on g against rest",
    ),
}


def seconds(sets, statement, runs=1):
    session, times = smtl.Session(**sets), []
    session.run(PRELUDE)
    for run in range(runs):
        start = time.process_time()
        session.run(statement.replace(" as g;", f" as g{run};").replace(" on g ", f" on g{run} "))
        times.append(time.process_time() - start)
    return min(times)


def measure(name):
    """In the tree that this process imports. A few traces warm the kernels first."""
    make, statement = WORK[name]
    sets = make()
    for traces in sets.values():
        dict(traces.columns)
    few = {key: traces.take(np.arange(len(traces)) < 12, 20) for key, traces in sets.items()}
    seconds(few, statement + ' with conditions = features("obs_0")' * (name == "wide"))
    print(seconds(sets, statement, runs=5 if name == "paper" else 1))


def against_release(name, work, most, turns=1):
    from benchmarks.released import ROOT, python, release

    with release() as old:
        times = [
            float(python(tree, __file__, "measure", name, SMTL_THREADS="1")[0])
            for tree in (ROOT, old) * turns
        ]
    row(work, min(times[::2]), "the release", min(times[1::2]), most)


def paper():
    sets = paper_sets()
    blocks = paper_search.pack(paper_search.workload(seed=0) + paper_search.workload(seed=1))
    # They take turns, to share noise.
    turns = [
        (seconds(sets, WORK["paper"][1], runs=2), paper_search.seconds(blocks, runs=2))
        for _ in range(3)
    ]
    ours, theirs = np.min(turns, axis=0)
    work = "The paper's search with all its guards"
    row(work, ours, "kernels written by hand, which only count", theirs, 0.25)
    against_release("paper", "The same", 0.25 / 0.39, turns=2)


def templates():
    sets = paper_sets(is_planted=True)
    usual = seconds(sets, WORK["paper"][1], runs=3)
    timed = {name: with_a_clock(traces) for name, traces in sets.items()}
    seconds(timed, WORK["paper"][1])  # as on the others, the columns are then read and profiled
    for template in TEMPLATES + TIMED:
        # A second run would find the clock's sweeps kept.
        own, runs = (timed, 1) if template in TIMED else (sets, 2)
        ours = seconds(own, f"infer {template} on x against y", runs)
        row(f"`{template.partition(' for ')[0]}`", ours, "the paper's search", usual, 3)


def wide():
    against_release("wide", "`strategies`, 100,000 rows, 400 columns, 17 actions", 1 / 5)


def groups():
    against_release("groups", "`infer … against rest`, 1,000 groups", 1 / 5)


def reads():
    """Prints the cells that `strategies` reads, over the cells in the files."""
    from smtl.traces.streaming.files import Catalogue

    cells, read = Counter(), Catalogue.read

    def counting(catalogue, runs, name):
        cells.update(read=sum(run.rows for run in runs))
        return read(catalogue, runs, name)

    Catalogue.read = counting
    with tempfile.TemporaryDirectory() as folder:
        for seed, name in enumerate(["x", "y"] * 2):
            matrices = paper_search.workload(300, seed)
            for matrix in matrices * (name == "x"):
                matrix[:, 34] |= matrix[:, 0]
            frame = smtl.Traces.from_arrays(matrices, paper_search.NAMES).to_frame()
            frame = frame.with_columns(pl.col("trace") + 300 * seed)
            frame.write_parquet(Path(folder, f"{name}{seed}.parquet"))
            cells.update(stored=frame.height * frame.width)
        sets = {name: smtl.load(f"{folder}/{name}*.parquet", stream=True) for name in "xy"}
        seconds(sets, "strategies on x against y with actions = acts")
    print(cells["read"] / cells["stored"])


def streamed():
    from benchmarks.released import ROOT, python, release

    with release() as old:
        ours, theirs = (float(python(tree, __file__, "reads")[0]) for tree in (ROOT, old))
    verdict = "met" if ours <= 3 else "**missed**"
    cells = "Streamed `strategies`", f"{ours:.2g} reads", "the release", f"{theirs:.2g} reads"
    print(f"| {' | '.join(cells)} | | 3 reads | {verdict} |")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["measure", name]:
            measure(name)
        case ["reads"]:
            reads()
        case names:
            from benchmarks.timing import row, threads

            with threads(1):
                for part in (paper, templates, wide, groups, streamed):
                    if part.__name__ in names or not names:
                        part()
