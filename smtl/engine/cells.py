"""A value at every step, with the reason wherever there is none, and how values combine."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtl.syntax import nodes as n
from smtl.traces.columns import Column, Indices, Kind, Mask

# Why a step has no value. Of two reasons the larger decides.
UNKNOWN = np.int8(1)  # any comparison is unknown
EMPTY = np.int8(2)  # an empty cell: no label, or an unknown number or Boolean
ABSENT = np.int8(3)  # the step that it would come from does not exist: any comparison is false

Lack = NDArray[np.int8]

COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True, eq=False)
class Cells:
    """Like a `Column`, but a constant stays one value. `lack` is 0 where there is a value."""

    kind: Kind
    values: NDArray[Any]
    lack: Lack | None = None
    labels: tuple[str, ...] = ()
    is_written: bool = False  # whether its numbers are literals, though they vary by step

    def take(self, rows: Indices, lack: Lack | None = None) -> "Cells":
        """The values at these rows, but for where `lack` gives a reason."""
        values = self.values[rows] if self.values.ndim else self.values
        own = self.lack[rows] if self.lack is not None and self.lack.ndim else self.lack
        if lack is not None:
            own = lack if own is None else np.where(lack > 0, lack, own)
        return replace(self, values=values, lack=own)

    def column(self, steps: int) -> Column:
        known = None if self.lack is None else stretched(self.lack == 0, steps)
        return Column(self.kind, stretched(self.values, steps), known, self.labels)

    def where(self, value: bool) -> Mask:
        """The steps at which it has this value as a formula."""
        truth = self.values.astype(bool, copy=False)
        if self.lack is None:
            return truth if value else ~truth
        known = self.lack == 0
        return truth & known if value else ~truth & known | (self.lack == ABSENT)


def stretched(values: NDArray[Any], steps: int) -> NDArray[Any]:
    """A value for each step. A constant is repeated without being copied."""
    return values if values.ndim else np.broadcast_to(values, (steps,))


def lacking(where: Mask, reason: np.int8) -> Lack | None:
    """This reason at these steps, or None if there are no such steps."""
    return where * reason if where.any() else None


def worst(*lacks: Lack | None) -> Lack | None:
    """At each step, the gravest of the reasons for having no value."""
    present = [lack for lack in lacks if lack is not None]
    return reduce(np.maximum, present) if present else None


def plain(number: n.Number) -> int | float:
    """Whole numbers stay whole, so that they compare exactly with 64-bit ids."""
    whole = -(2**63) <= number.value < 2**64 and number.value == number.value.to_integral_value()
    return int(number.value) if whole else float(number.value)


def computed(function: Callable[..., Any], operands: Sequence[Cells]) -> Cells:
    """Arithmetic in 64 bits. A result that is not a number is missing."""
    with np.errstate(all="ignore"):
        result = np.asarray(function(*(x.values.astype(np.float64, copy=False) for x in operands)))
    undefined = lacking(np.isnan(result), UNKNOWN)
    return Cells(Kind.NUMBER, result, worst(undefined, *(operand.lack for operand in operands)))


def compared(op: str, left: Cells, right: Cells) -> Cells:
    """The verdict of `left op right` at each step."""
    a: Any = left.values
    b: Any = right.values
    of_labels = Kind.LABEL in (left.kind, right.kind)
    if of_labels:
        if a.ndim == 0:
            left, right, a, b = right, left, b, a
        # A side with no labels has no values either, so what it is compared with is moot.
        b = recoded(right, left.labels) if right.labels else b
    else:
        a, b = aligned(left, right)
    if b.ndim == 0:
        b = b.item() if b.dtype.kind in "iu" and a.dtype.kind in "iu" else b  # no widening
    found, lack = np.asarray(COMPARISONS[op](a, b)), worst(left.lack, right.lack)
    if lack is not None and of_labels and op == "!=":
        found, lack = found | (lack == EMPTY), lack * (lack != EMPTY)
    return verdicts(found, lack, of_labels)


def verdicts(found: Mask, lack: Lack | None, of_labels: bool) -> Cells:
    """A test's results: false where its operand is no label or is absent, and else unknown."""
    if lack is None:
        return Cells(Kind.BOOLEAN, found)
    is_unknown = (lack > 0) & (lack < (EMPTY if of_labels else ABSENT))
    return Cells(Kind.BOOLEAN, found & (lack == 0), lacking(is_unknown, UNKNOWN))


def by_label(cells: Cells, answers: Sequence[bool] | Mask) -> Cells:
    """A test with an answer for each of the labels."""
    found = np.asarray(answers, bool)[cells.values] if cells.labels else np.asarray(False)
    return verdicts(found, cells.lack, of_labels=True)


def recoded(cells: Cells, labels: Sequence[str]) -> Indices:
    """The place of each step's label among `labels`, or -1."""
    if cells.labels == labels:
        return cells.values
    if len(cells.labels) == 1:  # the usual case, for which a dictionary of all would be a waste
        places = [labels.index(cells.labels[0]) if cells.labels[0] in labels else -1]
    else:
        place = {label: i for i, label in enumerate(labels)}
        places = [place.get(label, -1) for label in cells.labels]
    return np.asarray(np.array(places)[cells.values])


def aligned(left: Cells, right: Cells) -> tuple[NDArray[Any], NDArray[Any]]:
    """The two sides' numbers. A literal beside a column of floats is rounded as the column is."""
    a, b = left.values, right.values
    a_is_literal, b_is_literal = (side.is_written or not side.values.ndim for side in (left, right))
    if a_is_literal == b_is_literal:
        return a, b
    return (rounded_like(a, b), b) if a_is_literal else (a, rounded_like(b, a))


def rounded_like(literal: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
    """A literal in the precision of the floats that it meets, so that a float32 0.1 equals 0.1."""
    if other.dtype.kind != "f":
        return literal
    with np.errstate(over="ignore"):
        return literal.astype(other.dtype, copy=False)


def among(cells: Cells, literals: Sequence[n.Expr]) -> Cells:
    """Whether the value is one of these labels or numbers."""
    labels = {item.text for item in literals if isinstance(item, n.Label)}
    if labels or cells.kind is Kind.LABEL:
        return by_label(cells, [label in labels for label in cells.labels])
    numbers, dtype = [plain(i) for i in literals if isinstance(i, n.Number)], cells.values.dtype
    if dtype.kind in "iu":  # a mix of types would become floats
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        listed = np.array([x for x in numbers if isinstance(x, int) and low <= x <= high], dtype)
    else:
        listed = rounded_like(np.array(numbers, float), cells.values)
    return verdicts(np.isin(cells.values, listed), cells.lack, of_labels=False)
