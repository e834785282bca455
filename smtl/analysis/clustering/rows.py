"""Formulas as rows of bits in the order of the table, for this package's kernels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from smtl.engine.layout import Bits
from smtl.engine.rows import column_of, steps_where
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.traces.columns import Indices, Kind, Mask
from smtl.traces.traces import Traces

Matrix = NDArray[np.float64]


def packed(steps: Mask) -> Bits:
    """There is always a word for the step after the last."""
    row = np.zeros(len(steps) // 64 + 1, np.int64)
    row.view(np.uint8)[: -(-len(steps) // 8)] = np.packbits(steps, bitorder="little")
    return row


def unpacked(row: Bits, steps: int) -> Mask:
    """The inverse of `packed`."""
    return np.unpackbits(row.view(np.uint8), count=steps, bitorder="little").view(bool)


def rows_of(traces: Traces, formulas: Sequence[n.Expr], value: bool = True) -> Bits:
    """A row for each checked formula: the steps at which it has this value."""
    rows = np.empty((len(formulas), traces.steps // 64 + 1), np.int64)
    for row, formula in zip(rows, formulas, strict=True):
        if isinstance(formula, n.Name | n.Compare):  # atoms need not go through the engine's layout
            column = column_of(traces, formula)
            steps = column.values.astype(bool, copy=False)
            steps = steps if value else ~steps
            row[:] = packed(steps if column.known is None else steps & column.known)
        else:
            row[:] = packed(steps_where(traces, formula, value))
    return rows


def sample_of(traces: Traces, most: int, seed: int) -> tuple[Traces, Indices]:
    """At most this many of the traces, and their positions."""
    if len(traces) <= most:
        return traces, np.arange(len(traces))
    chosen = np.sort(np.random.default_rng(seed).choice(len(traces), most, replace=False))
    return traces.take(chosen), chosen


def check_columns(traces: Traces, fitted: Traces, formulas: Sequence[n.Expr]) -> None:
    """Formulas that were checked against `fitted` must make sense on `traces` too."""
    for name in columns_of(*formulas):
        if name not in traces.columns:
            raise Error(
                f"the clusters rest on the column {n.Name(name)}, which the other set lacks",
                hint="cluster on columns that both sets have",
            )
        ours, theirs = fitted.columns[name], traces.columns[name]
        differ = (ours.kind is Kind.LABEL) != (theirs.kind is Kind.LABEL)
        if differ and not ours.is_void and not theirs.is_void:
            raise Error(f"the column {n.Name(name)} holds labels in one set, and not in the other")


def delayed(rows: Bits, traces: Traces) -> Bits:
    """Each row one step later, and clear at the first step of each trace."""
    words, starts = rows.view(np.uint64), np.zeros(traces.steps, bool)
    starts[traces.offsets[:-1]] = True
    moved = words << np.uint64(1)
    moved[..., 1:] |= words[..., :-1] >> np.uint64(63)
    return moved.view(np.int64) & packed(~starts)
