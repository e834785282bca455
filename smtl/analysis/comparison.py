"""Which traces a search sees, which it is compared with, and which are held out to test it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import numpy as np

from smtl.analysis.groups import group_by
from smtl.analysis.repeats import firsts, originals
from smtl.analysis.samples import Samples
from smtl.analysis.scores import Floats
from smtl.analysis.selection import ClusterSelection
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error, abridged
from smtl.traces.columns import Indices, Mask
from smtl.traces.sets import Key, TraceSet
from smtl.traces.traces import Traces

FEWEST_TO_HOLD_OUT = 25  # traces on a side, for a holdout that the user did not ask for
_SMALL_STRATUM = 20  # traces: such strata are held out whole, or few would keep both sides
_STEPS_IN_MEMORY, _FEWEST_IN_MEMORY = 500_000, 200  # steps, and traces, of each streamed side
_REMEMBERED = 24  # enough for the guards of one contrast, which come back to the same few things

T = TypeVar("T")


@dataclass(frozen=True)
class Design:
    """How a comparison is set up and tested."""

    permutations: int = 1000
    seed: int = 0
    horizon: int = 0  # no cut
    holdout: float = 0
    within: n.Expr | None = None  # a checked value, whose results are the strata
    holdout_from: int = 2  # a group with fewer traces is searched whole
    is_guarded: bool = True  # false for figures alone, with no test and no caveat


@dataclass(frozen=True, eq=False)
class Contrast:
    """One group against its baseline. With no baseline, `theirs` is empty throughout."""

    key: Key
    samples: Samples  # every trace: what a row's figures count, as `check` would
    searched: Samples  # those that a search may see, each episode once
    held_out: Samples | None = None  # those that it may not
    # For a cluster: everyone that was clustered against the baseline, counting only the traces
    # that the clusters' rule puts in this one. Picking the cluster cannot flatter that.
    unselected: Samples | None = None
    # False where clustering drew the line between the sides, so that they differ by construction.
    testable: bool = True
    is_overview: bool = False  # the whole set, beside its clusters
    parent: Traces | None = None  # the set from which our traces were picked for what they show

    def take(self, kept: Mask) -> "Contrast":
        """For sets from which the other traces have been removed."""
        return replace(
            self,
            samples=self.samples.take(kept),
            searched=self.searched.take(kept),
            held_out=self.held_out and self.held_out.take(kept),
            unselected=self.unselected and self.unselected.take(kept),
        )


@dataclass(frozen=True, eq=False)
class Comparison:
    """The contrasts of one statement. A mask has a place for each trace of each of `sets`."""

    sets: tuple[Traces, ...]  # the first holds our side of every contrast
    contrasts: tuple[Contrast, ...]
    has_baseline: bool
    design: Design
    is_held_out: Mask
    is_distinct: Mask  # false for a trace that repeats an earlier one of its group
    picked_by: frozenset[str]  # the columns that `where` and `split` read

    @cached_property
    def schema(self) -> Schema:
        return Schema(*self.sets)

    @cached_property
    def lengths(self) -> Indices:
        return np.concatenate([traces.lengths for traces in self.sets])

    @property
    def is_guarded(self) -> bool:
        return self.has_baseline and self.design.is_guarded

    @property
    def is_paired(self) -> bool:
        """Whether the baseline is our own traces, shifted."""
        return self.contrasts[0].samples.paired

    def by_set(self, mask: Mask) -> list[Mask]:
        return np.split(mask, np.cumsum([len(traces) for traces in self.sets[:-1]], dtype=int))

    def traces(self, side: Mask) -> Traces:
        """The traces of one side, which all lie in one set."""
        traces, chosen = next(
            p for p in zip(self.sets, self.by_set(side), strict=True) if p[1].any()
        )
        return traces if chosen.all() else self.remember(_subset, traces, chosen.tobytes())

    @property
    def in_memory(self) -> "Comparison":
        """Itself, or if it is streamed a sample of each side that is read once and then kept."""
        return self._sample_in_memory if any(traces.is_streamed for traces in self.sets) else self

    def at_hand(self, group: int, is_ours: bool = True) -> Traces:
        """One side of a contrast, as far as it is `in_memory`."""
        samples = self.in_memory.contrasts[group].samples
        return self.in_memory.traces(samples.ours if is_ours else samples.theirs)

    @cached_property
    def _sample_in_memory(self) -> "Comparison":
        most = max(_FEWEST_IN_MEMORY, int(_STEPS_IN_MEMORY / self.lengths.mean()))
        kept = self.sample([contrast.samples for contrast in self.contrasts], most)

        sets = tuple(
            (t if m.all() else t.take(m)).kept()
            for t, m in zip(self.sets, self.by_set(kept), strict=True)
        )
        contrasts = tuple(contrast.take(kept) for contrast in self.contrasts)
        marks = self.is_held_out[kept], self.is_distinct[kept]
        return Comparison(sets, contrasts, self.has_baseline, self.design, *marks, self.picked_by)

    def sample(self, tests: Sequence[Samples], most: int) -> Mask:
        """At most so many of each side. Pairs stay together, and so do small strata."""
        sides = [side for test in tests for side in (test.ours, test.theirs)]
        if len(self.lengths) <= most or all(side.sum() <= most for side in sides):
            return np.ones(len(self.lengths), bool)
        lots = np.concatenate([traces.lots(self.design.seed, "chance") for traces in self.sets])
        if (strata := tests[0].strata) is not None:
            _, first, sizes = np.unique(strata, return_index=True, return_counts=True)
            lots = np.where(sizes[strata] < 100, lots[first][strata], lots)
        return np.any([side & (lots <= np.sort(lots[side])[:most][-1]) for side in sides], axis=0)

    def remember(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """`function(*arguments)`, which is not computed again while it is in use."""
        return self._recent(function, *arguments)

    @cached_property
    def _recent(self) -> Callable[..., Any]:
        return lru_cache(_REMEMBERED)(lambda function, *arguments: function(*arguments))


def _subset(traces: Traces, mask: bytes) -> Traces:
    return traces.take(np.frombuffer(mask, bool))


def compare(
    subject: TraceSet,
    baseline: TraceSet | None = None,
    design: Design = Design(),
    overview: bool = False,
) -> Comparison:
    """A contrast for each group of `subject`. As its own baseline, each group faces the others.

    The holdout is stratified by side and group, and depends on nothing but those, the share and
    the seed. `overview` puts the whole of a clustered set before its clusters.
    """
    sets, places = _sets(subject, baseline)
    size = sum(map(len, sets))
    selection = baseline and ClusterSelection(subject, baseline, sets)
    strata = None if design.within is None else _strata(sets, design.within)
    distinct, held = np.ones(size, bool), np.zeros(size, bool)
    for side, own in zip((subject, baseline or subject), places, strict=True):
        if design.is_guarded and (baseline or design.holdout):
            distinct[own] = _distinct(side)
        held[own] = _held_out(side, distinct[own], design)
    if design.holdout and strata is not None and np.median(np.bincount(strata)) < _SMALL_STRATUM:
        lots = np.random.default_rng(design.seed).random(strata.max() + 1)
        held = _lowest(lots, design.holdout)[strata] & held.any()
    roots = np.concatenate([traces.lineage[1] for traces in sets])
    is_shifted = baseline is not None and baseline.rotation not in (None, subject.rotation)
    may_pair = is_shifted and sets[0].lineage[0] is sets[-1].lineage[0]

    def samples_of(ours: Mask, theirs: Mask, counted: Mask | None = None) -> Samples:
        paired = may_pair and np.array_equal(roots[ours], roots[theirs])
        return Samples(ours, theirs, None if paired else strata, paired, counted)

    def contrast(key: Key, members: Mask, others: Mask | None) -> Contrast:
        ours, theirs = np.zeros((2, size), bool)
        ours[places[0][members]] = True
        if others is not None:
            theirs[places[1][others]] = True
        samples = samples_of(ours, theirs)
        parent = subject.parent if members.all() else subject.parent or subject.traces
        found = Contrast(key, samples, samples.among(distinct), parent=parent)
        if held.any():
            parts = samples.among(distinct & ~held), samples.among(distinct & held)
            if all(part.ours.any() and (others is None or part.theirs.any()) for part in parts):
                found = replace(found, searched=parts[0], held_out=parts[1])
        if selection and selection.is_circular(ours, theirs):
            return replace(found, testable=False)
        if selection and (everyone := selection.undone(ours, theirs)):
            return replace(found, unselected=samples_of(*everyone).among(distinct))
        return found

    contrasts = [contrast(*group) for group in _matched(subject, baseline)]
    if overview and subject.clustering and len(contrasts) > 1 and baseline is not subject:
        whole = _matched(subject.ungrouped(), baseline)[0]
        contrasts.insert(0, replace(contrast(*whole), is_overview=True))
    if baseline and not any(contrast.samples.sizes.any() for contrast in contrasts):
        raise Error(f"no value of {design.within} has traces on both sides to compare")
    picked_by = subject.picked_by | (baseline or subject).picked_by
    cut = tuple(TraceSet(traces).cut(design.horizon).traces for traces in sets)
    return Comparison(
        cut, tuple(contrasts), baseline is not None, design, held, distinct, picked_by
    )


def _sets(subject: TraceSet, baseline: TraceSet | None) -> tuple[tuple[Traces, ...], list[Indices]]:
    """The sets to search, and where the subject's and the baseline's traces lie in them."""
    if baseline is None or baseline is subject:
        return (subject.traces,), [np.arange(len(subject.traces))] * 2
    first, second = (
        side.clustering.population if side.clustering else side.traces
        for side in (subject, baseline)
    )
    places = [subject.traces.positions_in(first), baseline.traces.positions_in(second)]
    if first is second and not np.intersect1d(places[0], places[1]).size:
        return (first,), places
    return (first, second), [places[0], places[1] + len(first)]


def _matched(subject: TraceSet, baseline: TraceSet | None) -> list[tuple[Key, Mask, Mask | None]]:
    """Each group's key, its members, and its baseline's."""
    groups = list(subject.groups())
    if baseline is None:
        return [(key, members, None) for key, members in groups]
    if baseline is subject:
        return [(key, members, ~members) for key, members in groups]
    if subject.keys is None or baseline.keys is None:
        everyone = np.ones(len(baseline.traces), bool)
        return [(key, members, everyone) for key, members in groups]
    theirs = dict(baseline.groups())
    if unmatched := [key for key, _ in groups if key not in theirs]:
        hint = f"groups are matched by key, and its keys are {abridged(theirs)}"
        raise Error(f"the baseline has no group {abridged(unmatched)}", hint=hint)
    return [(key, members, theirs[key]) for key, members in groups]


def _strata(sets: tuple[Traces, ...], value: n.Expr) -> Indices:
    numbers: dict[Key, int] = {}
    parts = []
    for traces in sets:
        keys, membership = group_by(traces, value)
        parts.append(np.array([numbers.setdefault(key, len(numbers)) for key in keys])[membership])
    return np.concatenate(parts)


def _distinct(side: TraceSet) -> Mask:
    groups = 0 if side.membership is None else side.membership
    return firsts(originals(side.traces) * len(side.keys or [None]) + groups)


def _held_out(side: TraceSet, distinct: Mask, design: Design) -> Mask:
    """The episodes of each group with the lowest lots, and all their repeats."""
    held = np.zeros(len(side.traces), bool)
    if not design.holdout:
        return held
    episodes = originals(side.traces) if design.is_guarded else side.traces.lineage[1]
    lots = side.traces.lineage[0].lots(design.seed, "holdout")[episodes]
    for _, members in side.groups():
        if (own := members & distinct).sum() >= design.holdout_from:
            held[own] = _lowest(lots[own], design.holdout)
    return np.isin(episodes, episodes[held])


def _lowest(lots: Floats, share: float) -> Mask:
    """This share of them: at least one, and never all."""
    count = min(max(1, round(share * len(lots))), len(lots) - 1)
    return lots < np.sort(lots)[count]
