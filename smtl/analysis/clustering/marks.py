"""What marks each cluster: the habits in which it differs most from the other traces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from smtl.analysis.clustering.habits import Habit, StepCounter, Tally
from smtl.analysis.clustering.rows import Matrix
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask
from smtl.traces.traces import Traces

MARKS = 2
LEAST_EFFECT, PLAIN_EFFECT = 1.0, 3.0  # in standard deviations among traces; more is no plainer
# A reader sees no difference in less: so many points, or a rate that is so many times the other.
LEAST_POINTS, LEAST_RATIO, LEAST_POINTS_IF_RARE = 0.15, 3, 0.02
_SAMPLED = 200  # of each cluster, to pick the habits; their shares are then counted on all


@dataclass(frozen=True)
class Mark:
    """An action's share of the steps in some context: in one cluster, and in the other traces."""

    habit: Habit
    own: float
    others: float


def marks_of(
    traces: Traces, members: Indices, habits: Sequence[Habit], seed: int
) -> list[tuple[Mark, ...]]:
    """For each of two or more clusters."""
    rng, sizes = np.random.default_rng(seed), np.bincount(members)
    clusters = [rng.permutation(np.flatnonzero(members == c))[:_SAMPLED] for c in range(len(sizes))]
    chosen = np.sort(np.concatenate(clusters))
    counter = StepCounter.of(traces if len(chosen) == len(traces) else traces.take(chosen), habits)
    stands_for = np.eye(len(sizes))[members[chosen]] * np.maximum(sizes / _SAMPLED, 1)
    effects = np.vstack([_effects(tally, stands_for) for tally in counter.tallies(habits)])
    picked = [_picked(habits, each) for each in effects.T]
    if used := [habit for each in picked for habit in each]:
        counter = StepCounter.of(traces, used)
    marks = [
        [_mark(counter.tally([habit]), members == c) for habit in each]
        for c, each in enumerate(picked)
    ]
    return [tuple(m for m in each if is_noticeable(m.own, m.others)) for each in marks]


def is_noticeable(own: Matrix | float, others: Matrix | float) -> Mask:
    """Whether two shares are far enough apart to be called different behaviour."""
    low, high = np.minimum(own, others), np.maximum(own, others)
    is_multiple = (high >= LEAST_RATIO * low) | (1 - low >= LEAST_RATIO * (1 - high))
    return np.asarray(high - low >= np.where(is_multiple, LEAST_POINTS_IF_RARE, LEAST_POINTS))


def _effects(tally: Tally, stands_for: Matrix) -> Matrix:
    """By habit and cluster: its share less the others', over the spread among traces."""
    squares = tally.both**2 / np.maximum(tally.contexts, 1)
    inside = np.array([part @ stands_for for part in (tally.contexts, tally.both, squares)])
    sides = np.array([inside, inside.sum(axis=2, keepdims=True) - inside])
    steps, taken, squared = sides.swapaxes(0, 1)
    shares = taken / np.maximum(steps, 1)
    variances = np.maximum(squared / np.maximum(steps, 1) - shares**2, 0)
    # A share of a few steps says little, however alike they are.
    doubt = 0.25 / np.maximum(steps, 1) + 1e-4
    effects = (shares[0] - shares[1]) / np.sqrt((variances + doubt).mean(axis=0))
    # Nor does a context that one side seldom meets.
    everything = tally.steps @ stands_for
    totals = np.array([everything, everything.sum(axis=1, keepdims=True) - everything])
    reach = (steps / np.maximum(totals, 1)).min(axis=0)
    clarity = np.clip(effects, -PLAIN_EFFECT, PLAIN_EFFECT) * (abs(effects) >= LEAST_EFFECT)
    clarity *= is_noticeable(*shares)
    return clarity * np.sqrt(reach) * abs(shares[0] - shares[1])


def _picked(habits: Sequence[Habit], effects: Matrix) -> list[Habit]:
    """One habit for each action. What a cluster does always, or after an action, reads best."""
    is_plain = np.array([habit.context == n.TRUE for habit in habits])
    actions = {habit.action for habit in habits}
    follows_action = np.array([getattr(h.context, "operand", None) in actions for h in habits])
    merit = (
        abs(effects) * np.where(effects > 0, 2, 1) * np.where(is_plain, 2, 1 + follows_action / 4)
    )
    best: dict[n.Expr, Habit] = {}
    for i in np.argsort(-merit, kind="stable"):
        if len(best) == MARKS or merit[i] <= merit.max() / 2:
            break
        # Features that all but repeat each other have all but the same merit.
        if not best or merit[i] < merit.max() * 0.999:
            best.setdefault(habits[i].action, habits[i])
    return list(best.values())


def _mark(tally: Tally, inside: Mask) -> Mark:
    own, others = (tally.both[0, s].sum() / tally.contexts[0, s].sum() for s in (inside, ~inside))
    return Mark(tally.habits[0], float(own), float(others))
