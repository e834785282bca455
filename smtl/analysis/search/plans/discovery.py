"""Finds the plan of a set of traces, and keeps it only if the agent can be seen to follow it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from smtl.analysis import scores
from smtl.analysis.repeats import without_repeats
from smtl.analysis.responsiveness import Driver, Responsiveness, responsiveness
from smtl.analysis.scores import Floats
from smtl.analysis.search.plans.events import (
    FEWEST_TRACES,
    MOSTLY,
    NEVER,
    Event,
    Nature,
    events_of,
    is_event_log,
)
from smtl.analysis.search.plans.routes import Ordering, RouteSearch
from smtl.analysis.search.plans.stages import Plan, Route, Stage
from smtl.analysis.search.plans.tallies import ActionTallies
from smtl.analysis.subsampling import sample_of
from smtl.engine.search import holds
from smtl.semantics.atoms import Atoms
from smtl.semantics.domains import columns_of
from smtl.semantics.roles import Roles
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask
from smtl.traces.traces import Traces

SEARCHED_STEPS, SEARCHED_TRACES = 100_000, (50, 1000)  # more would settle nothing further
DOMINANT = 0.7  # of a stage's steps, for an action to be named
MARKED = 0.15  # by which that share must exceed the action's share elsewhere
HAZARD_RATIO = 3  # by which a stage must raise the odds of taking up some action


def plan_of(
    traces: Traces,
    columns: Roles | Atoms,
    most: int = 3,
    seed: int = 0,
    parent: Traces | None = None,
) -> Plan:
    """The events that most traces pass in one order, as up to `most` alternative routes.

    It is empty where there is no such order, or where the world alone imposes it. If the traces
    were picked from a `parent`, such as the winners, it is there that the agent must follow it.
    """
    atoms = columns if isinstance(columns, Atoms) else Atoms(columns, Schema(traces))
    tallies = ActionTallies(_sampled(traces, seed), atoms.actions)
    events = events_of(tallies, atoms) if len(tallies.traces) >= FEWEST_TRACES else []
    search = RouteSearch(tallies, events, is_event_log(atoms, traces))
    plan = Plan((), len(traces), atoms.roles.actions, len(events))
    if not (orderings := search.routes(most)):
        return plan
    whole = ActionTallies(_sampled(parent, seed), atoms.actions) if parent else tallies
    usual = whole.totals[0] / max(whole.totals[1], 1)
    routes = {ordering: Route(tuple(_stages(ordering, search, usual))) for ordering in orderings}
    if not _worth_telling(list(routes.values()), tallies.traces):
        return plan
    # Calls alone have an order whether or not the agent reads anything.
    on_state = any(not event.is_on_own_row for ordering in orderings for event in ordering.events)
    shown = responsiveness(whole.traces, atoms.roles) if on_state and plan.actions else None
    if shown and (doubted := [o for o in orderings if _is_doubted(o, shown)]):
        routes = {o: route for o, route in routes.items() if o not in doubted}
        plan = replace(plan, unresponsive=shown)
    followed = [
        route
        for ordering, route in routes.items()
        if _is_followed(route, whole, len(events))
        or (shown and _is_progress(ordering) and _steers(whole.traces, atoms.roles))
    ]
    return measured(replace(plan, routes=_worth_telling(followed, tallies.traces)), traces)


def _worth_telling(routes: Sequence[Route], traces: Traces) -> tuple[Route, ...]:
    """Half the traces must pass some milestone. A lone stage is only a short way to a goal."""
    goals = {route.stages[-1].goal for route in routes if len(route.stages) > 1}
    kept = tuple(route for route in routes if route.stages[-1].goal in goals)
    begun = np.any(
        [holds(traces, n.Window("F", s.arrival)) for r in kept for s in r.milestones], axis=0
    )
    return kept if begun.mean() >= 0.5 else ()


def _is_doubted(ordering: Ordering, shown: Responsiveness) -> bool:
    """Whether a route claims a response to the state that the agent cannot be shown to make.

    A lasting change comes once in a trace, which is too seldom for that test. It has its own.
    """
    if shown.reads_state or (shown.is_scant and shown.driver is not Driver.OWN_EFFECT):
        return False
    return any(
        event.nature is not Nature.LASTING
        or shown.driver is Driver.SCHEDULE
        or not set(shown.late_columns).isdisjoint(columns_of(event.formula))
        for event in ordering.events
        if not event.is_on_own_row
    )


def _is_progress(ordering: Ordering) -> bool:
    """Whether most traces pass several lasting changes. The same moves may lead to each."""
    lasting = sum(event.nature is Nature.LASTING for event in ordering.events)
    return lasting > 1 and bool(ordering.members.mean() >= 0.5)


def _steers(traces: Traces, roles: Roles) -> bool:
    """Whether the state of a step ago bears on the action. That cannot be the action's effect."""
    before = np.arange(traces.steps) - (traces.step_numbers() > 0)
    earlier = {name: traces.columns[name].take(before) for name in roles.conditions}
    return responsiveness(traces.with_columns(earlier), roles).reads_state


