"""Learns the list for a continuous action. Lists of classes are proposals; squared error judges."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from smtl.analysis.search.decision_lists import derived, vocabulary
from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.black_box import BoxInputs, asked_steps, boosted_amounts
from smtl.analysis.search.decision_lists.coding import Conjunctions, ListCode, first_fitting
from smtl.analysis.search.decision_lists.learner import ListLearner
from smtl.analysis.search.decision_lists.pool import CandidatePool
from smtl.analysis.search.decision_lists.vocabulary import thresholds_on
from smtl.analysis.search.rules.actions import Amount
from smtl.analysis.search.rules.linear import LinearCode
from smtl.analysis.search.rules.memory import MemorySearch
from smtl.analysis.search.rules.question import Question
from smtl.analysis.search.rules.regimes import Regimes, regimes_of
from smtl.analysis.thresholds import Threshold
from smtl.traces.columns import Indices

# Further terms may leave this much of the error. Changes of state also echo the agent's own noise.
_WITH_MORE, _MOST_COMBINED = 0.2, 5
_SETTLED = 0.02  # of the variance; so little is not worth a further search
_AS_GOOD = 0.001  # of the variance, by which two lists may differ
_MOST_OPENING = 0.6  # of the steps, that may be first in their traces
_MOSTLY_TOLD = 0.5  # if its regimes leave no more than this, its levels are not tried


@dataclass(frozen=True, eq=False)
class Formulas:
    """A list, with the code that gives each of its rules a formula."""

    code: LinearCode
    rules: Conjunctions = ()

    @property
    def unexplained(self) -> float:
        """1 - R² on the sample."""
        return self.code.unexplained(self.rules)

    @property
    def terms(self) -> int:
        """In all its formulas."""
        return sum(len(fit.columns) for fit, _ in self.code.fits(self.rules))


@dataclass(frozen=True, eq=False)
class AmountSearch:
    """`learner` has the pool and the limits. Its code is replaced at each stage."""

    learner: ListLearner
    action: Amount
    inputs: vocabulary.Inputs
    question: Question

    def best(self, code: LinearCode) -> Formulas:
        """The shortest description that it finds."""
        if not (self.learner.is_thorough and self.learner.most_rules):
            return self._by_levels(Formulas(code))
        found = self._with_products(self._by_levels(self._by_regimes(code)))
        if found.unexplained <= _SETTLED:
            return found
        rated, stepped = self._with_rates(found), self._with_last_step(found)
        if stepped is found or stepped.unexplained > rated.unexplained + _AS_GOOD:
            return rated
        is_as_good = rated.unexplained < stepped.unexplained + _AS_GOOD
        return rated if is_as_good and rated.terms <= stepped.terms else stepped

    def _judged(self, code: LinearCode, rules: Conjunctions) -> Conjunctions:
        return replace(self.learner, code=code).finished(rules)

    def _proposer(self, classes: Indices) -> ListLearner:
        own = self.learner
        code = ListCode(own.pool.sample, classes, len(own.pool))
        return replace(own, code=code, is_thorough=False, tried=set())

    def _by_regimes(self, code: LinearCode) -> Formulas:
        regimes = regimes_of(code, self.learner.pool, self.learner.most_rules + 1)
        if not (regimes and self.learner.most_rules):
            return Formulas(code)
        proposer = self._proposer(regimes.classes)
        plain = proposer.draft()
        code = _without_strays(code, regimes, proposer.code, plain)
        best = min((), self._judged(code, plain), key=code.length)
        if code.unexplained(best) > _SETTLED:
            past = MemorySearch(proposer, plain, self.action, self.inputs, self.question).best()
            best = best if past is plain else min(best, self._judged(code, past), key=code.length)
        return Formulas(code, best)

    def _by_levels(self, found: Formulas) -> Formulas:
        code, best = found.code, found.rules
        labellings: list[Callable[[], Indices]] = [
            lambda: code.regimes(1 if len(code.settings) else 2),
            lambda: code.levels(3, np.arange(len(code.sample))),
        ]
        for tried, labelling in enumerate(labellings[: None if self.learner.is_thorough else 1]):
            if code.unexplained(best) < (_MOSTLY_TOLD if best and tried else _SETTLED):
                break
            proposed = self._proposer(labelling()).draft()
            best = min(best, self._judged(code, proposed), key=code.length)
        return Formulas(code, best)

    def _with_products(self, found: Formulas) -> Formulas:
        if not found.rules and found.unexplained <= _SETTLED:
            return found
        leading = _plain(found)[:_MOST_COMBINED]
        products = *derived.interactions(found.code.sample, leading), *map(derived.square, leading)
        return self._if_far_better(found, [*found.code.terms, *products], [(), found.rules])

    def _with_rates(self, found: Formulas) -> Formulas:
        """As a controller's derivative and integral terms."""
        plain = _plain(found)
        offsets = (each for each in self.inputs.readings if each.is_offset)
        totals = map(derived.running_total, [*plain[:_MOST_COMBINED], *offsets])
        terms = [*plain, *vocabulary.changes_of(self.inputs), *totals]
        kept = found.rules[: self.learner.most_rules - 1]
        return self._if_far_better(found, terms, [(), self._opening, self._opening + kept])

    def _with_last_step(self, found: Formulas) -> Formulas:
        """As when it smooths its output, holds it, adjusts it, or answers a step late.

        In a smooth world the last step tells of this one in any case. So the formulas must leave
        far less than the action's own past does, and than a black box on the present.
        """
        plain = _plain(found)
        own, leading = derived.previous(p.Observable(self.action.value)), plain[:_MOST_COMBINED]
        terms = [own, *leading, *map(derived.previous, leading), *plain[_MOST_COMBINED:]]
        sample, given, tests = found.code.sample, found.code.given, found.code.candidates
        later = np.where(sample.step_numbers > 0, given, np.nan)
        if np.isnan(later).mean() > _MOST_OPENING:
            return found
        other = self._reading(own)._by_regimes(LinearCode(sample, later, terms, tests))
        kept, left = other.code.given, other.unexplained / _WITH_MORE
        plainly = Formulas(LinearCode(sample, kept, found.code.terms, tests), found.rules)
        by_itself = Formulas(LinearCode(sample, kept, [own], tests))
        if left >= min(plainly.unexplained, by_itself.unexplained):
            return found
        if max(left, _SETTLED) >= self._mended(plainly):
            return found
        whole = LinearCode(sample, np.where(sample.step_numbers > 0, kept, given), terms, tests)
        return Formulas(whole, self._opening + other.rules)

    def _reading(self, own: p.Observable) -> "AmountSearch":
        """With tests on its own last amount too, and room left for the opening rule."""
        before, sample = self.learner, self.learner.pool.sample
        pool = CandidatePool(sample, [*before.pool.predicates, *thresholds_on(sample, own)])
        terms, most_rules = [*before.terms, own], before.most_rules - 1
        return replace(self, learner=replace(before, pool=pool, terms=terms, most_rules=most_rules))

    def _mended(self, found: Formulas) -> float:
        """The share of the variance that is left once a black box on the present mends a list."""
        code, sample = found.code, found.code.sample
        places, rows = code.steps_in(code.regions(found.rules))
        misses, asked = code.errors(found.rules, places, rows), asked_steps(sample)[rows]
        if asked.all() or not asked.any():
            return found.unexplained
        table = BoxInputs(self.inputs).table(sample)[rows]
        mended = boosted_amounts(table[~asked], misses[~asked], table[asked])
        return float(((misses[asked] - mended) ** 2).mean())

    @property
    def _opening(self) -> Conjunctions:
        """A rule for the first step, which has none before it."""
        is_first = p.negated(p.Intervals(p.STEP_NUMBER, (Threshold(0),)))
        return ((self.learner.pool.sample.test(is_first),),)

    def _if_far_better(
        self, found: Formulas, terms: Iterable[p.Observable], starts: Sequence[Conjunctions]
    ) -> Formulas:
        richer = LinearCode(found.code.sample, found.code.given, list(terms), found.code.candidates)
        start = min(starts, key=richer.length)
        # It need not leave less if it does the work of several rules.
        enough = 1 if len(start) + 1 < len(found.rules) else _WITH_MORE
        if richer.unexplained(start) < enough * found.unexplained:
            return Formulas(richer, min(self._judged(richer, start), start, key=richer.length))
        return found


def _plain(found: Formulas) -> list[p.Observable]:
    return [term for term in found.code.terms if not term.surcharge]


def _without_strays(
    code: LinearCode, regimes: Regimes, by_class: ListCode, rules: Conjunctions
) -> LinearCode:
    """Wild amounts that no rule foresees would only bend the formulas."""
    if regimes.wild is None:
        return code
    foreseen = by_class.counts(rules).argmax(axis=1)[first_fitting(code.sample, rules)]
    is_stray = (regimes.classes == regimes.wild) & (foreseen != regimes.wild)
    amounts = np.where(is_stray, np.nan, code.given)
    return LinearCode(code.sample, amounts, code.terms, code.candidates)
