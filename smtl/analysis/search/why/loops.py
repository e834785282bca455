"""Failing episodes that go round a cycle of actions, or stand still."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.pool import CandidatePool
from smtl.analysis.search.decision_lists.sample import StepSample
from smtl.analysis.search.decision_lists.vocabulary import Inputs, changing
from smtl.analysis.search.rules.actions import Choice, Choices
from smtl.analysis.search.why.episodes import Episodes, Lead, Sign
from smtl.analysis.search.why.situations import EntrySearch
from smtl.analysis.thresholds import number
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask
from smtl.traces.masks import latest_among

_LONGEST_CYCLE, _FEWEST_ROUNDS = 6, 3
_TELLING = 0.25  # the least lead of the failures' share over the others'
_SETTLED = 0.98  # a test that holds at this share of a loop's steps says where it is
_SMOOTH, _MOST_POSITIONS = 0.9, 3  # a number this correlated with its last value is a position
_SMOOTH_CELLS = 0.6  # on a small grid, one move is a long way
_STILL = 0.1  # of a position's usual range
_FEWEST_STILL = 5
_ROOM = 2  # the others mostly go over so many reaches in that time, or turning back would do
_UNUSUAL = 0.15  # of the others' steps; to move so little in that time is otherwise just its pace


@dataclass(frozen=True)
class Cycle:
    """It goes through these choices `rounds` times running."""

    action: Choices
    choices: tuple[Choice, ...]
    rounds: int
    places: tuple[n.Expr, ...]  # where it makes each choice, as far as that is settled


@dataclass(frozen=True)
class Standstill:
    """For so many steps, each position stays within its reach."""

    steps: int
    positions: tuple[tuple[n.Expr, float, float], ...]  # each with its reach and its usual value
    place: n.Expr


def loop(
    episodes: Episodes, pool: CandidatePool, inputs: Inputs, action: Choices | None
) -> Lead | None:
    """In a continuous world, actions that alternate are no loop while it still gets somewhere."""
    is_continuous = not all(r.has_few_values for r in changing(episodes.sample, inputs).readings)
    going_round = cycle(episodes, action, inputs) if action and not is_continuous else None
    found = going_round or standstill(episodes, pool, inputs)
    if action and is_continuous and not found and (found := cycle(episodes, action, inputs)):
        return found if _goes_nowhere(episodes, inputs, found) else None
    return found


def _goes_nowhere(episodes: Episodes, inputs: Inputs, found: Lead) -> bool:
    """Whether some smooth number comes back each round. A clock or a battery may run on."""
    assert isinstance(found.detail, Cycle)
    whole, period = StepSample(episodes.traces), len(found.detail.choices)
    steps = whole.where([p.Flag(found.condition)]) & episodes.fails[whole.owners]
    rows, rounds = np.flatnonzero(steps), found.detail.rounds - 1
    return len(rows) > 0 and any(
        np.median(np.abs(values[rows + rounds * period] - values[rows])) <= reach / 10
        for reading, reach in _positions(episodes, inputs)
        for values in [whole.values(reading)]
    )


def cycle(episodes: Episodes, action: Choices, inputs: Inputs) -> Lead | None:
    """The cycle that best tells the failures from the rest. One action held is one only where
    nothing but labels is logged, as among tool calls; elsewhere it may well be progress."""
    traces, codes = episodes.traces, action.codes(episodes.traces)
    codes = np.where(episodes.is_early & (codes < len(action.choices)), codes, -1)
    has_state = bool(changing(episodes.sample, inputs))
    best: tuple[float, tuple[int, ...], int, Indices] | None = None
    for period in range(1 + has_state, _LONGEST_CYCLE + 1):
        repeats = (
            (codes >= 0) & (codes == np.roll(codes, period)) & (traces.step_numbers() >= period)
        )
        runs = _run_lengths(repeats) + period
        for pattern in _commonest_patterns(episodes, codes, runs, period):
            fits = np.any([_ends_with(codes, turn) for turn in _rotations(pattern)], axis=0)
            lengths = runs * fits
            longest = np.maximum.reduceat(lengths, traces.offsets[:-1]) // period
            lead, least = _best_least(longest, episodes.fails, _FEWEST_ROUNDS)
            if lead > max(_TELLING, best[0] + 0.05 if best else 0):
                best = lead, pattern, least, lengths
    if best is None:
        return None
    _, pattern, rounds, lengths = best
    looping = (lengths >= rounds * len(pattern)) & traces.at_each_step(episodes.fails)
    choices = tuple(action.choices[code] for code in pattern)
    places = tuple(_place(episodes, inputs, looping & (codes == code)) for code in pattern)
    turns = [_sequence([action.formula(choice) for choice in turn]) for turn in _rotations(choices)]
    opening = _sequence(list(places)) if len(set(places)) > 1 else places[0]
    repeating = _lasting(n.disjunction(turns), (rounds - 1) * len(pattern) + 1)
    condition = n.conjunction(
        [*[opening] * (opening != n.TRUE), action.formula(choices[0]), repeating]
    )
    return Lead(Sign.LOOP, condition, detail=Cycle(action, choices, rounds, places))


def standstill(episodes: Episodes, pool: CandidatePool, inputs: Inputs) -> Lead | None:
    """How long the failures stand still while the others do not; and where, if that tells."""
    traces, sample = episodes.traces, episodes.sample
    positions = _positions(episodes, inputs)
    typical = int(np.median(traces.lengths[episodes.fails]))
    spans = {max(_FEWEST_STILL, typical // part) for part in (12, 6, 3)} if positions else set()
    stills = {sample.test(p.Flag(_still(positions, steps))): steps for steps in sorted(spans)}
    others, roomy = ~episodes.fails[sample.owners], [(at, _ROOM * reach) for at, reach in positions]
    unusual = [
        (test,)
        for test, steps in stills.items()
        if sample.unpack(test.bits)[others].mean() < _UNUSUAL
        and sample.where([p.Flag(_still(roomy, steps))])[others].mean() < 0.5
    ]
    rule = EntrySearch(episodes, pool, episodes.fails).best(unusual, 1)
    if not rule:
        return None
    tests = [test.predicate for test in rule]
    steps = np.flatnonzero(sample.where(tests) & ~others)
    steps = steps[np.unique(sample.owners[steps], return_index=True)[1]]  # each episode's first
    held = tuple(
        (reading.value, reach, float(np.median(sample.values(reading)[steps])))
        for reading, reach in positions
    )
    place = p.condition_of(tests[1:])
    condition = p.condition_of(tests[::-1])
    return Lead(Sign.LOOP, condition, detail=Standstill(stills[rule[0]], held, place))


def _still(positions: list[tuple[p.Observable, float]], steps: int) -> n.Expr:
    bounds, tests = n.Bounds(number(0), number(steps)), []
    for reading, reach in positions:
        highest, lowest = (n.Call(name, (reading.value,), bounds) for name in ("highest", "lowest"))
        tests.append(n.Compare("<=", n.Arithmetic("-", highest, lowest), number(reach)))
    return n.conjunction([*tests, n.Window("F", n.TRUE, n.Bounds(number(steps), number(steps)))])


def _run_lengths(steps: Mask) -> Indices:
    """For each step, how many in a row up to it are among these."""
    return np.arange(len(steps)) - latest_among(~steps)


def _rotations(pattern: tuple) -> list[tuple]:  # type: ignore[type-arg]
    return [pattern[i:] + pattern[:i] for i in range(len(pattern))]


def _ends_with(codes: Indices, pattern: tuple[int, ...]) -> Mask:
    return np.all([np.roll(codes, k) == code for k, code in enumerate(reversed(pattern))], axis=0)


def _commonest_patterns(
    episodes: Episodes, codes: Indices, runs: Indices, period: int
) -> Iterator[tuple[int, ...]]:
    """Each is turned to start where the failures most often enter it."""
    is_failing = episodes.traces.at_each_step(episodes.fails)
    rows = np.flatnonzero((runs == _FEWEST_ROUNDS * period) & is_failing)[:2000]
    entered = Counter(tuple(codes[row - period + 1 : row + 1].tolist()) for row in rows)
    seen: set[tuple[int, ...]] = set()
    for pattern, _ in entered.most_common():
        turns = _rotations(pattern)
        if len(set(turns)) == period and pattern not in seen and len(seen) < 3 * period:
            seen.update(turns)
            yield pattern


def _best_least(amounts: Indices, fails: Mask, fewest: int) -> tuple[float, int]:
    """The largest lead of the failures' share that reach some amount; the least amount near it."""
    cuts = np.arange(fewest, max(fewest, min(amounts.max(), 200)) + 1)
    reach = amounts >= cuts[:, None]
    leads = reach[:, fails].mean(axis=1) - reach[:, ~fails].mean(axis=1)
    return float(leads.max()), int(cuts[np.argmax(leads >= leads.max() - 0.02)])


