"""Learns the list for one action: from the present alone, unless memory earns its place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists import vocabulary
from smtl.analysis.search.decision_lists.beam import CandidatePool, insertions
from smtl.analysis.search.decision_lists.black_box import BoxInputs, boosted_odds
from smtl.analysis.search.decision_lists.coding import (
    Conjunctions,
    ListCode,
    first_fitting,
    with_rule,
)
from smtl.analysis.search.decision_lists.learner import ListLearner, in_telling_order
from smtl.analysis.search.decision_lists.sample import StepSample, thinned
from smtl.analysis.search.decision_lists.vocabulary import Inputs
from smtl.analysis.search.rules.actions import Action, Amount, Choice, Choices
from smtl.analysis.search.rules.linear import LinearCode
from smtl.analysis.search.rules.question import Question
from smtl.engine.rows import column_of
from smtl.semantics.domains import columns_of
from smtl.traces.columns import Indices, Mask
from smtl.traces.traces import Traces

SEARCHED_STEPS, _FEWEST_STEPS = 16_384, 3000
_MOST_READINGS = 24
# The past also shows what the agent did, and so mimics a present that the list only roughly knows.
_MEMORY_SAVES = 0.2  # of what the list without it leaves unexplained
_HAS_BOUNDARIES = 0.6  # an agent that no list gets right this often has none for a sum to trace
_ODDS_ALONE = 0.01  # a test that mends less than this share of the mistakes only grades the odds
_SETTLED = 0.02  # of a continuous action's variance; so little is not worth a further search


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

    def without_rules(self) -> "FittedList":
        """The list of one rule."""
        return replace(self, rules=(), gives=(self.usual,))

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
    plain_tests = list(vocabulary.present_tests(sample, inputs))
    pool = CandidatePool(sample, plain_tests)
    code = ListCode(sample, classes, len(pool.predicates))
    terms = vocabulary.terms_of(sample, inputs)
    learner = ListLearner(code, pool, terms, effort.size - 1, is_thorough=effort.is_thorough)
    rules = learner.learn()
    has_sums = any(test.total for rule in rules for test in rule)
    if has_sums and code.counts(rules).max(axis=1).sum() < _HAS_BOUNDARIES * len(sample):
        learner = replace(learner, pool=CandidatePool(sample, plain_tests), terms=())
        rules = learner.learn()
    if code.data_length(rules) > 10 * code.price(0):
        own = [p.Flag(action.formula(choice)) for choice in action.choices]
        last = last_actions(traces, codes >= 0)[sample.rows]
        changes = (last >= 0) & (codes[last] != classes)
        rules = _with_memory(learner, rules, inputs, question, own, changes)
    rules = _tidied(code, rules)
    commonest = code.counts(rules)[:, : len(action.choices)].argmax(axis=1)
    gives = tuple(action.choices[i] for i in commonest)
    return FittedList(action, _predicates(rules), gives, sample, inputs, action.choices[0])


def last_actions(traces: Traces, acts: Mask) -> Indices:
    """For each step, the row of the latest earlier one in its trace that has an action, or -1."""
    latest = np.maximum.accumulate(np.where(acts, np.arange(traces.steps), -1))
    before = np.concatenate([[-1], latest[:-1]])
    return np.where(before >= traces.at_each_step(traces.offsets[:-1]), before, -1)


def _inputs(sample: StepSample, question: Question, classes: Indices) -> Inputs:
    inputs = vocabulary.inputs_of(sample, question.present)
    inputs = vocabulary.most_telling(sample, inputs, classes, _MOST_READINGS)
    return replace(inputs, readings=(*inputs.readings, vocabulary.STEP_NUMBER))


def _with_memory(
    learner: ListLearner,
    plain: Conjunctions,
    inputs: Inputs,
    question: Question,
    own: Sequence[p.Predicate],
    changes: Mask,
) -> Conjunctions:
    """The agent's own last actions may be read only by a list that can tell when they change."""
    code, sample = learner.code, learner.code.sample
    earlier = vocabulary.inputs_of(sample, question.earlier)
    signs = [t for r in earlier.readings for t in vocabulary.thresholds_on(sample, r, np.r_[0.5])]
    world = [
        *vocabulary.past_tests(sample, inputs),
        *vocabulary.cue_tests([*earlier.atoms, *signs]),
    ]
    own_columns = set(columns_of(*map(p.formula_of, own)))
    left, design_effect = code.data_length(plain), code.design_effect

    def right_at_changes(rules: Conjunctions) -> float:
        given = code.counts(rules).argmax(axis=1)[first_fitting(sample, rules)]
        return float((given == code.classes)[changes].sum() / max(1, changes.sum()))

    for past in ([*world, *vocabulary.cue_tests(own)], world):
        pool = CandidatePool(sample, [*learner.pool.predicates, *past])
        code.design_effect = 1  # what memory would explain looks like dependence without it
        gain = -min((change for change, _, _ in insertions(code, pool, plain, 2)), default=0)
        if gain < _MEMORY_SAVES / 2 * left:
            break
        rules = replace(learner, pool=pool).learn(plain)
        if rates := _changes_read(rules, vocabulary.changes_of(inputs)):  # as a derivative term is
            rules = replace(learner, pool=pool, terms=[*learner.terms, *rates]).learn(rules)
        if code.data_length(rules) > (1 - _MEMORY_SAVES) * left:
            break
        reads_itself = not own_columns.isdisjoint(_columns(rules))
        if not reads_itself or right_at_changes(rules) > min(0.5, right_at_changes(plain)):
            if _beats_the_present(code, rules, BoxInputs(inputs, _predicates(plain))):
                return rules
            break
    code.design_effect = design_effect
    return plain


