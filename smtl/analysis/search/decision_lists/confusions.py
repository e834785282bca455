"""The pairs of classes that a list has yet to tell apart, and the fitted tests that might."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.coding import Conjunctions, ListCode
from smtl.analysis.search.decision_lists.refitting import Stakes, intervals_on, weighted_sums
from smtl.traces.columns import Indices

_CONFUSIONS, _PAIRED = 2, 4
_CHOICES_OF_TERMS = 2
_ODDS_RATIO = 4  # between the stretches that are sought and the rest


@dataclass(frozen=True, eq=False)
class Confusion:
    """The steps of two classes under one rule."""

    code: ListCode
    classes: tuple[int, int]
    rows: Indices

    def sums(self, terms: Sequence[p.Observable]) -> list[p.Intervals]:
        """Far steps mislead the choice of terms, so it is made again near the best boundary."""
        is_second = self.code.classes[self.rows] == self.classes[1]
        stakes = Stakes(self.code.sample, self.rows, np.where(is_second, 1.0, -1.0), 0)
        found, missed = list(weighted_sums(stakes, terms)), is_second.var() * len(is_second)
        for _ in range(_CHOICES_OF_TERMS) if found else ():
            best = max(found, key=stakes.gain)
            before, missed = missed, is_second.sum() - stakes.gain(best)
            if not 2 < missed < 0.8 * before:
                break
            found += weighted_sums(stakes, terms, best)
        return found

    def stretches(self, readings: Iterable[p.Observable], price: float) -> Iterator[p.Intervals]:
        """Whole numbers, such as waypoints, may tell much in stretches and nothing at one cut."""
        is_second = self.code.classes[self.rows] == self.classes[1]
        odds = is_second.mean() / (1 - is_second.mean()) * _ODDS_RATIO ** np.array([0.5, -0.5])
        gains = is_second * np.log(_ODDS_RATIO) - np.log((1 + odds[0]) / (1 + odds[1]))
        stakes = Stakes(self.code.sample, self.rows, gains, price)
        found = (intervals_on(stakes, reading) for reading in readings)
        return (test for test in found if test and len(test.cuts) > 2)


def confusions(code: ListCode, rules: Conjunctions, with_all_pairs: bool) -> Iterator[Confusion]:
    """A rule's commonest class, with those that it is most often wrong about.

    At first any two common classes may be tried: opposite choices often show a sum most cleanly.
    """
    counts, least = code.counts(rules), code.price(code.data_length(rules))
    usual = counts.argmax(axis=1)
    others = np.where(np.arange(code.kinds) == usual[:, None], 0, counts)
    cells = (divmod(i, code.kinds) for i in np.argsort(-others, axis=None)[:_CONFUSIONS].tolist())
    pairs = [(i, usual[i], k) for i, k in cells if others[i, k] > others.max() / 4]
    if with_all_pairs and not rules:
        pairs += [(0, *pair) for pair in combinations(np.argsort(-counts[0])[:_PAIRED], 2)]
    for place, first, second in pairs:
        if counts[place, second] > least:
            steps = code.regions(rules)[place] & (code.class_bits[first] | code.class_bits[second])
            yield Confusion(code, (first, second), np.flatnonzero(code.sample.unpack(steps)))
