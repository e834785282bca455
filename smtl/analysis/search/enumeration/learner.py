"""`learn`: for each group, the formulas that best separate it from its baseline."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from smtl.analysis.assess import HOLDOUT_COLUMNS, assess
from smtl.analysis.comparison import Comparison, Contrast
from smtl.analysis.findings import Candidates, Findings
from smtl.analysis.samples import Samples
from smtl.analysis.scores import share
from smtl.analysis.search.enumeration import inspection
from smtl.analysis.search.enumeration.sample import UNIT, PackedSides, leaves_for
from smtl.analysis.search.enumeration.search import Fit, Harvest, Stop, prepare, search
from smtl.analysis.search.enumeration.terms import CodedTerm, formula_of, leaves_of
from smtl.analysis.search.enumeration.tuning import telling_atoms
from smtl.analysis.subsampling import sample_of
from smtl.engine.search import Search
from smtl.feedback import progress
from smtl.semantics.atoms import Atoms
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.traces.columns import Indices, Mask
from smtl.traces.profile import profile
from smtl.traces.sets import Key
from smtl.traces.traces import Traces

FIRST_SHARE = 0.7  # of the time, for the search that does not see the held-out traces
CLEARLY_BETTER = 7 * UNIT  # odds of over 100 to 1, for an untested formula to go above a tested one
MOST_ATOMS = 10_000
MOST_ROWS = 200
MOST_GROUPS = 100
# Of each side. More would slow a search by more than they would teach it.
SEARCHED_STEPS, SEARCHED_TRACES = 1 << 19, (256, 2048)


@dataclass(frozen=True)
class Limits:
    """How long the search may go on, and how many formulas it gives."""

    seconds: float = 10  # for all groups together
    rounds: int | None = None
    top: int = 5


@dataclass(frozen=True)
class SearchReport:
    """How one group's search went."""

    key: Key
    harvest: Harvest
    rows: int
    traces: int  # of both sides
    held_out: int
    forced_errors: int = 0  # among the traces that were searched


@dataclass(frozen=True, eq=False)
class Learned:
    """The `details` of `learn`: its findings, and how each group's search went."""

    findings: Findings
    reports: tuple[SearchReport, ...]
    limits: Limits


def learn(comparison: Comparison, columns: Atoms, limits: Limits = Limits()) -> Learned:
    """Builds on all the atoms but what picked the sets. `comparison` has a baseline."""
    if not (atoms := columns.separators):
        hint = "name some, as in learn from {length() > 10} on …"
        raise Error("there are no features to build from: every column was passed over", hint=hint)
    if len(atoms) > MOST_ATOMS:
        raise Error(
            f"there are {len(atoms):,} features to build from, and the limit is {MOST_ATOMS:,}",
            hint='name fewer, as in learn from features("GLOB") on …',
        )
    if (groups := len(comparison.contrasts)) > MOST_GROUPS:
        raise Error(
            f"this searches each of {groups:,} groups, and the limit is {MOST_GROUPS}",
            hint="pick a group, as in groups[0], or split by something coarser",
        )
    contrasts, traces = comparison.contrasts, comparison.sets[0]
    numbers = [name for name in columns.numbers if not profile(traces, name).has_few_values]
    prepare(comparison.sets)
    answers = []
    with progress("learning", limits.seconds) as advance:
        learner = _Learner(comparison, leaves_for(atoms), numbers, limits, advance)
        for group, contrast in enumerate(contrasts):
            answers.append(learner.answer(contrast, groups_left=len(contrasts) - group))
    reports = tuple(answer.report for answer in answers)
    tried = sum(report.harvest.tried for report in reports)
    formulas = [[formula_of(term, answer.leaves) for term in answer.terms] for answer in answers]
    peeked = np.concatenate([np.arange(len(answer.terms)) < answer.peeked for answer in answers])
    findings = assess(Candidates.of(formulas, tried, peeked), comparison, columns.roles)
    return Learned(_completed(findings, answers), reports, limits)


@dataclass(frozen=True, eq=False)
class _Answer:
    terms: Sequence[CodedTerm]
    leaves: Sequence[n.Expr]
    report: SearchReport
    peeked: int = 0  # how many of the terms, from the first, the held-out traces helped to find


