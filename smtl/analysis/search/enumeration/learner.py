"""`learn`: for each group, the formulas that best separate it from its baseline."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import polars as pl

from smtl.analysis.comparison import Comparison, Contrast
from smtl.analysis.findings import Findings
from smtl.analysis.search.enumeration import holdout, inspection
from smtl.analysis.search.enumeration.sample import UNIT, Sample, leaves_for
from smtl.analysis.search.enumeration.search import Fit, Outcome, Stop, prepare, search
from smtl.analysis.search.enumeration.terms import Term, formula_of, leaves_of
from smtl.analysis.search.enumeration.vetting import Judged, vetted
from smtl.feedback import progress
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.traces.sets import Key

HOLDOUT = 0.2
FIRST_SHARE = 0.7  # of the time, for the search that does not see the held-out traces
CLEARLY_BETTER = 7 * UNIT  # odds of over 100 to 1, for an untested formula to go above a tested one
MOST_ATOMS = 10_000
MOST_ROWS = 200


@dataclass(frozen=True)
class Limits:
    seconds: float = 10  # for all groups together
    rounds: int | None = None
    top: int = 5
    holdout: float | None = None  # `HOLDOUT` where there are enough traces


@dataclass(frozen=True)
class Report:
    """How one group's search went."""

    key: Key
    outcome: Outcome
    rows: int
    traces: int  # of both sides
    held_out: int
    forced_errors: int = 0  # among the traces that were searched


@dataclass(frozen=True, eq=False)
class Learned:
    findings: Findings
    reports: tuple[Report, ...]
    limits: Limits


def learn(
    comparison: Comparison, schema: Schema, atoms: Sequence[n.Expr], limits: Limits = Limits()
) -> Learned:
    """`atoms` are checked formulas. `comparison` has a baseline, and no holdout of its own."""
    if len(atoms) > MOST_ATOMS:
        raise Error(
            f"there are {len(atoms):,} features to build from, and the limit is {MOST_ATOMS:,}",
            hint='name fewer, as in learn from features("GLOB") on …',
        )
    comparison = holdout.held_out(comparison, limits.holdout, HOLDOUT)
    leaves, contrasts = leaves_for(atoms), comparison.contrasts
    prepare()
    answers = []
    with progress("learning", limits.seconds) as advance:
        learner = _Learner(comparison, schema, leaves, limits, advance)
        for group, contrast in enumerate(contrasts):
            answers.append(learner.answer(contrast, groups_left=len(contrasts) - group))
    reports = tuple(answer.report for answer in answers)
    tried = sum(report.outcome.tried for report in reports)
    findings = vetted([answer.judged for answer in answers], tried)
    is_ending = cache(lambda leaf: inspection.is_ending(leaves[leaf], comparison.sets))
    table = _completed(findings.table, answers, is_ending)
    return Learned(replace(findings, table=table), reports, limits)


@dataclass(frozen=True, eq=False)
class _Answer:
    terms: Sequence[Term]
    judged: Judged
    report: Report


