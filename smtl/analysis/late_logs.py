"""Tells a log that has, beside each action, the state that came after it.

In such a log the action seems to respond to its own effect. Partial correlations give it away:
a row's action explains the change into that row; the previous action does not; and something
tells the action better than its own row does. An agent that reacts to the changes in a
signal that it cannot affect looks the same, so the answer is a doubt for the user to settle.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement, compress, pairwise
from math import comb

import numpy as np

from smtl.analysis.own_past import Signals, codes_of, orthonormal, tracks_of
from smtl.analysis.thresholds import Numbers, fitted_thresholds
from smtl.semantics.roles import Roles
from smtl.traces.columns import Column, Indices, Kind, Mask
from smtl.traces.profile import profile
from smtl.traces.traces import Traces

LEAST_SHARE = 0.1  # of the variance that is left; level-reading agents stay far below
MOST_STEPS, MOST_COLUMNS, MOST_ACTIONS = 4000, 12, 24
_DOMINANCE = 3  # how many times more the own action must explain than the previous one
_LEAST_Z = 5  # a false alarm hides every response, so chance must hardly ever raise one
_OPEN = 0.02  # of the action's variance: a row that leaves less has told it all
_LEVELS = 8
_FEWEST_STEPS, _ODDS = 16, 10_000  # against so many steps matching a choice by chance
_MOSTLY, _CLEARLY_LESS, _SHARP = 0.75, 0.75, 0.3
_MOST_FACTORS, _STEPS_FOR_A_CUBIC = 6, 800  # six columns make 83 terms


def columns_logged_late(traces: Traces, roles: Roles) -> list[str]:
    """The conditions that seem to hold the effect of their own row's action."""
    rows = _rows(traces, roles.actions)
    if traces.observed or len(rows) < _FEWEST_STEPS or not roles.conditions:
        return []
    steps = _Transitions(traces, roles, rows)
    for test in (steps.told_by_changes, steps.told_by_standing_still, steps.told_by_the_row_before):
        if (is_late := test()).any():
            late = list(dict.fromkeys(compress(steps.names, is_late)))
            # Many agents answer a flag as it falls, and read the rest of the row as usual.
            are_events = all(profile(traces, name).has_few_values for name in late)
            return [] if are_events and steps.reads_its_own_row() else late
    return []


class _Transitions:
    """Pairs of consecutive rows, in the columns whose changes go most with the action."""

    def __init__(self, traces: Traces, roles: Roles, rows: Indices) -> None:
        self.traces, self.rows, pairs = traces, rows, np.concatenate([rows - 1, rows])
        columns = {name: traces.columns[name].take(pairs) for name in roles.conditions}
        actions = [traces.columns[name].take(pairs) for name in roles.actions[:MOST_ACTIONS]]
        self.classes = codes_of(actions[0].take(np.arange(len(rows), len(pairs))), 4)
        self.previous, self.own = np.hsplit(np.concatenate([tracks_of(a, 8) for a in actions]), 2)
        named = [(name, each) for name, column in columns.items() for each in _changes(column)]
        changes = np.array([change for _, change in named])
        marginal = np.abs(_partial(self.own, changes, self.own[:0])).max(axis=0)
        chosen = np.argsort(-marginal, kind="stable")[:MOST_COLUMNS]
        self.names, self.changes = [named[i][0] for i in chosen], changes[chosen]
        self.columns = list(dict.fromkeys(self.names))
        tracks = np.concatenate([tracks_of(columns[name]) for name in self.columns])
        self.before, self.now = np.hsplit(tracks, 2)

    def told_by_changes(self) -> Mask:
        """The changes that the own action explains, and that tell it better than its row does."""
        effect = self._effects(self.before, LEAST_SHARE)
        if effect.any():
            row = self._row(self.now, self.rows)
            told = _beyond_doubt(self.own, self.changes, np.concatenate([row, self.previous]))
            is_open = self._untold(row) > _OPEN
            effect *= (told**2 > LEAST_SHARE) & (told * effect > 0) & is_open[:, None]
        return np.asarray(effect.any(axis=0))

    def told_by_standing_still(self) -> Mask:
        """The columns that move just when one choice is made, which a few steps can show."""
        own, previous = (
            _partial(actions, self.changes, actions[:0]) ** 2
            for actions in (self.own, self.previous)
        )
        # A flag that rises is itself on the row, for any agent to act on.
        is_flag = np.array([self.traces.columns[name].is_boolean for name in self.names])
        is_move = np.isin(self.changes, (0, 1)).all(axis=1) & ~is_flag
        moves = (self.changes != 0).sum(axis=1).tolist()
        is_sure = (
            np.array([comb(len(self.rows), min(k, len(self.rows) - k, 8)) for k in moves], float)
            > _ODDS
        )
        is_own = own.max(axis=0) > np.maximum(_MOSTLY, _DOMINANCE * previous.max(axis=0))
        return np.asarray(is_move & is_sure & is_own)

    def told_by_the_row_before(self) -> Mask:
        """For a controller in a smooth world, whose own push is slight beside the world's.

        That push shows only once the world's part is modelled, here by a cubic in the state. And
        such an agent seems to act a step late, as the state that it read is on the row before.
        """
        is_smooth = np.array([not profile(self.traces, name).has_few_values for name in self.names])
        if not is_smooth.any():
            return is_smooth
        degree = 3 if len(self.rows) >= _STEPS_FOR_A_CUBIC else 2
        products = [
            np.prod(factors, axis=0)
            for power in range(2, degree + 1)
            for factors in combinations_with_replacement(self.before[:_MOST_FACTORS], power)
        ]
        effect = self._effects(np.array([*self.before, *products]), LEAST_SHARE / 2) * is_smooth
        if effect.any():
            now = self._untold(self._row(self.now, self.rows))
            before = self._untold(self._row(self.before, self.rows - 1))
            effect *= ((now > _OPEN) & (before < _CLEARLY_LESS * now))[:, None]
        return np.asarray(effect.any(axis=0))

    def reads_its_own_row(self) -> bool:
        """Whether the action turns sharply on a number of its row, more than on the row before."""
        for name in self.columns:
            if not profile(self.traces, name).has_few_values:
                column = self.traces.columns[name]
                now, before = (
                    _sharpest_turn(column.take(rows).floats(), self.classes)
                    for rows in (self.rows, self.rows - 1)
                )
                if now > before + _SHARP:
                    return True
        return False

    def _effects(self, state: Signals, least: float) -> Signals:
        """By action and change, their partial correlation; 0 if the previous action rivals it."""
        effect = _beyond_doubt(self.own, self.changes, np.concatenate([state, self.previous]))
        earlier = _partial(self.previous, self.changes, np.concatenate([state, self.own])) ** 2
        return effect * (effect**2 > np.maximum(least, _DOMINANCE * earlier.max(axis=0)))

    def _row(self, tracks: Signals, rows: Indices) -> Signals:
        columns = (self.traces.columns[name].take(rows) for name in self.columns)
        return np.concatenate([tracks, *(_levels(column, self.classes) for column in columns)])

    def _untold(self, signals: Signals) -> Signals:
        """The share of each action's variance that these leave."""
        return _residuals(self.own, signals).var(axis=1) / (self.own.var(axis=1) + np.float32(1e-9))


