"""Learns the list for one action: from the present alone, unless memory earns its place."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists import vocabulary
from smtl.analysis.search.decision_lists.coding import (
    Conjunctions,
    ListCode,
    columns_read,
    with_rule,
)
from smtl.analysis.search.decision_lists.learner import ListLearner, in_telling_order
from smtl.analysis.search.decision_lists.neighbours import shortenings
from smtl.analysis.search.decision_lists.pool import CandidatePool
from smtl.analysis.search.decision_lists.sample import StepSample, thinned
from smtl.analysis.search.decision_lists.vocabulary import Inputs
from smtl.analysis.search.rules.actions import Action, Amount, Choice, Choices
from smtl.analysis.search.rules.amounts import AmountSearch
from smtl.analysis.search.rules.graded import graded
from smtl.analysis.search.rules.linear import LinearCode
from smtl.analysis.search.rules.memory import MemorySearch
from smtl.analysis.search.rules.question import Question
from smtl.engine.rows import column_of
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices
from smtl.traces.traces import Traces

SEARCHED_STEPS, _FEWEST_STEPS = 16_384, 3000
_MOST_READINGS = 24
_HAS_BOUNDARIES = 0.6  # an agent that no list gets right this often has none for a sum to trace
_ODDS_ALONE = 0.01  # a test that mends less than this share of the mistakes only grades the odds
_MINOR = 0.1  # unless that is more than this share of all that the list mends
_CURVE, _SLIVER = 3, 0.005  # fitted sums; and the share of the steps that a rule must then mend
_QUICK_SIZE = 4  # rules for each of many amounts, which nobody would read more of


@dataclass(frozen=True)
class Effort:
    """How far a search goes."""

    size: int = 8  # rules, the last included
    steps: int = SEARCHED_STEPS
    seed: int = 0
    is_thorough: bool = True  # otherwise the first list that is grown is kept


def effort_for(lists: int, size: int, seed: int) -> Effort:
    """Many lists share the time that two would have."""
    steps = max(_FEWEST_STEPS, min(SEARCHED_STEPS, 2 * SEARCHED_STEPS // max(lists, 1)))
    return Effort(size, steps, seed, is_thorough=lists <= 2)


@dataclass(frozen=True, eq=False)
class FittedList:
    """A list as it was learned. `gives` has one more entry than `rules`, for the other steps."""

    action: Action
    rules: tuple[tuple[p.Predicate, ...], ...]
    gives: tuple[Choice, ...]
    sample: StepSample
    inputs: Inputs
    usual: Choice  # what one rule alone would give
    design_effect: float = 1

    @property
    def echo(self) -> Choice | None:
        """The column whose value some rule gives for a choice, if any."""
        if isinstance(self.action, Amount):
            return None
        return next((each for each in self.gives if each not in self.action.choices), None)

    def without_rules(self) -> "FittedList":
        """The list of one rule."""
        return replace(self, rules=(), gives=(self.usual,))

    def simplifications(self) -> Iterator[tuple["FittedList", tuple[p.Predicate, ...]]]:
        """The list less one rule or test, with the place at which that could matter."""
        rules, gives = self.rules, self.gives
        for i, rule in enumerate(rules):
            before, after = rules[:i], rules[i + 1 :]
            yield replace(self, rules=before + after, gives=gives[:i] + gives[i + 1 :]), rule
            for test in rule:
                rest = tuple(other for other in rule if other != test)
                yield replace(self, rules=(*before, rest, *after)), (p.negated(test),)

    def value(self) -> n.Expr:
        """What it gives for the action's first column."""
        conditions = *map(p.condition_of, self.rules), n.TRUE
        branches = (n.Branch(g[0], c) for g, c in zip(self.gives, conditions, strict=True))
        return n.Case(tuple(branches)) if self.rules else self.gives[0][0]

    def first_rules(self, sample: StepSample) -> Indices:
        """The place of the first rule that fits at each step of any sample."""
        fitting = [sample.where(rule) for rule in (*self.rules, ())]
        return np.argmax(fitting, axis=0)

    def codes(self, sample: StepSample) -> Indices:
        """The code of the choice that it gives at each step of any sample."""
        assert isinstance(self.action, Choices)
        codes = np.array([self.action.choices.index(choice) for choice in self.gives])
        return codes[self.first_rules(sample)]