def _sampled(traces: Traces, seed: int) -> Traces:
    """Each episode once, and in memory also where the set is streamed."""
    fewest, enough = SEARCHED_TRACES
    steps = min(SEARCHED_STEPS, enough * traces.steps // len(traces))
    return without_repeats(sample_of(traces, steps, fewest, seed)).with_columns({})


def measured(plan: Plan, traces: Traces) -> Plan:
    """The same routes, with the shares and lengths that they have in these traces."""
    untold, routes = np.ones(len(traces), bool), []
    for route in plan.routes:
        steps = route.steps(traces)
        stages, begins, members = [], np.zeros(len(traces), np.int64), untold
        for place, stage in enumerate(route.stages):
            if stage.goal is None:
                ends = traces.lengths
            else:
                members, ends = untold & (steps[place] != NEVER), steps[place] + stage.is_on_own_row
            length = float(np.median((ends - begins)[members])) if members.any() else 0
            stages.append(replace(stage, share=float(members.mean()), length=length))
            begins = ends
        routes.append(Route(tuple(stages)))
        untold = untold & ~members
    return replace(plan, routes=tuple(routes), traces=len(traces))


def _is_followed(route: Route, tallies: ActionTallies, events: int) -> bool:
    """Whether how far it has got changes what the agent takes up next.

    An agent that flails passes a locked door after its key too. But its hazard of taking up an
    action is the same in every stage, since the stage is settled by the past alone, in every trace
    and not only in those that go on to finish. The test is a likelihood ratio on those hazards,
    with Bonferroni's correction.
    """
    delays = np.array([[stage.is_on_own_row] for stage in route.milestones])
    steps = route.steps(tallies.traces)
    edges = np.where(steps == NEVER, tallies.ends, tallies.starts + steps + delays)
    hits, chances = tallies.hazards(np.vstack([tallies.starts, edges, tallies.ends]))
    other_hits, other_chances = hits.sum(axis=0) - hits, chances.sum(axis=0) - chances
    z = scores.z_score(hits, chances, other_hits, other_chances)
    is_marked = hits * other_chances >= HAZARD_RATIO * other_hits * chances
    return bool(
        (
            is_marked
            & (z > scores.critical_t(hits.size * events, np.array(len(tallies.traces) - 1.0)))
        ).any()
    )


def _stages(ordering: Ordering, search: RouteSearch, usual: Floats) -> Iterator[Stage]:
    tallies, edges = search.tallies, search.edges(ordering.events, ordering.members)
    for place, event in enumerate(ordering.events[:-1]):
        ways = {_dominant(tallies, edges[i], edges[i + 1], usual)[0] for i in (place, place + 1)}
        if len(ways) == 1 and None not in ways and isinstance(event.formula, n.Compare):
            rest = tuple(other for other in ordering.events if other is not event)
            yield from _stages(replace(ordering, events=rest), search, usual)
            return  # a level that it passes while it goes on doing the same parts nothing
    before = None
    for place, event in enumerate(ordering.events):
        action, rate = _dominant(tallies, edges[place], edges[place + 1], usual)
        last = None if event.nature is Nature.DEED else tallies.cause(edges[place + 1])
        named = _where_to(event, search.events, ordering.members)
        yield Stage(
            named.formula,
            event.is_on_own_row,
            named.holds_at_start,
            None if action == event.formula else action,
            rate,
            None if last == action else last,
            _companions(event, ordering),
        )
        before = action
    if not ordering.events[-1].is_ending and np.median(edges[-1] - edges[-2]) > 2:
        action, rate = _dominant(tallies, edges[-2], edges[-1], usual)
        if action not in (None, before) and (before or ordering.events[-1].nature < Nature.SWITCH):
            yield Stage(None, action=action, rate=rate)


def _where_to(event: Event, events: Sequence[Event], members: Mask) -> Event:
    """For leaving a value, the value that these traces all go to, if there is one."""
    if isinstance(left := event.formula, n.Compare) and left.op == "!=":
        for other in (each for known in events for each in (known, *known.twins)):
            is_arrival = isinstance(to := other.formula, n.Compare) and (to.op, to.left) == (
                "=",
                left.left,
            )
            if is_arrival and (other.rows == event.rows)[members].all():
                return other
    return event


def _dominant(
    tallies: ActionTallies, firsts: Indices, stops: Indices, usual: Floats
) -> tuple[n.Expr | None, Decimal]:
    """The action that fills these stretches and is most particular to them, and a round rate.

    Of two that go together here, it is the one with the lower `usual` share in all the traces.
    """
    hits, steps = tallies.between(firsts, stops)
    shares = hits[steps > 0] / steps[steps > 0, None]
    if not len(shares):
        return None, Decimal(1)
    all_hits, all_steps = tallies.totals
    elsewhere = (all_hits - hits.sum(axis=0)) / max(all_steps - steps.sum(), 1)
    lead = np.where(shares.mean(axis=0) >= DOMINANT, shares.mean(axis=0) - elsewhere, 0)
    lead[tallies.is_graded & ((lead < 0.5) | (shares.mean(axis=0) < 0.9))] = 0  # ranges overlap
    if lead[best := int(np.where(lead < MARKED, -1, lead - usual / 4).argmax())] < MARKED:
        return None, Decimal(1)
    tenths = int(10 * np.quantile(shares[:, best], 0.05, method="lower") + 1e-9)
    return (tallies.actions[best], Decimal(tenths).scaleb(-1)) if tenths else (None, Decimal(1))


def _companions(event: Event, ordering: Ordering) -> tuple[n.Expr, ...]:
    """What else changes for good at the very same step: one to a column, kindred names first."""
    found: dict[Sequence[str], n.Expr] = {tuple(columns_of(event.formula)): event.formula}
    for twin in event.twins:
        same = (twin.rows == event.rows)[ordering.members].mean()
        if twin.nature is Nature.LASTING and same >= (1 + MOSTLY) / 2:
            found.setdefault(tuple(columns_of(twin.formula)), twin.formula)
    own, *others = found.values()
    return tuple(sorted(others, key=lambda formula: -len(_words(formula) & _words(own))))


def _words(formula: n.Expr) -> set[str]:
    return {word for name in columns_of(formula) for word in name.split("_")}
