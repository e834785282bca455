"""Logs whose rows hold the state after their action, as `obs = env.step(a); log(obs, a)` writes.

Everywhere else a row holds a state and the action taken in it. So each state moves down a row, to
the action that was chosen on seeing it. The first action is left with no state, and the last state
gets a closing row with no action.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from smtl.syntax.errors import Error
from smtl.traces import names
from smtl.traces.columns import Column, Indices, Kind, Mask
from smtl.traces.structure import column_named
from smtl.traces.traces import LazyColumns, Traces, offsets_of

_OUTCOMES = (names.is_reward, names.is_end_flag, names.is_next)


def realigned(traces: Traces, unmoved: Sequence[str]) -> Traces:
    """`traces` as an ordinary log has them. `unmoved` are actions or outcomes with other names."""
    columns = list(traces.columns)
    actions = names.action_columns(columns)
    actions += [column_named(name, columns, "unmoved") for name in unmoved]
    if not actions:
        raise Error(
            'observed = "after" moves the state against the actions, and no column is named action',
            hint="name the actions, and any rewards, with unmoved = {steer, throttle}",
        )
    # A first row without an action is the state after the reset, and so needs no row before it.
    has_action = np.any([traces.columns[name].known_steps() for name in actions], axis=0)
    skipped = ~has_action[traces.offsets[:-1]]
    lengths = traces.lengths + 1 - skipped
    offsets = offsets_of(lengths)
    rows = np.arange(offsets[-1]) + np.repeat(traces.offsets[:-1] + skipped - offsets[:-1], lengths)
    firsts, lasts = (np.repeat(r, lengths) for r in (traces.offsets[:-1], traces.offsets[1:] - 1))
    with_action, with_state = np.minimum(rows, lasts), np.maximum(rows - 1, firsts)
    counters = {traces.step_column, traces.clock_column}

    def column(name: str) -> Column:
        old = traces.columns[name]
        if name in actions or any(is_outcome(name) for is_outcome in _OUTCOMES):
            return _taken(old, with_action, rows <= lasts)
        if name in counters and old.kind is Kind.NUMBER:
            # After a row for the reset, the count is already that of the states.
            shift = np.repeat(skipped, lengths)
            return _continued(old, np.minimum(rows - shift, lasts), rows - shift > lasts, firsts)
        if _is_constant(old, traces):
            return old.take(with_action)
        return _taken(old, with_state, rows > firsts)

    return replace(traces, columns=LazyColumns(columns, column), offsets=offsets)


def _taken(column: Column, rows: Indices, present: Mask) -> Column:
    taken = column.take(rows)
    known = taken.known_steps() & present
    return replace(taken, known=None if known.all() else known, taken_from=None)


def _is_constant(column: Column, traces: Traces) -> bool:
    """Whether it is a fact about each trace, such as its id, which holds on every row."""
    firsts = column.take(traces.at_each_step(traces.offsets[:-1]))
    known = column.known_steps()
    return bool(
        ((known == firsts.known_steps()) & (~known | (column.values == firsts.values))).all()
    )


def _continued(counter: Column, rows: Indices, closing: Mask, firsts: Indices) -> Column:
    """A step number or a clock, which goes on to the closing row by its last stride."""
    taken = counter.take(rows)
    before = counter.take(np.where(closing, np.maximum(rows - 1, firsts), rows))
    values = taken.values + (taken.values - before.values)
    if taken.dates is None or before.dates is None:
        return replace(taken, values=values + (closing & (rows == firsts)), taken_from=None)
    return replace(taken, values=values, dates=taken.dates + (taken.dates - before.dates))
