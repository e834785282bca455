"""Fits one test of a list anew, the rest held still, as in tree alternating optimisation.

Only some steps turn on that test. Each gains or loses a known code length where it holds, so the
best threshold, set of labels or weighted sum is that of a weighted two-class problem
(Carreira-Perpiñán and Tavallali, 2018).
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from smtl.analysis.scores import Floats
from smtl.analysis.search.decision_lists import derived, sizes
from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.coding import (
    Conjunctions,
    ListCode,
    with_rule,
)
from smtl.analysis.search.decision_lists.sample import StepSample
from smtl.analysis.search.decision_lists.sums import separating_sums
from smtl.analysis.thresholds import Numbers, Threshold, best_cuts, midway
from smtl.engine.rows import column_of
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices

_MOST_CUTS, _MOST_PLACES = 16, 500  # whole numbers, such as waypoints, may come in many stretches


@dataclass(frozen=True, eq=False)
class Stakes:
    """The steps that turn on one test, and the code length that each saves if it holds there."""

    sample: StepSample
    rows: Indices
    gains: Floats
    price: float  # of one threshold

    @staticmethod
    def of(code: ListCode, rules: Conjunctions, place: int, index: int) -> "Stakes":
        """For the test at `index` in the rule at `place`."""
        rule = rules[place]
        rest = code.bits(rule[:index] + rule[index + 1 :])
        later = code.regions(with_rule(rules, place, ()))[place:]
        instead, rows = code.steps_in(later & rest, place + 1)
        gains = code.savings(rules, place, instead, rows)
        return Stakes(code.sample, rows, gains, code.price_beside(rules))

    def gain(self, predicate: p.Predicate) -> float:
        """What a test would save."""
        return float(self.gains @ self.sample.truth(predicate)[0].take(self.rows))

    def by_value(self, values: Numbers) -> tuple[Numbers, Floats]:
        """The distinct ones among the steps' values, and the gain at each."""
        order = np.argsort(values)[: len(values) - np.count_nonzero(values != values)]
        ordered, gains = values.take(order), self.gains.take(order)
        if (is_new := ordered[1:] != ordered[:-1]).all():
            return ordered, gains
        firsts = np.flatnonzero(np.append(True, is_new))
        return ordered[firsts], np.add.reduceat(gains, firsts)

    def along(self, quantity: p.Quantity) -> tuple[Numbers, Floats]:
        """`by_value` for a quantity."""
        if isinstance(quantity, p.WeightedSum):
            return self.by_value(self.sample.values(quantity).take(self.rows))
        distinct, ranks = self.sample.ranked(quantity)
        is_met = np.zeros(len(distinct), bool)
        is_met[ranks := ranks.take(self.rows)] = True
        is_met[-1:] &= ~np.isnan(distinct[-1:])
        met = is_met.nonzero()[0]
        return distinct.take(met), np.bincount(ranks, self.gains).take(met).astype(float)


def refitted(stakes: Stakes, test: p.Predicate) -> p.Predicate:
    """The same test with its best thresholds or labels. That is quick."""
    match test:
        case p.Intervals(quantity):
            return intervals_on(stakes, quantity) or test
        case p.Among(value) | p.Negation(p.Among(value)):
            column = column_of(stakes.sample.traces, value).take(stakes.sample.rows[stakes.rows])
            gains = stakes.gains if column.known is None else stakes.gains * column.known
            by_label = np.bincount(column.values, gains, len(column.labels))
            options: list[p.Predicate] = [test]
            for sign in (1, -1):
                worth = np.flatnonzero(sign * by_label > stakes.price / 3)
                listed = p.Among(value, tuple(column.labels[i] for i in worth))
                options += [listed if sign > 0 else p.negated(listed)] * bool(len(worth))
            return max(options, key=lambda t: stakes.gain(t) - stakes.price * sizes.size_of(t))
    return test