def _sequence(steps: list[n.Expr]) -> n.Expr:
    first, *rest = steps
    return n.And((first, n.Shift("X", _sequence(rest)))) if rest else first


def _lasting(condition: n.Expr, steps: int) -> n.Expr:
    return n.Window("G", condition, n.Bounds(number(0), number(steps - 1), number(1)))


def _place(episodes: Episodes, inputs: Inputs, steps: Mask) -> n.Expr:
    """What holds at nearly all these steps, and at few of the other episodes'."""
    whole, others = StepSample(episodes.traces), episodes.traces.at_each_step(~episodes.fails)
    tests = list(inputs.atoms)
    for reading in inputs.readings:
        if reading.has_few_values and reading.is_whole:
            value = number(float(np.nan_to_num(np.median(whole.values(reading)[steps]))))
            tests.append(p.Flag(n.Compare("=", reading.value, value)))
    settled = [test for test in tests if whole.truth(test)[0][steps].mean() >= _SETTLED]
    kept = []
    for test in sorted(settled, key=lambda test: whole.truth(test)[0][others].mean())[:6]:
        if (
            narrower := others & whole.truth(test)[0]
        ).sum() < 0.9 * others.sum() or not others.any():
            kept.append(test)
            others = narrower
    return n.conjunction([p.formula_of(test) for test in tests if test in kept[:4]])


