"""Two-sided tests of whether a formula that the user chose holds more often in one of two sets.

Both tests take the traces of a stratum to be exchangeable between the sets. For whole traces the
test is exact: it is Fisher's, and with strata the exact form of the Cochran-Mantel-Haenszel test,
which for pairs is McNemar's. Steps are not independent, so for those whole traces are permuted.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import polars as pl
from scipy.stats import hypergeom

from smtl.analysis import scores
from smtl.analysis.checking import Queries, hit_and_trial
from smtl.analysis.comparison import Comparison, Contrast, Design
from smtl.analysis.samples import Samples
from smtl.analysis.scores import Floats
from smtl.engine.search import Search
from smtl.traces.columns import Indices

_NEGLIGIBLE = 1e-300
_ROUNDING = 1e-7  # by which two equal statistics may differ, as a share of them
_SHUFFLED_AT_ONCE = 4_000_000  # traces times permutations


def against_baseline(queries: Queries, comparison: Comparison, per_step: bool) -> pl.DataFrame:
    """For each group and query: the baseline's total and share q, and the p-value of p = q.

    With strata, also both shares as they would be if the sets were spread over them alike. The
    p-values have Bonferroni's correction for the number of groups.
    """
    formulas = [part for _, query in queries for part in hit_and_trial(query, per_step)]
    tallies = Search(formulas, comparison.sets, per_step=per_step).tallies()[:, 0]
    tests = len({_pair_of(contrast.samples) for contrast in comparison.contrasts})
    rows = []
    for contrast in comparison.contrasts:
        for hits, trials in zip(tallies[::2], tallies[1::2], strict=True):
            theirs, table = contrast.samples.theirs, _Strata.of(contrast.samples, hits, trials)
            p_value = _p_value(contrast, hits, trials, comparison.design, per_step)
            row = {"base_total": trials[theirs].sum()}
            row["q"] = scores.share(hits[theirs].sum(), row["base_total"])
            if comparison.design.within is not None:
                row["p_within"], row["q_within"] = table.standardised()
            rows.append(row | {"p_value": np.minimum(1, tests * p_value)})
    return pl.DataFrame({name: np.array([row[name] for row in rows]) for name in rows[0]}).fill_nan(
        None
    )


@dataclass(frozen=True)
class _Strata:
    """Counts by side and stratum, of the strata in which both sides have trials."""

    hits: Indices
    trials: Indices

    @staticmethod
    def of(samples: Samples, hits: Indices, trials: Indices) -> "_Strata":
        strata, sides = _strata_of(samples), (samples.ours, samples.theirs)
        hits, trials = (
            np.array([np.bincount(strata, counts * side) for side in sides]).astype(np.int64)
            for counts in (hits, trials)
        )
        return _Strata(hits[:, trials.all(axis=0)], trials[:, trials.all(axis=0)])

    def standardised(self) -> Floats:
        weights = self.trials.sum(axis=0)
        return scores.share((self.hits / self.trials) @ weights, weights.sum())

    def exact_p_value(self) -> float:
        """The chance, given each stratum's margins, of a count of ours that is no likelier."""
        margins = np.array([self.trials.sum(axis=0), self.hits.sum(axis=0), self.trials[0]])
        kinds, repeats = np.unique(margins, axis=1, return_counts=True)
        parts = (
            _power(_hypergeometric(*kind), count)
            for kind, count in zip(kinds.T, repeats, strict=True)
        )
        least, chances = reduce(_added, parts)
        place = self.hits[0].sum() - least
        observed = chances[place] if 0 <= place < len(chances) else 0
        return max(_NEGLIGIBLE, chances[chances <= observed * (1 + _ROUNDING)].sum())


def _p_value(
    contrast: Contrast, hits: Indices, trials: Indices, design: Design, per_step: bool
) -> float:
    """NaN for no test. A cluster must differ as it is, and also as if it had not been picked."""
    p_values = []
    for samples in filter(None, (contrast.samples, contrast.unselected)):
        own = hits if samples.counted is None else hits * samples.counted
        table = _Strata.of(samples, own, trials)
        if not (contrast.testable and table.trials.size and design.permutations):
            return np.nan
        p_values.append(
            _permuted(samples, own, trials, design) if per_step else table.exact_p_value()
        )
    return max(p_values)


def _permuted(samples: Samples, hits: Indices, trials: Indices, design: Design) -> float:
    """The statistic is how far our hits lie from what each stratum's share of steps would give."""
    strata, both = _strata_of(samples), samples.ours | samples.theirs
    pooled = scores.share(np.bincount(strata, hits * both), np.bincount(strata, trials * both))
    excess = np.nan_to_num(hits - pooled[strata] * trials) * both
    observed = abs(excess @ samples.classes[0].any(axis=0)) - _ROUNDING * np.abs(excess).sum()
    rng, stride = np.random.default_rng(design.seed), max(1, _SHUFFLED_AT_ONCE // len(hits))
    samples, as_far = replace(samples, counted=None), 0
    for done in range(0, design.permutations, stride):
        dealt = samples.dealt(samples.shuffles(min(stride, design.permutations - done), rng))
        as_far += int((np.abs(dealt @ excess) >= observed).sum())
    return (1 + as_far) / (1 + design.permutations)


def _strata_of(samples: Samples) -> Indices:
    """A trace and its shifted copy are a stratum of their own."""
    if samples.paired:
        return np.where(samples.ours, samples.ours.cumsum(), samples.theirs.cumsum())
    return np.zeros(len(samples.ours), np.int64) if samples.strata is None else samples.strata


def _pair_of(samples: Samples) -> frozenset[int]:
    """Two groups that each face the other make one test."""
    return frozenset(hash(side.tobytes()) for side in (samples.ours, samples.theirs))


Distribution = tuple[int, Floats]  # the least count, and the chance of each from there


def _hypergeometric(size: int, hits: int, drawn: int) -> Distribution:
    counts = np.arange(max(0, hits + drawn - size), min(hits, drawn) + 1)
    return _trimmed(counts[0], np.exp(hypergeom.logpmf(counts, size, hits, drawn)))


def _added(first: Distribution, second: Distribution) -> Distribution:
    return _trimmed(first[0] + second[0], np.convolve(first[1], second[1]))


def _power(each: Distribution, count: int) -> Distribution:
    """Of the sum of so many independent counts."""
    if count == 1:
        return each
    half = _power(each, count // 2)
    return reduce(_added, [half, half, *[each] * (count % 2)])


def _trimmed(least: int, chances: Floats) -> Distribution:
    kept = np.flatnonzero(chances > _NEGLIGIBLE)
    return least + kept[0], chances[kept[0] : kept[-1] + 1]
