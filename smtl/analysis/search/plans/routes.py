"""Puts events in the order in which episodes pass them, and picks the routes that tell most."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from smtl.analysis.search.plans.events import MOSTLY, NEVER, Event, Nature, least_support
from smtl.analysis.search.plans.tallies import ActionTallies
from smtl.traces.columns import Indices, Mask

MOST_STAGES = 6
TELLING = 0.05  # of the actions' code length: an event that saves as much changes what is done
SHIFT = 0.4  # in some action's share of the steps, for a passing condition to part two stages
# The share of a route's traces that must pass an event for it to be added.
KEPT_IF_TELLING, KEPT_OTHERWISE, KEPT_IF_ENDING = 2 / 3, 0.9, 0.25
_MOST_EVENTS, _SEEDS, _PAIRED_SEEDS = 60, 10, 4


@dataclass(frozen=True, eq=False)
class Ordering:
    """Events, and the traces in which they first come about in this order."""

    events: tuple[Event, ...]
    members: Mask
    worth: float = 0  # for each member: about one for each event that tells something


class RouteSearch:
    """Grows a route from each of the most telling events, by greedy insertion."""

    def __init__(self, tallies: ActionTallies, events: Sequence[Event], is_event_log: bool) -> None:
        self.tallies, self.is_event_log = tallies, is_event_log
        self.least = least_support(tallies.traces)
        self.everyone = Ordering((), np.ones(len(tallies.traces), bool))
        weight = {e: self._alone(e) * np.count_nonzero(e.rows != NEVER) for e in events}
        self.events = sorted(events, key=lambda e: (not e.is_ending, -weight[e]))[:_MOST_EVENTS]
        # A choice among moves is no branch: only a lasting change or a call opens one.
        self.seeds = [
            event
            for event in sorted(self.events, key=lambda e: -weight[e])
            if self._alone(event) >= TELLING
            and event.nature < Nature.SWITCH
            and self._may_branch(event)
        ][:_SEEDS]
        self._grown: dict[tuple[Event, ...], Ordering] = {}

    def routes(self, most: int) -> list[Ordering]:
        """Each trace counts for the best route that it takes: greedy facility location.

        A route comes before any that leaves out some of its events.
        """
        candidates = list(dict.fromkeys(self._grow(start) for start in self._starts()))
        chosen: list[Ordering] = []
        while candidates and len(chosen) < most:
            served = np.max([0 * self.everyone.members, *(c.worth * c.members for c in chosen)], 0)
            gains = [np.maximum(c.worth * c.members - served, 0).sum() for c in candidates]
            if max(gains) < self.least * (0.75 if chosen else 0.25):
                break
            chosen = self._with_own_traces([*chosen, candidates.pop(int(np.argmax(gains)))])
        return chosen

    def edges(self, events: Sequence[Event], members: Mask) -> Indices:
        """For these traces, the rows at which each stage begins, and then their ends."""
        rows = [self.tallies.starts, *(event.rows for event in events), self.tallies.ends]
        return np.array([line[members] for line in rows])

    def _with_own_traces(self, routes: list[Ordering]) -> list[Ordering]:
        kept, untold = list[Ordering](), self.everyone.members
        for route in sorted(routes, key=lambda route: -route.worth):
            stops_short = any(other.events[: len(route.events)] == route.events for other in kept)
            if (route.members & untold).sum() >= self.least and not stops_short:
                kept.append(route)
                untold = untold & ~route.members
        return kept

    def _starts(self) -> Iterator[Ordering]:
        yield self.everyone
        pairs = permutations(self.seeds[:_PAIRED_SEEDS], 2)  # for what is done in either order
        for events in [*((seed,) for seed in self.seeds), *pairs]:
            members = _in_order(events)
            if members.sum() < self.least or any(e.is_ending for e in events[:-1]):
                continue
            if all(self._worth_in(events, place, members) >= 1 for place in range(len(events))):
                yield Ordering(events, members)

    def _grow(self, route: Ordering) -> Ordering:
        if route.events not in self._grown:
            found = {e: option for e in self.events if (option := self._inserted(route, e))}
            # What lasts is placed first: a passing condition may only be its side effect.
            firm = [
                option
                for e, option in found.items()
                if e.nature < Nature.SWITCH and not e.is_ending
            ]
            options = firm or list(found.values())
            if options and len(route.events) < MOST_STAGES:
                grown = self._grow(max(options, key=lambda option: option.worth))
            else:
                grown = self._pruned(route)
            self._grown[route.events] = grown
        return self._grown[route.events]

    def _inserted(self, route: Ordering, event: Event) -> Ordering | None:
        """The route with the event in its usual place, if it has one. `worth` is what it adds."""
        shown, count = route.members & (event.rows != NEVER), route.members.sum()
        least = KEPT_IF_ENDING if event.is_ending else KEPT_IF_TELLING
        if event in route.events or shown.sum() < max(self.least, least * count):
            return None
        edges = self.edges(route.events, shown)[1:-1]
        places = (edges < event.rows[shown]).sum(axis=0)
        place = int(np.bincount(places).argmax())
        events = (*route.events[:place], event, *route.events[place:])
        members = route.members & _in_order(events)
        if members.sum() < max(self.least, least * count, MOSTLY * shown.sum()):
            return None
        if any(earlier.is_ending for earlier in events[:-1]) or self._is_rushed(events, members):
            return None
        worth, kept = self._worth_in(events, place, members), members.sum() / count
        is_required = kept >= KEPT_OTHERWISE or event.is_ending
        if not worth or not (is_required or (worth >= 1 and self._may_branch(event))):
            return None
        return Ordering(events, members, worth * kept)

    def _pruned(self, route: Ordering) -> Ordering:
        """Drops the events that later ones have made idle, and totals the worth of the rest."""
        events = route.events
        worths = [self._worth_in(events, place, route.members) for place in range(len(events))]
        if all(worths):
            return Ordering(events, route.members, sum(worths))
        rest = tuple(event for place, event in enumerate(events) if place != worths.index(0))
        return self._pruned(Ordering(rest, _in_order(rest) if rest else route.members))

    def _is_rushed(self, events: Sequence[Event], members: Mask) -> bool:
        """Whether two of them, or the first and the start, are really one moment."""
        lengths = np.median(np.diff(self.edges(events, members)[:-1], axis=0), axis=1)
        return not self.is_event_log and bool((lengths < 2).any())

    def _worth_in(self, events: Sequence[Event], place: int, members: Mask) -> float:
        """From 1 up for an event that changes what is done; less for a mere waypoint; else 0."""
        event, edges = events[place], self.edges(events, members)
        with_it, without = (
            self.tallies.code_length(each) for each in (edges, np.delete(edges, place + 1, axis=0))
        )
        whole = self.tallies.code_length(edges[[0, -1]])
        saved = (without - with_it) / whole if whole else 0.0
        if event.nature >= Nature.SWITCH and not event.is_ending:
            hits, steps = self.tallies.pooled(edges[place : place + 3])
            before, after = hits / np.maximum(steps, 1)[:, None]
            if np.abs(after - before).max() < SHIFT:
                return 0
        natures = {event.nature, *(twin.nature for twin in event.twins)}
        if saved >= TELLING or Nature.DEED in natures:
            return 1 + 10 * max(saved, 0)
        if event.is_ending:
            return 0.5
        return 0.25 + 10 * max(saved, 0) if event.nature is Nature.LASTING else 0

    def _alone(self, event: Event) -> float:
        return (self._worth_in([event], 0, event.rows != NEVER) - 0.25) / 10

    def _may_branch(self, event: Event) -> bool:
        to_go = np.median((self.tallies.ends - event.rows)[event.rows != NEVER])
        return self.is_event_log or (event.nature in (Nature.LASTING, Nature.SWITCH) and to_go > 1)


def _in_order(events: Sequence[Event]) -> Mask:
    rows = np.array([event.rows for event in events])
    return np.asarray((rows[0] != NEVER) & (rows[1:] > rows[:-1]).all(axis=0))
