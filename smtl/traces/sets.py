"""Trace sets as statements see them: traces, their groups, and how they were picked."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from smtl.traces.columns import Indices, Mask
from smtl.traces.rotation import Rotation
from smtl.traces.traces import Traces

Key = bool | int | float | str | None


@dataclass(frozen=True, eq=False)
class Clustering:
    """The traces that were clustered, and a fixed rule that gives any trace a cluster."""

    population: Traces
    assign: Callable[[Traces], Indices]
    members: Indices  # the cluster of each trace of the population


@dataclass(frozen=True, eq=False)
class TraceSet:
    """What the name of a set stands for in a session."""

    traces: Traces
    # Where it is grouped: the key of each group, and each trace's position among the keys.
    keys: tuple[Key, ...] | None = None
    membership: Indices | None = None
    # What the last `where` or `[key]` left out: the meaning of `against rest`.
    rest: "TraceSet | None" = None
    # Where these traces were picked or grouped by clustering: tests must allow for that choice.
    clustering: Clustering | None = None
    # Where this is `shifted(SET, …)`: its traces pair with SET's.
    rotation: Rotation | None = None
    # The columns that any `where` or `split` read to pick or group these traces.
    picked_by: frozenset[str] = frozenset()
    # The set that these were picked from, in which a rule of theirs must show too.
    parent: Traces | None = None
    split_by: str = ""  # where `split` made the groups: the value, as it was written

    def groups(self) -> Iterator[tuple[Key, Mask]]:
        """Each group's key and members. An ungrouped set is one group, with the key None."""
        if self.keys is None:
            yield None, np.ones(len(self.traces), bool)
        else:
            for position, key in enumerate(self.keys):
                yield key, np.asarray(self.membership == position)

    def select(self, kept: Mask) -> "TraceSet":
        """These traces alone, in their groups. Groups left empty are dropped."""
        parent = self.parent if kept.all() else self.parent or self.traces
        subset = replace(self, traces=self.traces.take(kept), rest=None, parent=parent)
        if self.keys is None or self.membership is None:
            return subset
        used, membership = np.unique(self.membership[kept], return_inverse=True)
        return replace(subset, keys=tuple(self.keys[i] for i in used), membership=membership)

    def ungrouped(self) -> "TraceSet":
        return replace(self, keys=None, membership=None)

    def shifted(self, rotation: Rotation) -> "TraceSet":
        clustering = self.clustering
        if clustering:
            clustering = replace(clustering, population=rotation.apply(clustering.population))
        traces = rotation.apply(self.traces)
        return replace(
            self, traces=traces, rest=None, clustering=clustering, rotation=rotation, parent=None
        )

    def cut(self, horizon: int) -> "TraceSet":
        """The first `horizon` steps of each trace; all of them for 0."""
        if not 0 < horizon < self.traces.lengths.max():
            return self
        return replace(self, traces=self.traces.take(np.arange(len(self.traces)), horizon))
