"""How far the lengths of traces alone tell two sides apart, and which rows rest on that."""

from dataclasses import dataclass

import numpy as np

from smtl.analysis import scores
from smtl.analysis.checking import hit_and_trial
from smtl.analysis.guards.chance import SIGNIFICANCE
from smtl.analysis.targets import Target
from smtl.engine.search import Search
from smtl.semantics.types import Schema
from smtl.traces.columns import Indices
from smtl.traces.traces import Traces


@dataclass(frozen=True)
class LengthGap:
    formula: str  # the best threshold on `length()`
    score: float
    median: float
    base_median: float
    is_significant: bool


def length_gap(ours: Indices, theirs: Indices) -> LengthGap:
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


def equalised(ours: Traces, theirs: Traces) -> tuple[Traces, Traces]:
    """Each trace, cut to the length of the one that has its rank on the other side."""

    def cut(traces: Traces, other: Traces) -> Traces:
        ranks = np.argsort(np.argsort(traces.lengths, kind="stable"))
        matches = np.sort(other.lengths)[(2 * ranks + 1) * len(other) // (2 * len(traces))]
        return traces.take(np.arange(len(traces)), matches)

    return cut(ours, theirs), cut(theirs, ours)


def recount(
    target: Target, candidates: Indices, sets: tuple[Traces, Traces], schema: Schema, per_step: bool
) -> tuple[Indices, Indices, Indices, Indices]:
    """The candidates' hits and trials in the first set, then in the second."""
    search = Search(hit_and_trial(target.query), sets, target.listed(candidates), schema, per_step)
    is_ours = np.arange(sum(map(len, sets))) < len(sets[0])
    hits, trials = search.counts(np.array([is_ours, ~is_ours]))
    return hits[0], trials[0], hits[1], trials[1]
