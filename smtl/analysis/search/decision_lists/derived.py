"""Numbers that agents work out from their columns: offsets, ratios, counts and moving means."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.sample import StepSample
from smtl.analysis.thresholds import Numbers, number
from smtl.syntax import nodes as n
from smtl.syntax.traversal import rewrite, walk

# Surcharges, in units of one threshold.
_OFFSET, _SIZE, _SQUARE, _PRODUCT, _PERIOD, _AGGREGATE = 0.4, 0.4, 0.6, 0.6, 0.5, 0.8
_MOST_OFFSETS, _LARGEST_FAMILY, _LONGEST_WINDOW = 3, 8, 64
_ALIKE = 0.5  # the overlap of two columns' ranges, over their union, if they are in one unit
_TELLS_MORE = {True: 1.1, False: 2}  # an offset than its columns, by whether their names are akin
_WINDOWS = (2, 4, 11)  # coarse, as thresholds are

Telling = Callable[[Numbers], float]


def offsets(
    sample: StepSample, columns: Sequence[p.Observable], telling: Telling
) -> list[p.Observable]:
    """The differences that tell more than their parts, as `prey_x - x` does of a chase."""
    alone, merits = {each: telling(sample.values(each)) for each in columns}, {}
    for pair in _alike_pairs(sample, columns):
        left, right = sorted(pair, key=lambda each: -len(str(each.value)))
        with np.errstate(invalid="ignore", over="ignore"):
            merit = telling(sample.values(left) - sample.values(right))
        are_akin = not set(_words(left)).isdisjoint(_words(right))
        if merit > _TELLS_MORE[are_akin] * max(alone[left], alone[right]):
            merits[left, right] = merit
    return [
        p.Observable(
            n.Arithmetic("-", left.value, right.value),
            left.is_whole and right.is_whole,
            left.has_few_values and right.has_few_values,
            _OFFSET,
            is_offset=True,
        )
        for left, right in sorted(merits, key=lambda pair: -merits[pair])[:_MOST_OFFSETS]
    ]


def size(reading: p.Observable) -> p.Observable:
    """Its absolute value."""
    value, surcharge = n.Call("abs", (reading.value,)), reading.surcharge + _SIZE
    return p.Observable(value, reading.is_whole, reading.has_few_values, surcharge, reading)


def square(reading: p.Observable) -> p.Observable:
    """Its square."""
    value = n.Arithmetic("^", reading.value, number(2))
    return p.Observable(value, surcharge=reading.surcharge + _SQUARE, size_of=reading)


def remainder(reading: p.Observable, period: int) -> p.Observable:
    """Of a whole number, for what comes round again."""
    value = n.Call("mod", (reading.value, number(period)))
    return p.Observable(value, True, True, reading.surcharge + _PERIOD, period=period)


def products(sample: StepSample, total: p.WeightedSum) -> Iterator[p.Observable]:
    """What a sum of two positive columns may stand in for: their product, or their ratio."""
    columns = [reading.size_of or reading for reading in total.readings]
    if len(columns) == 2 and not any((sample.values(each) < 0).any() for each in columns):
        larger, smaller = sorted(columns, key=lambda each: -np.nanmedian(sample.values(each)))
        value = n.Arithmetic("*" if total.weights[1] > 0 else "/", larger.value, smaller.value)
        yield p.Observable(value, surcharge=_PRODUCT + larger.surcharge + smaller.surcharge)


def extremes(sample: StepSample, columns: Sequence[p.Observable]) -> Iterator[p.Flag]:
    """That a column is the highest or lowest of those named like it, as among scores or queues."""
    families = defaultdict(list)
    for column in sorted(columns, key=lambda each: str(each.value)):
        words = _words(column)
        for place in range(len(words)) if len(words) > 1 else ():
            families[place, *words[:place], *words[place + 1 :]].append(column)
    for family in families.values():
        pairs = len(family) * (len(family) - 1) // 2
        if 2 < len(family) <= _LARGEST_FAMILY and len(_alike_pairs(sample, family)) > pairs / 2:
            for column in family:
                others = tuple(each.value for each in family if each is not column)
                yield p.Flag(n.Compare(">=", column.value, n.Call("max", others)))
                yield p.Flag(n.Compare("<=", column.value, n.Call("min", others)))


def counts(atom: p.Predicate, or_now: bool) -> Iterator[p.Observable]:
    """How often something has happened, lately and in all."""
    for last in (*map(number, _WINDOWS), n.INFINITY):
        bounds = None if or_now and last == n.INFINITY else n.Bounds(number(not or_now), last)
        value = n.Call("past_count", (p.formula_of(atom),), bounds)
        yield p.Observable(value, True, True, _AGGREGATE)


def moving_mean(reading: p.Observable, window: int = _WINDOWS[1]) -> p.Observable:
    """Over this step and so many before it, as agents smooth a noisy signal."""
    value = n.Call("past_mean", (reading.value,), n.step_bounds(0, window))
    return p.Observable(value, surcharge=_AGGREGATE)


def excess(reading: p.Observable) -> p.Observable:
    """How far it is above its moving mean."""
    return _offset(reading.value, moving_mean(reading, _WINDOWS[-1]).value)


def setbacks(reading: p.Observable) -> tuple[p.Observable, ...]:
    """How far it is below its peak so far, and above its trough."""
    peak, trough = (n.Call(name, (reading.value,)) for name in ("past_highest", "past_lowest"))
    return _offset(peak, reading.value), _offset(reading.value, trough)


def previous(reading: p.Observable) -> p.Observable:
    """A step ago."""
    return replace(reading, value=n.Call("prev", (reading.value,)), surcharge=_OFFSET)


def running_total(reading: p.Observable, or_now: bool = True) -> p.Observable:
    """As in a budget, or a controller's integral term."""
    bounds = None if or_now else n.Bounds(number(1), n.INFINITY)
    value = n.Call("past_sum", (reading.value,), bounds)
    return p.Observable(value, reading.is_whole, surcharge=reading.surcharge + _AGGREGATE)


