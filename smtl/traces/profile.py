"""What a column's values say about it, whatever its name: constant, clock, fact of a trace."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from smtl.traces.columns import Column, Indices, Kind
from smtl.traces.traces import Traces

FEW_VALUES = 16  # a number with no more is a choice, and gets an atom for each value
_GLANCE_THEN_ALL = (slice(1000), slice(None))  # the first rows settle most questions


@dataclass(frozen=True)
class ColumnProfile:
    """The shape of one column along its traces. Missing values are left out of account."""

    has_few_values: bool
    is_clock: bool  # it rises along each trace, and from trace to trace
    never_falls: bool  # along a trace
    is_fact: bool  # each trace has one value
    marks_ending: bool  # it changes only at a trace's last step, or always has a new value there

    @property
    def describes_trace(self) -> bool:
        """Whether its last value says all that it has to say about how a trace went."""
        return self.is_fact or self.marks_ending


_profiles: WeakKeyDictionary[Traces, dict[str, ColumnProfile]] = WeakKeyDictionary()


def profile(traces: Traces, name: str) -> ColumnProfile:
    """The column's profile in the set as it was loaded: a clock is one in any subset."""
    loaded = as_loaded(traces, name)
    known = _profiles.setdefault(loaded, {})
    if name not in known:
        known[name] = _measured(loaded.head, name)
    return known[name]


def as_loaded(traces: Traces, name: str) -> Traces:
    """The set that `traces` was taken from, unless the column was added since."""
    root = traces.lineage[0]
    return root if name in root.columns else traces


def few_distinct(values: NDArray[Any], most: int = FEW_VALUES) -> NDArray[Any] | None:
    """The distinct values in order, or None if there are more than `most`."""
    for rows in _GLANCE_THEN_ALL:
        if len(distinct := np.unique(values[rows])) > most:
            return None
    return distinct


def final_values(traces: Traces, name: str) -> Column:
    """Each trace's last known value."""
    column = traces.columns[name]
    if column.known is None:
        return column.take(traces.offsets[1:] - 1)
    rows = np.maximum.reduceat(np.arange(traces.steps) * column.known, traces.offsets[:-1])
    return column.take(np.maximum(rows, traces.offsets[:-1]))


def determines(keys: NDArray[Any], values: NDArray[Any]) -> bool:
    """Whether equal keys always come with equal values: a functional dependency."""
    for rows in _GLANCE_THEN_ALL:
        _, first, place = np.unique(keys[rows], return_index=True, return_inverse=True)
        if (values[rows][first][place] != values[rows]).any():
            return False
    return True


def is_monotone(x: NDArray[Any], y: NDArray[Any]) -> bool:
    """Whether y never falls as x rises, or never rises."""
    x, y = x.astype(np.float64), y.astype(np.float64)
    return any(
        all(_ascends(z[rows][np.lexsort((z[rows], x[rows]))]) for rows in _GLANCE_THEN_ALL)
        for z in (y, -y)
    )


def _ascends(values: NDArray[Any]) -> bool:
    return bool((values[1:] >= values[:-1]).all())


def _measured(traces: Traces, name: str) -> ColumnProfile:
    column = traces.columns[name]
    values, edges = column.present(), traces.offsets
    if not len(values):
        return ColumnProfile(True, False, True, True, False)
    if column.known is not None:
        edges = np.r_[0, np.cumsum(column.known)][edges]
    is_filled = edges[1:] > edges[:-1]
    firsts, lasts = edges[:-1][is_filled], edges[1:][is_filled] - 1
    changes, falls = values[1:] != values[:-1], values[1:] < values[:-1]
    changes[lasts[:-1]] = falls[lasts[:-1]] = False
    is_fact, never_falls = not changes.any(), not falls.any()
    has_few = few_distinct(values) is not None
    may_tick = column.kind is Kind.NUMBER and never_falls and not column.is_boolean
    return ColumnProfile(
        has_few,
        may_tick and _is_clock(values[firsts], values[lasts], is_fact),
        never_falls,
        is_fact and (not _is_sparse(traces, column) or _reaches_an_edge(traces, column)),
        has_few and not is_fact and _marks_ending(values, lasts),
    )


def _is_sparse(traces: Traces, column: Column) -> bool:
    return column.known is not None and 2 * int(column.known.sum()) < traces.steps


def _reaches_an_edge(traces: Traces, column: Column) -> bool:
    """A score logged once, at the start or the end, is a fact; a one-off argument is not."""
    assert column.known is not None
    steps = traces.step_numbers()[column.known]
    remaining = traces.at_each_step(traces.lengths)[column.known] - steps
    return bool(((steps == 0) | (remaining <= 2)).all())  # a closing row may follow the last step


def _marks_ending(values: NDArray[Any], lasts: Indices) -> bool:
    earlier = np.unique(np.delete(values, lasts))
    return len(earlier) == 1 or not np.isin(values[lasts], earlier).any()


def _is_clock(firsts: NDArray[Any], lasts: NDArray[Any], is_fact: bool) -> bool:
    """Judges a number that never falls along a trace, by its value at each trace's two ends."""
    if len(firsts) < 2 or not (np.isfinite(firsts).all() and np.isfinite(lasts).all()):
        return False
    varied = few_distinct(firsts) is None
    if is_fact:  # a stamp on each trace, such as the iteration or start time
        return varied and _ascends(firsts)
    order, distinct = np.lexsort((lasts, firsts)), len(np.unique(firsts))
    in_turn = distinct > 1 and (firsts[order][1:] >= lasts[order][:-1]).all()
    # Parallel workers overlap in time, but their traces still start one after another.
    in_order = varied and (firsts[1:] >= firsts[:-1]).mean() >= 0.9
    return bool(in_turn or (in_order and distinct > len(firsts) / 2))
