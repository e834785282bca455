"""The description length of a decision list, in nats: the classes under it, and the list itself.

Each rule codes its steps' classes with the Krichevsky-Trofimov estimator. Steps of one trace are
not independent, so the price of a test is multiplied by the design effect of Rao and Scott.
"""

import math
from collections.abc import Iterable, Iterator
from copy import copy
from functools import cached_property, lru_cache, reduce

import numpy as np

from smtl.analysis.scores import Floats
from smtl.analysis.search.decision_lists.sample import StepSample, StepTest
from smtl.analysis.search.decision_lists.sizes import RULE_SIZE
from smtl.engine.kernels.decision_lists import NAT
from smtl.engine.layout import Bits
from smtl.traces.columns import Indices

Conjunction = tuple[StepTest, ...]
Conjunctions = tuple[Conjunction, ...]  # the rules in order, without the last, which has no test

# However much data there is, a test must save this share of what the list leaves unexplained;
# or, where that is mostly noise, three times this share of what it explains. Where mistakes are
# charged for, it must save twice as much.
_RELEVANCE = 0.004
_NOTICEABLE = 0.01  # nats; less is rounding error, and could make a search go round in circles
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
        starts = np.array([[self._prior], [self._prior * self.kinds]])
        # By number of steps: what one class's take off a rule's length, and what all add to it.
        self.lengths = np.pad(np.log(np.arange(len(sample)) + starts).cumsum(1), ((0, 0), (1, 0)))
        self._naming = math.log(max(candidates, 10)) + 2  # to pick a test, and to fit it
        self.design_effect = 1.0
        self.mistake = 0.0  # the charge for each step at which a list's choice is wrong
        self.bits = lru_cache(4096)(self._bits)
        self.regions = lru_cache(256)(self._regions)
        self.counts = lru_cache(4096)(self._counts)
        self._odds_and_mistakes = lru_cache(4096)(self._length_and_mistakes)
        self._design_effect = lru_cache(16)(self._design_effect_of)
        self._unexplained = ListCode.data_length(self, ())

    @cached_property
    def whole_lengths(self) -> Indices:
        """`lengths`, in the kernel's unit."""
        return np.rint(self.lengths * NAT).astype(np.int64)

    @cached_property
    def spans(self) -> Indices:
        """For each class, the first word that has any of its steps, and one past the last."""
        has_any = self.class_bits != 0
        ends = has_any.shape[1] - has_any[:, ::-1].argmax(axis=1)
        return np.column_stack([has_any.argmax(axis=1), ends * has_any.any(axis=1)])

    def minding_mistakes(self, rules: Conjunctions) -> "ListCode":
        """The same code with a charge for each wrong choice, by how rare they are in this list.

        Odds lead a search well, since they move before any choice does. But a reader goes by the
        choices, so that code has the last word.
        """
        strict, counts = copy(self), self.counts(rules)
        right = (counts.max(axis=1).sum() + 1) / (counts.sum() + 2)
        strict.mistake = 2 * max(1, math.log(right / (1 - right) * max(1, self.kinds - 1)))
        strict._unexplained = strict.data_length(())
        return strict

    def _bits(self, rule: Conjunction) -> Bits:
        return reduce(np.bitwise_and, (test.bits for test in rule), self.everywhere)

    def _regions(self, rules: Conjunctions) -> Bits:
        """The steps at which each rule comes first, the last rule's too."""
        rows = np.array([*map(self.bits, rules), self.everywhere])
        rows[1:] &= ~np.bitwise_or.accumulate(rows[:-1])
        return rows

    def _counts(self, rules: Conjunctions) -> Indices:
        """By rule and class."""
        cells = self.regions(rules)[:, None] & self.class_bits
        return np.bitwise_count(cells.view(np.uint64)).sum(axis=2, dtype=np.int64)

    def right(self, rules: Conjunctions) -> int:
        """The steps at which a list's choice is the agent's."""
        return int(self.counts(rules).max(axis=1).sum())

    def data_length(self, rules: Conjunctions) -> float:
        """What the list leaves unexplained."""
        odds, mistakes = self._odds_and_mistakes(rules)
        return odds + self.mistake * mistakes

    def _length_and_mistakes(self, rules: Conjunctions) -> tuple[float, int]:
        by_rule, (savings, lengths) = self.counts(rules).tolist(), self.lengths
        odds = sum(lengths.item(sum(own)) - sum(map(savings.item, own)) for own in by_rule)
        return odds, sum(sum(own) - max(own) for own in by_rule)

    def price(self, data_length: float) -> float:
        """Of one threshold, beside a list that leaves so much."""
        at_stake = min(data_length, 3 * max(0, self._unexplained - data_length))
        return (
            self._naming * self.design_effect + _RELEVANCE * (2 if self.mistake else 1) * at_stake
        )

    def length(self, rules: Conjunctions) -> float:
        """What a search minimises."""
        left = self.data_length(rules)
        return left + self.price(left) * size_of_list(rules)

    def price_beside(self, rules: Conjunctions) -> float:
        """Of one threshold, beside this list."""
        return self.price(self.data_length(rules))

    def best(self, options: Iterable[Conjunctions]) -> Conjunctions:
        """The first, unless another is noticeably shorter."""
        first, *others = options
        best = min(others, key=self.length, default=first)
        return best if self.length(best) < self.length(first) - _NOTICEABLE else first

    def length_for_chance(self, rules: Conjunctions) -> float:
        """With tests at the least price that keeps chance out."""
        return self.data_length(rules) + self._naming * size_of_list(rules)

    def odds(self, rules: Conjunctions) -> Floats:
        """By rule, the probability of each class."""
        counts = self.counts(rules) + self._prior
        return counts / counts.sum(axis=1, keepdims=True)

    def savings(self, rules: Conjunctions, place: int, others: Indices, rows: Indices) -> Floats:
        """What each of these steps costs less under the rule at `place` than under its other."""
        odds = self.odds(rules)
        is_wrong = odds.argmax(axis=1)[:, None] != np.arange(self.kinds)
        lengths = self.mistake * is_wrong - np.log(odds)
        return (lengths - lengths[place]).take(others * self.kinds + self.classes.take(rows))

    def squared_errors(
        self, rules: Conjunctions, places: Indices, rows: Indices, groupings: Indices
    ) -> Iterator[float]:
        """Of what their rules miss at these steps: singly, then summed within each grouping."""
        odds, counts = self.odds(rules), self.counts(rules)
        yield float((counts * (1 - 2 * odds + (odds**2).sum(axis=1, keepdims=True))).sum())
        classes = self.classes.take(rows)
        for units in groupings:
            seen, fitting = tally(units, classes, self.kinds), tally(units, places, len(odds))
            yield float(((seen - fitting @ odds) ** 2).sum())

    def steps_in(self, regions: Bits, first: int = 0) -> tuple[Indices, Indices]:
        """For each step in some regions, the place of its region from `first` on, and its row."""
        parts = [steps.nonzero()[0] for steps in self.sample.unpack(regions)]
        places = np.arange(first, first + len(parts)).repeat([len(part) for part in parts])
        return places, np.concatenate(parts)

    def allow_for_dependence(self, rules: Conjunctions) -> None:
        """Sets the design effect: how much more the list's errors vary by trace than by step."""
        self.design_effect = self._design_effect(rules)

    def _design_effect_of(self, rules: Conjunctions) -> float:
        places, rows = self.steps_in(self.regions(rules))
        by_step, *by_unit = self.squared_errors(rules, places, rows, self._units.take(rows, axis=1))
        return max(1, max(by_unit) / (by_step + 1e-9)) ** self._caution

    @cached_property
    def _units(self) -> Indices:
        """Each step's trace, and its stretch."""
        sample = self.sample
        is_few = len(sample.traces) < _FEWEST_TRACES
        wide = sample.rows * 3 * _FEWEST_TRACES // sample.traces.steps if is_few else sample.owners
        return np.array([wide, sample.rows // _BLOCK])


def tally(units: Indices, codes: Indices, kinds: int) -> Indices:
    """By unit and code, the number of steps that have both."""
    counts = np.bincount(units * kinds + codes, minlength=(units.max(initial=0) + 1) * kinds)
    return counts.reshape(-1, kinds)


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
    return {name for rule in rules for test in rule for name in test.columns}


def with_rule(rules: Conjunctions, place: int, rule: Conjunction) -> Conjunctions:
    """The list with another rule in this place, or with none for an empty one."""
    return (*rules[:place], *([rule] if rule else []), *rules[place + 1 :])
