"""Gives a fitted test the roundest numbers that cost it nothing."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.refitting import (
    Merit,
    Stakes,
    intervals_on,
    is_idle,
    sum_of,
    tuned,
)
from smtl.analysis.thresholds import Numbers, Threshold, best_cuts, rounded_cut, roundest
from smtl.syntax import nodes as n

_DIGITS_TO_A_TEST = 6
_SHARP = 0.03  # of what is at stake; at a boundary that loses more, nudges would only fit noise
_NUDGES = [1 + sign / 2**power for power in range(5, 10) for sign in (1, -1)]


def rounded(stakes: Stakes, test: p.Predicate, sums: Iterable[p.WeightedSum] = ()) -> p.Predicate:
    """The test with the roundest numbers that cost nothing, or on one of these round `sums`."""
    if p.has_memory(test):
        return tuned(stakes, test, _rounded_inside)
    if not isinstance(test, p.Intervals):
        return test
    if isinstance(total := test.quantity, p.WeightedSum):
        akin = (each for each in sums if set(each.readings) == set(total.readings))
        shared = filter(None, (intervals_on(stakes, each, len(test.cuts)) for each in akin))
        best = max(shared, key=stakes.gain, default=None)
        if best and stakes.gain(best) >= stakes.gain(test) - stakes.price / _DIGITS_TO_A_TEST:
            test = best
        else:
            test = _with_round_weights(stakes, test, _without_idle_sizes(stakes, total))
    distinct, gains = stakes.along(test.quantity)
    if equality := _as_equality(test, distinct):
        return equality
    before = np.concatenate([[0], np.cumsum(gains)])
    places = [0, *(int((~cut.passed(distinct)).sum()) for cut in test.cuts), len(distinct)]
    if idle := [i for i in range(len(test.cuts)) if places[i + 1] in (0, len(distinct))]:
        kept = tuple(cut for i, cut in enumerate(test.cuts) if i not in idle)
        is_inside = test.starts_inside ^ (places[1:-1].count(0) % 2 == 1)
        return rounded(stakes, p.Intervals(test.quantity, kept, is_inside)) if kept else test
    if len(test.cuts) == 2 and places[2] == places[1] + 1 and _is_whole(test.quantity):
        only = float(distinct[places[1]])  # a code, such as 429, and no range about it
        return replace(test, cuts=(Threshold(only, is_below=False), Threshold(only)))
    cuts = list(test.cuts)
    for i, (first, place, last) in enumerate(zip(places, places[1:], places[2:], strict=False)):
        if first < place < last:
            profile = before[first : last + 1] * (1 if test.starts_inside == (i % 2 == 0) else -1)
            price = stakes.price / _DIGITS_TO_A_TEST
            cuts[i] = rounded_cut(distinct[first:last], profile, place - first, price)
    if len(cuts) == 2 and cuts[0].value == -cuts[1].value and not (distinct == cuts[0].value).any():
        cuts[0] = replace(cuts[0], is_below=not cuts[1].is_below)  # so that it reads as a size
    return replace(test, cuts=tuple(sorted(cuts, key=lambda cut: (cut.value, cut.is_below))))


def _is_whole(quantity: p.Quantity) -> bool:
    return isinstance(quantity, p.Observable) and quantity.is_whole


def _as_equality(test: p.Intervals, distinct: Numbers) -> p.Flag | None:
    """`a >= b` says `a = b` more plainly, where earlier rules have taken all of `a > b`."""
    held = distinct[test.cuts[0].passed(distinct) ^ test.starts_inside]
    match p.value_of(test.quantity):
        case n.Arithmetic("-", n.Name() as left, n.Name() as right) if held.tolist() == [0]:
            return p.Flag(n.Compare("=", left, right)) if len(test.cuts) == 1 else None
    return None


def _without_idle_sizes(stakes: Stakes, total: p.WeightedSum) -> p.WeightedSum:
    terms = list(zip(total.weights, total.readings, strict=True))
    for i, (weight, reading) in enumerate(terms):
        if reading.size_of and is_idle(stakes, reading):
            is_negative = (stakes.sample.values(reading.size_of)[stakes.rows] < 0).mean() > 0.5
            terms[i] = -weight if is_negative else weight, reading.size_of
    return p.WeightedSum(tuple(r for _, r in terms), tuple(w / terms[0][0] for w, _ in terms))


def _with_round_weights(stakes: Stakes, test: p.Intervals, total: p.WeightedSum) -> p.Intervals:
    kept = np.isfinite(stakes.sample.values(total)[stakes.rows])
    part = replace(stakes, rows=stakes.rows[kept], gains=stakes.gains[kept])
    table = np.column_stack([stakes.sample.values(each)[part.rows] for each in total.readings])
    weights = np.array(total.weights)

    def merit(j: int, weight: float) -> float:
        values = table @ np.where(np.arange(len(weights)) == j, weight, weights)
        _, gains = part.by_value(values)
        places, starts_inside = best_cuts(gains, 0, len(test.cuts))
        taken = np.split(gains, places)[not starts_inside :: 2]
        return float(sum(map(np.sum, taken))) + stakes.price / 2 * (weight == 0)

    price = 2 * stakes.price / _DIGITS_TO_A_TEST  # for the threshold's digits too
    for j in range(1, len(weights)):
        # A controller crowds its steps at the boundary, where a logistic fit is a little off.
        best = merit(j, weights[j])
        is_sharp = price < part.gains.clip(0).sum() - best < _SHARP * np.abs(part.gains).sum()
        for factor in _NUDGES if is_sharp else ():
            if (gained := merit(j, weights[j] * factor)) > best + price:
                best, weights[j] = gained, weights[j] * factor
        weights[j] = roundest(float(weights[j]), partial(merit, j), price)
    simpler = sum_of(list(zip(weights, total.readings, strict=True)))
    return intervals_on(stakes, simpler, len(test.cuts)) or test


def _rounded_inside(stakes: Stakes, test: p.Intervals, merit: Merit) -> p.Intervals:
    def at(value: float) -> p.Intervals:
        return max((replace(test, cuts=(Threshold(value, s),)) for s in (True, False)), key=merit)

    price = stakes.price / _DIGITS_TO_A_TEST
    with np.errstate(over="ignore"):  # a round number may be past what the column can hold
        return at(roundest(test.cuts[0].value, lambda value: merit(at(value)), price))
