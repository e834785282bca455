"""A column as the engine reads it: plain arrays, with a mask for what is missing."""

from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from smtl.forking import refuse_if_forked
from smtl.syntax import nodes as n
from smtl.syntax.kinds import Kind as Kind

Mask = NDArray[np.bool_]
Indices = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Column:
    """A value for each step. Labels are held as positions in `labels`.

    `known` is None where nothing is missing. `values` means nothing where `known` is false.
    """

    kind: Kind
    values: NDArray[Any]
    known: Mask | None = None
    labels: tuple[str, ...] = ()
    taken_from: "Column | None" = field(default=None, repr=False)
    # For timestamps, which `values` has as seconds: the same without rounding.
    dates: NDArray[np.datetime64] | None = field(default=None, repr=False)

    @cached_property
    def is_boolean(self) -> bool:
        """Whether it serves as a Boolean. A subset has the type of the column that it came from."""
        if self.kind is not Kind.NUMBER:
            return self.kind is Kind.BOOLEAN
        if self.taken_from:
            return self.taken_from.is_boolean
        present = self.present()
        return bool(((present == 0) | (present == 1)).all())

    @cached_property
    def is_void(self) -> bool:
        """Whether it has no value at all, and so no type to speak of."""
        if self.taken_from:
            return self.taken_from.is_void
        return self.known is not None and not self.known.any()

    def known_steps(self) -> Mask:
        """`known`, as a mask even where nothing is missing."""
        return np.ones(len(self.values), bool) if self.known is None else self.known

    def true_steps(self) -> Mask:
        """Where a column that serves as a Boolean is known to be true."""
        return self.values.astype(bool) & self.known_steps()

    def present(self) -> NDArray[Any]:
        """The values that are not missing."""
        return self.values if self.known is None else self.values[self.known]

    def floats(self) -> NDArray[np.floating]:
        """The values, with NaN where missing. A float32 column stays one, to compare as it does."""
        values = self.values if self.values.dtype.kind == "f" else self.values.astype(float)
        return values if self.known is None else np.where(self.known, values, np.nan)

    def take(self, rows: Indices) -> "Column":
        known = None if self.known is None else self.known[rows]
        dates = None if self.dates is None else self.dates[rows]
        whole = self.taken_from or self
        return Column(self.kind, self.values[rows], known, self.labels, whole, dates)

    def to_series(self, name: str = "") -> pl.Series:
        series = pl.Series(name, self.values)
        if self.kind is Kind.LABEL:
            series = pl.Series(name, self.labels or [""], pl.String).gather(series)
        if self.known is None or self.known.all():
            return series
        return series.scatter(np.flatnonzero(~self.known), None)


def numbers(values: NDArray[Any], known: Mask | None = None) -> Column:
    """A numeric column in which NaN is missing."""
    if values.dtype.kind == "f" and (undefined := np.isnan(values)).any():
        known = ~undefined if known is None else known & ~undefined
    return Column(Kind.NUMBER, values, known)


def exactly(value: float | np.number[Any]) -> n.Number:
    """The shortest decimal that a column of this number's type would round to it."""
    return n.Number(Decimal(str(value + 0).removesuffix(".0")))


def literal(kind: Kind, value: Any, labels: tuple[str, ...]) -> n.Expr:
    """A cell as a formula would write it."""
    match kind:
        case Kind.LABEL:
            return n.Label(labels[value])
        case Kind.BOOLEAN:
            return n.Truth(bool(value))
        case Kind.NUMBER:
            return exactly(value)


def seconds(dates: pl.Series) -> pl.Series:
    """Timestamps as the language has them: seconds since 1970."""
    return dates.dt.epoch("us") / 1e6


def column_of(series: pl.Series) -> Column:
    """The column for a series that `smtl.traces.normalisation.normalised` has been through."""
    refuse_if_forked()
    known = series.is_not_null().to_numpy() if series.has_nulls() else None
    if series.dtype == pl.Boolean:
        return Column(Kind.BOOLEAN, series.fill_null(False).to_numpy(), known)
    if series.dtype.is_numeric():
        return numbers(series.fill_null(0).to_numpy(), known)
    if series.dtype == pl.Datetime:
        filled = series.to_physical().fill_null(0).cast(series.dtype)
        return Column(Kind.NUMBER, seconds(filled).to_numpy(), known, dates=filled.to_numpy())
    labels = series.drop_nulls().unique().sort()
    codes = series.cast(pl.Enum(labels)).to_physical().fill_null(0).to_numpy()
    return Column(Kind.LABEL, codes, known, tuple(labels))
