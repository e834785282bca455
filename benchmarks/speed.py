"""smtl beside its rivals, with a check that their answers agree.

python -m benchmarks.speed [search] [templates] [formulas] [windows] [clusters] [start]
"""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np

import smtl
from benchmarks import numpy_by_hand, paper_search
from benchmarks.timing import row, seconds, threads
from smtl.engine.grid import Grid
from smtl.engine.search import Search
from smtl.semantics.reading import Reading
from tests.analysis import planted
from tests.support import ROOT, SAMPLES

SEARCH = "condition_action, action_goal for C in lits, goal in lits, A in acts"
TEMPLATES = {
    "G(C -> F[0,d] A)": "C in lits, A in acts, d in {0..189 by 3}",
    "F(C & X(A U[1,d;r] B))": (
        'C in lits, A in features("a[0-6]"), B in features("a1[0-5]"), d in ds, r in rs'
    ),
    "policy": "C in lits, A in acts, r in {0.37..1 by 0.01}",
    "F(C & Y H[0,d;r] A)": "C in lits, A in acts, d in ds, r in rs",
    "G(A -> O[0,d] C)": "C in lits, A in acts, d in {0..189 by 3}",
}
FORMULAS = {
    "condition_action": ("F(c & X G[0,20] a)", "eventually((c > 0) and next(always[0,20](a > 0)))"),
    "action_goal": (
        "F((a & !g) U[1,1000] g)",
        "eventually(((a > 0) and not(g > 0)) until[1,1000] (g > 0))",
    ),
    "response": ("G(c -> F[0,10] a)", "always((c > 0) implies eventually[0,10](a > 0))"),
}
OPERATORS = [
    *(f"{op}[0,W] a" for op in "FGOH"),
    *(f"{op}[0,W;0.5]{operand}" for op in "GH" for operand in (" a", "(a given c)")),
    *(f"a {op}[1,W] g" for op in "URS"),
    *(f"a {op}[1,W;0.7] g" for op in "US"),
]


@cache
def workload():
    agent, baseline = paper_search.workload(seed=0), paper_search.workload(seed=1)
    session = planted.session_of(
        paper_search.NAMES, agent=agent, baseline=baseline, both=agent + baseline
    )
    durations = ", ".join(map(str, paper_search.DURATIONS))
    session.run(f"let lits = literals(conds); let ds = {{{durations}}}; let rs = {{0.7..1 by 0.1}}")
    return session, paper_search.pack(agent + baseline)


def inference(target, thread_count=1, permutations=0):
    def work():
        with threads(thread_count):
            statement = (
                f"infer {target} on agent against baseline with permutations = {permutations}"
            )
            return list(workload()[0].execute(statement))[-1].details.candidates.tried

    return work


def counting(thread_count):
    """The search without what the statement does around it: ranking, caveats and wording."""
    session = workload()[0]
    sets = [session.sets[name].traces for name in ("agent", "baseline")]
    reading = Reading(session.scope, *sets)
    domains = {"C": "lits", "goal": "lits", "A": "acts", "d": "ds", "r": "rs"}
    searches = []
    for template in map(session.scope.formulas.get, ("condition_action", "action_goal")):
        names = [parameter.name.name for parameter in template.parameters]
        grid = Grid({name: reading.domain(smtl.parse(domains[name])) for name in names})
        searches.append(Search([template.body], sets, grid).counts)

    def work():
        with threads(thread_count):
            return [count(np.ones((2, 1800), bool)) for count in searches]

    return work


def search():
    session, blocks = workload()
    planted.assert_counts_match(session, "both", *paper_search.search(blocks))
    works = inference(SEARCH), inference(SEARCH, 2), inference(SEARCH, 1, 1000)
    one, two, tested, by_hand = seconds(*works, lambda: paper_search.search(blocks))
    row("The paper's search, one thread", one, "kernels written by hand for it", by_hand, 0.5)
    row("The same on two threads", two, "our one thread", one, 1 / 1.6)
    alone = seconds(counting(2), counting(1))
    row("… its counting alone", alone[0], "our one thread", alone[1], 1 / 1.6)
    row("The same with 1,000 permutations", tested, "our search with none", one, 4)


