"""States that failing episodes enter and others do not: a beam search scored by episode.

A conjunction earns the share of failures that enter it, the earlier the more, and loses the share
of the other episodes that ever do.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations, islice

import numpy as np

from smtl.analysis.scores import Floats
from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.coding import Conjunction
from smtl.analysis.search.decision_lists.learner import in_telling_order
from smtl.analysis.search.decision_lists.pool import CandidatePool
from smtl.analysis.search.why.episodes import Episodes
from smtl.analysis.thresholds import Threshold, roundest
from smtl.engine.layout import Bits
from smtl.traces.columns import Mask

_PHASES = (0.25, 0.5, 0.75, 1.0)  # of a failing episode, by which it may have entered
_WIDTH = 4
_EARLINESS = 0.3  # the weight of how soon they enter, beside whether they do
_DWELLING = 0.3  # the weight of the share of their steps that they spend there
_LEAST_MERIT = 0.15


class EntrySearch:
    """Scores conjunctions for the failures in `open`, which no earlier finding covers."""

    def __init__(self, episodes: Episodes, pool: CandidatePool, open: Mask) -> None:
        sample = self.sample = episodes.sample
        self.pool, failing, others = pool, np.flatnonzero(open), np.flatnonzero(~episodes.fails)
        lasts = np.zeros(len(episodes.traces), np.int64)
        np.maximum.at(lasts, sample.owners, sample.step_numbers)
        # A start is told apart, so a situation is something that an episode gets into.
        phase = np.searchsorted(_PHASES, sample.step_numbers / np.maximum(lasts, 1)[sample.owners])
        own = sample.pack(sample.owners == np.concatenate([failing, others])[:, None])
        phases = sample.pack(phase == np.arange(len(_PHASES))[:, None])
        starts = own[: len(failing)] & sample.pack(sample.step_numbers == 0)
        by_phase = (phases[:, None] & own[: len(failing)]).reshape(-1, own.shape[1])
        self._cells: Bits = np.vstack([by_phase, starts, own[len(failing) :]])
        self._failing, self._everywhere = len(failing), sample.pack(np.ones(len(sample), bool))
        self._steps = int(open[sample.owners].sum())
        self.price = 0.015 + 0.2 / np.sqrt(min(len(failing), len(others)))  # of one test

    def best(self, prefixes: Sequence[Conjunction], depth: int) -> Conjunction | None:
        """The best that adds up to `depth` tests to one of the prefixes, fitted and rounded."""
        beam = sorted(prefixes, key=self.net)[-_WIDTH:]
        found = [rule for rule in beam if rule]
        for _ in range(depth):
            options = {self._bits(r).tobytes(): r for own in beam for r in self._extended(own)}
            ranked = sorted(options.values(), key=self.net, reverse=True)
            beam = list(islice(filter(self._is_tight, ranked), _WIDTH))[::-1]
            found += [self._fitted(rule) for rule in beam[-1:]]
        best = max(found, key=self.net, default=None)
        return best if best and self.net(best) > _LEAST_MERIT else None

    def enters(self, rule: Conjunction) -> Mask:
        """Which episodes do."""
        owners = self.sample.owners[self.sample.unpack(self._bits(rule))]
        return np.bincount(owners, minlength=len(self.sample.traces)) > 0

    def _is_tight(self, rule: Conjunction) -> bool:
        """A test that rules no episode out only dresses a start up as a situation."""
        entering, fewer = self.enters(rule), combinations(rule, len(rule) - 1)
        return len(rule) == 1 or all((self.enters(others) != entering).any() for others in fewer)

    def _bits(self, rule: Conjunction) -> Bits:
        return reduce(np.bitwise_and, (test.bits for test in rule), self._everywhere)

    def _merits(self, counts: np.ndarray) -> Floats:
        """From the counts of the cells, for each of some tests."""
        edge = len(_PHASES) * self._failing
        by_phase = counts[:edge].reshape(len(_PHASES), self._failing, -1)
        entered = np.logical_or.accumulate(by_phase > 0) & (counts[edge:][: self._failing] == 0)
        warning = _EARLINESS * entered.mean(axis=(0, 1)) + (1 - _EARLINESS) * entered[-1].mean(
            axis=0
        )
        false_alarms = (counts[edge + self._failing :] > 0).mean(axis=0)
        dwelling = by_phase.sum(axis=(0, 1)) / max(1, self._steps)
        return (warning - false_alarms) * (1 + _DWELLING * dwelling)

    def _merit(self, rule: Conjunction) -> float:
        counts = np.bitwise_count((self._cells & self._bits(rule)).view(np.uint64))
        return float(self._merits(counts.sum(axis=1, dtype=np.int64)[:, None])[0])

    def net(self, rule: Conjunction) -> float:
        """Its merit, less the price of its tests."""
        return self._merit(rule) - self.price * sum(min(test.size, 2) for test in rule)

    def _extended(self, prefix: Conjunction) -> Iterator[Conjunction]:
        merits = self._merits(self.pool.counts(self._cells, self._bits(prefix)))
        for number in self.pool.best(self.price * self.pool.prices() - merits, _WIDTH):
            yield (*prefix, self.pool.test(number))

    def _fitted(self, rule: Conjunction) -> Conjunction:
        for place, test in enumerate(rule):
            if isinstance(test.predicate, p.Intervals) and len(test.predicate.cuts) == 1:
                rule = self._with_best_cut(rule, place, test.predicate)
        return rule

    def _with_best_cut(self, rule: Conjunction, place: int, test: p.Intervals) -> Conjunction:
        def at(value: float) -> Conjunction:
            moved = self.sample.test(replace(test, cuts=(replace(test.cuts[0], value=value),)))
            return (*rule[:place], moved, *rule[place + 1 :])

        if not isinstance(test.quantity, p.Observable) or test.quantity.has_few_values:
            return rule
        values = self.sample.values(test.quantity)
        values = np.sort(values[np.isfinite(values)][:: len(values) // 4000 + 1])
        rank = int((~Threshold(test.cuts[0].value).passed(values)).sum())
        reach = min(len(values) // 14, max(rank, 8), max(len(values) - rank, 8))
        near = values[
            np.clip(np.linspace(rank - reach, rank + reach, 13), 0, len(values) - 1).astype(int)
        ]
        peak = max([test.cuts[0].value, *near.tolist()], key=lambda v: self._merit(at(v)))
        return at(roundest(peak, lambda value: self._merit(at(value)), self.price / 3))


def situations(
    episodes: Episodes, pool: CandidatePool, most: int
) -> Iterator[tuple[tuple[p.Predicate, ...], float]]:
    """Each, with its merit, is found among the failures that those before it leave."""
    open = episodes.fails
    for _ in range(most):
        search = EntrySearch(episodes, pool, open)
        if (rule := search.best([()], 4)) is None:
            return
        yield in_telling_order(rule), search.net(rule)
        open = open & ~search.enters(rule)
        if open.sum() < max(4, episodes.fails.sum() / 5):
            return
