"""The table for formulas that a search chose, with p-values from traces that it did not see.

Permuting labels under such a search, as `infer` does, would mean running it a thousand times.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from smtl.analysis import scores
from smtl.analysis.comparison import Comparison, Contrast
from smtl.analysis.findings import Finding, Findings
from smtl.analysis.groups import group_column
from smtl.analysis.guards import lengths
from smtl.analysis.guards.chance import MOST_PER_SIDE, SIGNIFICANCE, Best
from smtl.analysis.scores import Floats
from smtl.analysis.sides import Sides
from smtl.engine.search import Search
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.syntax.english import english
from smtl.traces.columns import Mask


@dataclass(frozen=True, eq=False)
class Judged:
    """Some checked formulas, on one contrast of a comparison that `holdout` has marked."""

    comparison: Comparison
    contrast: Contrast
    schema: Schema
    formulas: Sequence[n.Expr]
    peeked: int = 0  # how many of them, from the first, were chosen with the held-out traces

    @cached_property
    def verdicts(self) -> Mask:
        """By formula and trace."""
        return _verdicts(self.formulas, self.comparison.sets, self.schema)

    @cached_property
    def gap(self) -> lengths.LengthGap:
        every, sides = self.comparison.lengths, self.contrast.sides
        return lengths.length_gap(every[sides.ours], every[sides.theirs])

    def counts(self, sides: Sides) -> tuple[Any, int, Any, int]:
        """Our hits and trials, then the baseline's."""
        ours, theirs = self.verdicts[:, sides.ours], self.verdicts[:, sides.theirs]
        return ours.sum(axis=1), ours.shape[1], theirs.sum(axis=1), theirs.shape[1]

    def errors(self, sides: Sides) -> Any:
        hits, trials, base_hits, _ = self.counts(sides)
        return trials - hits + base_hits

    def unless_peeked(self, values: Floats) -> Floats:
        return np.where(np.arange(len(values)) < self.peeked, np.nan, values)


def vetted(groups: Sequence[Judged], candidates: int, actions: Sequence[str] = ()) -> Findings:
    """A row for each formula, in order. p and q count every trace, as `check` would."""
    comparison = groups[0].comparison
    contrasts = [group.contrast for group in groups]
    parts = [_figures(*each, actions) for each in zip(groups, _p_values(groups), strict=True)]
    places = np.repeat(np.arange(len(groups)), [len(group.formulas) for group in groups])
    columns = [group_column([contrast.key for contrast in contrasts], places)]
    for name, first in parts[0].items():
        if isinstance(first, list):
            columns.append(pl.Series(name, [x for part in parts for x in part[name]], pl.String))
        else:
            values = np.concatenate([part[name] for part in parts])
            columns.append(pl.Series(name, values, nan_to_null=True))
    rows = []
    for group in groups:
        sides = group.contrast.sides
        ours, theirs = comparison.traces(sides.ours), comparison.traces(sides.theirs)
        rows += [Finding(formula, ours, theirs) for formula in group.formulas]
    is_paired = contrasts[0].sides.paired
    return Findings(
        pl.DataFrame(columns),
        tuple(rows),
        candidates,
        groups=len(groups),
        permutations=comparison.guards.permutations,
        is_against_shifted=is_paired,
        is_by_construction=not all(contrast.testable for contrast in contrasts),
        fewest_traces=min(
            int(side.sum()) for c in contrasts for side in (c.sides.ours, c.sides.theirs)
        ),
        lengths={} if is_paired else {group.contrast.key: group.gap for group in groups},
        actions=tuple(actions),
    )


