"""Lets a list read the past, where that earns its place.

The past also shows what the agent did, and so mimics a present that a short list knows only
roughly. And "it goes on as it was" explains nothing, however often it is right.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists import vocabulary
from smtl.analysis.search.decision_lists.black_box import BoxInputs, asked_steps, boosted_odds
from smtl.analysis.search.decision_lists.coding import Conjunctions, columns_read, first_fitting
from smtl.analysis.search.decision_lists.learner import ListLearner, in_telling_order
from smtl.analysis.search.decision_lists.pool import CandidatePool
from smtl.analysis.search.decision_lists.sample import StepSample
from smtl.analysis.search.rules.actions import Action, Amount, last_actions
from smtl.analysis.search.rules.question import Question
from smtl.analysis.thresholds import Numbers
from smtl.engine.rows import column_of
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask

# Memory must save this much of the code length that the list without it leaves. Where most of that
# is noise it cannot, so mending this much of the mistakes will do.
_SAVING, _MENDING = 0.2, 0.08
_MOST = 0.8  # of the list's mistakes; if the present mends so many, memory is not tried
_NEARLY_ALL = 0.99
_COMMON = 0.05  # of the steps, for a choice to be looked at alone
_PARROTED = 0.1  # a gain at the steps that only go on with a choice
_MEDIAN = np.array([0.5])


@dataclass(frozen=True, eq=False)
class MemorySearch:
    """Goes on from `plain`, the list that `learner` found on the present alone.

    The classes of an amount are its regimes.
    """

    learner: ListLearner
    plain: Conjunctions
    action: Action
    inputs: vocabulary.Inputs
    question: Question

    def best(self) -> Conjunctions:
        """A list with memory, or else `plain`."""
        code, learner = self.learner.code, self.learner
        left, design_effect = code.data_length(self.plain), code.design_effect
        # What a full list leaves is mostly down to its brevity, so only a large saving counts.
        is_full = len(self.plain) >= learner.most_rules - 1
        share = _SAVING / 2 if is_full else _MENDING / 3
        least = max(3 * code.price(left), share * left * self._has_state)
        world = self._tests_of_the_world() if left > least else []
        for past in ([*world, *self._tests_of_itself()], world) if left > least else ():
            pool = CandidatePool(code.sample, [*learner.pool.predicates, *past])
            learner = replace(learner, pool=pool, is_thorough=False)
            code.design_effect = 1  # what memory would explain looks like dependence without it
            if (gain := learner.gain_in_reach(self.plain)) < least:
                break
            if is_full and self._present_suffices:
                break
            rules = learner.draft(self.plain, *[()] * (gain > _SAVING / 2 * left))
            if rates := self._changes_read(rules):  # as a controller's derivative term does
                rules = replace(learner, terms=[*learner.terms, *rates]).draft(rules)
            saving = left - code.data_length(rules)
            margin = 0 if saving >= (_SAVING * left if self._has_state else least) else _MENDING
            if margin and not _is_better(self._is_right(rules), self._is_right(self.plain), margin):
                break
            if not self._parrots(rules):
                if self._beats_the_present(rules, margin):
                    return replace(self.learner, pool=pool).draft(rules)
                break
        code.design_effect = design_effect
        return self.plain

    @cached_property
    def _codes(self) -> Indices:
        traces = self.learner.code.sample.traces
        if isinstance(self.action, Amount):
            return column_of(traces, self.action.value).known_steps() - 1
        return self.action.codes(traces)

    @cached_property
    def _changing(self) -> vocabulary.Inputs:
        return vocabulary.changing(self.learner.code.sample, self.inputs)

    @property
    def _has_state(self) -> bool:
        """A chat has none."""
        return bool(self._changing)

    def _tests_of_the_world(self) -> list[p.Predicate]:
        sample = self.learner.code.sample
        signs = [*_signs(sample, self.question.earlier, _MEDIAN), *self._signs_between_actions()]
        cues = vocabulary.cue_tests(list(dict.fromkeys(signs)))
        running = vocabulary.running_tests(sample, self._changing, self.learner.code.classes)
        return [*vocabulary.past_tests(sample, self._changing), *running, *cues]

    def _signs_between_actions(self) -> list[p.Predicate]:
        """A message or a tool's reply has a step of its own, and shows nothing at the action's."""
        traces, question = self.learner.code.sample.traces, self.question
        rows = np.setdiff1d(np.flatnonzero(self._codes < 0), traces.offsets[1:] - 1)
        read = {reading.value for reading in self.inputs.readings}
        values = [each for each in (*question.present, *question.earlier) if each not in read]
        between = StepSample(traces, rows)
        signs = _signs(between, values, vocabulary.FEW_QUANTILES) if len(rows) else []
        return [sign for sign in signs if sign not in self.inputs.atoms]

    def _tests_of_itself(self) -> list[p.Predicate]:
        """Among messages and other steps with no action, the last is the latest that is known."""
        if isinstance(action := self.action, Amount):
            return []
        own = [p.Flag(action.formula(choice)) for choice in action.choices]
        counted = vocabulary.tallies(self.learner.code.sample, own[::-1], or_now=False)
        if (self._codes < 0).sum() <= 2 * len(self.learner.code.sample.traces):
            return [*vocabulary.cue_tests(own), *counted]
        latest = replace(action, values=tuple(n.Call("last", (value,)) for value in action.values))
        lasts = [p.Ago(p.Flag(latest.formula(choice)), 1) for choice in action.choices]
        return [*lasts, *(p.Lately(test, None) for test in own), *counted]

    def _changes_read(self, rules: Conjunctions) -> list[p.Observable]:
        tests = (test.predicate for rule in rules for test in rule)
        read = {test.quantity for test in tests if isinstance(test, p.Intervals)}
        return [change for change in vocabulary.changes_of(self._changing) if change in read]

    def _is_right(self, rules: Conjunctions) -> Mask:
        code = self.learner.code
        guesses = code.counts(rules).argmax(axis=1)[first_fitting(code.sample, rules)]
        return (guesses == code.classes) | (code.classes < 0)

    def _parrots(self, rules: Conjunctions) -> bool:
        """Whether it follows a choice along by its own last action, yet cannot tell it coming.

        Each time the agent takes a choice up counts for as many steps as it then keeps to it.
        """
        is_of_the_world = columns_read(rules).isdisjoint(columns_of(*self.action.values))
        if is_of_the_world or isinstance(self.action, Amount):
            return False
        sample, classes = self.learner.code.sample, self.learner.code.classes
        acts = np.flatnonzero(self._codes >= 0)
        lasts = last_actions(sample.traces, self._codes >= 0)
        last = lasts[acts]
        starts = np.flatnonzero((last < 0) | (self._codes[last] != self._codes[acts]))
        runs = np.zeros(sample.traces.steps)
        runs[acts[starts]] = np.diff(starts, append=len(acts))
        runs = runs[sample.rows]
        goes_on = runs == 0
        right, plainly = self._is_right(rules), self._is_right(self.plain)
        if not self._has_state:
            return bool(right[~goes_on].sum() <= plainly[~goes_on].sum())
        changes = ~goes_on & (lasts[sample.rows] >= 0)
        if right[changes].sum() < min(changes.sum() / 2, plainly[changes].sum()):
            return True
        common = np.flatnonzero(np.bincount(classes) >= _COMMON * len(classes))
        return any(
            runs[own & right].sum() < runs[own].sum() / 2
            and right[own & goes_on].sum() > plainly[own & goes_on].sum() + _PARROTED * own.sum()
            for own in classes == common[:, None]
        )

    @cached_property
    def _box(self) -> tuple[Mask, Mask] | None:
        """Some steps, and at which of them a black box with no memory is right."""
        sample, classes = self.learner.code.sample, self.learner.code.classes
        asked = asked_steps(sample) & (classes >= 0)
        taught = ~asked & (classes >= 0)
        if not (asked.any() and taught.any() and self._has_state):
            return None
        table = BoxInputs(self.inputs, list(map(in_telling_order, self.plain))).table(sample)
        guesses = boosted_odds(table[taught], classes[taught], table[asked]).argmax(axis=1)
        return asked, guesses == classes[asked]

    @property
    def _present_suffices(self) -> bool:
        return bool(
            self._box and _is_better(self._box[1], self._is_right(self.plain)[self._box[0]], _MOST)
        )

    def _beats_the_present(self, rules: Conjunctions, margin: float) -> bool:
        """If the black box is right as often, the agent needs no memory.

        What only mimics the present is never exact, so then the box is not needed.
        """
        if _is_better(self._is_right(rules), self._is_right(self.plain), _NEARLY_ALL):
            return True
        return not self._box or _is_better(
            self._is_right(rules)[self._box[0]], self._box[1], margin
        )


def _signs(sample: StepSample, values: Sequence[n.Expr], quantiles: Numbers) -> list[p.Predicate]:
    """Their flags and labels, and thresholds on their numbers."""
    inputs = vocabulary.inputs_of(sample, values, with_missing=False)
    cuts = (vocabulary.thresholds_on(sample, each, quantiles) for each in inputs.readings)
    return [*inputs.atoms, *chain.from_iterable(cuts)]


def _is_better(right: Mask, rival: Mask, margin: float) -> bool:
    """Whether it makes fewer mistakes, by more than this share."""
    return bool((~right).sum() < (1 - margin) * (~rival).sum())
