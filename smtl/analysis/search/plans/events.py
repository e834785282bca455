"""The events that could mark a stage: what comes about once or twice in an episode."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from smtl.analysis.search.plans.tallies import ActionTallies
from smtl.analysis.thresholds import Numbers, Threshold, fitted_thresholds, roundest
from smtl.engine.rows import steps_where
from smtl.semantics.atoms import Atoms
from smtl.semantics.domains import columns_of, negation
from smtl.semantics.features import atoms_of
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask
from smtl.traces.names import EVENT_NAMES, TIMEOUT_NAMES, folded
from smtl.traces.profile import profile
from smtl.traces.traces import Traces

NEVER = -1
FEWEST_TRACES, LEAST_SHARE = 5, 0.1  # that must show an event, or take a route
MOST_RECURRENCES = 2  # in a usual trace: what comes about more often is part of a cycle
MOSTLY, USUALLY = 0.8, 0.7
_PHASE = 8  # steps for which a condition that later ends must hold, to count as lasting
_GLIMPSE = 3  # steps on each side of an event, in which a switch of action shows
CUTS = 3  # fitted to each number
_MOST_CLASSES = 32  # of joint actions, that thresholds are fitted to
_FITTED_STEPS = 20_000
_MOVED = 0.003  # of the steps, for each rounder form of a threshold
_SLOW = 0.1  # a number that changes at no more of the steps counts or names a phase


class Nature(IntEnum):
    """What an event is. Of two that coincide, the earlier kind gives the name."""

    LASTING = 0  # a condition that goes on holding, for a phase or for good
    DEED = 1  # an action that is not soon repeated
    SWITCH = 2  # a condition at which the agent at once takes up another action
    PASSING = 3  # any other condition, such as one of the many levels that a number drifts past
    OUTCOME = 4  # a reward or flag at the end


@dataclass(frozen=True, eq=False)
class Event:
    """A checked formula, and when it first comes about."""

    formula: n.Expr
    nature: Nature
    # For each trace, the first row that knows of it, or NEVER. A deed or outcome is on its own row,
    # and is known from the next.
    rows: Indices
    is_ending: bool
    holds_at_start: bool  # in some trace, so that it matters to say "turns true"
    twins: tuple["Event", ...] = ()  # those that come at about the same step

    @property
    def is_on_own_row(self) -> bool:
        return self.nature in (Nature.DEED, Nature.OUTCOME)


def least_support(traces: Traces) -> float:
    """The fewest traces that make an event or a route worth telling."""
    return max(FEWEST_TRACES, LEAST_SHARE * len(traces))


def is_event_log(atoms: Atoms, traces: Traces) -> bool:
    """Whether what the agent does is all that happens, as with tool calls and activities."""
    roles = atoms.roles
    return any(folded(name) in EVENT_NAMES for name in roles.actions) or all(
        profile(traces, name).is_fact for name in roles.conditions
    )


def events_of(tallies: ActionTallies, atoms: Atoms) -> list[Event]:
    """One event for each moment: those that coincide with a better one are its twins."""
    traces, numbers = tallies.traces, atoms.numbers
    slow = [name for name in numbers if _is_slow(traces, name)]
    plain = [*atoms.fixed_conditions, *(a for name in slow for a in atoms_of(name, atoms.schema))]
    found = [_condition(tallies, formula, False) for formula in _literals(plain, tallies)]
    found += [_condition(tallies, formula, True) for formula in _thresholds(tallies, numbers)]
    in_runs = is_event_log(atoms, traces)
    found += [_deed(tallies, position, in_runs) for position in range(len(tallies.actions))]
    found += [_outcome(tallies, formula) for formula in atoms.outcomes]
    return _merged([event for event in found if event], tallies, in_runs)


def _literals(atoms: list[n.Expr], tallies: ActionTallies) -> Iterator[n.Expr]:
    """Leaving a label is an event only if it is the one that traces start with."""
    for atom in atoms:
        yield atom
        is_label = isinstance(atom, n.Compare) and atom.op == "="
        if not is_label or steps_where(tallies.traces, atom)[tallies.starts].mean() >= MOSTLY:
            yield negation(atom)


def _is_slow(traces: Traces, name: str) -> bool:
    values = traces.columns[name].values
    changes = np.count_nonzero(values[1:] != values[:-1]) - len(traces)
    return profile(traces, name).has_few_values and bool(changes <= _SLOW * traces.steps)


def _thresholds(tallies: ActionTallies, numbers: Sequence[str]) -> Iterator[n.Expr]:
    """Both sides of the cuts that tell most about the action."""
    traces, rows = tallies.traces, np.flatnonzero(tallies.acted)[:_FITTED_STEPS]
    if not (numbers and len(rows)):
        return
    classes = _classes(tallies.taken[rows])
    for name in numbers:
        if not profile(traces, name).is_fact:
            column = traces.columns[name].take(rows)
            own = classes if column.known is None else np.where(column.known, classes, -1)
            for fitted in fitted_thresholds(column.values, own, CUTS):
                cut = _coarsened(fitted, column.present())
                yield from (cut.below(n.Name(name)), cut.above(n.Name(name)))


def _coarsened(cut: Threshold, values: Numbers) -> Threshold:
    """A stage needs no more digits than change the side of a few steps in a thousand."""
    if values.dtype.kind != "f":
        return cut
    above = cut.passed(values)

    def merit(value: float) -> float:
        return -float((replace(cut, value=value).passed(values) != above).mean())

    return replace(cut, value=roundest(cut.value, merit, _MOVED))


def _classes(taken: Mask) -> Indices:
    """The joint action, or where there are many, its orthant in three principal components."""
    packed = np.ascontiguousarray(np.packbits(taken, axis=1))
    kinds, classes = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)
    if len(kinds) <= _MOST_CLASSES:
        return classes
    centred = taken - taken.mean(axis=0, dtype=np.float32)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, -3:]
    return np.asarray((centred @ axes > 0) @ np.array([1, 2, 4]))


def _firsts(tallies: ActionTallies, steps: Mask, most: int = MOST_RECURRENCES) -> Indices | None:
    """Each trace's first such row; None if they are rare, or a usual trace has more than `most`."""
    rows = np.flatnonzero(steps)
    places = np.searchsorted(rows, tallies.traces.offsets)
    counts = np.diff(places)
    shown = counts > 0
    if shown.sum() < least_support(tallies.traces) or (counts[shown] <= most).mean() < USUALLY:
        return None
    return np.where(shown, rows[np.minimum(places[:-1], len(rows) - 1)], NEVER)


