"""What the bounds of a temporal operator come to, and whether they make sense."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Context, Decimal
from fractions import Fraction
from typing import overload

from smtl.syntax.errors import Error
from smtl.syntax.limits import MAX_DIGITS, MAX_RANGE, MAX_RATE_DECIMALS
from smtl.syntax.nodes import (
    INFINITY,
    Arithmetic,
    Bounds,
    Duration,
    Expr,
    Minus,
    Name,
    Node,
    Number,
    Range,
)
from smtl.syntax.source import Span
from smtl.syntax.traversal import N, parameters_of, walk

# Seconds to a unit.
UNITS = {
    "ms": Decimal("0.001"),
    "s": Decimal(1),
    "min": Decimal(60),
    "h": Decimal(3600),
    "d": Decimal(86400),
}
_ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
}
EXACT = Context(prec=4 * MAX_DIGITS)  # so wide that it rounds no number that can be written


@dataclass(frozen=True)
class Interval:
    """Steps `low` to `high` (None: endless), and the rate, if there is one."""

    low: int = 0
    high: int | None = None
    rate: Fraction | None = None


@dataclass(frozen=True)
class TimeInterval:
    """Seconds `low` to `high` (None: endless), and the rate, if there is one."""

    low: Fraction
    high: Fraction | None
    rate: Fraction | None = None


def is_timed(bounds: Node | None) -> bool:
    """Whether bounds, or one of them, measure the clock."""
    return bounds is not None and any(isinstance(node, Duration) for node in walk(bounds))


def window_of(bounds: Bounds | None) -> Interval | TimeInterval:
    """The value of bounds that hold no parameters, in steps or in seconds."""
    return time_interval(bounds) if bounds and is_timed(bounds) else interval(bounds)


def time_interval(bounds: Bounds) -> TimeInterval:
    """The value of timed bounds that hold no parameters."""
    low = Fraction(0) if bounds.low is None else seconds_of(bounds.low)
    high = None if bounds.high is None or is_endless(bounds.high) else seconds_of(bounds.high)
    if high is not None and high < low:
        raise empty_window(bounds.span, bounds.low, bounds.high, "time")
    return TimeInterval(low, high, None if bounds.rate is None else rate_of(bounds.rate))


def interval(bounds: Bounds | None) -> Interval:
    """The value of bounds in steps that hold no parameters. Timed ones are refused."""
    if bounds is None:
        return Interval()
    low = 0 if bounds.low is None else steps_of(bounds.low)
    high = None if bounds.high is None or is_endless(bounds.high) else steps_of(bounds.high)
    if high is not None and high < low:
        raise empty_window(bounds.span, low, high)
    return Interval(low, high, None if bounds.rate is None else rate_of(bounds.rate))


def empty_window(span: Span | None, low: object, high: object, what: str = "step") -> Error:
    """The error for bounds that end before they start."""
    return Error(
        f"this window is empty: it starts at {low} and ends at {high}",
        span,
        f"write the earlier {what} first: [{high},{low}]",
    )


def is_endless(bound: Expr) -> bool:
    """Whether a window's end is written as `inf`."""
    return bound == INFINITY or (isinstance(bound, Name) and bound.name == "inf")


def seconds_of(bound: Expr) -> Fraction:
    """An end of a window on the clock. It must be a length of time, and not negative."""
    value = constant(bound)
    if value and _power_of_time(bound) != 1:
        raise Error(
            f"this window is in clock time, and {bound} is not a length of time",
            bound.span,
            f"give both ends a unit, as in [5s,90s]; the units are {', '.join(UNITS)}",
        )
    if value < 0:
        hint = "O, H and S look into the past"
        raise Error(f"a window counts time from 0, and {bound} is less", bound.span, hint)
    return value


def _power_of_time(node: Expr) -> int | None:
    """1 for a length of time and 0 for a bare number. None where the two are added."""
    match node:
        case Minus(operand):
            return _power_of_time(operand)
        case Arithmetic(op, left, right):
            a, b = _power_of_time(left), _power_of_time(right)
            if a is None or b is None:
                return None
            if op in "*/":
                return a + b if op == "*" else a - b
            return a if a == b and not (a and op == "^") else None
    return int(isinstance(node, Duration))


def steps_of(bound: Expr) -> int:
    """An end of a window in steps. It must be a whole number, and not negative."""
    if is_timed(bound):
        raise Error(f"a count of steps is needed here, and {bound} is clock time", bound.span)
    value = constant(bound)
    if value < 0 or value.denominator != 1:
        raise Error(
            f"a window counts whole steps from 0, and {bound} is not one",
            bound.span,
            "O, H and S look into the past"
            if value < 0
            else f"for seconds write {bound}s; a rate goes after a semicolon, as in G[0,10;0.9]",
        )
    return int(value)