def _changes_read(rules: Conjunctions, changes: Sequence[p.Observable]) -> list[p.Observable]:
    tests = (test.predicate for rule in rules for test in rule)
    read = {test.quantity for test in tests if isinstance(test, p.Intervals)}
    return [change for change in changes if change in read]


def _beats_the_present(code: ListCode, rules: Conjunctions, present: BoxInputs) -> bool:
    """Whether a list is right more often than a black box with no memory, which needs none then."""
    sample, classes = code.sample, code.classes
    units = sample.owners if len(sample.traces) > 3 else sample.rows * 4 // sample.traces.steps
    table, asked = present.table(sample), units % 4 == 0
    if asked.all() or not asked.any():
        return True
    guesses = boosted_odds(table[~asked], classes[~asked], table[asked]).argmax(axis=1)
    given = code.counts(rules).argmax(axis=1)[first_fitting(sample, rules)]
    return bool((given == classes)[asked].sum() > (guesses == classes[asked]).sum())


def _tidied(code: ListCode, rules: Conjunctions) -> Conjunctions:
    """Without the rules that only grade the odds more finely along what other rules read."""

    def right(rules: Conjunctions) -> int:
        return int(code.counts(rules).max(axis=1).sum())

    def coarser(rules: Conjunctions) -> Iterator[Conjunctions]:
        for place, rule in enumerate(rules):
            others = with_rule(rules, place, ())
            if _columns((rule,)) <= _columns(others):
                yield others
            for index, test in enumerate(rule):
                fewer = with_rule(rules, place, rule[:index] + rule[index + 1 :])
                if len(rule) > 1 and _columns(((test,),)) <= _columns(fewer):
                    yield fewer

    enough = right(rules) - _ODDS_ALONE * (len(code.sample) - right(rules))
    while right(shorter := max(coarser(rules), key=right, default=rules)) >= enough:
        if shorter is rules:
            break
        rules = shorter
    return _ending_on_the_usual(code, rules)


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
    """Lists that tell regimes or levels of the amount apart are proposals; squared error judges."""
    column = column_of(traces, action.value)
    usable = np.isfinite(column.values) & (True if column.known is None else column.known)
    sample = StepSample(traces, thinned(traces, usable, effort.steps, effort.seed))
    amounts = column.values[sample.rows].astype(float)
    levels = np.searchsorted(np.quantile(amounts, [1 / 3, 2 / 3]), amounts)
    inputs = _inputs(sample, question, levels)
    pool = CandidatePool(sample, vocabulary.present_tests(sample, inputs))
    terms = vocabulary.terms_of(sample, inputs)
    code = LinearCode(sample, amounts, [t for t in terms if not t.size_of], len(pool.predicates))
    judge = ListLearner(code, pool, terms, effort.size - 1, is_thorough=effort.is_thorough)
    labellings = [lambda: code.regimes(1 if len(code.settings) else 2), lambda: levels]
    best: Conjunctions = ()
    for labelling in labellings[: None if effort.is_thorough else 1]:
        if code.unexplained(best) < _SETTLED:
            break
        classes = ListCode(sample, labelling(), len(pool.predicates))
        proposer = replace(judge, code=classes, is_thorough=False)
        best = min(best, judge.finished(proposer.learn()), key=code.length)
    gives = tuple((formula,) for formula in code.formulas(best))
    return FittedList(action, _predicates(best), gives, sample, inputs, (*code.formulas(()),))


def _predicates(rules: Conjunctions) -> tuple[tuple[p.Predicate, ...], ...]:
    return tuple(map(in_telling_order, rules))


def _columns(rules: Conjunctions) -> set[str]:
    return set(columns_of(*(p.formula_of(test.predicate) for rule in rules for test in rule)))
