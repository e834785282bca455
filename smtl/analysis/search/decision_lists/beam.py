"""Finds the rule to add to a list, and its place, by beam search over a pool of tests."""

from collections.abc import Iterable, Iterator

import numpy as np

from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.coding import (
    RULE_SIZE,
    Conjunction,
    Conjunctions,
    ListCode,
)
from smtl.analysis.search.decision_lists.sample import StepSample
from smtl.engine.kernels.decision_lists import count_tests
from smtl.engine.layout import Bits

_WIDTH = 5
_MOSTLY_KNOWN = 0.9  # then a test's negation is counted as its complement, which is near enough

Insertion = tuple[float, int, Conjunction]  # the change in length, the place, and the rule


class CandidatePool:
    """Tests as bit rows. Each stands for its negation too."""

    def __init__(self, sample: StepSample, predicates: Iterable[p.Predicate] = ()) -> None:
        self.sample = sample
        self.predicates: list[p.Predicate] = []
        self.words: Bits = np.zeros((-(-len(sample) // 64), 0), np.int64)
        self.sizes = np.zeros((2, 0))  # of each test, and of its complement
        self.sums = np.zeros(0, np.int64)  # the hash of each one's weighted sum, or 0
        self.add(predicates)

    def add(self, predicates: Iterable[p.Predicate]) -> None:
        """Those that hold nowhere are left out."""
        rows, sizes, sums = [], [], []
        for given in predicates:
            known = self.sample.truth(given)[1]
            is_patchy = known is not None and known.mean() < _MOSTLY_KNOWN
            for predicate in (given, p.negated(given))[: 1 + is_patchy]:
                if (test := self.sample.test(predicate)).bits.any():
                    self.predicates.append(predicate)
                    rows.append(test.bits)
                    sums.append(test.total[0] if test.total else 0)
                    sizes.append((test.size, np.inf if is_patchy else test.size + 0.01))
        if rows:
            self.sums = np.concatenate([self.sums, sums])
            self.words = np.ascontiguousarray(np.hstack([self.words, np.array(rows).T]))
            self.sizes = np.hstack([self.sizes, np.array(sizes).T])

    def counts(self, cells: Bits, within: Bits) -> np.ndarray:
        """By cell, the steps `within` at which each test holds, and then each complement."""
        true = np.zeros((len(cells), len(self.predicates)), np.int64)
        count_tests(true, cells, within, self.words)
        every = np.bitwise_count((cells & within).view(np.uint64)).sum(axis=1, dtype=np.int64)
        return np.hstack([true, every[:, None] - true])

    def best(self, costs: np.ndarray, count: int) -> Iterator[tuple[int, p.Predicate]]:
        """The cheapest tests, by their places in `counts`; one for each side of each quantity."""
        seen: set[object] = set()
        for place in np.argsort(costs, kind="stable")[: 12 * count].tolist():
            is_complement, index = divmod(place, len(self.predicates))
            test = self.predicates[index]
            family = (test.quantity, len(test.cuts)) if isinstance(test, p.Intervals) else test
            if (family, is_complement) not in seen and costs[place] < np.inf:
                seen.add((family, is_complement))
                yield place, p.negated(test) if is_complement else test
                if len(seen) == count:
                    return


def insertions(
    code: ListCode, pool: CandidatePool, rules: Conjunctions, depth: int, shunned: int | None = None
) -> list[Insertion]:
    """The best rule of each number of tests, up to `depth`.

    With `shunned`, only a rule in which that class is rarer than elsewhere.
    """
    regions, left = code.regions(rules)
    cells = (regions[:, None] & code.class_bits).reshape(-1, regions.shape[1])
    totals, price = code.counts(rules), code.price(left)
    paid = dict(test.total for rule in rules for test in rule if test.total)
    sizes = (pool.sizes - sum(size * (pool.sums == key) for key, size in paid.items())).ravel()

    def extended(prefix: Conjunction) -> Iterator[Insertion]:
        taken = pool.counts(cells, code.bits(prefix)).reshape(len(regions), code.kinds, -1)
        changes = code.insertion_changes(taken, totals)
        size = RULE_SIZE + sum(test.size for test in prefix)
        costs = changes.min(axis=0) + price * (size + sizes)
        if shunned is not None:
            share = totals[:, shunned].sum() / totals.sum()
            costs[taken[:, shunned].sum(axis=0) >= share * taken.sum(axis=(0, 1))] = np.inf
        for index, predicate in pool.best(costs, _WIDTH):
            rule = (*prefix, pool.sample.test(predicate))
            if (code.bits(rule) != code.bits(prefix)).any():
                yield float(costs[index]), int(changes[:, index].argmin()), rule

    found: list[Insertion] = []
    beam: list[Conjunction] = [()]
    for _ in range(depth if pool.predicates else 0):
        options = sorted((each for rule in beam for each in extended(rule)), key=lambda o: o[0])
        distinct = {code.bits(rule).tobytes(): rule for _, _, rule in reversed(options)}
        beam = [rule for _, _, rule in options if rule in distinct.values()][:_WIDTH]
        found += options[:1]
    return found
