"""The tests that a search may choose from, numbered and packed for the kernels."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from smtl.analysis.scores import Floats
from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.sample import StepSample, StepTest
from smtl.engine.kernels.decision_lists import BLOCK, count_tests
from smtl.engine.kernels.vectors import WORDS
from smtl.engine.layout import Bits, vectors
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices

_MOSTLY_KNOWN = 0.9  # then a test's negation is counted as its complement, which is near enough
_COMPLEMENT_SIZE = 0.01
_PLAIN_SIZE, _MOST_OPENERS = 1.15, 24  # a threshold is plain, and so is a flag a step ago


class CandidatePool:
    """Tests as bit rows. Each has an even number, and the next number stands for its negation.

    The numbers 0 and 1 are kept for no test, and no rule.
    """

    def __init__(self, sample: StepSample, predicates: Iterable[p.Predicate] = ()) -> None:
        self.sample = sample
        self.words: Bits = _widened(np.full((-(-len(sample) // 64), 1), -1), 1)
        self.sizes = np.zeros((2, 2))  # by number: without any weighted sum, and of that sum
        self.sums = np.zeros(2, np.int64)  # by number: which weighted sum it cuts, or 0
        self._tests: list[StepTest] = []
        self._numbers: dict[StepTest, int] = {}
        self._sum_numbers: dict[int, int] = {0: 0}
        self.add(predicates)

    def __len__(self) -> int:
        return len(self._tests)

    @property
    def predicates(self) -> list[p.Predicate]:
        """Without their negations."""
        return [test.predicate for test in self._tests]

    @cached_property
    def whole_numbers(self) -> list[p.Observable]:
        """Those that its first tests cut: columns, and the step's."""
        cut = (test.quantity for test in self.predicates if isinstance(test, p.Intervals))
        readings = dict.fromkeys(each for each in cut if isinstance(each, p.Observable))
        return [
            each
            for each in readings
            if each.is_whole and (not each.surcharge or each == p.STEP_NUMBER)
        ]

    @cached_property
    def openers(self) -> list[int]:
        """The numbers of the plain tests that part the steps most evenly, one for each column."""
        shares = np.bitwise_count(self.words.view(np.uint64)).sum(axis=0) / len(self.sample)
        evenest: dict[int, int] = {}
        for index in np.argsort(np.abs(shares[1 : len(self) + 1] - 0.5), kind="stable").tolist():
            if (test := self._tests[index]).size < _PLAIN_SIZE:
                evenest.setdefault(test.family, 2 * index + 2)
        return list(evenest.values())[:_MOST_OPENERS]

    def add(self, predicates: Iterable[p.Predicate]) -> None:
        """Those that hold nowhere are left out."""
        tests = []
        for test in map(self.sample.test, predicates):
            tests.append(test)
            if test.known < _MOSTLY_KNOWN:
                tests.append(self.sample.test(p.negated(test.predicate)))
        self._add(test for test in tests if np.count_nonzero(test.bits))

    def has_sum(self, total: p.WeightedSum) -> bool:
        """Whether any test cuts it."""
        return hash(total) in self._sum_numbers

    def number(self, test: StepTest) -> int:
        """One that is not in the pool joins it."""
        if test not in self._numbers:
            self._add([test])
        return self._numbers[test]

    def test(self, number: int) -> StepTest:
        """The test with this number."""
        test = self._tests[number // 2 - 1]
        if number % 2:
            self._numbers.setdefault(test := self.sample.opposite(test), number)
        return test

    def counts(self, cells: Bits, within: Bits) -> Indices:
        """By cell and number, the steps `within` at which a test holds."""
        true = np.zeros((len(cells), len(self) + 1), np.int64)
        count_tests(true, cells, within, self.words)
        return np.stack([true, true[:, :1] - true], axis=2).reshape(len(cells), -1)

    def prices(self) -> Floats:
        """By number, in units of one threshold."""
        return self.sizes.sum(axis=0)

    def best(self, costs: Floats, count: int) -> Iterator[int]:
        """The numbers of the cheapest tests; one for each side of each quantity."""
        seen: set[tuple[int, int]] = set()
        rank = min(12 * count, len(costs) - 1)
        cheap = 2 + (costs[2:] <= np.partition(costs, rank)[rank]).nonzero()[0]
        for number in cheap[costs[cheap].argsort(kind="stable")[: 12 * count]].tolist():
            if (side := (self._tests[number // 2 - 1].family, number % 2)) not in seen:
                if costs[number] == np.inf or len(seen) == count:
                    return
                seen.add(side)
                yield number

    def _add(self, tests: Iterable[StepTest]) -> None:
        if not (new := [test for test in dict.fromkeys(tests) if test not in self._numbers]):
            return
        sizes, sums, first = [], [], len(self) + 1
        for test in new:
            self._tests.append(test)
            self._numbers[test] = 2 * len(self)
            key, shared = test.total or (0, 0)
            own = test.size - shared
            sizes += [(own, shared), (own + _complement_size(test), shared)]
            sums += [self._sum_numbers.setdefault(key, len(self._sum_numbers))] * 2
        if len(self) >= self.words.shape[1]:
            self.words = _widened(self.words, len(self) + BLOCK)
        self.words[:, first : len(self) + 1] = np.array([test.bits for test in new]).T
        self.sizes = np.hstack([self.sizes, np.array(sizes).T])
        self.sums = np.concatenate([self.sums, sums])


def _widened(words: Bits, count: int) -> Bits:
    """With room for so many tests, in whole blocks."""
    width = count + -count % BLOCK
    wider = vectors(len(words) * width // WORDS, zeroed=True).reshape(-1, width)
    wider[:, : words.shape[1]] = words
    return wider


def _complement_size(test: StepTest) -> float:
    """Beyond its own. "Neither flag" would only pack a further test into a rule."""
    is_either = isinstance(test.predicate, p.Flag) and isinstance(test.predicate.formula, n.Or)
    return np.inf if is_either or test.known < _MOSTLY_KNOWN else _COMPLEMENT_SIZE
