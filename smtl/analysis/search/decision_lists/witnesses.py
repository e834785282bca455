"""A real step that shows a finding, for the reader to look up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from smtl.engine.rows import column_of
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.traces.columns import Mask
from smtl.traces.sets import Key
from smtl.traces.traces import Traces

_MOST_COLUMNS, _MOST_ACTIONS = 4, 2


@dataclass(frozen=True)
class Witness:
    """A step of a trace, with the values that the finding reads there."""

    trace: Key
    step: int
    values: tuple[tuple[n.Expr, Key], ...]


def witness_among(
    traces: Traces, steps: Mask, read: Sequence[n.Expr], actions: Sequence[n.Expr]
) -> Witness | None:
    """The middle one of some steps, so that it is no extreme case."""
    if not len(rows := np.flatnonzero(steps)):
        return None
    position = int(np.searchsorted(traces.offsets, row := rows[len(rows) // 2], "right")) - 1
    trace, step = traces.take(np.array([position])), int(row - traces.offsets[position])
    names = [n.Name(name) for name in columns_of(*read) if name not in columns_of(*actions)]
    shown = [*names[:_MOST_COLUMNS], *actions[:_MOST_ACTIONS]]
    values = tuple((value, column_of(trace, value).to_series()[step]) for value in shown)
    return Witness(traces.ids[position], step, values)