class _Learner:
    def __init__(
        self,
        comparison: Comparison,
        schema: Schema,
        leaves: Sequence[n.Expr],
        limits: Limits,
        advance: Callable[[float], None],
    ) -> None:
        self.comparison, self.schema, self.leaves, self.limits = comparison, schema, leaves, limits
        self._advance, self._shown = advance, time.monotonic()
        self._end = self._shown + limits.seconds
        self._was_interrupted = False

    def answer(self, contrast: Contrast, groups_left: int) -> _Answer:
        start = time.monotonic()
        seconds = (self._end - start) / groups_left
        sides, held = contrast.sides, contrast.held_out
        whole = self.comparison.traces(sides.ours), self.comparison.traces(sides.theirs)
        seen, base_seen = map(self.comparison.traces, holdout.searched(contrast))
        count = sum(map(len, whole))
        unseen = count - len(seen) - len(base_seen)
        may_repeat = 0 < 2 * unseen <= count
        if inspection.are_the_same(*whole, self.leaves):
            outcome = Outcome((), Stop.SAME_TRACES)
        else:
            deadline = start + seconds * (FIRST_SHARE if may_repeat else 1)
            outcome = self._search(Sample(seen, base_seen, self.leaves), deadline)
        terms = _worth_showing(outcome.fits, self.limits.top)
        report = Report(contrast.key, outcome, len(terms), count, unseen)
        if not outcome.is_exact and outcome.stop in (Stop.TIME, Stop.ROUNDS):
            forced = inspection.forced_errors(seen, base_seen, self.leaves)
            report = replace(report, forced_errors=forced)
        answer = _Answer(terms, self._judged(contrast, terms), report)
        if terms and held and (may_repeat or outcome.is_exact) and answer.judged.errors(sides)[0]:
            return self._revised(answer, Sample(*whole, self.leaves), start + seconds)
        return answer

    def _revised(self, first: _Answer, whole: Sample, deadline: float) -> _Answer:
        """Once they have tested the first answer, the held-out traces may teach too."""
        contrast, before = first.judged.contrast, first.report.outcome
        second = self._search(whole, deadline, first.terms)
        hits, _, base_hits, _ = first.judged.counts(contrast.sides)
        to_beat = whole.cost(first.terms[0].size, whole.misfit(hits[0], base_hits[0]))
        best = [
            fit.term
            for fit in second.fits[:1]
            if fit.misfit == 0 or fit.cost <= to_beat - CLEARLY_BETTER
        ]
        terms = list(dict.fromkeys([*best, *first.terms]))[: self.limits.top]
        outcome = replace(
            second,
            tried=before.tried + second.tried,
            rounds=max(before.rounds, second.rounds),
            listed=max(before.listed, second.listed),
        )
        judged = self._judged(contrast, terms, peeked=len(set(best) - set(first.terms)))
        return _Answer(terms, judged, replace(first.report, outcome=outcome, rows=len(terms)))

    def _search(self, sample: Sample, deadline: float, seeds: Sequence[Term] = ()) -> Outcome:
        if self._was_interrupted:
            return Outcome((), Stop.INTERRUPTED)
        outcome = search(sample, deadline, self.limits.rounds, self.limits.top, seeds, self._tick)
        self._was_interrupted = outcome.stop is Stop.INTERRUPTED
        return outcome

    def _judged(self, contrast: Contrast, terms: Sequence[Term], peeked: int = 0) -> Judged:
        formulas = [formula_of(term, self.leaves) for term in terms]
        return Judged(self.comparison, contrast, self.schema, formulas, peeked)

    def _tick(self) -> None:
        if (passed := time.monotonic() - self._shown) > 0.1:
            self._shown += passed
            self._advance(passed)


def _worth_showing(fits: Sequence[Fit], top: int) -> list[Term]:
    """Those that tie with no error; then those that do more than elaborate on a better one."""
    shown: dict[Fit, set[int]] = {}
    for fit in fits:
        used = set(leaves_of(fit.term))
        ties = fit.misfit == 0 and fit.cost == fits[0].cost
        if ties or not any(
            better.term.size <= fit.term.size and (its_leaves <= used or better.misfit == 0)
            for better, its_leaves in shown.items()
        ):
            shown[fit] = used
        if len(shown) == top:
            break
    return [fit.term for fit in shown]


def _completed(
    table: pl.DataFrame, answers: Sequence[_Answer], is_ending: Callable[[int], bool]
) -> pl.DataFrame:
    """Adds the columns that `infer` lacks, and the caveat `ending`."""
    terms = [term for answer in answers for term in answer.terms]
    errors, accuracies = [], []
    for answer in answers:
        judged, held = answer.judged, answer.judged.contrast.held_out
        errors.append(judged.errors(judged.contrast.sides))
        wrong = judged.errors(held) / answer.report.held_out if held else errors[-1] * np.nan
        accuracies.append(judged.unless_peeked(1 - wrong))
    columns = {column.name: column for column in table.get_columns()}
    caveats = [
        "ending" if caveat != "chance" and any(map(is_ending, leaves_of(term))) else caveat
        for caveat, term in zip(columns["caveat"], terms, strict=True)
    ]
    columns["caveat"] = pl.Series("caveat", caveats, pl.String)
    group, formula, *others = columns.values()
    sizes = pl.Series("size", [term.size for term in terms], pl.Int64)
    accuracy = pl.Series("accuracy_holdout", np.concatenate(accuracies), nan_to_null=True)
    return pl.DataFrame(
        [group, formula, sizes, pl.Series("errors", np.concatenate(errors)), *others, accuracy]
    )
