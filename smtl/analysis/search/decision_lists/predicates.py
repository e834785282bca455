"""The tests that a rule may make at a step, each with its SMTL."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import assert_never

from smtl.analysis.thresholds import Threshold, number
from smtl.syntax import nodes as n


@dataclass(frozen=True)
class Observable:
    """A number that the engine computes: a column, its change, or the step's number."""

    value: n.Expr
    is_whole: bool = False
    has_few_values: bool = False
    surcharge: float = 0
    size_of: "Observable | None" = None  # where it is the absolute value or the square of another
    is_offset: bool = False  # one value less another
    period: int = 0  # where it is a remainder


STEP_NUMBER = Observable(n.Call("step", ()), is_whole=True, surcharge=0.3)


@dataclass(frozen=True)
class WeightedSum:
    """Its first weight is 1."""

    readings: tuple[Observable, ...]
    weights: tuple[float, ...]


Quantity = Observable | WeightedSum


@dataclass(frozen=True)
class Flag:
    """A checked formula about the present step."""

    formula: n.Expr


@dataclass(frozen=True)
class Among:
    """A column of labels has one of these."""

    column: n.Expr
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Intervals:
    """A quantity lies in every second one of the stretches between the cuts."""

    quantity: Quantity
    cuts: tuple[Threshold, ...]
    starts_inside: bool = False


@dataclass(frozen=True)
class Negation:
    """The operand is false, and not merely unknown."""

    operand: "Predicate"


@dataclass(frozen=True)
class Ago:
    """The operand held exactly so many steps ago."""

    operand: "Predicate"
    steps: int


@dataclass(frozen=True)
class Lately:
    """The operand held at one of the last so many steps; with None, at any earlier step."""

    operand: "Predicate"
    steps: int | None
    or_now: bool = False


@dataclass(frozen=True)
class Latch:
    """`trigger` has held, now or before, and `hold` ever since."""

    trigger: "Predicate"
    hold: "Predicate"


Predicate = Flag | Among | Intervals | Negation | Ago | Lately | Latch


def negated(predicate: Predicate) -> Predicate:
    """The opposite test."""
    match predicate:
        case Negation(operand):
            return operand
        case Intervals(quantity, cuts, starts_inside):
            return Intervals(quantity, cuts, not starts_inside)
    return Negation(predicate)


def between(first: Predicate, second: Predicate) -> Intervals | None:
    """One test for a lower and an upper bound on the same quantity."""
    match first, second:
        case Intervals(quantity, (low,), False), Intervals(same, (high,), True) if quantity == same:
            return Intervals(quantity, (low, high)) if low.value <= high.value else None
        case Intervals(starts_inside=True), Intervals(starts_inside=False):
            return between(second, first)
    return None


def ends_of(predicate: Predicate) -> list[Intervals]:
    """For a range, a test at each end, which may do as well in another order of rules."""
    match predicate:
        case Intervals(quantity, (_, _) as cuts):
            return [Intervals(quantity, (cut,)) for cut in cuts]
    return []


def sum_in(predicate: Predicate) -> WeightedSum | None:
    """The weighted sum that a test cuts, if any."""
    quantity = predicate.quantity if isinstance(predicate, Intervals) else None
    return quantity if isinstance(quantity, WeightedSum) else None


def subject_of(predicate: Predicate) -> object:
    """What stays the same when a test's numbers or labels are fitted anew."""
    match predicate:
        case Intervals(WeightedSum(readings)):
            return frozenset(readings)
        case Intervals(subject) | Among(subject):
            return subject
        case Negation(operand):
            return subject_of(operand)
    return predicate


def has_memory(predicate: Predicate) -> bool:
    """Whether its value at a step depends on its operands at earlier ones."""
    if isinstance(predicate, Negation):
        return has_memory(predicate.operand)
    return isinstance(predicate, Ago | Lately | Latch)


def condition_of(tests: Iterable[Predicate]) -> n.Expr:
    """The formula that holds where all these tests do."""
    return n.conjunction(map(formula_of, tests))


def formula_of(predicate: Predicate) -> n.Expr:
    """The test in SMTL, ready for the engine."""
    match predicate:
        case Flag(formula):
            return formula
        case Among(column, (label,)):
            return n.Compare("=", column, n.Label(label))
        case Among(column, labels):
            return n.Member(column, n.Enumeration(tuple(map(n.Label, labels))))
        case Intervals():
            return _intervals(predicate)
        case Negation(operand):
            if isinstance(inner := formula_of(operand), n.Compare) and inner.op == "=":
                return n.Compare("!=", inner.left, inner.right)
            return n.Not(inner)
        case Ago(operand, 1) | Lately(operand, 1, False):
            return n.Shift("Y", formula_of(operand))
        case Ago(operand, steps):
            return n.Window("O", formula_of(operand), n.Bounds(number(steps), number(steps)))
        case Lately(operand, None, True):
            return n.Window("O", formula_of(operand))
        case Lately(operand, steps, or_now):
            last = n.INFINITY if steps is None else number(steps)
            return n.Window("O", formula_of(operand), n.Bounds(number(not or_now), last))
        case Latch(trigger, hold):
            return n.Until("S", formula_of(hold), formula_of(trigger))
    assert_never(predicate)


