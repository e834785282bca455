"""The two samples of a permutation test, and which of their traces are exchangeable."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from smtl.analysis import scores
from smtl.analysis.scores import Counts, Floats
from smtl.traces.columns import Indices, Mask


@dataclass(frozen=True, eq=False)
class Samples:
    """Our traces and the baseline's, as masks over all the sets of a comparison."""

    ours: Mask
    theirs: Mask
    strata: Indices | None = None  # traces are compared and swapped only within one of these
    paired: bool = False  # the nth of ours is swapped only with the nth of theirs
    counted: Mask | None = None  # a trace outside this satisfies nothing

    @cached_property
    def unstratified(self) -> "Samples":
        return self if self.strata is None else replace(self, strata=None)

    @cached_property
    def classes(self) -> Mask:
        """By side, class and trace. A class pools the strata with the same share of our traces.

        A stratum with traces of one side alone says nothing, and is in no class.
        """
        sides = np.array([self.ours, self.theirs])
        if self.strata is None:
            return sides[:, None]
        ours, theirs = (np.bincount(self.strata, weights=side) for side in sides)
        ratios = np.where(ours * theirs > 0, scores.share(ours, ours + theirs), 0)
        return sides[:, None] & (ratios[self.strata] == np.unique(ratios[ratios > 0])[:, None])

    @cached_property
    def sizes(self) -> Indices:
        """The traces of each side and class."""
        return self.classes.sum(axis=2)

    @cached_property
    def masks(self) -> Mask:
        """The groups of traces whose counts the other methods take: ours by class, then theirs."""
        masks = self.classes if self.counted is None else self.classes & self.counted
        return masks.reshape(-1, len(self.ours))

    def totals(self, counts: Indices) -> tuple[Indices, Indices]:
        half = len(counts) // 2
        return counts[:half].sum(axis=0), counts[half:].sum(axis=0)

    def standardised(self, hits: Indices) -> tuple[Floats, Floats]:
        """Each side's share, were its traces spread over the strata as both sides' together are."""
        weights = scores.share(self.sizes.sum(axis=0), self.sizes.sum()) / self.sizes
        half = len(hits) // 2
        return weights[0] @ hits[:half], weights[1] @ hits[half:]

    def handicap(self, hits: Indices) -> Counts:
        """What to add to our count, to take out the lead that the strata alone would give."""
        if self.strata is None or not len(hits):
            return 0
        ratios = self.sizes[0] / self.sizes.sum(axis=0)
        return np.tile(self.sizes[0].sum() / self.sizes.sum() - ratios, 2) @ hits

    def evidence(self, hits: Indices, trials: Indices | None = None) -> Floats:
        """The statistic of the permutation test. Without `trials`, each trace is one."""
        ours, theirs = self.totals(hits)
        if trials is None:
            return self.evidence_of(ours + self.handicap(hits), ours + theirs)
        our_trials, their_trials = self.totals(trials)
        return scores.evidence(ours, our_trials, theirs, their_trials)

    def evidence_of(self, ours: Counts, both: Indices) -> Floats:
        """For a fixed `both`, it rises with `ours`."""
        size, other_size = self.sizes.sum(axis=1)
        ours = np.clip(ours, np.maximum(0, both - other_size), np.minimum(both, size))
        return scores.evidence(ours, size, both - ours, other_size)

    @cached_property
    def deck(self) -> Hashable:
        """Equal for the sides, among those of one comparison, that can share their `shuffles`."""
        return self.paired, self.classes.any(axis=(0, 1)).tobytes()

    def shuffles(self, count: int, rng: np.random.Generator) -> Indices:
        """By permutation and trace, the trace whose side it takes."""
        sources = np.tile(np.arange(len(self.ours)), (count, 1))
        traces = np.flatnonzero(self.classes.any(axis=(0, 1)))
        if self.paired:
            ours, theirs = np.flatnonzero(self.ours), np.flatnonzero(self.theirs)
            steps = rng.integers(2, size=(count, len(ours)), dtype=np.int32) * (theirs - ours)
            sources[:, ours], sources[:, theirs] = ours + steps, theirs - steps
        elif self.strata is None and len(traces) == len(self.ours):
            rng.permuted(sources, axis=1, out=sources)
        elif self.strata is None:
            sources[:, traces] = rng.permuted(sources.take(traces, axis=1), axis=1)
        else:
            traces = traces[np.argsort(self.strata[traces], kind="stable")]
            for row in sources:
                row[traces] = traces[np.argsort(2 * self.strata[traces] + rng.random(len(traces)))]
        return sources

    def dealt(self, shuffles: Indices) -> Mask:
        """By permutation and trace, the traces that are dealt to our side and counted."""
        dealt = self.classes[0].any(axis=0).take(shuffles)
        return dealt if self.counted is None else dealt & self.counted

    def among(self, kept: Mask) -> "Samples":
        """The same samples, without the traces that are not kept."""
        return (
            self if kept.all() else replace(self, ours=self.ours & kept, theirs=self.theirs & kept)
        )

    def take(self, kept: Mask) -> "Samples":
        """For sets from which the other traces have been removed."""
        if kept.all():
            return self
        strata = None if self.strata is None else self.strata[kept]
        counted = None if self.counted is None else self.counted[kept]
        return Samples(self.ours[kept], self.theirs[kept], strata, self.paired, counted)
