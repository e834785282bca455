"""Counts the instances of a target in each contrast, and gives the figures that follow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from smtl.analysis import scores
from smtl.analysis.checking import hit_and_trial
from smtl.analysis.comparison import Comparison, Contrast
from smtl.analysis.max_t import MaxT
from smtl.analysis.rule import Rule, rule_of, triggering
from smtl.analysis.samples import Samples
from smtl.analysis.scores import Counts, Floats
from smtl.analysis.targets import Target
from smtl.engine.grid import Grid
from smtl.engine.search import Search
from smtl.feedback import progress
from smtl.semantics.roles import Roles
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask
from smtl.traces.traces import Traces

SLAB_COUNTS = 1 << 22  # held at once

Columns = dict[str, NDArray[Any]]  # a value for each candidate; NaN is none


class TwoByTwo(NamedTuple):
    """How many of ours satisfy each candidate, of how many; and the same for the baseline."""

    hits: Counts
    trials: Counts
    base_hits: Counts
    base_trials: Counts

    @property
    def shares(self) -> tuple[Floats, Floats]:
        return scores.share(*self[:2]), scores.share(*self[2:])


@dataclass(frozen=True, eq=False)
class Inquiry:
    """What all the counts of one statement have in common."""

    comparison: Comparison
    roles: Roles
    test: MaxT
    per_step: bool = False


class Census:
    """Counts the instances of a target that `grid` has, for several contrasts at once."""

    def __init__(self, inquiry: Inquiry, target: Target, grid: Grid, groups: Sequence[int]) -> None:
        self.inquiry, self.target, self.grid, self.groups = inquiry, target, grid, groups
        self.rule = rule_of(target.query, self._is_action)
        self.tables: dict[str, Indices] = {}  # by mask, then by position in the grid
        self.lines: dict[Samples, slice] = {}
        self._in_ours: dict[Any, Indices] = {}
        masks: list[Mask] = []
        for samples in dict.fromkeys(s for group in groups for s in self._samples(group)):
            self.lines[samples] = slice(len(masks), len(masks) + len(samples.masks))
            masks += list(samples.masks)
        self.masks = np.array(masks)

    def count(self, is_watched: bool) -> "Census":
        """Fills `tables`. If it `is_watched`, the permutation test sees every instance."""
        inquiry = self.inquiry
        hit, trial = hit_and_trial(self.target.query, inquiry.per_step)
        sets, test = inquiry.comparison.sets, inquiry.test
        formulas = {"hits": hit}
        if inquiry.per_step or trial != n.TRUE:
            formulas["trials"] = trial
        if trigger := triggering(self.target.query, self._is_action):
            formulas["triggers"] = trigger
        search, watch = self.search(list(formulas.values()), sets, inquiry.per_step), None
        if is_watched and test.is_active:
            seen = search
            if test.sets is not sets:
                seen = self.search(search.formulas, test.sets, inquiry.per_step)
            test.prepare(seen, has_trials="trials" in formulas)
            watch = partial(test.see, seen, has_trials="trials" in formulas, groups=self.groups)
            if seen is not search:
                seen.scan(watch)
                watch = None
        self.tables = dict(zip(formulas, search.counts(self.masks, watch), strict=True))
        if inquiry.per_step:
            self.tables["traces"] = self.search([n.Window("F", trial)], sets).counts(self.masks)[0]
        return self

    def in_ours(self, formulas: tuple[n.Expr, ...], per_step: bool, traces: Traces) -> Indices:
        """By formula, group and position. `traces` is the first set, or a changed copy of it."""
        if (key := (formulas, per_step, traces)) not in self._in_ours:
            contrasts = self.inquiry.comparison.contrasts
            masks = np.array([contrasts[g].samples.ours[: len(traces)] for g in self.groups])
            self._in_ours[key] = self.search(formulas, [traces], per_step).counts(masks)
        return self._in_ours[key]

    def search(
        self, formulas: Sequence[n.Expr], sets: Sequence[Traces], per_step: bool = False
    ) -> Search:
        return Search(formulas, sets, self.grid, self.inquiry.comparison.schema, per_step)

    def _samples(self, group: int) -> Iterator[Samples]:
        contrast = self.inquiry.comparison.contrasts[group]
        for samples in filter(None, (contrast.samples, contrast.searched, contrast.held_out)):
            yield from (samples.unstratified, samples)
        yield from self.inquiry.test.tested[group]

    def _is_action(self, part: n.Expr) -> bool:
        ends = np.array([0, self.target.grid.size - 1])
        return bool(self.target.reads(part, self.inquiry.roles.actions, ends).all())


@dataclass(frozen=True, eq=False)
class Counted:
    """Some candidates of one target, counted for one contrast. This is what a guard is shown."""

    census: Census
    group: int
    candidates: Indices  # positions in the target's grid
    places: Indices  # and in the census's

    def __len__(self) -> int:
        return len(self.candidates)

    @property
    def inquiry(self) -> Inquiry:
        return self.census.inquiry

    @property
    def target(self) -> Target:
        return self.census.target

    @property
    def comparison(self) -> Comparison:
        return self.inquiry.comparison

    @property
    def contrast(self) -> Contrast:
        return self.comparison.contrasts[self.group]

    @property
    def rule(self) -> Rule | None:
        return None if self.inquiry.per_step else self.census.rule

    @property
    def ours(self) -> Traces:
        return self.comparison.at_hand(self.group)

    def take(self, chosen: Indices | Mask) -> "Counted":
        return replace(self, candidates=self.candidates[chosen], places=self.places[chosen])

    def narrowed(self) -> "Counted":
        """The same candidates in a grid of their own, for what is yet to be counted of them."""
        grid, places = self.target.covering(self.candidates)
        return replace(
            self, census=Census(self.inquiry, self.target, grid, [self.group]), places=places
        )

    def table(self, name: str, samples: Samples) -> Indices | None:
        """The hits, trials, triggers or traces, by the samples' masks and candidate."""
        table = self.census.tables.get(name)
        return None if table is None else table[self.census.lines[samples]].take(self.places, 1)

    def raw(self, samples: Samples) -> TwoByTwo:
        hits, trials = (self.table(name, samples.unstratified) for name in ("hits", "trials"))
        assert hits is not None
        size, base_size = samples.unstratified.sizes[:, 0] if trials is None else trials
        return TwoByTwo(hits[0], size, hits[1], base_size)

    def compared(self, samples: Samples) -> TwoByTwo:
        """`raw`, or with strata the counts that their standardised shares amount to."""
        if samples.strata is None or (hits := self.table("hits", samples)) is None:
            return self.raw(samples)
        (p, q), (size, base_size) = samples.standardised(hits), samples.sizes.sum(axis=1)
        return TwoByTwo(p * size, size, q * base_size, base_size)

    def among_triggered(self, samples: Samples) -> TwoByTwo:
        """`compared`, without the traces that satisfy a rule because nothing set it off."""
        triggers = self.table("triggers", samples)
        if triggers is None or samples.strata is not None:
            return self.compared(samples)
        hits, trials, base_hits, base_trials = self.raw(samples)
        kept, base_kept = hits - trials + triggers[0], base_hits - base_trials + triggers[1]
        return TwoByTwo(kept.clip(0), triggers[0], base_kept.clip(0), triggers[1])

    def ranking(self, samples: Samples, by: str = "score") -> Floats:
        """With no baseline it is the share; for a rule, with half a trace added either way."""
        if self.comparison.has_baseline and by == "kl":
            return scores.kl(*self.compared(samples))
        counts = self.among_triggered(samples)
        if self.comparison.has_baseline:
            return scores.score(*counts)
        if self.triggered is None:
            return np.nan_to_num(counts.shares[0])
        return (counts.hits > 0) * (counts.hits + 0.5) / (counts.trials + 1)

    def p_values(self) -> Floats:
        """By max-T, as far as it has seen: for a cluster, the larger of two. NaN with no test."""
        families = zip(self.inquiry.test.families, self.evidence(), strict=False)
        found = [family.p_values(evidence) for family, evidence in families]
        return np.max(found, axis=0) if found else np.full(len(self), np.nan)

    def by_occasion(self) -> TwoByTwo:
        """A rule's occasions in our traces against the steps without its trigger."""
        assert self.rule
        response, action = self.rule.response, self.rule.action or self.rule.response
        known = n.Or((action, n.Not(action)))
        steps = (n.And((own, known)) for own in (self.rule.occasion, n.Not(self.rule.trigger)))
        formulas = (formula for own in steps for formula in (n.And((own, response)), own))
        return TwoByTwo(*self.in_ours(*formulas, per_step=True))

    @cached_property
    def triggered(self) -> Indices | None:
        table = self.table("triggers", self.contrast.samples.unstratified)
        return None if table is None else table[0]

    def evidence(self) -> list[Floats]:
        """The statistic of the permutation test, in each family that tests this contrast."""
        return [
            samples.evidence(hits, self.table("trials", samples))
            for samples in self.inquiry.test.tested[self.group]
            if (hits := self.table("hits", samples)) is not None
        ]

    def in_ours(
        self, *formulas: n.Expr, per_step: bool = False, traces: Traces | None = None
    ) -> Indices:
        """Our traces, or steps, that satisfy formulas with the target's parameters."""
        counts = self.census.in_ours(formulas, per_step, traces or self.comparison.sets[0])
        return counts[:, self.census.groups.index(self.group)].take(self.places, 1)

    def figures(self) -> Columns:
        """The columns of the table that follow from the counts. They are of all the traces."""
        samples, has_baseline = self.contrast.samples, self.comparison.has_baseline
        raw = self.raw(samples)
        p, q = raw.shares
        columns: dict[str, Any] = {"satisfied": raw.hits, "total": raw.trials, "p": p, "q": q}
        columns["kl"] = self.ranking(samples, "kl") if has_baseline else np.nan
        columns["score"] = self.ranking(samples)
        counts = self.among_triggered(samples.unstratified)
        # Steps of one trace are not independent, so an interval counts the traces that they lie in.
        traces = self.table("traces", samples.unstratified)
        sizes = counts[1::2] if traces is None else np.minimum(traces, counts[1::2])
        sides = zip(
            "pq"[: 1 + has_baseline],
            counts.shares,
            sizes,
            (samples.ours, samples.theirs),
            strict=False,
        )
        for name, share, size, side in sides:
            distinct = size * self.comparison.is_distinct[side].mean()
            columns[f"{name}_low"], columns[f"{name}_high"] = scores.interval(share, distinct)
        if self.triggered is not None:
            columns["triggered"], columns["p_triggered"] = self.triggered, counts.shares[0]
        if samples.strata is not None:
            columns["p_within"], columns["q_within"] = self.compared(samples).shares
        if self.comparison.design.holdout:
            held = self.contrast.held_out
            unseen = self.raw(held).shares if held else (np.nan, np.nan)
            columns |= zip(["p_holdout", "q_holdout"][: 1 + has_baseline], unseen, strict=False)
        return {name: np.broadcast_to(values, len(self)) for name, values in columns.items()}


def scan(inquiry: Inquiry, target: Target) -> Iterator[Counted]:
    """A grid search: every candidate for every contrast, a slab at a time."""
    groups = range(len(inquiry.comparison.contrasts))
    masks = len(Census(inquiry, target, target.grid, groups[:1]).masks) * len(groups)
    with progress("searching", target.grid.size) as advance:
        for first, slab in target.grid.slabs(SLAB_COUNTS // masks):
            census = Census(inquiry, target, slab, groups).count(is_watched=True)
            places = np.flatnonzero(target.allowed(slab))
            for group in groups:
                yield Counted(census, group, first + places, places)
            advance(slab.size)
