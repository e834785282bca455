"""The local search for a decision list: insert a rule, refit, simplify, and try each rule anew."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.beam import CandidatePool, insertions
from smtl.analysis.search.decision_lists.coding import (
    Conjunction,
    Conjunctions,
    ListCode,
    MistakeCode,
    with_rule,
)
from smtl.analysis.search.decision_lists.refitting import (
    Stakes,
    rebuilt,
    refitted,
    rounded,
    weighted_sums,
)
from smtl.analysis.search.decision_lists.vocabulary import thresholds_on
from smtl.traces.columns import Indices

_NOTICEABLE = 0.01  # nats; less is rounding error, and could make a search go round in circles
_CONFUSIONS = 2
_ROUNDS = 3  # of refitting, whose gains fall off quickly


@dataclass
class ListLearner:
    """`terms` may enter weighted sums. The sums that it finds are added to the pool."""

    code: ListCode
    pool: CandidatePool
    terms: Sequence[p.Observable]
    most_rules: int  # besides the last
    most_tests: int = 3
    shunned: int | None = None  # a class that is left to the last rule
    is_thorough: bool = True
    tried: set[object] = field(default_factory=set)  # copies of a learner share it

    def learn(self, *starts: Conjunctions) -> Conjunctions:
        """The shortest description that it can find, with round numbers.

        A greedy first rule for the commonest class can spoil a list, so a second one is grown
        that leaves that class to the end, as RIPPER does. `starts` are further lists to go on from.
        """
        usual = int(self.code.counts(())[0].argmax())
        options = [self._grown(start) for start in ((), *starts)]
        if self.shunned is None and len(options[0]) > 1 and self.is_thorough:
            self.shunned = usual
            covering, self.shunned = self._grown(()), None
            options.append(self._grown(covering))
        self.code.allow_for_dependence(self._best(options))
        rules = self._best(options)
        return self.finished(self._revised(rules) if self.is_thorough else rules)

    def sharpened(self, rules: Conjunctions) -> Conjunctions:
        """A list that was learned for its odds, revised to make fewer mistakes."""
        strict = replace(self, code=MistakeCode(self.code, rules))
        return strict.finished(strict._revised(rules)) if rules else rules

    def _revised(self, rules: Conjunctions) -> Conjunctions:
        """Fits each test anew, and offers each rule's place to the best that can be found."""
        for _ in range(_ROUNDS - 1) if rules else ():
            before = self.code.length(rules)
            for place in range(len(rules)):
                rules = self._with_sums(rules, place)
            rules = self._polished(rules)
            for place in reversed(range(len(rules))) if len(rules) > 1 else ():
                rules = self._best([rules, self._added_to(with_rule(rules, place, ()), False)])
            rules = self._grown(rules)
            if self.code.length(rules) > 0.99 * before:
                break
        return rules

    def finished(self, rules: Conjunctions) -> Conjunctions:
        """A list, refitted and rounded, without what does not pay under this code."""
        self.code.allow_for_dependence(rules)
        rules = self._refitted(self._polished(rules), lambda s, t: [rounded(s, t)], forced=True)
        return self._simplified(rules)

    def _best(self, options: Iterable[Conjunctions]) -> Conjunctions:
        """The first, unless another is noticeably shorter."""
        first, *others = options
        best = min(others, key=self.code.length, default=first)
        return best if self.code.length(best) < self.code.length(first) - _NOTICEABLE else first

    def _grown(self, rules: Conjunctions) -> Conjunctions:
        for _ in range(self.most_rules + 2):
            self.code.allow_for_dependence(rules)
            self._propose_sums(rules)
            if (longer := self._best([rules, self._added_to(rules, True)])) is rules:
                break
            rules = longer
        return rules

    def _added_to(self, rules: Conjunctions, with_sums: bool) -> Conjunctions:
        found = insertions(self.code, self.pool, rules, self.most_tests, self.shunned)
        if not found:
            return rules
        options = []
        best = min(found, key=lambda each: each[0])
        # One threshold may become a sum that does better than any box.
        for _, place, rule in dict.fromkeys([best, found[0]][: 1 + with_sums]):
            longer = self._refitted((*rules[:place], rule, *rules[place:]), _quickly, [place])
            options.append(self._with_sums(longer, place) if with_sums else longer)
        rules = self._polished(self._best(options))
        if len(rules) > self.most_rules:
            rules = self._polished(self._best(with_rule(rules, i, ()) for i in range(len(rules))))
        return rules

    def _with_sums(self, rules: Conjunctions, place: int) -> Conjunctions:
        def alternatives(stakes: Stakes, test: p.Predicate) -> list[p.Predicate]:
            is_new = self._is_new(test, type(self.code), round(4 * math.log(1 + len(stakes.rows))))
            return rebuilt(stakes, test, self.terms) if is_new else []

        rules = self._refitted(rules, alternatives, [place])
        self._pool_sums(test.predicate for test in rules[place])
        return rules

    def _propose_sums(self, rules: Conjunctions) -> None:
        """Pools the sums that part a rule's commonest class from those it most confuses with it."""
        code, counts = self.code, self.code.counts(rules)
        regions, left = code.regions(rules)
        usual = counts.argmax(axis=1)
        counts[np.arange(len(counts)), usual] = 0
        for cell in np.argsort(-counts, axis=None)[:_CONFUSIONS].tolist():
            place, other = divmod(cell, code.kinds)
            pair = code.class_bits[usual[place]] | code.class_bits[other]
            rows = np.flatnonzero(code.sample.unpack(regions[place] & pair))
            is_worthwhile = counts[place, other] > max(code.price(left), counts.max() / 4)
            if is_worthwhile and self._is_new(usual[place], other, round(3 * math.log(len(rows)))):
                gains = np.where(code.classes[rows] == other, 1.0, -1.0)
                self._pool_sums(weighted_sums(Stakes(code.sample, rows, gains, 0), self.terms))

    def _pool_sums(self, tests: Iterable[p.Predicate]) -> None:
        for test in tests:
            if (total := p.sum_in(test)) and hash(total) not in self.pool.sums:
                self.pool.add([test, *thresholds_on(self.code.sample, total)])

    def _is_new(self, *attempt: object) -> bool:
        """Fitting a sum is dear, so it is not done twice on about as many steps."""
        attempt += (len(self.terms),)
        is_new = attempt not in self.tried
        self.tried.add(attempt)
        return is_new

    def _polished(self, rules: Conjunctions) -> Conjunctions:
        for _ in range(_ROUNDS):
            simpler = self._simplified(rules)
            rules = self._refitted(simpler, _quickly)
            if self.code.length(rules) > self.code.length(simpler) - 1:
                break
        return self._simplified(rules)

    def _refitted(
        self,
        rules: Conjunctions,
        refit: Callable[[Stakes, p.Predicate], Sequence[p.Predicate]],
        places: Iterable[int] | None = None,
        forced: bool = False,
    ) -> Conjunctions:
        for place in range(len(rules)) if places is None else places:
            for index, test in enumerate(rules[place]):
                if isinstance(test.predicate, p.Flag):
                    continue
                rule, stakes = rules[place], Stakes.of(self.code, rules, place, index)
                options = [
                    with_rule(rules, place, (*rule[:index], new, *rule[index + 1 :]))
                    for new in map(self.code.sample.test, refit(stakes, test.predicate))
                ]
                rules = options[0] if forced else self._best([rules, *options])
        return rules

    def _simplified(self, rules: Conjunctions) -> Conjunctions:
        while (better := self._best([rules, *self._neighbours(rules)])) is not rules:
            rules = better
        return rules

    def _neighbours(self, rules: Conjunctions) -> Iterator[Conjunctions]:
        """The lists that drop a rule or a test, negate a test, or move a rule."""
        for place, rule in enumerate(rules):
            others = with_rule(rules, place, ())
            yield others
            yield from ((*others[:i], rule, *others[i:]) for i in range(len(rules)) if i != place)
            for index, test in enumerate(rule):
                rest = rule[:index] + rule[index + 1 :]
                yield with_rule(rules, place, rest)
                if self.shunned is None:
                    opposite = (*rest, self.code.sample.test(p.negated(test.predicate)))
                    yield from ((*others[:i], opposite, *others[i:]) for i in {place, len(others)})


def best_region(
    pool: CandidatePool, marks: Indices, most_tests: int = 4, caution: float = 1
) -> tuple[p.Predicate, ...]:
    """The one conjunction that best picks out the steps marked 1 from those marked 0, if any."""
    code = ListCode(pool.sample, marks, len(pool.predicates), caution)
    rules = ListLearner(code, pool, (), 1, most_tests, shunned=0).learn()
    return in_telling_order(rules[0]) if rules else ()


def in_telling_order(rule: Conjunction) -> tuple[p.Predicate, ...]:
    """The past comes first, as one would tell it, and two bounds on one quantity are a range."""
    tests = sorted((test.predicate for test in rule), key=lambda t: not p.has_memory(t))
    for first, second in combinations(tests, 2):
        if (both := p.between(first, second)) and first in tests and second in tests:
            tests = [both if test == first else test for test in tests if test != second]
    return tuple(tests)


def _quickly(stakes: Stakes, test: p.Predicate) -> list[p.Predicate]:
    return [refitted(stakes, test)]
