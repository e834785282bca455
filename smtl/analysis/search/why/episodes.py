"""The episodes that `why` learns from, and the steps that come before each one's failure."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from smtl.analysis.search.decision_lists.sample import StepSample, thinned
from smtl.engine.rows import steps_where
from smtl.engine.search import holds
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.syntax.normal_form import negation_normal_form
from smtl.traces.columns import Indices, Mask
from smtl.traces.masks import next_among
from smtl.traces.sets import TraceSet
from smtl.traces.traces import Traces

_SEARCHED_STEPS = 40_000
_USUAL_LENGTHS = 0.95  # past this quantile of the others' lengths, a failure has none to compare


class Sign(StrEnum):
    """The kinds of thing that come before a failure."""

    START = "start"
    STAGE = "stage"
    SITUATION = "situation"
    EXCEPTION = "exception"
    LOOP = "loop"


@dataclass(frozen=True)
class Hazard:
    """How often the failure comes `first` to `last` steps later."""

    first: int
    last: int
    there: float = 0  # after a step in the situation
    elsewhere: float = 0


@dataclass(frozen=True)
class Lead:
    """A candidate: `condition` holds at the step that it points at. Its formulas are checked."""

    kind: Sign
    condition: n.Expr
    formula: n.Expr | None = None  # what a trace satisfies, if not that the condition comes
    detail: object = None
    hazard: Hazard | None = None  # where the others pass through it too, and mostly get away


def failing_and_rest(whole: TraceSet, failure: n.Expr) -> tuple[TraceSet, TraceSet]:
    """The traces that satisfy a checked formula, and the others, in the groups that have both."""
    fails = holds(whole.traces, failure)
    mixed = [own for _, own in whole.groups() if 0 < fails[own].sum() < own.sum()]
    if not mixed:
        which = (
            "no" if not fails.any() else "every" if fails.all() else "in each group, every or no"
        )
        hint = "`why` compares the traces that satisfy it with those that do not"
        raise Error(f"{which} trace satisfies {failure}", failure.span, hint)
    read = whole.picked_by | set(columns_of(failure))
    marked, kept = replace(whole, clustering=None, picked_by=read), np.any(mixed, axis=0)
    failing, rest = (replace(marked.select(kept & own), parent=None) for own in (fails, ~fails))
    return failing, rest


def event_of(failure: n.Expr) -> n.Expr | None:
    """What happens at the step of the failure, where it has one."""
    match negation_normal_form(failure):
        case n.Window("F", event, None | n.Bounds(n.Number(0))):
            return event
    return None


def first_steps(traces: Traces, steps: Mask) -> Indices:
    """For each trace the first of these steps, or its length."""
    starts = traces.offsets[:-1]
    return np.minimum(next_among(steps, starts) - starts, traces.lengths)


def ends_of(traces: Traces, event: n.Expr | None) -> Indices:
    """For each trace the step of its failure, or else its last."""
    if event is None:
        return traces.lengths - 1
    return np.minimum(first_steps(traces, steps_where(traces, event)), traces.lengths - 1)


@dataclass(frozen=True, eq=False)
class Episodes:
    """Traces in memory, of which some fail."""

    traces: Traces
    fails: Mask
    event: n.Expr | None
    seed: int

    @cached_property
    def ends(self) -> Indices:
        return ends_of(self.traces, self.event)

    @cached_property
    def is_early(self) -> Mask:
        """The steps that may warn: those before the failure, or up to the end if it has no step."""
        last = self.ends - (self.fails & (self.event is not None))
        return self.traces.step_numbers() <= self.traces.at_each_step(last)

    @cached_property
    def sample(self) -> StepSample:
        """Those steps, but for the ones that only the failures' length gives room for."""
        horizon = np.quantile(self.traces.lengths[~self.fails], _USUAL_LENGTHS)
        is_spare = self.traces.at_each_step(self.fails) & (self.traces.step_numbers() > horizon)
        rows = thinned(self.traces, self.is_early & ~is_spare, _SEARCHED_STEPS, self.seed)
        return StepSample(self.traces, rows)
