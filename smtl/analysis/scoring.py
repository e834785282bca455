"""Runs a target's search, and scores every candidate for every contrast."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from smtl.analysis import scores
from smtl.analysis.checking import hit_and_trial, triggered
from smtl.analysis.comparison import Comparison, Contrast
from smtl.analysis.guards.chance import Chance
from smtl.analysis.scores import Counts, Floats
from smtl.analysis.targets import Target
from smtl.engine.grid import Grid
from smtl.engine.search import Search
from smtl.feedback import progress
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask
from smtl.traces.traces import Traces

SLAB_COUNTS = 1 << 22  # held at once


@dataclass(frozen=True, eq=False)
class Scored:
    """Some candidates of one target, counted for one contrast."""

    target: Target
    group: int
    contrast: Contrast
    has_baseline: bool
    candidates: Indices
    counts: dict[
        str, Indices
    ]  # for hits, and perhaps trials, traces and triggers: by mask and candidate
    masks: dict[str, slice]  # which of the masks are for what

    def take(self, chosen: Indices | Mask) -> "Scored":
        counts = {name: table[:, chosen] for name, table in self.counts.items()}
        return replace(self, candidates=self.candidates[chosen], counts=counts)

    @cached_property
    def raw(self) -> tuple[Counts, Counts, Counts, Counts]:
        """Our hits and trials, then the baseline's."""
        return self._hits_and_trials("raw", self.contrast.sides.ours, self.contrast.sides.theirs)

    @cached_property
    def compared(self) -> tuple[Counts, Counts, Counts, Counts]:
        """`raw`, or with strata the counts that their standardised shares amount to."""
        sides = self.contrast.sides
        if sides.strata is None:
            return self.raw
        p, q = sides.standardised(self.counts["hits"][self.masks["sides"]])
        size, other_size = sides.sizes.sum(axis=1)
        return p * size, size, q * other_size, other_size

    def ranking(self, by: str) -> Floats:
        if not self.has_baseline:
            return np.nan_to_num(scores.share(*self.raw[:2]))
        return (scores.kl if by == "kl" else scores.score)(*self.compared)

    @property
    def triggered(self) -> Indices | None:
        return self.counts["triggers"][self.masks["raw"]][0] if "triggers" in self.counts else None

    def frame(self) -> pl.DataFrame:
        """A row for each candidate, with all that follows from its counts."""
        target, candidates, contrast = self.target, self.candidates, self.contrast
        hits, trials, base_hits, base_trials = self.raw
        p, q = scores.share(hits, trials), scores.share(base_hits, base_trials)
        # Steps of one trace are not independent, so an interval counts the traces that they lie in.
        traces, base_traces = (
            self.counts["traces"][self.masks["raw"]]
            if "traces" in self.counts
            else (trials, base_trials)
        )
        columns: dict[str, Any] = {
            "_group": self.group,
            "_candidate": candidates,
            "_choice": target.choices(candidates),
            "_size": target.sizes(candidates),
            "_rate": target.rates(candidates),
            "satisfied": hits,
            "total": trials,
            "p": p,
            "q": q,
            "kl": self.ranking("kl") if self.has_baseline else np.nan,
            "score": self.ranking("score"),
        }
        columns["p_low"], columns["p_high"] = scores.interval(p, traces)
        if self.triggered is not None:
            columns["triggered"] = self.triggered
        if self.has_baseline:
            columns["q_low"], columns["q_high"] = scores.interval(q, base_traces)
            columns["_evidence"] = self._evidence("sides") if contrast.testable else np.nan
            columns["_unpicked"] = self._evidence("unpicked") if contrast.unpicked else np.nan
        if contrast.sides.strata is not None:
            columns["p_within"] = scores.share(*self.compared[:2])
            columns["q_within"] = scores.share(*self.compared[2:])
        if held := contrast.held_out:
            unseen = self._hits_and_trials("held_out", held.ours, held.theirs)
            columns["p_holdout"] = scores.share(*unseen[:2])
            if self.has_baseline:
                columns["q_holdout"] = scores.share(*unseen[2:])
        if "shifted" in self.masks:
            columns["q_shifted"] = self.counts["hits"][self.masks["shifted"]][0] / trials
        full = {name: np.broadcast_to(values, candidates.shape) for name, values in columns.items()}
        return pl.DataFrame(full, nan_to_null=True)

    def _hits_and_trials(
        self, use: str, ours: Mask, theirs: Mask
    ) -> tuple[Counts, Counts, Counts, Counts]:
        hits = self.counts["hits"][self.masks[use]]
        trials = (
            self.counts["trials"][self.masks[use]]
            if "trials" in self.counts
            else (ours.sum(), theirs.sum())
        )
        return hits[0], trials[0], hits[1], trials[1]

    def _evidence(self, use: str) -> Floats:
        hits = self.counts["hits"][self.masks[use]]
        trials = self.counts["trials"][self.masks[use]] if "trials" in self.counts else None
        return getattr(self.contrast, use).evidence(hits, trials)


