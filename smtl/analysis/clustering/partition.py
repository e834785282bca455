"""What either method of clustering gives, with the clusters numbered largest first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from smtl.analysis.clustering import trees
from smtl.analysis.clustering.details import MOST_SHOWN, ClusterDetails
from smtl.analysis.clustering.geometry import Geometry
from smtl.analysis.clustering.habits import Habit
from smtl.analysis.clustering.rows import Matrix
from smtl.traces.columns import Indices
from smtl.traces.sets import Clustering
from smtl.traces.traces import Traces


@dataclass(frozen=True, eq=False)
class Partition:
    """The clusters, with the figures that their table and picture show."""

    clustering: Clustering
    details: ClusterDetails
    silhouettes: tuple[float | None, ...]  # of each cluster
    fitted: int  # how many traces the clusters were found in; the others were assigned
    habits: Sequence[Habit]  # those that may tell the clusters apart
    forced: bool  # whether there are more clusters than the evidence asks for


@dataclass(frozen=True, eq=False)
class Measurements:
    """What was measured on the traces that the clusters were found in."""

    positions: Indices  # every cluster has one of them
    geometry: Geometry
    score_name: str
    scores: dict[int, float]
    habits: Sequence[Habit]
    merges: Matrix | None = None
    forced: bool = False


@dataclass(frozen=True, eq=False)
class _Renumbered:
    rule: Callable[[Traces], Indices]
    numbers: Indices

    def __call__(self, traces: Traces) -> Indices:
        if len(self.numbers) == 1:
            return np.zeros(len(traces), np.int64)
        return self.numbers[self.rule(traces)]


def conclude(found: Clustering, sample: Measurements, seed: int) -> Partition:
    """Of clusters of equal size, the one with the earliest trace comes first."""
    _, firsts, sizes = np.unique(found.members, return_index=True, return_counts=True)
    numbers = np.argsort(np.lexsort((firsts, -sizes)))
    members, k = numbers[found.members], len(sizes)
    labels = members[sample.positions]
    widths = sample.geometry.silhouettes(labels) if k > 1 else None
    shown = _shown(labels, seed)
    distances = sample.geometry.distances(shown, shown).astype(float)
    distances = np.maximum(distances, distances.T) * (1 - np.eye(len(shown)))
    if k == 1:
        merges = np.empty((0, 4))
    elif sample.merges is None:
        merges = trees.within_then_between(distances, labels[shown])
    else:
        merges = trees.restricted(sample.merges, shown)
    details = ClusterDetails(
        sizes=tuple(np.bincount(members).tolist()),
        score_name=sample.score_name,
        scores=sample.scores,
        silhouette=None if widths is None else float(widths.mean()),
        metric=sample.geometry.metric,
        ids=tuple(found.population.ids.gather(sample.positions[shown])),
        clusters=labels[shown],
        distances=distances,
        merges=merges,
    )
    return Partition(
        Clustering(found.population, _Renumbered(found.assign, numbers), members),
        details,
        tuple(None if widths is None else float(widths[labels == c].mean()) for c in range(k)),
        len(labels),
        sample.habits,
        sample.forced,
    )


def _shown(labels: Indices, seed: int) -> Indices:
    rng, share = np.random.default_rng(seed), min(1, MOST_SHOWN / len(labels))
    clusters = (np.flatnonzero(labels == c) for c in range(labels.max() + 1))
    return np.concatenate(
        [np.sort(rng.choice(c, max(1, int(share * len(c))), replace=False)) for c in clusters]
    )