def linear_formula(terms: list[tuple[float, n.Expr | None]]) -> n.Expr:
    """The sum of some weights, each times its value; a weight with no value stands alone."""

    def product(weight: float, value: n.Expr | None) -> n.Expr:
        if value is None:
            return number(weight)
        if abs(weight) == 1:
            return value if weight > 0 else n.Minus(value)
        return n.Arithmetic("*", number(weight), value)

    def plus(total: n.Expr, term: tuple[float, n.Expr | None]) -> n.Expr:
        return n.Arithmetic("+" if term[0] > 0 else "-", total, product(abs(term[0]), term[1]))

    kept = [term for term in terms if term[0]] or [(0.0, None)]
    if all(weight < 0 for weight, _ in kept[:-1]) and kept[-1][0] > 0:
        kept.insert(0, kept.pop())  # "50 - stock", as one would say it
    first, *others = kept
    return reduce(plus, others, product(*first))


def value_of(quantity: Quantity) -> n.Expr:
    """The quantity in SMTL."""
    if isinstance(quantity, Observable):
        return quantity.value
    values = (reading.value for reading in quantity.readings)
    return linear_formula(list(zip(quantity.weights, values, strict=True)))


def _intervals(test: Intervals) -> n.Expr:
    quantity, cuts, value = test.quantity, test.cuts, value_of(test.quantity)
    if isinstance(quantity, Observable) and quantity.period:
        return _in_turn(quantity, test)
    if len(cuts) == 1:
        return _one_side(quantity, cuts[0], is_below=test.starts_inside)
    edges = [None, *cuts, None][not test.starts_inside :]
    stretches = list(zip(edges[::2], edges[1::2], strict=False))
    if isinstance(quantity, Observable) and quantity.is_whole:
        return _whole_stretches(quantity, stretches, test)
    if len(cuts) == 2 and cuts[0].value == -cuts[1].value:
        side = cuts[1].above if test.starts_inside else cuts[1].below
        if cuts[0].is_below != cuts[1].is_below:
            return side(n.Call("abs", (value,)))
    return n.disjunction([_stretch(quantity, *ends) for ends in stretches])


def _in_turn(remainder: Observable, test: Intervals) -> n.Expr:
    """Names the remainders at which it holds, or else the others if those are fewer."""
    edges = [0, *map(first_above, test.cuts), remainder.period]
    inside, outside = (
        list(zip(edges[first::2], edges[first + 1 :: 2], strict=False))
        for first in (not test.starts_inside, test.starts_inside)
    )
    is_denied = 2 * sum(end - start for start, end in inside) > remainder.period
    listed = _among(remainder, [(a, b - 1) for a, b in (outside if is_denied else inside)])
    return formula_of(Negation(Flag(listed))) if is_denied else listed


def _among(reading: Observable, spans: list[tuple[int, int]]) -> n.Expr:
    items = [number(a) if a == b else n.Range(number(a), number(b)) for a, b in spans]
    if spans == [(0, 0)] and reading.is_offset and isinstance(reading.value, n.Arithmetic):
        return n.Compare("=", reading.value.left, reading.value.right)
    if len(items) == 1 and isinstance(items[0], n.Number):
        return n.Compare("=", reading.value, items[0])
    return n.Member(reading.value, n.Enumeration(tuple(items)))


def _stretch(quantity: Quantity, low: Threshold | None, high: Threshold | None) -> n.Expr:
    ends = ((low, False), (high, True))
    return n.conjunction([_one_side(quantity, cut, is_below) for cut, is_below in ends if cut])


def first_above(cut: Threshold) -> int:
    """The least whole number above a cut."""
    return math.floor(cut.value) + 1 if cut.is_below else math.ceil(cut.value)


def _one_side(quantity: Quantity, cut: Threshold, is_below: bool) -> n.Expr:
    side = Threshold.below if is_below else Threshold.above
    match quantity:
        case WeightedSum((left, right), (1, -1)) if (sign := _sign(quantity, cut)) is not None:
            return _compared(side(sign, left.value), right.value)
        case Observable(n.Arithmetic("-", first, second), is_offset=True) if (
            sign := _sign(quantity, cut)
        ) is not None:
            return _compared(side(sign, first), second)
        case Observable(is_whole=True):
            # Of `< 25` and `<= 24`, the round one; else the one that includes its number.
            above = first_above(cut)
            outside = above if is_below else above - 1
            is_round = outside % 5 == 0 and abs(outside) != 5
            cut = Threshold(above - (is_below != is_round), is_below != is_round)
    return side(cut, value_of(quantity))


def _sign(quantity: Quantity, cut: Threshold) -> Threshold | None:
    """The same cut as one at zero, if it is one."""
    readings = quantity.readings if isinstance(quantity, WeightedSum) else (quantity,)
    if all(each.is_whole for each in readings) and first_above(cut) in (0, 1):
        return Threshold(0, bool(first_above(cut)))
    return cut if cut.value == 0 else None


def _compared(with_zero: n.Expr, right: n.Expr) -> n.Expr:
    assert isinstance(with_zero, n.Compare)
    return replace(with_zero, right=right)


def _whole_stretches(
    reading: Observable, stretches: list[tuple[Threshold | None, Threshold | None]], test: Intervals
) -> n.Expr:
    if test.starts_inside and len(test.cuts) == 2:
        return formula_of(Negation(Flag(_intervals(replace(test, starts_inside=False)))))
    spans = [(first_above(low), first_above(high) - 1) for low, high in stretches if low and high]
    if sum(last - first for first, last in spans) > 1000:  # a range lists its every number
        return n.disjunction([_stretch(reading, *ends) for ends in stretches])
    below, above = (
        [_stretch(reading, *ends)] * (None in ends) for ends in (stretches[0], stretches[-1])
    )
    return n.disjunction([*below, _among(reading, spans), *above])