def _figures(group: Judged, p_values: Floats, actions: Sequence[str]) -> dict[str, Any]:
    sides, held = group.contrast.sides, group.contrast.held_out
    hits, trials, base_hits, base_trials = compared = group.counts(sides)
    p, q, within = hits / trials, base_hits / base_trials, {}
    if sides.strata is not None:
        shares = sides.standardised(_hits(sides.masks, group.verdicts))
        within = dict(zip(("p_within", "q_within"), shares, strict=True))
        size, base_size = sides.sizes.sum(axis=1)
        compared = shares[0] * size, size, shares[1] * base_size, base_size
    score, is_chance = scores.score(*compared), p_values > SIGNIFICANCE
    on_length = _rest_on_length(group, (score <= group.gap.score) & ~is_chance, p - q)
    unseen = group.counts(held) if held else (0 * hits, 0) * 2
    (p_low, p_high), (q_low, q_high) = scores.interval(p, trials), scores.interval(q, base_trials)
    return {
        "formula": [str(formula) for formula in group.formulas],
        "satisfied": hits,
        "total": np.full(len(hits), trials),
        "p": p,
        "q": q,
        "kl": scores.kl(*compared),
        "score": score,
        "english": [english(formula, actions) for formula in group.formulas],
        "p_value": p_values,
        "caveat": [
            "chance" if chance else "length" if length else None
            for chance, length in zip(is_chance, on_length, strict=True)
        ],
        "p_low": p_low,
        "p_high": p_high,
        "q_low": q_low,
        "q_high": q_high,
        **within,
        "p_holdout": group.unless_peeked(scores.share(*unseen[:2])),
        "q_holdout": group.unless_peeked(scores.share(*unseen[2:])),
    }


def _rest_on_length(group: Judged, suspect: Mask, leads: Floats) -> Mask:
    """Formulas that lose half their lead once the two sides' lengths are made equal."""
    if not (group.gap.is_significant and suspect.any()):
        return np.zeros_like(suspect)
    sides, traces = group.contrast.sides, group.comparison.traces
    sets = lengths.equalised(traces(sides.ours), traces(sides.theirs))
    ours, theirs = np.split(_verdicts(group.formulas, sets, group.schema), [len(sets[0])], axis=1)
    return suspect & (ours.mean(axis=1) - theirs.mean(axis=1) < leads / 2)


def _p_values(groups: Sequence[Judged]) -> list[Floats]:
    """Each allows for all the formulas of all the groups. NaN where there is no valid test.

    As in `infer`, a cluster's formula must pass twice: among all that were clustered, counting
    those that belong to the cluster, and among its own traces.
    """
    guards = groups[0].comparison.guards
    rng, families = np.random.default_rng(guards.seed), [Best(guards.permutations) for _ in (0, 1)]
    observed = [
        [_test(group, *pair, rng) for pair in zip(_tests(group), families, strict=False)]
        for group in groups
    ]
    values = []
    for group, evidence in zip(groups, observed, strict=True):
        each = [best.p_values(found) for found, best in zip(evidence, families, strict=False)]
        values.append(
            group.unless_peeked(np.max(each or [np.full(len(group.formulas), np.nan)], axis=0))
        )
    return values


def _tests(group: Judged) -> list[Sides]:
    contrast, permutations = group.contrast, group.comparison.guards.permutations
    if not (contrast.held_out and contrast.testable and permutations and group.formulas):
        return []
    tests = [sides for sides in (contrast.unpicked, contrast.held_out) if sides]
    return tests if all(sides.sizes.any() for sides in tests) else []


def _test(group: Judged, sides: Sides, best: Best, rng: np.random.Generator) -> Floats:
    """The formulas' evidence. `best` hears what each permutation of the labels makes of them."""
    kept = np.any(
        [side & (side.cumsum() <= MOST_PER_SIDE) for side in (sides.ours, sides.theirs)], axis=0
    )
    sides, verdicts = sides.take(kept), group.verdicts[:, kept]
    hits = _hits(sides.masks, verdicts)
    for done in range(0, len(best.values), 1000):
        dealt = _hits(sides.permuted(min(1000, len(best.values) - done), rng), verdicts)
        evidence = sides.evidence_of(dealt + sides.handicap(hits), hits.sum(axis=0))
        best.offer(done + np.arange(len(dealt)), evidence.max(axis=1))
    return sides.evidence(hits)


def _hits(masks: Mask, verdicts: Mask) -> Any:
    """By mask and formula."""
    return np.column_stack(
        [masks[:, row].sum(axis=1) for row in verdicts] or [masks[:, :0].astype(int)]
    )


def _verdicts(formulas: Sequence[n.Expr], sets: Any, schema: Schema) -> Mask:
    if not formulas:
        return np.zeros((0, sum(map(len, sets))), bool)
    return Search(formulas, sets, schema=schema).verdicts()[:, 0]