def _rows(traces: Traces, actions: Sequence[str]) -> Indices:
    """Some of the steps that have an action, and follow one that has."""
    known = [traces.columns[name].known for name in actions]
    acts = np.any([np.ones(traces.steps, bool) if k is None else k for k in known], axis=0)
    rows = np.flatnonzero(acts & np.roll(acts, 1) & (traces.step_numbers() > 0))
    return np.sort(np.random.default_rng(0).permutation(rows)[:MOST_STEPS])


def _changes(pairs: Column) -> list[Signals]:
    """From the first half of the rows to the second: by how much, and whether at all."""
    before, now = np.split(np.nan_to_num(pairs.values.astype(np.float64), posinf=0, neginf=0), 2)
    change = now / 2 - before / 2  # the whole difference may overflow
    if pairs.known is not None:
        change = change * np.logical_and(*np.split(pairs.known, 2))
    moved = (change != 0).astype(np.float32)
    if pairs.kind is Kind.LABEL and len(pairs.labels) > 2:
        return [moved]
    limit = np.percentile(np.abs(change), 98) or np.abs(change).max() or 1
    amount = np.clip(change / limit, -1, 1).astype(np.float32)  # an angle wraps round now and then
    return [amount, moved] if moved.mean() < 0.9 and not pairs.is_boolean else [amount]


def _sharpest_turn(values: Numbers, classes: Indices) -> float:
    """The largest jump in a choice's odds at a threshold: a regression discontinuity.

    An effect leaves a blur between the choices' values, or else a gap. Only a response parts them
    sharply where they lie as densely as on either side.
    """
    order = np.argsort(values)[: np.isfinite(values).sum()]
    width, jumps = max(_FEWEST_STEPS, len(order) // 25), [0.0]
    for cut in fitted_thresholds(values, classes, 2):
        edges = int((~cut.passed(values[order])).sum()) + width * np.arange(-2, 3)
        if edges[0] < 0 or edges[-1] >= len(order):
            continue
        spans = np.diff(values[order[edges]] / 2)
        odds = [
            np.bincount(classes[order[start:stop]], minlength=classes.max() + 1) / width
            for start, stop in pairwise(edges)
        ]
        below, jump, above = np.abs(np.diff(odds, axis=0)).max(axis=1)
        is_dense = spans[1] + spans[2] <= 1.3 * (spans[0] + spans[3]) and spans.min() > 0
        is_sure = jump > _LEAST_Z / np.sqrt(2 * width) and jump > _DOMINANCE * max(below, above)
        jumps.append(jump * (is_dense and is_sure))
    return max(jumps)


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