class _Learner:
    def __init__(
        self,
        comparison: Comparison,
        leaves: Sequence[n.Expr],
        numbers: Sequence[str],
        limits: Limits,
        advance: Callable[[float], None],
    ) -> None:
        self.comparison, self.leaves, self.limits = comparison, leaves, limits
        self.numbers = numbers  # the columns whose thresholds are fitted
        self._advance, self._shown = advance, time.monotonic()
        self._end = self._shown + limits.seconds
        self._was_interrupted = False

    def answer(self, contrast: Contrast, groups_left: int) -> _Answer:
        start = time.monotonic()
        seconds = (self._end - start) / groups_left
        sides, held = contrast.samples, contrast.held_out
        whole = self.comparison.traces(sides.ours), self.comparison.traces(sides.theirs)
        seen, base_seen = map(self._affordable, (contrast.searched.ours, contrast.searched.theirs))
        count, unseen = sum(map(len, whole)), int(held.unstratified.sizes.sum()) if held else 0
        may_repeat = unseen > 0 and 2 * (len(seen) + len(base_seen)) >= count
        leaves = leaves_for([*self.leaves, *telling_atoms(seen, base_seen, self.numbers)])
        if inspection.are_the_same(*whole, leaves):
            harvest = Harvest((), Stop.SAME_TRACES)
        else:
            deadline = start + seconds * (FIRST_SHARE if may_repeat else 1)
            sample = PackedSides(seen, base_seen, leaves)
            harvest, leaves = self._search(sample, deadline), sample.leaves
        terms = _worth_showing(harvest.fits, leaves, self.limits.top)
        report = SearchReport(contrast.key, harvest, len(terms), count, unseen)
        if not harvest.is_exact and harvest.stop in (Stop.TIME, Stop.ROUNDS):
            forced = inspection.forced_errors(seen, base_seen, leaves)
            report = replace(report, forced_errors=forced)
        answer = _Answer(terms, leaves, report)
        if terms and held and (may_repeat or harvest.is_exact):
            verdicts = Search([formula_of(terms[0], leaves)], whole).verdicts()[0, 0]
            hits, base_hits = (side.sum() for side in np.split(verdicts, [len(whole[0])]))
            if hits < len(whole[0]) or base_hits:
                sample = PackedSides(*whole, leaves)
                to_beat = sample.cost(terms[0].size, sample.misfit(hits, base_hits))
                return self._revised(answer, sample, to_beat, start + seconds)
        return answer

    def _affordable(self, side: Mask) -> Traces:
        traces, (fewest, most) = self.comparison.traces(side), SEARCHED_TRACES
        steps = min(SEARCHED_STEPS, most * traces.steps // len(traces))
        return sample_of(traces, steps, fewest, self.comparison.design.seed)

    def _revised(
        self, first: _Answer, whole: PackedSides, to_beat: float, deadline: float
    ) -> _Answer:
        """Once they have tested the first answer, the held-out traces may teach too."""
        before, second = first.report.harvest, self._search(whole, deadline, first.terms)
        best = [
            fit.term
            for fit in second.fits[:1]
            if fit.misfit == 0 or fit.cost <= to_beat - CLEARLY_BETTER
        ]
        terms = list(dict.fromkeys([*best, *first.terms]))[: self.limits.top]
        harvest = replace(
            second,
            tried=before.tried + second.tried,
            rounds=max(before.rounds, second.rounds),
            listed=max(before.listed, second.listed),
        )
        report = replace(first.report, harvest=harvest, rows=len(terms))
        return _Answer(terms, whole.leaves, report, peeked=len(set(best) - set(first.terms)))

    def _search(
        self, sample: PackedSides, deadline: float, seeds: Sequence[CodedTerm] = ()
    ) -> Harvest:
        if self._was_interrupted:
            return Harvest((), Stop.INTERRUPTED)
        rounds, top = self.limits.rounds, self.limits.top
        harvest = search(sample, deadline, rounds, top, seeds, self._tick, self.numbers)
        self._was_interrupted = harvest.stop is Stop.INTERRUPTED
        return harvest

    def _tick(self) -> None:
        if (passed := time.monotonic() - self._shown) > 0.1:
            self._shown += passed
            self._advance(passed)


def _worth_showing(fits: Sequence[Fit], leaves: Sequence[n.Expr], top: int) -> list[CodedTerm]:
    """Those that tie with no error; then those that do more than elaborate on a better one."""
    shown: dict[Fit, set[n.Expr]] = {}
    for fit in fits:
        used = {_subject(leaves[place]) for place in leaves_of(fit.term)}
        ties = fit.misfit == 0 and fit.cost == fits[0].cost
        if ties or not any(
            better.term.size <= fit.term.size and (its_leaves <= used or better.misfit == 0)
            for better, its_leaves in shown.items()
        ):
            shown[fit] = used
        if len(shown) == top:
            break
    return [fit.term for fit in shown]


def _subject(leaf: n.Expr) -> n.Expr:
    """Another threshold on the same side of a number is no other feature."""
    match leaf:
        case n.Compare("<" | "<=" | ">" | ">=" as op, value, n.Number()):
            return n.Compare(op[0], value, value)
    return leaf


def _completed(findings: Findings, answers: Sequence[_Answer]) -> Findings:
    """Adds the columns that `infer` lacks."""
    table, contrasts = findings.table, findings.comparison.contrasts
    groups = findings.candidates.rows["group"].to_numpy()

    def sizes(samples: Sequence[Samples | None]) -> Indices:
        return np.array([s.unstratified.sizes[:, 0] if s else (0, 0) for s in samples])[groups].T

    _, base = sizes([contrast.samples for contrast in contrasts])
    ours, theirs = sizes([contrast.held_out for contrast in contrasts])
    misses, false_hits = table["total"] - table["satisfied"], np.rint(table["q"].to_numpy() * base)
    size = np.array([term.size for answer in answers for term in answer.terms], np.int64)
    costs = pl.DataFrame({"size": size, "errors": misses.to_numpy() + false_hits.astype(np.int64)})
    p, q = (table[name].to_numpy() if name in table else size * np.nan for name in HOLDOUT_COLUMNS)
    accuracy = share(p * ours + (1 - q) * theirs, ours + theirs)
    held = {"p_holdout": p, "q_holdout": q, "accuracy_holdout": accuracy}
    findings = findings.with_columns(costs, "formula")
    return findings.with_columns(pl.DataFrame(held, nan_to_null=True), after="q_high")
