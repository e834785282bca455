"""The rows of a table as its ids would group them, for weighing the evidence against that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from smtl.traces import names
from smtl.traces.columns import Indices, Mask
from smtl.traces.names import folded
from smtl.traces.stacking import Stack
from smtl.traces.traces import offsets_of

Numbers = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Groups:
    """The rows of each would-be trace of each file, brought together but otherwise in order."""

    order: Indices | None  # None where they are together already
    same: Mask  # for each row but the last, whether the next is of its group

    def of(self, values: Numbers) -> Numbers:
        """A column's values, in the groups' order."""
        return values if self.order is None else values[self.order]

    def row(self, position: int) -> int:
        """The row of the table that is at a position in that order."""
        return position if self.order is None else int(self.order[position])

    def within(self, ends: Mask | None) -> Mask:
        """`same`, less the rows at which a flag ends a trace."""
        return self.same if ends is None else self.same & ~self.of(ends)[:-1]

    def vary(self, series: pl.Series) -> Mask:
        """Where a column changes within a group."""
        series = series if self.order is None else series.gather(self.order)
        return self.same & _changes(series)

    def strides(self, values: Numbers) -> Numbers:
        """Between the neighbours of each group, once it is sorted by `values`."""
        owner = np.append(0, np.cumsum(~self.same))
        grouped = self.of(values)
        return np.diff(grouped[np.lexsort((grouped, owner))])[self.same]


def grouped_rows(stack: Stack) -> Groups:
    """The rows that the ids, or else the files, would bring together."""
    edges = stack.offsets if stack.lengths is None else offsets_of(stack.lengths)
    keys = [stack.frame[name] for name in stack.structure.trace or ()]
    same = np.ones(len(stack.frame) - 1, bool)
    same[edges[1:-1] - 1] = False
    for key in keys:
        same &= ~_changes(key)
    starts = np.append(0, np.flatnonzero(~same) + 1)
    parts = pl.Series(np.searchsorted(edges, starts, "right"))
    heads = pl.DataFrame({str(i): s for i, s in enumerate([parts, *(k[starts] for k in keys)])})
    if not heads.is_duplicated().any():
        return Groups(None, same)
    firsts = heads.select(pl.int_range(pl.len()).alias("row"), pl.all())
    numbers = firsts.select(pl.col("row").min().over(heads.columns)).to_series().to_numpy()
    owner = np.repeat(numbers, np.diff(starts, append=len(stack.frame)))
    order = np.argsort(owner, kind="stable")
    return Groups(order, np.diff(owner[order]) == 0)


def _changes(series: pl.Series) -> Mask:
    return series.slice(1).ne_missing(series.head(-1)).to_numpy()


def numbers_in(stack: Stack, name: str | None) -> Numbers | None:
    """A column's values, if it has a number or a date on every row."""
    if not name or (series := stack.frame[name].to_physical()).has_nulls():
        return None
    if series.dtype.is_integer():
        return series.to_numpy().astype(np.int64, copy=False)
    return series.to_numpy() if series.dtype.is_float() and series.is_finite().all() else None


def counters_of(stack: Stack) -> dict[str, Numbers]:
    """The columns that should rise along a trace: its step first, then other counts and clocks."""
    usual = (*names.CLOCK_NAMES, *names.COUNTER_NAMES)
    others = [name for name in stack.frame.columns if folded(name) in usual]
    others.sort(key=lambda name: usual.index(folded(name)))
    found = {name: numbers_in(stack, name) for name in [stack.structure.step or "", *others]}
    return {name: values for name, values in found.items() if values is not None}


def restructured(stack: Stack, **changes: Any) -> Stack:
    """`stack`, with these parts of its structure changed."""
    return replace(stack, structure=replace(stack.structure, **changes))


def trace_at(stack: Stack, row: int) -> str:
    """The trace of a row, for messages."""
    ids = stack.structure.trace
    return f"trace {stack.frame[ids[-1]][row]}" if ids else "the trace"


def spelled(option: str, columns: Sequence[str]) -> str:
    """An option of `load` that names these columns, for hints."""
    quoted = [f'"{name}"' for name in columns or [""]]
    return f"{option} = {quoted[0] if len(quoted) == 1 else '{' + ', '.join(quoted) + '}'}"
