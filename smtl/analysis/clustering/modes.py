"""The default method: split where habits leave a clear gap, and the two sides' policies differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from smtl.analysis.clustering.contexts import habits_of
from smtl.analysis.clustering.geometry import Geometry
from smtl.analysis.clustering.habits import Habit, StepCounter, strengths
from smtl.analysis.clustering.partition import Measurements, Partition, conclude
from smtl.analysis.clustering.profiles import profiles_of
from smtl.analysis.clustering.rows import Matrix, check_columns, sample_of
from smtl.analysis.clustering.situations import Situations
from smtl.analysis.clustering.splitting import Bisection, above
from smtl.analysis.clustering.support import SplitTest
from smtl.analysis.repeats import firsts, originals
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices
from smtl.traces.sets import Clustering
from smtl.traces.traces import Traces

KS = tuple(range(1, 11))
MOST_FITTED = 3_000


@dataclass(frozen=True, eq=False)
class Division:
    """Moves the traces of one cluster that lie above a split's cut into a new cluster."""

    cluster: int
    split: Bisection
    habits: list[Habit]
    usual: Matrix
    is_supported: bool


@dataclass(frozen=True, eq=False)
class Divisions:
    """Assigns any trace to a cluster, by making the fitted splits in turn."""

    fitted: Traces
    branches: list[Division]

    def __call__(self, traces: Traces) -> Indices:
        labels = np.zeros(len(traces), np.int64)
        for new, branch in enumerate(self.branches, 1):
            habits = branch.habits
            check_columns(traces, self.fitted, [f for h in habits for f in (h.context, h.action)])
            values = strengths(
                *StepCounter.of(traces, habits).tally(habits).effects(), branch.usual
            )
            moves = above(values, branch.split.weights, branch.split.cut)
            labels[(labels == branch.cluster) & moves] = new
        return labels


def find_modes(
    traces: Traces,
    actions: Sequence[n.Expr],
    conditions: Sequence[n.Expr] = (),
    ks: Sequence[int] = KS,
    seed: int = 0,
) -> Partition:
    """Splits past what the evidence supports only to reach one of `ks`."""
    # Repeats of a few episodes would pass for as many tight groups.
    distinct = np.flatnonzero(firsts(originals(traces)) | (1 not in ks))
    sample, places = sample_of(
        traces.take(distinct) if len(distinct) < len(traces) else traces, MOST_FITTED, seed
    )
    positions = distinct[places]
    habits = habits_of(actions or [n.TRUE], conditions)
    counter = StepCounter.of(sample, habits)
    profiles = profiles_of(counter, habits, seed)
    situations = Situations(
        counter, [c for c in columns_of(*conditions) if c not in columns_of(*actions)]
    )
    branches, labels, scores = _grown(SplitTest(counter, profiles, situations, len(habits)), ks)
    rule, points = Divisions(traces, branches), profiles.positions()
    measured = Measurements(
        positions,
        Geometry(points @ points.T, "euclidean"),
        "Clarity of the gap",
        scores,
        profiles.habits,
        forced=not all(branch.is_supported for branch in branches),
    )
    members = labels if sample is traces else rule(traces)
    return conclude(Clustering(traces, rule, members), measured, seed)


def _grown(test: SplitTest, ks: Sequence[int]) -> tuple[list[Division], Indices, dict[int, float]]:
    """The branches, each trace's cluster, and by k the clarity of the split that makes so many."""
    labels = np.zeros(len(test.counter.traces), np.int64)
    branches, scores = list[Division](), {}
    proposals = {0: _best_branch(test, labels, 0)}
    while (k := len(proposals)) < max(ks) and (possible := [p for p in proposals.values() if p]):
        branch = max(possible, key=lambda each: (each.is_supported, each.split.explained))
        scores[k + 1] = branch.split.clarity if branch.is_supported else 0.0
        if not branch.is_supported and k in ks:
            break
        labels[np.flatnonzero(labels == branch.cluster)[branch.split.side]] = k
        branches.append(branch)
        proposals |= {c: _best_branch(test, labels, c) for c in (branch.cluster, k)}
    return branches, labels, scores


def _best_branch(test: SplitTest, labels: Indices, cluster: int) -> Division | None:
    group = np.flatnonzero(labels == cluster)
    if not (splits := test.splits(group)):
        return None
    supported = test.supported(group)
    split = supported or max(splits, key=lambda split: split.explained)
    habits = [test.profiles.habits[i] for i in split.habits]
    return Division(cluster, split, habits, test.profiles.usual[split.habits], bool(supported))
