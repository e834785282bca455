"""A difference that comes only from longer traces having more room."""

from dataclasses import dataclass

import numpy as np

from smtl.analysis import scores
from smtl.analysis.checking import hit_and_trial
from smtl.analysis.comparison import Comparison
from smtl.analysis.counting import Columns, Counted, TwoByTwo
from smtl.analysis.guards.guard import Guard, Rulings, rulings
from smtl.analysis.samples import Samples
from smtl.analysis.scores import SIGNIFICANCE
from smtl.engine.search import Search
from smtl.traces.traces import Traces


@dataclass(frozen=True)
class LengthGap:
    """How far length alone tells the two sides apart."""

    formula: str  # the best threshold on `length()`
    score: float
    median: float
    base_median: float
    is_significant: bool


def length_gap(comparison: Comparison, samples: Samples) -> LengthGap:
    """The best threshold on length, and whether the lengths differ beyond chance."""
    ours, theirs = comparison.lengths[samples.ours], comparison.lengths[samples.theirs]
    cuts = np.union1d(ours, theirs)
    short, base_short = (
        np.searchsorted(np.sort(side), cuts, side="right") for side in (ours, theirs)
    )
    size, base_size = len(ours), len(theirs)
    both_ways = np.array(
        [
            scores.score(size - short, size, base_size - base_short, base_size),
            scores.score(short, size, base_short, base_size),
        ]
    )
    way, cut = np.unravel_index(both_ways.argmax(), both_ways.shape)
    # The Kolmogorov-Smirnov test, which allows for trying every threshold.
    widest = np.abs(short / size - base_short / base_size).max()
    p_value = 2 * np.exp(-2 * widest**2 * size * base_size / (size + base_size))
    formula = f"length() {'<=' if way else '>'} {cuts[cut]}"
    medians = float(np.median(ours)), float(np.median(theirs))
    return LengthGap(formula, float(both_ways.max()), *medians, bool(p_value < SIGNIFICANCE))


def _equalised(ours: Traces, theirs: Traces) -> tuple[Traces, Traces]:
    """Each trace, cut to the length of the one that has its rank on the other side."""

    def cut(traces: Traces, other: Traces) -> Traces:
        ranks = np.argsort(np.argsort(traces.lengths, kind="stable"))
        matches = np.sort(other.lengths)[(2 * ranks + 1) * len(other) // (2 * len(traces))]
        return traces.take(np.arange(len(traces)), matches)

    return cut(ours, theirs), cut(theirs, ours)


def judge(counted: Counted, columns: Columns) -> Rulings:
    """Flags what does no better than length alone, and fades once the lengths are made equal:
    it loses half its lead, or chance could explain what is left."""
    comparison, samples, test = counted.comparison, counted.contrast.samples, counted.inquiry.test
    gap = length_gap(comparison, samples)
    flagged = (columns["score"] > 0) & (columns["score"] <= gap.score) & gap.is_significant
    if flagged.any():
        sets = comparison.remember(
            _equalised, counted.ours, comparison.at_hand(counted.group, is_ours=False)
        )
        equal = _recounted(counted.take(flagged), sets)
        stands = np.subtract(*equal.shares) >= (columns["p"] - columns["q"])[flagged] / 2
        if test.is_active:
            stands &= test.families[0].p_values(scores.evidence(*equal)) <= SIGNIFICANCE
        flagged[flagged] = ~stands
    return rulings(flagged)


def _recounted(counted: Counted, sets: tuple[Traces, Traces]) -> TwoByTwo:
    grid, places = counted.target.covering(counted.candidates)
    formulas = hit_and_trial(counted.target.query, counted.inquiry.per_step)
    search = Search(formulas, sets, grid, counted.comparison.schema, counted.inquiry.per_step)
    is_ours = np.arange(sum(map(len, sets))) < len(sets[0])
    hits, trials = search.counts(np.array([is_ours, ~is_ours]))[..., places]
    return TwoByTwo(hits[0], trials[0], hits[1], trials[1])


GUARD = Guard("length", "the lengths of the traces may explain this", judge, needs_baseline=True)
