"""A real step that shows a finding, for the reader to look up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.traces.columns import Mask
from smtl.traces.sets import Key
from smtl.traces.traces import Traces

_MOST_VALUES = 5


@dataclass(frozen=True)
class Witness:
    """A step of a trace, with the values that the finding reads there."""

    trace: Key
    step: int
    values: tuple[tuple[str, Key], ...]


def witness_among(traces: Traces, steps: Mask, read: Sequence[n.Expr]) -> Witness | None:
    """The middle one of some steps, so that it is no extreme case."""
    if not len(rows := np.flatnonzero(steps)):
        return None
    row = rows[len(rows) // 2 :][:1]
    position = int(np.searchsorted(traces.offsets, row[0], "right")) - 1
    names = columns_of(*read)
    names = [*names[: _MOST_VALUES - 1], names[-1]] if len(names) > _MOST_VALUES else names
    values = tuple((name, traces.columns[name].take(row).to_series()[0]) for name in names)
    return Witness(traces.ids[position], int(row[0] - traces.offsets[position]), values)