def _condition(tallies: ActionTallies, formula: n.Expr, is_threshold: bool) -> Event | None:
    holds = steps_where(tallies.traces, formula)
    onsets = holds & np.roll(steps_where(tallies.traces, formula, False), 1)
    onsets[tallies.starts] = False
    if (rows := _firsts(tallies, onsets)) is None:
        return None
    shown, sums = rows != NEVER, np.r_[0, np.cumsum(holds)]
    starts, firsts, ends = tallies.starts[shown], rows[shown], tallies.ends[shown]
    held = sums[ends] - sums[firsts]
    was_new = np.median((sums[firsts] - sums[starts]) / (firsts - starts)) <= 1 - MOSTLY
    for_good = (held >= MOSTLY * (ends - firsts - 1)).mean() >= MOSTLY
    for_a_phase = _firsts(tallies, onsets, 1) is not None and np.median(held) >= _PHASE
    lasts = was_new and (for_good or for_a_phase) and not is_threshold
    is_vague = isinstance(formula, n.Compare) and formula.op == "!="  # it says only that it ended
    if (is_ending := _is_at_end(tallies, rows)) and (is_vague or _is_time_limit(tallies, shown)):
        return None
    before, after = (
        hits.sum(axis=0) / max(steps.sum(), 1)
        for hits, steps in (
            tallies.between(np.maximum(firsts - _GLIMPSE, starts), firsts),
            tallies.between(firsts, np.minimum(firsts + _GLIMPSE, ends)),
        )
    )
    switches = (after - before >= USUALLY).any() and not is_ending
    nature = Nature.LASTING if lasts else Nature.SWITCH if switches else Nature.PASSING
    return Event(formula, nature, rows, is_ending, bool(holds[tallies.starts].any()))


