"""The pairs of classes that a list has yet to tell apart, and the fitted tests that might."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from smtl.analysis.scores import Floats
from smtl.analysis.search.decision_lists import derived
from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.coding import Conjunctions, ListCode
from smtl.analysis.search.decision_lists.refitting import (
    Stakes,
    intervals_on,
    weighted_sums,
    with_products,
)
from smtl.analysis.thresholds import Numbers
from smtl.traces.columns import Indices

_CONFUSIONS, _PAIRED = 2, 4
_CHOICES_OF_TERMS = 2
_DISCOUNT = 0.8  # of the mistakes that may be slips, which no test would mend
_FEWEST_TURNS, _LONGEST_PERIOD, _MOST_VALUES = 3, 100, 5000
_ODDS_RATIO = 4  # between the stretches that are sought and the rest


@dataclass(frozen=True, eq=False)
class Confusion:
    """The steps of two classes under one rule."""

    code: ListCode
    classes: tuple[int, int]
    rows: Indices

    def sums(self, terms: Sequence[p.Observable]) -> list[p.Predicate]:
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
        return with_products(stakes, found)

    def stretches(self, readings: Iterable[p.Observable], price: float) -> Iterator[p.Intervals]:
        """A waypoint's or a step's number may tell in stretches or in turns, and not at one cut."""
        is_second = self.code.classes[self.rows] == self.classes[1]
        odds = is_second.mean() / (1 - is_second.mean()) * _ODDS_RATIO ** np.array([0.5, -0.5])
        gains = is_second * np.log(_ODDS_RATIO) - np.log((1 + odds[0]) / (1 + odds[1]))
        stakes = Stakes(self.code.sample, self.rows, gains, price)
        for reading in readings:
            distinct, by_value = stakes.along(reading)
            if len(distinct) < 2 * _FEWEST_TURNS or np.abs(by_value).sum() < 3 * price:
                continue
            if not reading.surcharge and (test := intervals_on(stakes, reading)):
                yield from [test] * (len(test.cuts) > 2)
            if period := _period(distinct, by_value, price):
                yield from filter(None, [intervals_on(stakes, derived.remainder(reading, period))])


def _period(distinct: Numbers, gains: Floats, price: float) -> int | None:
    """The one whose remainders gain the most, if that is clearly more than one cut does."""
    if len(distinct) > _MOST_VALUES or np.abs(distinct).max() > 2**53:
        return None
    periods = np.arange(2, min(_LONGEST_PERIOD, len(distinct) // _FEWEST_TURNS) + 1)
    cells = distinct.astype(np.int64) % periods[:, None] + periods[-1] * (periods[:, None] - 2)
    sums = np.bincount(cells.ravel(), np.tile(gains, len(periods)), periods[-1] * len(periods))
    nets = sums.reshape(len(periods), -1).clip(0).sum(axis=1) - price * np.log(periods)
    by_one_cut = max(gains.cumsum().max(), gains[::-1].cumsum().max(), 0)
    return int(periods[nets.argmax()]) if nets.max() > 1.2 * by_one_cut + price else None


def confusions(code: ListCode, rules: Conjunctions, with_all_pairs: bool) -> Iterator[Confusion]:
    """A rule's commonest class, with those that it is most often wrong about.

    At first any two common classes may be tried: opposite choices often show a sum most cleanly.
    """
    counts, least = code.counts(rules), code.price_beside(rules)
    usual = counts.argmax(axis=1)
    sizes = counts.sum(axis=1, keepdims=True)
    slips = sizes * ((counts + 1) / (sizes + 1)).min(axis=0)  # as common under every rule
    others = np.where(np.arange(code.kinds) == usual[:, None], 0, counts - _DISCOUNT * slips)
    cells = (divmod(i, code.kinds) for i in np.argsort(-others, axis=None)[:_CONFUSIONS].tolist())
    pairs = [(i, usual[i], k) for i, k in cells if others[i, k] > others.max() / 4]
    if with_all_pairs and not rules:
        pairs += [(0, *pair) for pair in combinations(np.argsort(-counts[0])[:_PAIRED], 2)]
    for place, first, second in pairs:
        if counts[place, second] > least:
            steps = code.regions(rules)[place] & (code.class_bits[first] | code.class_bits[second])
            yield Confusion(code, (first, second), np.flatnonzero(code.sample.unpack(steps)))
