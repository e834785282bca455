"""Each cluster in figures, and the ways of behaving that the default method finds."""

from dataclasses import dataclass

import numpy as np

from smtl.analysis.clustering.marks import Mark, marks_of
from smtl.analysis.clustering.modes import find_modes
from smtl.analysis.clustering.partition import Partition
from smtl.semantics.atoms import Atoms
from smtl.semantics.copies import totals
from smtl.semantics.roles import Roles
from smtl.semantics.types import Schema
from smtl.traces.columns import Kind
from smtl.traces.names import REWARD_NAMES, conventional
from smtl.traces.profile import final_values, profile
from smtl.traces.traces import Traces


@dataclass(frozen=True)
class ClusterSummary:
    """One cluster's size and figures, and what sets it apart."""

    traces: int
    share: float
    mean_length: float
    mean_return: float | None  # None where there is no reward
    silhouette: float | None
    marks: tuple[Mark, ...]


def ways_of_behaving(traces: Traces, columns: Roles | Atoms, seed: int = 0) -> list[ClusterSummary]:
    """The default method's clusters, largest first; none if all the traces behave alike."""
    atoms = columns if isinstance(columns, Atoms) else Atoms(columns, Schema(traces))
    found = summaries_of(find_modes(traces, atoms.actions, atoms.conditions, seed=seed), seed)
    return found if len(found) > 1 else []


def summaries_of(partition: Partition, seed: int = 0) -> list[ClusterSummary]:
    """One for each cluster, in order."""
    traces, members = partition.clustering.population, partition.clustering.members
    sizes, returns = np.bincount(members), returns_of(traces)
    marks = marks_of(traces, members, partition.habits, seed) if len(sizes) > 1 else [()]
    return [
        ClusterSummary(
            int(size),
            float(size / len(traces)),
            float(traces.lengths[members == cluster].mean()),
            None if returns is None else float(returns[members == cluster].mean()),
            partition.silhouettes[cluster],
            marks[cluster],
        )
        for cluster, size in enumerate(sizes)
    ]


def returns_of(traces: Traces) -> np.ndarray | None:
    """Each trace's return, if there is a reward.

    A reward that never changes along a trace, and differs among them, is the trace's own.
    """
    name = conventional(REWARD_NAMES, list(traces.columns))
    if name is None or (column := traces.archetype(name)).kind is Kind.LABEL:
        return None
    if profile(traces, name).is_fact and len(np.unique(column.present())) > 1:
        return final_values(traces, name).values
    return totals(traces, name).values
