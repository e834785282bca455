"""Tells a log that has, beside each action, the state that came after it.

In such a log the action seems to respond to its own effect. Three partial correlations give it
away: a row's action explains the change into that row; the previous action does not; and that
change tells the action better than the row alone does. An agent that reacts to the changes in a
signal that it cannot affect looks the same, so the answer is a doubt for the user to settle.
"""

from collections.abc import Sequence

import numpy as np

from smtl.analysis.own_past import Signals, codes_of, orthonormal, tracks_of
from smtl.analysis.thresholds import fitted_thresholds
from smtl.semantics.roles import Roles
from smtl.traces.columns import Column, Indices, Kind
from smtl.traces.traces import Traces

LEAST_SHARE = 0.1  # of the variance that is left; level-reading agents stay far below
MOST_STEPS, MOST_COLUMNS, MOST_ACTIONS = 4000, 12, 24
_DOMINANCE = 3  # how many times more the own action must explain than the previous one
_LEAST_Z = 5  # a false alarm hides every response, so chance must hardly ever raise one
_OPEN = 0.02  # of the action's variance: a row that leaves less has told it all
_LEVELS = 8


def columns_logged_late(traces: Traces, roles: Roles) -> list[str]:
    """The conditions that seem to hold the effect of their own row's action."""
    rows = _rows(traces, roles.actions)
    if traces.observed or len(rows) < 2 * _LEAST_Z**2 or not roles.conditions:
        return []
    pairs = np.concatenate([rows - 1, rows])
    columns = {name: traces.columns[name].take(pairs) for name in roles.conditions}
    actions = [traces.columns[name].take(pairs) for name in roles.actions[:MOST_ACTIONS]]
    previous, own = np.hsplit(np.concatenate([tracks_of(action, 8) for action in actions]), 2)
    changes = np.array([_change(column) for column in columns.values()])
    marginal = np.abs(_partial(own, changes, own[:0])).max(axis=0)
    chosen = np.argsort(-marginal, kind="stable")[:MOST_COLUMNS]
    names, changes = [roles.conditions[i] for i in chosen], changes[chosen]
    before, now = np.hsplit(np.concatenate([tracks_of(columns[name]) for name in names]), 2)
    effect = _beyond_doubt(own, changes, np.concatenate([before, previous]))
    earlier = (_partial(previous, changes, np.concatenate([before, own])) ** 2).max(axis=0)
    is_late = (effect**2 > LEAST_SHARE) & (effect**2 > _DOMINANCE * earlier)
    if is_late.any():
        classes = codes_of(actions[0].take(np.arange(len(rows), len(pairs))), 4)
        levels = [_levels(traces.columns[name].take(rows), classes) for name in names]
        told = _beyond_doubt(own, changes, np.concatenate([now, previous, *levels]))
        is_open = _residuals(own, np.concatenate([now, *levels])).var(axis=1) > _OPEN * own.var(
            axis=1
        )
        is_late &= (told**2 > LEAST_SHARE) & (told * effect > 0) & is_open[:, None]
    return [name for name, late in zip(names, is_late.any(axis=0), strict=True) if late]


def _rows(traces: Traces, actions: Sequence[str]) -> Indices:
    """Some of the steps that have an action, and follow one that has."""
    known = [traces.columns[name].known for name in actions]
    acts = np.any([np.ones(traces.steps, bool) if k is None else k for k in known], axis=0)
    rows = np.flatnonzero(acts & np.roll(acts, 1) & (traces.step_numbers() > 0))
    return np.sort(np.random.default_rng(0).permutation(rows)[:MOST_STEPS])


def _change(pairs: Column) -> Signals:
    """From the first half of the rows to the second. A label either changes or does not."""
    before, now = np.split(np.nan_to_num(pairs.values.astype(np.float64), posinf=0, neginf=0), 2)
    change = now / 2 - before / 2  # the whole difference may overflow
    if pairs.kind is Kind.LABEL and len(pairs.labels) > 2:
        change = change != 0
    if pairs.known is not None:
        change = change * np.logical_and(*np.split(pairs.known, 2))
    limit = np.percentile(np.abs(change * 1.0), 98) or np.abs(change * 1.0).max() or 1
    return np.clip(change / limit, -1, 1).astype(np.float32)  # an angle wraps round now and then


def _levels(column: Column, classes: Indices) -> Signals:
    """Enough functions of one row's value to give any plain policy its due."""
    codes = codes_of(column, _LEVELS)
    signals = [codes == code for code in np.argsort(-np.bincount(codes))[: 4 * _LEVELS]]
    if column.kind is Kind.NUMBER:
        values = column.floats()
        signals += [cut.passed(values) for cut in fitted_thresholds(values, classes, 3)]
    return np.array(signals, np.float32)


def _partial(first: Signals, second: Signals, given: Signals) -> Signals:
    """The partial correlation of each of the first with each of the second."""
    return _scaled(first, given) @ _scaled(second, given).T


def _beyond_doubt(first: Signals, second: Signals, given: Signals) -> Signals:
    """`_partial`, but 0 where it rests on a few steps."""
    first, second = _scaled(first, given), _scaled(second, given)
    correlations = first @ second.T
    return correlations * (correlations**2 > _LEAST_Z**2 * (first**2 @ (second**2).T))


def _scaled(signals: Signals, given: Signals) -> Signals:
    left = _residuals(signals, given)
    # What is all but explained has only rounding left, which must not be scaled up.
    floor = 0.03 * np.sqrt(signals.var(axis=1, keepdims=True) * signals.shape[1]) + 1e-2
    return left / np.maximum(np.linalg.norm(left, axis=1, keepdims=True), floor)


def _residuals(signals: Signals, given: Signals) -> Signals:
    basis = orthonormal(np.concatenate([given, np.ones((1, signals.shape[1]), np.float32)]))
    return signals - (signals @ basis.T) @ basis