def rebuilt(stakes: Stakes, test: p.Predicate, terms: Sequence[p.Observable]) -> list[p.Predicate]:
    """Dearer alternatives: sums of `terms` for a threshold, or the past's numbers tuned."""
    if stakes.gains.clip(0).sum() - stakes.gain(test) < stakes.price / 2:
        return []
    if p.has_memory(test):
        return [tuned(stakes, test, _searched)]
    if not isinstance(test, p.Intervals):
        return []
    if isinstance(test.quantity, p.Observable) and (
        others := list(derived.with_other_windows(test.quantity))
    ):
        return list(filter(None, (intervals_on(stakes, each, 1) for each in others)))
    return with_products(stakes, [test, *weighted_sums(stakes, terms, test)])


def with_products(stakes: Stakes, tests: list[p.Intervals]) -> list[p.Predicate]:
    """The tests, and a threshold on each product or ratio that a sum of theirs may stand for."""
    sums = filter(None, map(p.sum_in, tests))
    products = dict.fromkeys(
        each for total in sums for each in derived.products(stakes.sample, total)
    )
    return [*tests, *filter(None, (intervals_on(stakes, each, 1) for each in products))]


def plainer(stakes: Stakes, test: p.Predicate, terms: Sequence[p.Observable]) -> list[p.Predicate]:
    """The test refitted; a sum with each term left out; a column in place of the step's number."""
    options = [refitted(stakes, test)]
    if isinstance(test, p.Intervals) and test.quantity == p.STEP_NUMBER:
        clocks = (term for term in terms if term.is_whole and not term.surcharge)
        options += filter(None, (intervals_on(stakes, clock) for clock in clocks))
    if total := p.sum_in(test):
        parts = list(zip(total.weights, total.readings, strict=True))
        fewer = (sum_of(list(own)) for own in combinations(parts, len(parts) - 1))
        options += filter(None, (intervals_on(stakes, quantity) for quantity in fewer))
    return options


def _between(distinct: Numbers, place: int) -> Threshold:
    middle = distinct.dtype.type(midway(distinct, place))
    return Threshold(float(middle), bool(middle < distinct[place]))


def intervals_on(stakes: Stakes, quantity: p.Quantity, most: int = 2) -> p.Intervals | None:
    """The best test on a quantity, with at most so many cuts unless it is a whole number."""
    distinct, gains = stakes.along(quantity)
    if isinstance(quantity, p.Observable) and quantity.is_whole and len(distinct) <= _MOST_PLACES:
        most = _MOST_CUTS
    places, starts_inside = best_cuts(gains, 0.8 * stakes.price, most)
    cuts = tuple(_between(distinct, place) for place in places)
    return p.Intervals(quantity, cuts, starts_inside) if cuts else None


def _one_cut(stakes: Stakes, values: Floats) -> tuple[float, float]:
    """The most that one cut on the steps' values gains, and where it lies."""
    distinct, gains = stakes.by_value(values)
    below = np.cumsum(gains)
    place = np.maximum(below, below[-1] - below).argmax()
    return float(max(below[place], below[-1] - below[place])), float(distinct[place])