def fit_list(traces: Traces, action: Action, question: Question, effort: Effort) -> FittedList:
    """The shortest description of the action that the search finds on these traces."""
    if isinstance(action, Amount):
        return _fit_amount(traces, action, question, effort)
    codes = action.codes(traces)
    rows = thinned(traces, codes >= 0, effort.steps, effort.seed)
    sample = StepSample(traces, rows[np.argsort(codes[rows], kind="stable")])  # fewer mixed words
    classes = codes[sample.rows]
    inputs = _inputs(sample, question, classes)
    plain_tests = [
        *vocabulary.present_tests(sample, inputs),
        *vocabulary.compound_tests(sample, inputs),
    ]
    pool = CandidatePool(sample, plain_tests)
    code = ListCode(sample, classes, len(pool.predicates))
    terms = vocabulary.terms_of(sample, inputs)
    learner = ListLearner(code, pool, terms, effort.size - 1, is_thorough=effort.is_thorough)
    rules = learner.draft()
    has_sums = any(p.sum_in(test.predicate) for rule in rules for test in rule)
    if has_sums and code.right(rules) < _HAS_BOUNDARIES * len(sample):
        learner = replace(learner, pool=CandidatePool(sample, plain_tests), terms=())
        rules = learner.draft()
    remembering = MemorySearch(learner, rules, action, inputs, question).best()
    is_plain = (
        remembering is rules and effort.is_thorough and code.data_length(rules) > code.price(0) * 10
    )
    if is_plain:
        rules = _tidied(code, learner.sharpened(_tidied(code, rules)))
    else:
        rules = _tidied(code, learner.finished(remembering))
    rules = _ending_on_the_usual(code, graded(code, _without_patches(code, rules)))
    commonest = code.counts(rules)[:, : len(action.choices)].argmax(axis=1)
    gives = tuple(action.choices[i] for i in commonest)
    return FittedList(
        action, _predicates(rules), gives, sample, inputs, action.choices[0], code.design_effect
    )


def _inputs(sample: StepSample, question: Question, classes: Indices) -> Inputs:
    inputs = vocabulary.inputs_of(sample, question.present)
    inputs = vocabulary.most_telling(sample, inputs, classes, _MOST_READINGS)
    return replace(inputs, readings=(*inputs.readings, p.STEP_NUMBER))


def _tidied(code: ListCode, rules: Conjunctions) -> Conjunctions:
    """Without the rules that only grade the odds more finely along numbers that others read."""

    def cuts(rules: Conjunctions) -> int:
        return sum(isinstance(test.predicate, p.Intervals) for rule in rules for test in rule)

    def coarser(rules: Conjunctions) -> Iterator[Conjunctions]:
        for each in shortenings(rules):
            if cuts(each) < cuts(rules) and columns_read(each) == columns_read(rules):
                yield each

    right = code.right(rules)
    enough = right - min(
        _ODDS_ALONE * (len(code.sample) - right), _MINOR * (right - code.right(()))
    )
    while (
        code.right(shorter := max(coarser(rules), key=code.right, default=())) >= enough and shorter
    ):
        rules = shorter
    return rules


def _without_patches(code: ListCode, rules: Conjunctions) -> Conjunctions:
    """Many different sums trace a curve, as a network's, and its slivers are not worth reading."""
    sums = {p.sum_in(test.predicate) for rule in rules for test in rule}
    if sum(set(map(abs, total.weights)) != {1} for total in sums if total) < _CURVE:
        return rules
    while fewer := [
        with_rule(rules, place, ())
        for place, rule in enumerate(rules)
        if any(p.sum_in(test.predicate) for test in rule)
    ]:
        best = max(fewer, key=code.right)
        if code.right(rules) - code.right(best) >= _SLIVER * len(code.sample):
            break
        rules = best
    return rules


def _ending_on_the_usual(code: ListCode, rules: Conjunctions) -> Conjunctions:
    """Of a last test and its opposite, the rule takes the positive one, or else the rarer."""
    if not rules or len(rules[-1]) > 1:
        return rules
    last = rules[-1][0].predicate
    flipped = with_rule(rules, len(rules) - 1, (code.sample.test(p.negated(last)),))
    sizes, other_sizes = (code.counts(each).sum(axis=1)[-2:] for each in (rules, flipped))
    if (sizes != other_sizes[::-1]).any():  # missing values fall to the last rule either way
        return rules
    if isinstance(last, p.Intervals):
        is_odd = last.starts_inside if len(last.cuts) > 1 else sizes[0] > 1.5 * sizes[1]
        return flipped if is_odd else rules
    return flipped if isinstance(last, p.Negation) else rules


def _fit_amount(traces: Traces, action: Amount, question: Question, effort: Effort) -> FittedList:
    column = column_of(traces, action.value)
    usable = np.isfinite(column.values) & column.known_steps()
    sample = StepSample(traces, thinned(traces, usable, effort.steps, effort.seed))
    amounts = column.values[sample.rows].astype(float)
    levels = np.searchsorted(np.quantile(amounts, [1 / 3, 2 / 3]), amounts)
    inputs = _inputs(sample, question, levels)
    pool = CandidatePool(sample, vocabulary.present_tests(sample, inputs))
    terms = vocabulary.terms_of(sample, inputs)
    plain = [*(term for term in terms if not term.size_of), p.STEP_NUMBER]
    code = LinearCode(sample, amounts, plain, len(pool.predicates))
    if trend := code.trend():  # along which an action saturates
        pool.add(vocabulary.thresholds_on(sample, trend))
    size = effort.size if effort.is_thorough else min(effort.size, _QUICK_SIZE)
    sums = terms if effort.is_thorough else ()
    learner = ListLearner(code, pool, sums, size - 1, is_thorough=effort.is_thorough)
    found = AmountSearch(learner, action, inputs, question).best(code)
    gives = tuple((formula,) for formula in found.code.formulas(found.rules))
    usual = (*found.code.formulas(()),)
    return FittedList(action, _predicates(found.rules), gives, sample, inputs, usual)


def _predicates(rules: Conjunctions) -> tuple[tuple[p.Predicate, ...], ...]:
    return tuple(map(in_telling_order, rules))