def templates():
    usual = inference(SEARCH)
    for template, domains in TEMPLATES.items():
        work = inference(f"{template} for {domains}")
        ours, base = seconds(work, usual, runs=3)
        row(
            f"`{template}`, {work():,} candidates",
            ours,
            "as many at our rate above",
            base * work() / usual(),
            4,
        )


def signals(count, length):
    """Columns c, a and g, which change about every 60, 8 and 60 steps."""
    rng = np.random.default_rng(0)
    changes = rng.random((count, length, 3), np.float32) < [1 / 60, 1 / 8, 1 / 60]
    changes[:, 0] = rng.random((count, 3)) < 0.5
    return list(np.logical_xor.accumulate(changes, axis=1))


def formulas():
    import sentil

    for label, shape in (
        ("100,000 traces of 200 steps", (100_000, 200)),
        ("one trace of 10⁷ steps", (1, 10**7)),
    ):
        matrices = signals(*shape)
        traces = smtl.Traces.from_arrays(matrices, list("cag"))
        as_numbers = (
            {name: np.where(m[:, i], 1.0, -1.0) for i, name in enumerate("cag")} for m in matrices
        )
        signed = [sentil.Trace(np.arange(shape[1], dtype=float), columns) for columns in as_numbers]
        for name, (text, stl) in FORMULAS.items():
            by_hand, peer = numpy_by_hand.prepare_numpy(matrices, name), sentil.Formula.parse(stl)

            def ours(text=text, traces=traces):
                return smtl.check(text, traces)

            began = time.perf_counter()
            theirs = [peer.robustness(trace) > 0 for trace in signed]
            peer_time = time.perf_counter() - began
            assert ours().tolist() == by_hand().tolist() == theirs
            with threads(1):
                own, numpy_time = seconds(ours, by_hand, runs=30)
            row(f"`{text}` on {label}", own, "NumPy by hand", numpy_time, 1)
            row("The same", own, "sentil", peer_time, 1 / 200)


def windows():
    traces = smtl.Traces.from_arrays(signals(1, 10**7), list("cag"))

    def work(operator, width):
        # Under G every step's value is needed; `| c` keeps the two operators from merging.
        return lambda: smtl.check(f"G(({operator.replace('W', str(width))}) | c | !a)", traces)

    with threads(1):
        times = {op: seconds(work(op, 100_000), work(op, 10), runs=5) for op in OPERATORS}
    worst = max(times, key=lambda op: times[op][0] / times[op][1])
    label = f"A window of 100,000 steps, worst of {len(OPERATORS)} operators: `{worst}`"
    row(label, times[worst][0], "a window of 10", times[worst][1], 2)


def clusters():
    from benchmarks.clustering import compare

    by_paper, by_default, rival = compare()
    row(
        "`cluster … by sgt, counts` on 900 traces",
        by_paper,
        "scikit-learn's clustering step alone",
        rival,
        1,
    )
    row("The default `cluster`", by_default, "the same", rival, 1)


def start():
    def process(*command):
        return lambda: subprocess.run(command, check=True, capture_output=True)

    compileall.compile_dir(ROOT / "smtl", quiet=1)  # as pip does when it installs a wheel
    command = Path(sys.executable).with_name("smtl")
    script = f'load "{SAMPLES / "agent.csv"}" as agent; check F status = delivered on agent'
    imports = process(sys.executable, "-c", "import numba, polars")
    small, usage, base = seconds(
        process(command, "run", "-c", script), process(command, "--help"), imports
    )
    row("`smtl run -c` with a small `check`", small, "importing numba and polars", base, 2)
    row("`smtl --help`", usage, "the same", base, 1 / 3)
    with tempfile.TemporaryDirectory() as empty:
        began = time.perf_counter()
        first = [command, "run", "-c", script + "; strategies on agent"]
        subprocess.run(
            first, env=os.environ | {"NUMBA_CACHE_DIR": empty}, check=True, capture_output=True
        )
        row(
            "A first `check` and `strategies`, compiling",
            time.perf_counter() - began,
            "half a minute",
            30,
            1,
        )


PARTS = {part.__name__: part for part in (search, templates, formulas, windows, clusters, start)}

if __name__ == "__main__":
    print("| Work | Ours | Rival | Its time | Ratio | Target | |\n|---|---|---|---|---|---|---|")
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
