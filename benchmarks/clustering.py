"""The whole `cluster` statement against scikit-learn's clustering step alone, and how it scales.

    python -m benchmarks.clustering            the comparison, on the 900 traces of paper_search
    python -m benchmarks.clustering scale      more traces, one long trace, and many features

Times are processor seconds on one thread. Memory is the peak of what the statement allocates.
"""

import logging
import sys
import time
import tracemalloc

import numpy as np
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_limits

import smtl
from benchmarks.paper_search import CONDITIONS, NAMES, workload
from benchmarks.timing import threads
from smtl.analysis.clustering.embeddings import Counts, DecayedPairs, embed

PAPER = 'cluster runs by sgt(features("a*")), counts(features("c*")) as groups'
DEFAULT = 'cluster runs as groups with actions = features("a*")'


def loaded(matrices, names=NAMES):
    traces = smtl.Traces.from_arrays(matrices, names)
    dict(traces.columns)  # columns are made on first use, which is part of loading
    return traces


def seconds(work, runs=1):
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def clustered(statement, traces):
    # A set of its own for each run, so that none finds the last one's rows in the engine's store.
    session = smtl.Session(runs=traces.with_columns({}))
    session.run(statement)
    return session.sets["groups"]


def compare():
    """Seconds for the paper's method, for the default, and for scikit-learn. Answers must agree."""
    traces, atoms = loaded(workload()), tuple(map(smtl.parse, NAMES))
    vectors = embed(
        [DecayedPairs(atoms[CONDITIONS:], per_pair=True), Counts(atoms[:CONDITIONS])], traces
    )
    vectors = minmax_scale(vectors[:, np.ptp(vectors, axis=0) > 0])
    with threadpool_limits(1), threads(1):
        groups = clustered(PAPER, traces)
        rival = AgglomerativeClustering(len(groups.keys), metric="cosine", linkage="complete")
        assert adjusted_rand_score(rival.fit_predict(vectors), groups.membership) == 1
        return (
            seconds(lambda: clustered(PAPER, traces), 3),
            seconds(lambda: clustered(DEFAULT, traces), 3),
            seconds(lambda: rival.fit(vectors), 3),
        )


def cases():
    yield "900 traces", loaded(workload())
    yield "9,000 traces", loaded(workload(9_000))
    yield "90,000 traces", loaded(workload(90_000))
    yield "900, and one of 1.7 million steps", loaded([*workload(), np.vstack(workload(9_000, 1))])
    wide = [np.hstack([t, *(np.roll(t, i, 0) for i in (31, 67, 101))]) for t in workload()]
    yield (
        "900, with 4 times the features",
        loaded(wide, [f"{n}_{i}" for i in range(4) for n in NAMES]),
    )


def measured(statement, traces):
    """Seconds and peak megabytes, from a run each, since tracing takes time."""
    elapsed = seconds(lambda: clustered(statement, traces))
    tracemalloc.start()
    clustered(statement, traces)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return elapsed, peak / 1e6


def scale():
    base = {}
    with threadpool_limits(1), threads(1):
        for case, traces in cases():
            for method, statement in (("paper", PAPER), ("default", DEFAULT)):
                if method not in base:
                    clustered(statement, traces)
                elapsed, peak = measured(statement, traces)
                ratio = elapsed / base.setdefault(method, elapsed)
                print(f"{case:36}{method:8}{elapsed:7.2f} s{ratio:7.1f} times{peak:7.0f} MB")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    if sys.argv[1:] == ["scale"]:
        scale()
    else:
        paper, default, rival = compare()
        print(f"scikit-learn, clustering alone: {rival:.3f} s")
        print(f"cluster by sgt, counts: {paper:.3f} s, {rival / paper:.1f} times as fast")
        print(f"cluster, the default: {default:.3f} s, {rival / default:.1f} times as fast")