def _positions(episodes: Episodes, inputs: Inputs) -> list[tuple[p.Observable, float]]:
    """The smoothest numbers that move within an episode, each with a reach that counts as still.

    The others' episodes tell what is smooth, since a failure may shuttle to and fro.
    """
    others = episodes.traces.take(~episodes.fails)
    whole, starts, found = StepSample(others), others.offsets[:-1], []
    for reading in inputs.readings:
        values = whole.values(reading).astype(float)
        if reading.surcharge or not np.isfinite(values).all():
            continue
        ranges = np.maximum.reduceat(values, starts) - np.minimum.reduceat(values, starts)
        scaled = values / (np.abs(values).max() or 1)  # whose squares stay in range
        moves = np.diff(scaled)[whole.step_numbers[1:] > 0]
        smoothness = 1 - (moves**2).mean() / (2 * scaled.var() + 1e-300) if len(moves) else 0
        if np.median(ranges) and smoothness >= (
            _SMOOTH_CELLS if reading.has_few_values else _SMOOTH
        ):
            reach = _STILL * float(np.ptp(np.quantile(values, [0.01, 0.99])))
            found.append(
                (smoothness, reading, 0 if reading.has_few_values else float(f"{reach:.1g}"))
            )
    found.sort(key=lambda each: -each[0])
    return [(reading, reach) for _, reading, reach in found[:_MOST_POSITIONS]]