def rate_of(bound: Expr) -> Fraction:
    """A rate, exactly. It must be above 0 and at most 1."""
    if is_timed(bound):
        hint = f"for a window of time write [0,{bound}]; for 90% of the time write [0.9]"
        raise Error(f"a rate has no unit, and {bound} has one", bound.span, hint)
    value = constant(bound)
    if not 0 < value <= 1:
        raise Error(
            f"a rate is above 0 and at most 1, and {bound} is not",
            bound.span,
            f"for a window of steps write [0,{bound}]; for 90% of the steps write [0.9]",
        )
    if 10**MAX_RATE_DECIMALS % value.denominator:
        raise Error(
            f"a rate may have at most {MAX_RATE_DECIMALS} decimals, which is the limit",
            bound.span,
            f"round it to {float(value):.{MAX_RATE_DECIMALS}f}",
        )
    return value


def constant(node: Expr) -> Fraction:
    """The exact value of arithmetic on numbers alone."""
    match node:
        case Number(value) if value.is_finite():
            return Fraction(value)
        case Minus(operand):
            return -constant(operand)
        case Arithmetic(op, left, right):
            a, b = constant(left), constant(right)
            if (op == "/" and b == 0) or (op == "^" and a == 0 and b < 0):
                raise Error("this divides by zero", node.span)
            if op == "^" and (b.denominator != 1 or abs(b) > MAX_DIGITS):
                raise Error(f"a power here is a whole number up to {MAX_DIGITS}", right.span)
            result: Fraction = _ARITHMETIC[op](a, b)
            if max(abs(result.numerator), result.denominator) > 10 ** (2 * MAX_DIGITS):
                raise Error(f"a number may have {MAX_DIGITS} digits, which is the limit", node.span)
            return result
    raise Error(
        f"a fixed number is needed here, and {node} is not one",
        node.span,
        "write a number, or make it a parameter of a template; only a window's end may be inf",
    )


def range_size(node: Range) -> int:
    """How many values a range has. An empty one is refused, and so is one past the limit."""
    first, last, step = _range(node)
    if step <= 0 or last < first:
        raise Error("this range is empty", node.span, "ranges rise, as in {0..50 by 10}")
    if (count := (last - first) // step + 1) > MAX_RANGE:
        raise Error(
            f"a range may have {MAX_RANGE:,} values, which is the limit",
            node.span,
            "take larger steps with `by`",
        )
    return count


@dataclass(frozen=True, eq=False)
class Progression(Sequence[Number]):
    """The numbers `first + i * step` for each i of `places`. Only those that are read are made."""

    first: Fraction
    step: Fraction
    places: range
    unit: str | None  # of a range of times
    span: Span | None
    _made: dict[int, Number] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.places)

    @overload
    def __getitem__(self, index: int) -> Number: ...
    @overload
    def __getitem__(self, index: slice) -> "Progression": ...
    def __getitem__(self, index: int | slice) -> "Number | Progression":
        if isinstance(index, slice):
            return replace(self, places=self.places[index])
        if (place := self.places[index]) not in self._made:
            exact = self.first + place * self.step
            value = Decimal(exact.numerator) / exact.denominator
            self._made[place] = (
                Duration(value, unit=self.unit, span=self.span)
                if self.unit
                else Number(value, span=self.span)
            )
        return self._made[place]


def range_values(node: Range) -> Progression:
    """The numbers of `first..last by step`, in exact decimals."""
    first, _, step = _range(node)
    units = [part.unit for part in walk(node) if isinstance(part, Duration)]
    unit = min(units, key=UNITS.__getitem__, default=None)
    return Progression(first, step, range(range_size(node)), unit, node.span)


def _range(node: Range) -> tuple[Fraction, Fraction, Fraction]:
    if is_timed(node):
        if node.step is None:
            raise Error("a range of times needs its step", node.span, f"write {node} by 1s")
        if any(
            constant(part) and not is_timed(part) for part in (node.first, node.last, node.step)
        ):
            raise Error("this range mixes times with bare numbers", node.span, "give each a unit")
    step = Fraction(1) if node.step is None else constant(node.step)
    return constant(node.first), constant(node.last), step


def with_sound_numbers(root: N) -> N:
    """`root`, unless it is expanded and one of its windows or ranges makes no sense."""
    for node in walk(root):
        if isinstance(node, Bounds | Range) and not parameters_of(node):
            _ = window_of(node) if isinstance(node, Bounds) else range_size(node)
    return root
