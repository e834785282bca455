"""The description length of a decision list, in nats: the classes under it, and the list itself.

Each rule codes its steps' classes with the Krichevsky-Trofimov estimator. Steps of one trace are
not independent, so the price of a test is multiplied by the design effect of Rao and Scott.
"""

import math
from functools import lru_cache, reduce

import numpy as np

from smtl.analysis.scores import Floats
from smtl.analysis.search.decision_lists.predicates import formula_of
from smtl.analysis.search.decision_lists.sample import StepSample, StepTest
from smtl.engine.kernels.decision_lists import insertion_lengths, list_length
from smtl.engine.layout import Bits
from smtl.semantics.domains import columns_of
from smtl.traces.columns import Indices

Conjunction = tuple[StepTest, ...]
Conjunctions = tuple[Conjunction, ...]  # the rules in order, without the last, which has no test

RULE_SIZE = 0.3
# However much data there is, a test must save this share of what the list leaves unexplained;
# or, where that is mostly noise, three times this share of what it explains.
_RELEVANCE = 0.004
_FEWEST_TRACES, _BLOCK = 10, 16  # fewer traces cannot show a design effect; stretches of steps can


class ListCode:
    """Measures lists against the class of each step of a sample; -1 leaves a step out."""

    def __init__(
        self, sample: StepSample, classes: Indices, candidates: int, caution: float = 1
    ) -> None:
        """`caution` is the power to which the design effect is taken."""
        self._caution = caution
        self.sample, self.classes = sample, classes
        self.kinds = int(classes.max()) + 1
        self.class_bits = sample.pack(classes == np.arange(self.kinds)[:, None])
        self.everywhere: Bits = np.bitwise_or.reduce(self.class_bits)
        self._prior = min(0.5, 2 / self.kinds)
        counts = np.arange(len(sample))
        self.by_count, self.by_size = (
            np.concatenate([[0], np.cumsum(np.log(counts + start))])
            for start in (self._prior, self._prior * self.kinds)
        )
        self._naming = math.log(max(candidates, 10)) + 2  # to pick a test, and to fit it
        self.design_effect = 1.0
        self.bits = lru_cache(4096)(self._bits)
        self._unexplained = self.regions(())[1]

    def _bits(self, rule: Conjunction) -> Bits:
        return reduce(np.bitwise_and, (test.bits for test in rule), self.everywhere)

    def regions(self, rules: Conjunctions) -> tuple[Bits, float]:
        """The steps at which each rule comes first, the last rule's too, and their code length."""
        rows = np.array([*map(self.bits, rules), self.everywhere])
        return rows, list_length(rows, self.class_bits, self.by_count, self.by_size)

    def data_length(self, rules: Conjunctions) -> float:
        """What the list leaves unexplained."""
        return self.regions(rules)[1]

    def price(self, data_length: float) -> float:
        """Of one threshold, beside a list that leaves so much."""
        at_stake = min(data_length, 3 * max(0, self._unexplained - data_length))
        return self._naming * self.design_effect + _RELEVANCE * at_stake

    def length(self, rules: Conjunctions) -> float:
        """What a search minimises."""
        left = self.data_length(rules)
        return left + self.price(left) * size_of_list(rules)

    def insertion_changes(self, taken: Indices, totals: Indices) -> Floats:
        """By place and candidate, what a new rule would add to `data_length`.

        `taken[r, k, t]` is how many of the `totals[r, k]` steps of rule r and class k it takes.
        """
        changes = np.zeros((len(taken), taken.shape[2]))
        work = np.zeros((self.kinds + 2, taken.shape[2]), np.int64)
        insertion_lengths(changes, taken, totals, self.by_count, self.by_size, work)
        return changes

    def counts(self, rules: Conjunctions) -> Indices:
        """By rule and class."""
        return self._counts_in(self.regions(rules)[0])

    def _counts_in(self, regions: Bits) -> Indices:
        cells = regions[:, None] & self.class_bits
        return np.bitwise_count(cells.view(np.uint64)).sum(axis=2, dtype=np.int64)

    def odds(self, rules: Conjunctions) -> Floats:
        """By rule, the probability of each class."""
        counts = self.counts(rules) + self._prior
        return counts / counts.sum(axis=1, keepdims=True)

    def step_lengths(self, rules: Conjunctions, rows: Indices) -> Floats:
        """By rule, what each of these steps would cost under it."""
        return -np.log(self.odds(rules))[:, self.classes[rows]]

    def errors(self, rules: Conjunctions, rows: Indices) -> Floats:
        """What the list misses at each of these steps, in one or more parts."""
        expected = self.odds(rules).T[:, first_fitting(self.sample, rules)[rows]]
        return (self.classes[rows] == np.arange(self.kinds)[:, None]) - expected

    def allow_for_dependence(self, rules: Conjunctions) -> None:
        """Sets the design effect: how much more the list's errors vary by trace than by step."""
        sample, used = self.sample, np.flatnonzero(self.classes >= 0)
        errors = self.errors(rules, used)
        is_few = len(sample.traces) < _FEWEST_TRACES
        wide = sample.rows * 3 * _FEWEST_TRACES // sample.traces.steps if is_few else sample.owners
        by_step = float((errors**2).sum()) + 1e-9
        by_unit = (
            sum(float((np.bincount(units[used], part) ** 2).sum()) for part in errors)
            for units in (wide, sample.rows // _BLOCK)
        )
        self.design_effect = (max(by_step, *by_unit) / by_step) ** self._caution


class MistakeCode(ListCode):
    """Charges for each step at which a list's choice is wrong, as well as for its odds.

    Odds lead a search well, since they move before any choice does. But a reader goes by the
    choices, so this code has the last word.
    """

    def __init__(self, code: ListCode, rules: Conjunctions) -> None:
        vars(self).update(vars(code))
        counts = code.counts(rules)
        right = (counts.max(axis=1).sum() + 1) / (counts.sum() + 2)
        self._mistake = 2 * max(1, math.log(right / (1 - right) * max(1, self.kinds - 1)))
        self._unexplained = self.data_length(())

    def data_length(self, rules: Conjunctions) -> float:
        regions, length = self.regions(rules)
        counts = self._counts_in(regions)
        mistakes = counts.sum() - counts.max(axis=1).sum()
        return float(length + self._mistake * mistakes)

    def step_lengths(self, rules: Conjunctions, rows: Indices) -> Floats:
        is_wrong = self.counts(rules).argmax(axis=1)[:, None] != self.classes[rows]
        return super().step_lengths(rules, rows) + self._mistake * is_wrong

    def insertion_changes(self, taken: Indices, totals: Indices) -> Floats:
        lost = totals.max(axis=1)[:, None] - (totals[..., None] - taken).max(axis=1)
        mistakes = lost[::-1].cumsum(axis=0) - taken[::-1].cumsum(axis=0).max(axis=1)
        odds = super().insertion_changes(taken, totals)
        return odds + self._mistake * mistakes[::-1]


def size_of_list(rules: Conjunctions) -> float:
    """In units of one threshold."""
    sums = [test.total for rule in rules for test in rule if test.total]
    again = sum(size for _, size in sums) - sum(size for _, size in set(sums)) if sums else 0
    return sum([test.size for rule in rules for test in rule]) + RULE_SIZE * len(rules) - again


def first_fitting(sample: StepSample, rules: Conjunctions) -> Indices:
    """For each step of the sample, the place of the first rule that fits, or one past the last."""
    first = np.full(len(sample), len(rules))
    for place, rule in reversed(list(enumerate(rules))):
        first[sample.unpack(reduce(np.bitwise_and, (test.bits for test in rule)))] = place
    return first


def columns_read(rules: Conjunctions) -> set[str]:
    """By any test of a list."""
    return set(columns_of(*(formula_of(test.predicate) for rule in rules for test in rule)))


def with_rule(rules: Conjunctions, place: int, rule: Conjunction) -> Conjunctions:
    """The list with another rule in this place, or with none for an empty one."""
    return (*rules[:place], *([rule] if rule else []), *rules[place + 1 :])
