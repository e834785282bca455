"""Whether an agent can be shown to read the state at all, and if not, what it goes by."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import combinations

import numpy as np

from smtl.analysis.independence import Dependence, covariances
from smtl.analysis.late_logs import columns_logged_late
from smtl.analysis.own_past import (
    LEVELS,
    OwnPast,
    Signals,
    centred,
    codes_of,
    joint_codes,
    tracks_of,
)
from smtl.analysis.subsampling import sampled
from smtl.analysis.thresholds import fitted_thresholds
from smtl.semantics.roles import Roles
from smtl.traces.columns import Column, Indices, Kind
from smtl.traces.profile import profile
from smtl.traces.traces import Traces

SAMPLED_STEPS = 10_000
LONGEST_DELAY = 12  # steps from a cue to its response
MOST_ACTIONS = 48  # columns, which are tried in turn until one responds
MOST_OUTCOMES = 4
SHORTLIST = 6  # of each kind of signal, that go on to the full test
SCANT_TRACES, SCANT_STEPS = 10, 400  # with fewer, even a plain policy often fails to show
_FEW_SURPRISES = 50
_FINE, _COARSE = 32, 5  # levels of a column, alone and in a pair
_NOTICEABLE, _PREDICTABLE = 0.02, 0.85  # of the action's variance


class Driver(Enum):
    """What the actions were shown to depend on."""

    STATE = auto()
    SCHEDULE = auto()  # the step number
    OWN_PAST = auto()
    NOTHING = auto()
    OWN_EFFECT = auto()  # the state seems to be logged after the action, so nothing can be said
    SELECTION = auto()  # the state, but not in the set that these traces were picked from


@dataclass(frozen=True)
class Responsiveness:
    """The verdict on one set of traces, and how much it rests on."""

    driver: Driver
    traces: int  # distinct ones, of those that were looked at
    steps: int
    explained: float = 0  # of the action's variance, by the schedule or by its own past
    late_columns: tuple[str, ...] = ()
    period: int = 0  # of a cycle in its actions
    measures: tuple[str, ...] = ()  # which were taken for the action's effects, and not tried
    has_hint: bool = False  # that it does read the state, which falls short of showing it
    has_state: bool = True  # whether any condition changes along a trace

    @property
    def reads_state(self) -> bool:
        return self.driver is Driver.STATE

    @property
    def is_scant(self) -> bool:
        """Whether there is too little to say that it does not."""
        return self.steps < SCANT_STEPS or (
            self.traces < SCANT_TRACES and self.steps < 5 * SCANT_STEPS
        )


def responsiveness(traces: Traces, roles: Roles, parent: Traces | None = None) -> Responsiveness:
    """Tests whether any condition tells the action, beyond its own past and the step number.

    `roles` must have an action. Repeated episodes count once. For traces that were picked out of
    `parent`, the dependence must show there too.
    """
    if late := late_columns(parent or traces, roles):
        return Responsiveness(Driver.OWN_EFFECT, len(traces), traces.steps, late_columns=late)
    found = _searched(traces, roles, either_way=False)
    if parent and found.reads_state and not _searched(parent, roles, either_way=True).reads_state:
        return replace(found, driver=Driver.SELECTION)
    has_state = not all(profile(traces, name).is_fact for name in roles.conditions)
    return replace(
        found, measures=roles.measures, has_state=has_state or traces.steps == len(traces)
    )


def late_columns(traces: Traces, roles: Roles) -> tuple[str, ...]:
    """The conditions that seem to be logged after the action, unless `load` was told."""
    return tuple(columns_logged_late(sampled(traces, SAMPLED_STEPS), roles))


def _searched(traces: Traces, roles: Roles, either_way: bool) -> Responsiveness:
    """An agent that seldom changes its action has few surprises, so it takes more steps."""
    found = _driver(sampled(traces, SAMPLED_STEPS), roles, either_way)
    if found.explained > _PREDICTABLE and traces.steps > 2 * SAMPLED_STEPS:
        return _driver(sampled(traces, 6 * SAMPLED_STEPS), roles, either_way)
    return found


def _driver(traces: Traces, roles: Roles, either_way: bool) -> Responsiveness:
    actions, shares, steps = roles.actions[:MOST_ACTIONS], [np.zeros(2, np.float32)], 0
    state: _State | None = None
    period = 0
    for name in actions:
        if not len(traces.columns[name].present()):
            continue
        past = OwnPast(traces, [name], [other for other in roles.actions if other != name])
        choices, steps = tracks_of(traces.columns[name].take(past.rows)), max(steps, len(past.rows))
        surprises = past.surprises(choices)
        if state is None or not np.array_equal(state.rows, past.rows):
            seen = [traces.columns[c] for c in roles.conditions] + _feedback(traces, roles, name)
            state = _State([column.take(past.rows) for column in seen], past)
        halves = _upper_half(choices)
        pairs = [
            *zip(choices, surprises, strict=True),
            *((h[0], past.surprises(h)[0]) for h in halves),
        ]
        tests = state.tests * len(pairs) * len(actions)
        if state.tests and any(state.tells(*own, past, tests, either_way) for own in pairs):
            return Responsiveness(Driver.STATE, len(traces), steps)
        shares.append(_explained(choices, surprises, past))
        period = period or past.period
    by_time, by_all = max(shares, key=lambda each: each[1]).tolist()
    driver = Driver.SCHEDULE if by_time > 0.8 * by_all else Driver.OWN_PAST
    if by_all < _NOTICEABLE + 3 / np.sqrt(steps + 1):
        return Responsiveness(Driver.NOTHING, len(traces), steps)
    explained = by_time if driver is Driver.SCHEDULE else by_all
    return Responsiveness(
        driver,
        len(traces),
        steps,
        explained,
        period=period,
        has_hint=bool(state and state.has_hint),
    )


def _upper_half(choices: Signals) -> list[Signals]:
    """For an amount: a few large moves would drown the fine control that most steps show."""
    is_amount = len(choices) == 1 and not np.isin(choices, (0, 1)).all()
    return [(choices > np.median(choices)).astype(np.float32)] * is_amount


def _feedback(traces: Traces, roles: Roles, action: str) -> list[Column]:
    """What the step before brought, alone and with its action, as in "win, stay; lose, shift"."""
    is_later = traces.step_numbers() > 0
    before, found = np.arange(traces.steps) - is_later, []
    for name in roles.feedback(traces)[:MOST_OUTCOMES]:
        outcome = traces.columns[name].take(before)
        codes = [codes_of(each, LEVELS) for each in (outcome, traces.columns[action].take(before))]
        found += [
            replace(outcome, known=outcome.known_steps() & is_later, taken_from=None),
            Column(Kind.LABEL, joint_codes(codes), is_later),
        ]
    return found


def _explained(choices: Signals, surprises: Signals, past: OwnPast) -> Signals:
    """The adjusted R² of the step number alone, and of the whole model."""
    total, steps = float(choices.var(axis=1).sum()), choices.shape[1]
    left = np.array([centred(choices, past.times).var(axis=1).sum(), surprises.var(axis=1).sum()])
    freedom = steps - np.array([past.times.max() + 1, past.parameters])
    return np.clip(1 - left * steps / np.maximum(freedom, 1) / total, 0, 1) if total else 0 * left


class _State:
    """The conditions as signals: levels, changes, delayed values, and means over cells."""

    def __init__(self, columns: list[Column], past: OwnPast) -> None:
        self.rows, self.ages = past.rows, past.ages
        self.cells = [codes_of(column, _FINE) for column in columns]
        self.columns = columns
        self.has_hint = False  # of a large effect, which more traces might bear out
        empty = np.zeros((0, len(self.rows)), np.float32)
        tracks = np.concatenate([empty, *map(tracks_of, columns)])
        tracks -= tracks.mean(axis=1, keepdims=True)
        self.tracks = tracks / (tracks.std(axis=1, keepdims=True) + np.float32(1e-6))
        self.folds = np.searchsorted(past.units, np.arange(len(self.rows)), "right") % 2
        self.tests = len(tracks) * (LONGEST_DELAY + 2) + len(columns) * (1 + SHORTLIST)

    def tells(
        self, choice: Signals, surprise: Signals, past: OwnPast, tests: int, either_way: bool
    ) -> bool:
        """Whether some signal goes with the action's surprises. The cheap ones are tried first."""
        for signals, is_fitted in self._signals(choice, surprise):
            signals = past.surprises(signals)
            signals *= surprise.std() / (signals.std(axis=1, keepdims=True) + np.float32(0.02))
            t, spread, freedom, correlation, variation = covariances(past, signals, surprise[None])
            if is_fitted:  # each half was fitted on the other, so their terms come twice
                t, spread = t / np.sqrt(2), 0 * spread
            else:
                t, correlation = np.abs(t), np.abs(correlation)
            found = Dependence(t, spread, freedom, correlation, variation)
            if (found.is_shown(2 * tests, either_way) | found.is_overwhelming).any():
                return True
            self.has_hint |= bool((found.is_plain & (found.variation > _FEW_SURPRISES)).any())
        return False

    def _signals(self, choice: Signals, surprise: Signals) -> Iterator[tuple[Signals, bool]]:
        delays = range(LONGEST_DELAY + 1)
        ahead = np.array([np.roll(surprise * (self.ages >= d), -d) for d in delays])
        strengths = np.abs(self.tracks @ ahead.T)
        now = self.tracks[_best(strengths[:, 0], 2 * SHORTLIST)]
        yield now, False
        fitted = np.array([self._fitted(cells, surprise) for cells in self.cells])
        chosen = _best(fitted @ surprise)
        yield fitted[chosen], True
        # A controller in a smooth world is surprising only just where it crosses its threshold.
        classes = (choice > choice.mean()).astype(np.int64)
        means = np.array([self._fitted(cells, choice - choice.mean()) for cells in self.cells])
        columns = [self.columns[i] for i in _best(means @ choice, 3)]
        values = [column.floats() for column in columns if column.kind is Kind.NUMBER]
        if cuts := [cut.passed(v) for v in values for cut in fitted_thresholds(v, classes, 2)]:
            yield 2 * np.array(cuts, np.float32), False
        yield means[_best(means @ choice, 3)], True
        places = np.unravel_index(_best(strengths[:, 1:].ravel()), strengths[:, 1:].shape)
        delayed = [self._delayed(self.tracks[i], d + 1) for i, d in zip(*places, strict=True)]
        changes = [(track - self._delayed(track, 1)) * (self.ages > 0) for track in now[:SHORTLIST]]
        yield np.array(delayed + changes), False
        coarse = [codes_of(self.columns[i], _COARSE) for i in chosen]
        if pairs := [a * (b.max() + 1) + b for a, b in combinations(coarse, 2)]:
            fitted = np.array([self._fitted(cells, surprise) for cells in pairs])
            yield fitted[_best(fitted @ surprise)], True

    def _delayed(self, track: Signals, delay: int) -> Signals:
        return np.roll(track, delay) * (self.ages >= delay)

    def _fitted(self, cells: Indices, surprise: Signals) -> Signals:
        """The mean surprise in each step's cell, among the other half of the traces."""
        own = 2 * cells + self.folds
        sums, sizes = (np.bincount(own, w, 2 * int(cells.max()) + 2) for w in (surprise, None))
        means = (sums / (sizes + 5)).astype(np.float32)[own ^ 1]  # a rare cell says little
        return means / (means.std() + np.float32(1e-9))


def _best(strengths: Signals, count: int = SHORTLIST) -> Indices:
    return np.argsort(-strengths, kind="stable")[:count]