def weighted_sums(
    stakes: Stakes, terms: Sequence[p.Observable], rival: p.Intervals | None = None
) -> Iterator[p.Intervals]:
    """Thresholds on fitted sums of 2, 3, 4 and more terms. `rival` is a test to improve on.

    On columns that all have few values, a slanted line would only be a table in disguise.
    """
    if len(terms) < 2 or all(term.has_few_values for term in terms):
        return
    current = np.zeros(len(stakes.rows))
    if rival:
        current = stakes.sample.values(rival.quantity)[stakes.rows] - rival.cuts[0].value
    matters = np.abs(stakes.gains) > 0.05 * np.abs(stakes.gains).mean()
    usable, kept = [], matters & np.isfinite(current)
    for term in (term for term in terms if not is_idle(stakes, term)):
        if (is_sound := stakes.sample.summable(term)) is None:
            usable.append(term)
        elif (is_sound := is_sound.take(stakes.rows)).mean() > 0.9:
            usable.append(term)
            kept &= is_sound
    part = replace(stakes, rows=stakes.rows[kept], gains=stakes.gains[kept])
    if len(usable) < 2 or min((part.gains > 0).sum(), (part.gains < 0).sum()) < 5:
        return
    table = np.array([stakes.sample.values(term).take(part.rows) for term in usable], float).T
    least = part.gain(rival) if rival else None
    if rival and least and p.sum_in(rival):  # a rough fit may trail a fine one that it will beat
        least -= 2 * (part.gains.clip(0).sum() - least)
    distances = current[kept] if rival else None
    for columns, weights in separating_sums(
        table,
        part.gains,
        distances,
        partial(_one_cut, part),
        least,
        stakes.price,
        sum(not term.surcharge for term in usable),
    ):
        order = np.argsort(-np.abs(weights))
        readings = tuple(usable[i] for i in columns[order])
        total = p.WeightedSum(readings, tuple((weights[order] / weights[order[0]]).tolist()))
        is_odd = all(r.has_few_values for r in readings)
        is_odd |= len(columns_of(*(r.value for r in readings))) < sum(
            len(columns_of(r.value)) for r in readings
        )  # a column comes twice
        if not is_odd and (found := intervals_on(stakes, total, 1)):
            yield found


def is_idle(stakes: Stakes, term: p.Observable) -> bool:
    """Whether it is the absolute value of something that keeps to one sign at these steps."""
    if term.size_of is None or not isinstance(term.value, n.Call):
        return False
    negative = np.count_nonzero((stakes.sample.values(term.size_of) < 0).take(stakes.rows))
    return not 0.1 * len(stakes.rows) < negative < 0.9 * len(stakes.rows)


def sum_of(terms: list[tuple[float, p.Observable]]) -> p.Quantity:
    """Those with a weight, scaled so that the first has 1."""
    weights, readings = zip(*(term for term in terms if term[0]), strict=True)
    scaled = tuple(float(weight / weights[0]) for weight in weights)
    return p.WeightedSum(readings, scaled) if len(readings) > 1 else readings[0]


Merit = Callable[[p.Predicate], float]
Tuner = Callable[[Stakes, p.Intervals, Merit], p.Intervals]


def tuned(
    stakes: Stakes, test: p.Predicate, tune: Tuner, merit: Merit | None = None
) -> p.Predicate:
    """Applies `tune` to each threshold inside a test of the past, judged by the whole test."""
    whole = merit or stakes.gain

    def inside(node: p.Predicate, field: str) -> p.Predicate:
        def put(part: p.Predicate) -> p.Predicate:
            return replace(node, **{field: part})  # type: ignore[arg-type]

        return put(tuned(stakes, getattr(node, field), tune, lambda part: whole(put(part))))

    match test:
        case p.Intervals(_, (_,)):
            return tune(stakes, test, whole)
        case p.Latch():
            return inside(inside(test, "trigger"), "hold")
        case p.Lately(_, int(steps)):
            spans = None, *range(max(1, steps // 2), 2 * steps + 1)
            return inside(max((replace(test, steps=span) for span in spans), key=whole), "operand")
        case p.Negation() | p.Ago() | p.Lately():
            return inside(test, "operand")
    return test


def _searched(stakes: Stakes, test: p.Intervals, merit: Merit) -> p.Intervals:
    """A step's value bears on later steps too, so the cut is sought by narrowing strides."""
    values = stakes.sample.values(test.quantity)
    distinct = np.unique(values[np.isfinite(values)])

    def at(place: int) -> p.Intervals:
        return replace(test, cuts=(_between(distinct, min(max(place, 1), len(distinct) - 1)),))

    place, stride = int((~test.cuts[0].passed(distinct)).sum()), len(distinct) // 8
    while len(distinct) > 1:
        stride = max(1, stride // 2)
        place = max((place, place - stride, place + stride), key=lambda each: merit(at(each)))
        if stride == 1:
            return at(place)
    return test
