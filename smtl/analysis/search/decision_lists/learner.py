"""The local search for a decision list: insert a rule, fit its numbers, and anneal."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations

import numpy as np

from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.annealing import Annealer
from smtl.analysis.search.decision_lists.coding import (
    Conjunction,
    Conjunctions,
    ListCode,
    with_rule,
)
from smtl.analysis.search.decision_lists.confusions import confusions
from smtl.analysis.search.decision_lists.moves import Moves
from smtl.analysis.search.decision_lists.neighbours import mergers, shortenings, turned
from smtl.analysis.search.decision_lists.pool import CandidatePool
from smtl.analysis.search.decision_lists.refitting import (
    Stakes,
    plainer,
    rebuilt,
    refitted,
)
from smtl.analysis.search.decision_lists.rounding import rounded
from smtl.analysis.search.decision_lists.vocabulary import FEW_QUANTILES, thresholds_on
from smtl.traces.columns import Indices

_ROUNDS = 3  # of revising, whose gains fall off quickly
_HOPELESS = 0.75  # of a test's price; a rule that falls so far short is not worth fitting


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
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def draft(self, *starts: Conjunctions) -> Conjunctions:
        """The shortest description that it can find, which has yet to be `finished`.

        `starts` are lists to go on from, in place of the empty one.
        """
        options = [self._grown(start) for start in starts or [()]]
        self.code.allow_for_dependence(self.code.best(options))
        improved = self._revised if self.is_thorough else self._reordered
        return self._pruned(improved(self.code.best(options)))

    def gain_in_reach(self, rules: Conjunctions) -> float:
        """What one more rule of two tests would save, or else other tests for the rules it has."""
        found = Moves(self.code, self.pool, rules, (len(rules) + 1, 2)).insertions(is_wide=True)
        by_others = self.code.length(rules) - self.code.length(self._annealer.settled(rules, 1))
        return max([by_others, *(-change for change, *_ in found)])

    def sharpened(self, rules: Conjunctions) -> Conjunctions:
        """A list that was learned for its odds, revised to make fewer mistakes.

        Where two choices are as likely, chance alone saves mistakes. So each test must still tell
        something of the odds.
        """
        strict = replace(self, code=self.code.minding_mistakes(rules))
        sharp = strict.finished(strict._revised(rules) if len(rules) > 1 else rules)
        while sharp and self.code.length_for_chance(
            fewer := min(shortenings(sharp), key=self.code.length_for_chance)
        ) < self.code.length_for_chance(sharp):
            sharp = fewer
        return sharp

    def _revised(self, rules: Conjunctions) -> Conjunctions:
        """Anneals the list, fits its sums anew, and grows it if there is room."""
        for _ in range(_ROUNDS) if rules else ():
            before, rules = self.code.length(rules), self._reordered(rules)
            for place in range(len(rules)):
                rules = self._with_sums(rules, place, is_fresh=False)
            rules = self._grown(self._polished(rules))
            if self.code.length(rules) > 0.98 * before:
                break
        return rules

    def finished(self, rules: Conjunctions) -> Conjunctions:
        """A list, refitted and rounded, without what does not pay under this code."""
        sums: list[p.WeightedSum] = []

        def in_round_numbers(stakes: Stakes, test: p.Predicate) -> list[p.Predicate]:
            test = rounded(stakes, test, sums)
            if total := p.sum_in(test):
                sums.append(total)
            return [test]

        self.code.allow_for_dependence(rules)
        rules = self._refitted(self._pruned(rules), partial(plainer, terms=self.terms))
        return self._pruned(self._refitted(rules, in_round_numbers, forced=True))

    def _grown(self, rules: Conjunctions) -> Conjunctions:
        for _ in range(self.most_rules + 2):
            self.code.allow_for_dependence(rules)
            self._propose_tests(rules)
            if len(rules) == self.most_rules:
                break
            if (longer := self.code.best([rules, self._added_to(rules)])) is rules:
                break
            rules = longer
        return rules

    def _added_to(self, rules: Conjunctions) -> Conjunctions:
        found = (moves := self._annealer.moves(rules, len(rules) + 1)).insertions()
        if self.shunned is None and all(change >= 0 for change, *_ in found):
            found = moves.insertions(is_wide=True)
        if all(change > _HOPELESS * self.code.price_beside(rules) for change, *_ in found):
            return rules
        options = []
        # One threshold may become a sum that does better than any box.
        for _, place, rule in dict.fromkeys([min(found, key=lambda each: each[0]), found[0]]):
            longer = self._refitted((*rules[:place], rule, *rules[place:]), _quickly, [place])
            options.append(self._with_sums(longer, place))
        return self._polished(self.code.best(options))

    def _reordered(self, rules: Conjunctions) -> Conjunctions:
        """A greedy first rule can spoil a list, and so can the wrong choice in the last."""
        annealer = self._annealer
        self.pool.add(end for rule in rules for test in rule for end in p.ends_of(test.predicate))
        rules = annealer.annealed(rules) if len(rules) > 1 else rules
        charge = self.code.mistake if annealer.is_quick else 0  # dear restarts are not made twice
        if len(rules) > 2 and self._is_new("restart", charge, len(self.pool) // 200):
            rules = annealer.restarted(rules)
        if rules and self.shunned is None:
            other = turned(self.code, rules)
            if len(rules) < len(other) <= self.most_rules:
                rules = self.code.best([rules, annealer.annealed(other)])
        return rules

    @property
    def _annealer(self) -> Annealer:
        return Annealer(
            self.code, self.pool, self.most_rules, self.most_tests, self.shunned, self.rng
        )

    def _with_sums(self, rules: Conjunctions, place: int, is_fresh: bool = True) -> Conjunctions:
        """A plain threshold gives way to a sum when its rule is fresh, and hardly ever later."""

        def alternatives(stakes: Stakes, test: p.Predicate) -> list[p.Predicate]:
            terms = self.terms if is_fresh or p.sum_in(test) else ()
            steps = round(4 * math.log(1 + len(stakes.rows)))
            is_new = self._is_new(p.subject_of(test), steps)
            return rebuilt(stakes, test, terms) if is_new else []

        rules = self._refitted(rules, alternatives, [place])
        self._pool_sums(test.predicate for test in rules[place])
        return rules

    def _propose_tests(self, rules: Conjunctions) -> None:
        price = self.code.price_beside(rules)
        for each in confusions(self.code, rules, self.is_thorough):
            if self._is_new(each.classes, round(3 * math.log(len(each.rows)))):
                self._pool_sums(each.sums(self.terms))
                self.pool.add(each.stretches(self.pool.whole_numbers, price))

    def _pool_sums(self, tests: Iterable[p.Predicate]) -> None:
        for test in tests:
            if (total := p.sum_in(test)) and not self.pool.has_sum(total):
                self.pool.add([test, *thresholds_on(self.code.sample, total, FEW_QUANTILES)])
            elif not total:
                self.pool.add([test])

    def _is_new(self, *attempt: object) -> bool:
        """Fitting a sum is dear, so it is not done twice on about as many steps."""
        attempt += (len(self.terms),)
        is_new = attempt not in self.tried
        self.tried.add(attempt)
        return is_new

    def _polished(self, rules: Conjunctions) -> Conjunctions:
        settled = self._annealer.settled(rules, 2)
        merged = (self._refitted(each, _quickly, [i]) for each, i in mergers(self.code, settled))
        fitted = self._refitted(self.code.best([settled, *merged]), _quickly)
        return fitted if fitted is settled else self._annealer.settled(fitted, 1)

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
                rules = options[0] if forced else self.code.best([rules, *options])
        return rules

    def _pruned(self, rules: Conjunctions) -> Conjunctions:
        while (better := self.code.best([rules, *shortenings(rules)])) is not rules:
            rules = better
        return rules


def best_region(
    pool: CandidatePool, marks: Indices, most_tests: int = 4, caution: float = 1
) -> tuple[p.Predicate, ...]:
    """The one conjunction that best picks out the steps marked 1 from those marked 0, if any."""
    code = ListCode(pool.sample, marks, len(pool.predicates), caution)
    learner = ListLearner(code, pool, (), 1, most_tests, shunned=0)
    rules = learner.finished(learner.draft())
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