def interactions(sample: StepSample, columns: Sequence[p.Observable]) -> Iterator[p.Observable]:
    """The product of each two columns, and their ratio where the divisor is positive."""
    for pair in combinations(columns, 2):
        yield p.Observable(n.Arithmetic("*", pair[0].value, pair[1].value), surcharge=_PRODUCT)
        for top, bottom in (pair, pair[::-1]):
            if (sample.values(bottom) > 0).all():
                yield p.Observable(n.Arithmetic("/", top.value, bottom.value), surcharge=_PRODUCT)


def _offset(left: n.Expr, right: n.Expr) -> p.Observable:
    value = n.Arithmetic("-", left, right)
    return p.Observable(value, surcharge=_AGGREGATE + _OFFSET, is_offset=True)


def with_other_windows(reading: p.Observable) -> Iterator[p.Observable]:
    """A count or a mean over up to twice as many steps, or half; and with this step, or without."""
    for window in (node for node in walk(reading.value) if isinstance(node, n.Bounds)):
        if window.high != n.INFINITY and isinstance(window.high, n.Number):
            high = int(window.high.value)
            # This step's own action must stay out of a count.
            lows = (0, 1) if window.low == number(0) else (1,)
            lasts = map(number, range(max(2, high // 2), min(2 * high + 1, _LONGEST_WINDOW)))
            for last in (*lasts, n.INFINITY):
                for other in (n.Bounds(number(low), last) for low in lows):
                    value = rewrite(reading.value, lambda x, a=window, b=other: b if x == a else x)  # type: ignore[misc]
                    yield replace(reading, value=value)


def _words(column: p.Observable) -> list[str]:
    return re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+", str(column.value))


def _alike_pairs(
    sample: StepSample, columns: Sequence[p.Observable]
) -> list[tuple[p.Observable, p.Observable]]:
    def ends(column: p.Observable) -> tuple[float, float]:
        values = sample.values(column)[:: len(sample) // 500 + 1]
        values = np.sort(values[np.isfinite(values)])
        cut = len(values) // 20
        return (float(values[cut]), float(values[-1 - cut])) if len(values) else (0, 0)

    ranges = zip(columns, map(ends, columns), strict=True)
    return [
        (first, second)
        for (first, (a, b)), (second, (c, d)) in combinations(ranges, 2)
        if min(b, d) - max(a, c) > _ALIKE * (max(b, d) - min(a, c))
    ]