class Scorer:
    """The searches of one statement. Their p-values are known once all have run."""

    def __init__(self, comparison: Comparison, schema: Schema, per_step: bool = False) -> None:
        self.comparison, self.schema, self.per_step = comparison, schema, per_step
        self.chance = Chance(comparison)

    def search(self, target: Target, shifted: Traces | None = None) -> Iterator[Scored]:
        """`shifted` is the first set with its actions rotated, if `q_shifted` is wanted."""
        comparison = self.comparison
        sets = (*comparison.sets, shifted) if shifted else comparison.sets
        masks, uses = _masks(comparison, shifted)
        hit, trial = hit_and_trial(target.query)
        formulas = {"hits": hit}
        if self.per_step or trial != n.TRUE:
            formulas["trials"] = trial
        if trigger := triggered(target.query):
            formulas["triggers"] = trigger
        with progress("searching", target.grid.size) as advance:
            for first, slab in target.grid.slabs(SLAB_COUNTS // (len(masks) * len(formulas))):
                counts = dict(zip(formulas, self._count(formulas, sets, slab, masks), strict=True))
                if self.per_step:
                    counts["traces"] = Search(
                        [n.Window("F", trial)], sets, slab, self.schema
                    ).counts(masks)[0]
                allowed = target.allowed(slab)
                candidates = first + np.flatnonzero(allowed)
                if not allowed.all():
                    counts = {name: table[:, allowed] for name, table in counts.items()}
                for group, contrast in enumerate(comparison.contrasts):
                    yield Scored(
                        target,
                        group,
                        contrast,
                        comparison.has_baseline,
                        candidates,
                        counts,
                        uses[group],
                    )
                advance(slab.size)

    def with_p_values(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A p-value is null where there is no valid test, or it was skipped."""
        if not self.comparison.has_baseline:
            return rows
        values = np.full(len(rows), np.nan)
        if self.chance.is_active:
            evidence = rows["_evidence"].to_numpy()
            tested = self.chance.p_values(evidence, rows["_unpicked"].to_numpy())
            values = np.where(np.isnan(evidence), np.nan, tested)
        return rows.with_columns(p_value=pl.Series(values, nan_to_null=True))

    def _count(
        self, formulas: dict[str, n.Expr], sets: tuple[Traces, ...], slab: Grid, masks: Mask
    ) -> Indices:
        chance, has_trials = self.chance, "trials" in formulas
        search = Search(list(formulas.values()), sets, slab, self.schema, self.per_step)
        if not chance.is_active:
            return search.counts(masks)
        if chance.sets is self.comparison.sets:
            chance.prepare(search)
            return search.counts(masks, also=lambda chunk: chance.see(search, chunk, has_trials))
        sampled = Search(list(formulas.values()), chance.sets, slab, self.schema, self.per_step)
        chance.prepare(sampled)
        sampled.scan(lambda chunk: chance.see(sampled, chunk, has_trials))
        return search.counts(masks)


def _masks(comparison: Comparison, shifted: Traces | None) -> tuple[Mask, list[dict[str, slice]]]:
    """The groups of traces to count, and for each contrast which of them serve what."""
    lines: list[Mask] = []
    uses = []
    extra = len(shifted or ())

    def add(*masks: Mask) -> slice:
        lines.extend(
            np.pad(mask, (0, len(comparison.lengths) + extra - len(mask))) for mask in masks
        )
        return slice(len(lines) - len(masks), len(lines))

    for contrast in comparison.contrasts:
        sides = contrast.sides
        use = {"raw": add(sides.ours, sides.theirs)}
        use["sides"] = use["raw"] if sides.strata is None else add(*sides.masks)
        if contrast.unpicked:
            use["unpicked"] = add(*contrast.unpicked.masks)
        if contrast.held_out:
            use["held_out"] = add(*contrast.held_out.masks)
        if shifted:
            use["shifted"] = add(np.pad(sides.ours[:extra], (len(sides.ours), 0)))
        uses.append(use)
    return np.array(lines), uses


def ranked(rows: pl.DataFrame, by: str = "score") -> pl.DataFrame:
    """By group and score. Ties go to fewer nodes, then the larger rate, then domain order."""
    keys = ["_group", by, "_size", "_rate", "_target", "_candidate"]
    return rows.sort(keys, descending=[key in (by, "_rate") for key in keys])


def best_numbers(rows: pl.DataFrame) -> pl.DataFrame:
    """Of rows in order, the first for each choice of the parameters that are not numbers."""
    return rows.unique(["_group", "_target", "_choice"], keep="first", maintain_order=True)
