"""Selection bias: clustering picks traces for being alike, which a test must allow for."""

from functools import cached_property

import numpy as np

from smtl.traces.columns import Indices, Mask
from smtl.traces.sets import TraceSet
from smtl.traces.traces import Traces


class ClusterSelection:
    """Masks are over `sets`, of which a clustered side's is all that was clustered."""

    def __init__(self, subject: TraceSet, baseline: TraceSet, sets: tuple[Traces, ...]) -> None:
        self.ours, self.theirs, self.sets = subject.clustering, baseline.clustering, sets
        self.is_shifted = baseline.rotation not in (None, subject.rotation)

    def is_circular(self, ours: Mask, theirs: Mask) -> bool:
        """Whether clustering drew the line between the sides, so that no test is valid."""
        if self.ours and not self.is_shifted:
            clusters = self._clusters(self.ours.population, self.ours.members)
            if (clusters[theirs] >= 0).any():
                return len(np.unique(self.ours.members)) > 1 and set(clusters[ours]) != set(
                    clusters[theirs]
                )
        if self.theirs and not (self.ours and self.is_shifted):
            clusters = self._clusters(self.theirs.population, self.theirs.members)
            return len(np.unique(clusters[theirs])) < len(np.unique(self.theirs.members))
        return False

    def undone(self, ours: Mask, theirs: Mask) -> tuple[Mask, Mask, Mask] | None:
        """Two sides that clustering did not pick, and who among them belongs in our clusters.

        None where our side was not picked apart from theirs.
        """
        if self.ours is None:
            return None
        clusters = self._clusters(self.ours.population, self.ours.members)
        picked = np.unique(clusters[ours])
        picked_alike = not self.is_shifted and (clusters[theirs] >= 0).any()
        if picked_alike or len(picked) == len(np.unique(self.ours.members)):
            return None
        everyone = np.arange(len(ours)) < len(self.sets[0])
        others = ~everyone if self.is_shifted else theirs
        return everyone, others, np.isin(self._assigned, picked)

    def _clusters(self, population: Traces, members: Indices) -> Indices:
        """Each trace's cluster, or -1 if it was not clustered."""
        places = np.concatenate([traces.positions_in(population) for traces in self.sets])
        return np.where(places < 0, -1, members[places])

    @cached_property
    def _assigned(self) -> Indices:
        assert self.ours
        return np.concatenate([self.ours.assign(traces) for traces in self.sets])
