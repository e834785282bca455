"""Fits thresholds, and rounds them as far as costs nothing. Every search takes its own from here.

Rounding is by minimum description length: each further digit has a price, which the fit must repay.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtl.syntax import nodes as n
from smtl.traces.columns import exactly

Numbers = NDArray[Any]
Profile = NDArray[np.float64]  # the merit of a cut before each distinct value, and after the last

DIGIT_PRICE = 1.5  # nats, for each step from tens to fives to units
_FINEST = 30  # such steps, which pass the precision of a float64
_MOST_STEPS = 50_000  # enough to place a cut; more are thinned


@dataclass(frozen=True, order=True)
class Threshold:
    """A cut on the number line. `value` itself lies below it if `is_below`, and else above."""

    value: float
    is_below: bool = True

    def passed(self, values: Numbers) -> NDArray[np.bool_]:
        """Which values lie above the cut."""
        return values > self.value if self.is_below else values >= self.value

    def above(self, quantity: n.Expr) -> n.Expr:
        """The atom that holds above the cut."""
        return n.Compare(">" if self.is_below else ">=", quantity, number(self.value))

    def below(self, quantity: n.Expr) -> n.Expr:
        """The atom that holds below the cut."""
        return n.Compare("<=" if self.is_below else "<", quantity, number(self.value))


def number(value: float) -> n.Number:
    """The shortest literal that reads back as `value`."""
    return exactly(float(value))


def round_numbers(value: float, scale: float) -> Iterator[tuple[int, float]]:
    """Zero, then ever finer round numbers on both sides of `value`, each with its fineness.

    The coarsest are multiples of the power of ten above `scale`.
    """
    yield 0, 0.0
    top = math.floor(math.log10(scale)) + 1 if scale else 0
    for level in range(_FINEST):
        unit = Decimal(1 + 4 * (level % 2)).scaleb(top - (level + 1) // 2)
        lower = math.floor(Decimal(value) / unit) * unit
        for each in sorted((float(lower), float(lower + unit)), key=lambda x: abs(x - value)):
            yield level + 1, each
    yield _FINEST + 1, value


def roundest(value: float, merit: Callable[[float], float], price: float = DIGIT_PRICE) -> float:
    """The number near `value`, where `merit` peaks, that is best once its digits are paid for."""
    peak, best, seen = merit(value), (-math.inf, value), set()
    for level, each in round_numbers(value, abs(value)):
        if peak - price * level <= best[0]:
            break
        if each not in seen:
            seen.add(each)
            if (net := merit(each) - price * level) > best[0]:
                best = net, each
    return best[1]


def midway(distinct: Numbers, place: int) -> float:
    """Between `distinct[place]` and the value before it; beside an infinity, the finite one."""
    ends = [end for end in distinct[place - 1 : place + 1].tolist() if math.isfinite(end)]
    return float(sum(end / len(ends) for end in ends))


def rounded_cut(
    distinct: Numbers, profile: Profile, place: int, price: float = DIGIT_PRICE
) -> Threshold:
    """The cut just before `distinct[place]`, moved to a round number where `profile` allows."""

    def sides(value: float) -> tuple[float, float]:
        is_float = distinct.dtype.kind == "f"
        if is_float and abs(value) > float(np.finfo(distinct.dtype).max):
            return -math.inf, -math.inf
        stored = distinct.dtype.type(value) if is_float else value
        first, after = distinct.searchsorted(stored), distinct.searchsorted(stored, "right")
        return profile[after], profile[first]

    value = roundest(midway(distinct, place), lambda x: max(sides(x)), price)
    if_below, if_above = sides(value)
    return Threshold(value, bool(if_below >= if_above))


def best_cuts(gains: NDArray[np.float64], price: float, most: int) -> tuple[list[int], bool]:
    """Parts a row of gains into stretches that are in turn taken and left, for the largest sum.

    Returns the places of 1 to `most` cuts, each paid for with `price`, and whether the first
    stretch is taken. It is the dynamic programme of optimal partitioning.
    """
    before = np.concatenate([[0], np.cumsum(gains)])
    inner, total = before[1:-1], before[-1]
    best: tuple[float, list[Profile], bool] = (-np.inf, [], False)
    for starts_taken in (False, True):
        layers: list[Profile] = []
        nets = [-np.inf] * 2
        for count in range(1, min(most, len(inner)) + 1):
            closes = starts_taken == (count % 2 == 1)
            layer = inner.copy() if closes else -inner
            if layers:
                layer[0] = -np.inf
                layer[1:] += np.maximum.accumulate(layers[-1][:-1])
            layers = [*layers, layer]
            nets.append(layer.max() + total * (not closes) - price * count)
            if nets[-1] > best[0]:
                best = nets[-1], layers, starts_taken
            if nets[-1] < nets[-3] and nets[-2] < nets[-4]:  # further stretches gain ever less
                break
    places = [len(inner) + 1]
    for layer in reversed(best[1]):
        places.append(int(layer[: places[-1] - 1].argmax()) + 1)
    return places[:0:-1], best[2]


def fitted_thresholds(values: Numbers, classes: NDArray[Any], most: int) -> list[Threshold]:
    """Up to `most` round cuts that tell classes 0, 1, … apart, the most telling first.

    This is Fayyad and Irani's discretisation (1993): the cut that saves the most entropy is made,
    again and again, while the saving pays for it. There is none where `values` tell nothing.
    Missing values, and classes below 0, are passed over.
    """
    kept = np.flatnonzero(np.isfinite(values) & (classes >= 0))
    if len(kept) > _MOST_STEPS:
        kept = np.random.default_rng(0).choice(kept, _MOST_STEPS, replace=False)
    distinct, ranks = np.unique(values[kept], return_inverse=True)
    kinds = np.unique(own := classes[kept])
    if min(len(distinct), len(kinds)) < 2:
        return []
    cells = kinds.searchsorted(own) * (width := len(distinct) + 1) + ranks + 1
    before = np.bincount(cells, minlength=len(kinds) * width).reshape(-1, width).cumsum(axis=1)
    sizes = np.arange(len(kept) + 1)
    x_log_x = sizes * np.log(np.maximum(sizes, 1))

    def entropy(tallies: NDArray[Any]) -> Profile:
        return x_log_x.take(tallies.sum(axis=0)) - x_log_x.take(tallies).sum(axis=0)

    def savings(first: int, last: int) -> Profile:
        part = before[:, first : last + 1]
        after = entropy(part - part[:, :1]) + entropy(part[:, -1:] - part)
        return after[0] - after

    price = math.log(len(distinct)) + len(kinds) / 2 * math.log(len(kept))
    stretches = {(0, len(distinct)): savings(0, len(distinct))}
    found: list[Threshold] = []
    while len(found) < most:
        first, last = max(stretches, key=lambda ends: stretches[ends].max())
        profile = stretches.pop((first, last))
        if profile[place := int(profile.argmax())] <= price:
            break
        found.append(rounded_cut(distinct[first:last], profile, place))
        parts = [(first, first + place), (first + place, last)] if len(found) < most else []
        stretches |= {ends: savings(*ends) for ends in parts}
    return list(dict.fromkeys(found))
