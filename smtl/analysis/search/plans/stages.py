"""What a plan is: routes of stages, each with its formulas and its figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import pairwise

import numpy as np

from smtl.analysis.responsiveness import Responsiveness
from smtl.analysis.search.plans.events import NEVER
from smtl.engine.rows import steps_where
from smtl.semantics.domains import negation
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices
from smtl.traces.masks import next_among
from smtl.traces.traces import Traces


@dataclass(frozen=True)
class Stage:
    """The steps up to where `goal` comes about. Its formulas are checked."""

    goal: n.Expr | None  # None for a last stage that goes on to the end
    is_on_own_row: bool = False  # the goal is an action, or that action's outcome
    is_onset: bool = False  # the goal may hold from the start, and must turn true
    action: n.Expr | None = None  # what it mostly does on the way
    rate: Decimal = Decimal(1)  # the share of the steps with that action which most traces reach
    last_action: n.Expr | None = None  # what it does at the very end, to bring the goal about
    companions: tuple[n.Expr, ...] = ()  # what else turns true at the same step as the goal
    share: float = 0  # of all traces: those that get so far, and complete no earlier route
    length: float = 0  # the median number of its steps

    @property
    def arrival(self) -> n.Expr:
        """True at a step at which the goal is reached."""
        assert self.goal is not None
        turned = n.And((self.goal, n.Shift("Y", negation(self.goal))))
        return turned if self.is_onset else self.goal


@dataclass(frozen=True)
class Route:
    """One way through a plan."""

    stages: tuple[Stage, ...]

    @property
    def milestones(self) -> tuple[Stage, ...]:
        """The stages that have a goal: all, or all but the last."""
        return tuple(stage for stage in self.stages if stage.goal is not None)

    def reached(self, place: int) -> n.Expr:
        """True of a trace that passes the milestones up to this one, in order, by any means."""
        *earlier, last = self.milestones[: place + 1]
        formula = n.Window("F", last.arrival)
        for stage, pause in reversed(list(zip(earlier, self._pauses, strict=False))):
            formula = n.Window(
                "F", n.And((stage.arrival, n.Shift("X", formula) if pause else formula))
            )
        return formula

    def steps(self, traces: Traces) -> Indices:
        """By milestone and trace, the step at which it is reached in its turn, or NEVER (-1)."""
        arrivals = [stage.arrival for stage in self.milestones]
        return np.concatenate(traces.map(partial(_arrivals, arrivals, self._pauses)), axis=1)

    @property
    def _pauses(self) -> list[bool]:
        """For each milestone, whether the next must wait a step. An action may share its row."""
        pairs = pairwise(self.milestones)
        return [*(first.is_on_own_row or not then.is_on_own_row for first, then in pairs), True]

    @property
    def formula(self) -> n.Expr:
        """True of a trace that takes the whole route, with the actions that it names."""
        formula = None
        for stage in reversed(self.stages):
            formula = _leading_to(stage, formula)
        assert formula is not None
        return formula


@dataclass(frozen=True)
class Plan:
    """Alternative routes, or none. A trace counts for the first that it takes."""

    routes: tuple[Route, ...]
    traces: int  # how many the figures rest on
    actions: tuple[str, ...]  # the action columns
    candidates: int = 0  # the events that were considered
    unresponsive: Responsiveness | None = None  # why routes that rest on the state were dropped

    def __bool__(self) -> bool:
        return bool(self.routes)


def _arrivals(arrivals: Sequence[n.Expr], pauses: Sequence[bool], traces: Traces) -> Indices:
    starts, ends = traces.offsets[:-1], traces.offsets[1:]
    found, earliest = [], starts
    for arrival, pause in zip(arrivals, pauses, strict=True):
        first = np.minimum(next_among(steps_where(traces, arrival), earliest), ends)
        found.append(np.where(first < ends, first - starts, NEVER))
        earliest = np.minimum(first + pause, ends)
    return np.array(found)


def _leading_to(stage: Stage, then: n.Expr | None) -> n.Expr:
    """From the stage's first step. `then` must hold at the next stage's."""
    rate = n.Number(stage.rate)
    if stage.goal is None:
        assert stage.action is not None
        return n.Window("G", stage.action, n.Bounds(rate=rate))
    last = stage.last_action
    if stage.is_on_own_row:
        end = _all_of(last, stage.goal, then and n.Shift("X", then))
    elif last:
        unmet = negation(stage.goal) if stage.is_onset else None
        end = _all_of(unmet, last, n.Shift("X", _all_of(stage.goal, then)))
    else:
        end = _all_of(stage.arrival, then)
    if stage.action is None:
        return n.Window("F", end)
    striving = n.And((stage.action, negation(stage.goal)))
    return n.Until("U", striving, end, n.Bounds(n.Number(Decimal(1)), n.INFINITY, rate))


def _all_of(*parts: n.Expr | None) -> n.Expr:
    return n.conjunction(filter(None, parts))