def _deed(tallies: ActionTallies, position: int, in_runs: bool) -> Event | None:
    """With `in_runs`, a call that is made several times over counts as one."""
    steps = tallies.taken[:, position].copy()
    if in_runs:
        rows = np.flatnonzero(tallies.taken.any(axis=1))  # turns of talk may lie between calls
        owners = np.searchsorted(tallies.ends, rows, "right")
        steps[rows[1:][steps[rows[:-1]] & (owners[1:] == owners[:-1])]] = False
    if (firsts := _firsts(tallies, steps, MOST_RECURRENCES if in_runs else 1)) is None:
        return None
    rows = np.where(firsts != NEVER, firsts + 1, NEVER)
    return Event(tallies.actions[position], Nature.DEED, rows, _is_at_end(tallies, rows), False)


def _outcome(tallies: ActionTallies, formula: n.Expr) -> Event | None:
    if any(folded(name) in TIMEOUT_NAMES for name in columns_of(formula)):
        return None
    steps = steps_where(tallies.traces, formula)
    if (firsts := _firsts(tallies, steps)) is None or _is_time_limit(tallies, firsts != NEVER):
        return None
    rows = np.where(firsts != NEVER, firsts + 1, NEVER)
    return Event(formula, Nature.OUTCOME, rows, True, False) if _is_at_end(tallies, rows) else None


def _is_at_end(tallies: ActionTallies, rows: Indices) -> bool:
    return bool((tallies.ends - rows <= 1)[rows != NEVER].mean() >= MOSTLY)


def _is_time_limit(tallies: ActionTallies, shown: Mask) -> bool:
    """Running out of time is no goal."""
    lengths = tallies.traces.lengths
    return bool((lengths[shown] == lengths.max()).mean() >= MOSTLY)


def _merged(events: list[Event], tallies: ActionTallies, in_runs: bool) -> list[Event]:
    def preference(event: Event) -> tuple[object, ...]:
        """What an action brings about comes before what leads up to that action."""
        rows = event.rows[event.rows != NEVER]
        is_flag = isinstance(event.formula, n.Name | n.Not)
        is_denial = isinstance(event.formula, n.Not) or getattr(event.formula, "op", "") == "!="
        is_mere = tallies.cause(rows) is None
        return is_mere, event.nature, not is_flag, is_denial, -len(rows), event.formula.size

    # In a long episode, a few steps apart is the same moment.
    near = max(1, int(0.03 * np.median(tallies.traces.lengths)))
    kept: list[Event] = []
    times = np.empty((len(events), len(tallies.traces)), np.int64)
    for event in sorted(events, key=preference):
        others, shown = times[: len(kept)], event.rows != NEVER
        together = ((others != NEVER) & shown & (np.abs(others - event.rows) <= near)).sum(axis=1)
        overlap = together / ((others != NEVER) | shown).sum(axis=1)
        if in_runs and event.nature is Nature.DEED:  # one call after another is two stages
            overlap[[other.nature is Nature.DEED for other in kept]] = 0
        if event.is_ending:  # what only usually comes last cannot stand for what always does
            overlap[[not other.is_ending for other in kept]] = 0
        if kept and overlap[best := int(overlap.argmax())] >= 2 / 3:
            kept[best] = replace(kept[best], twins=(*kept[best].twins, event))
        else:
            times[len(kept)] = event.rows
            kept.append(event)
    return list(map(_most_reliable, kept))


def _most_reliable(event: Event) -> Event:
    """A deed yields its place to a lasting twin that clearly more traces show."""
    reach = {each: np.count_nonzero(each.rows != NEVER) for each in (event, *event.twins)}
    for twin in event.twins if event.nature is Nature.DEED else ():
        if twin.nature is Nature.LASTING and reach[event] < 0.9 * reach[twin]:
            return replace(twin, twins=tuple(each for each in reach if each is not twin))
    return event
