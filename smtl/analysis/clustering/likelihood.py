"""Whether two groups of traces choose their actions differently, or only had different luck.

A random CartPole episode ends by falling left or right, so its share of left pushes has two peaks.
Likelihood is not fooled: if each step is predicted from what came before it, two policies cannot
expect to predict better than the one that was really followed, whenever the episodes end.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from smtl.analysis.clustering.contexts import PHASES
from smtl.analysis.clustering.habits import Habit, StepCounter, shared_steps
from smtl.analysis.clustering.rows import Matrix, delayed
from smtl.traces.columns import Indices, Mask

_HABITS_TRIED = 8
_SITUATIONS = 4  # with the context or not, and straight after the same action or not


def policies_differ(
    counter: StepCounter, habits: Sequence[Habit], group: Indices, side: Mask, searched: int
) -> bool:
    """By the Bayesian information criterion, with a further charge for the habits searched."""
    charge = (_SITUATIONS + 1) / 2 * math.log(len(group)) + math.log(searched)
    starts, lengths = counter.traces.offsets[group], counter.traces.lengths[group]
    # Only steps that both sides reach: one policy that changes with time is still one policy.
    horizon = math.ceil(min(np.quantile(lengths[part], 0.75) for part in (side, ~side)))
    ends = starts + np.minimum(lengths, horizon)
    tables = (t for habit in habits[:_HABITS_TRIED] for t in _tables(counter, habit, starts, ends))
    return any(_gain(table, side) > charge for table in tables)


def _tables(counter: StepCounter, habit: Habit, starts: Indices, ends: Indices) -> Iterator[Matrix]:
    """Steps by situation, whether the action was taken, and trace."""
    (context,), (action,) = counter.places([habit])
    taken, known = counter.taken[action], counter.known[action]
    repeated = delayed(taken, counter.traces)
    outcomes = np.array([a & r for r in (repeated, ~repeated) for a in (taken, known & ~taken)])

    def count(row: int, stops: Indices) -> Matrix:
        pairs = np.array([(row, outcome) for outcome in range(len(outcomes))])
        return shared_steps(counter.contexts, outcomes, pairs, starts, stops).reshape(2, 2, -1)

    everywhere = count(0, ends)
    if habit.context in PHASES:  # they know when the trace will end; fixed times do not
        horizon = (ends - starts).max()
        parts = [count(0, np.minimum(ends, starts + horizon // part)) for part in (2, 4, 8)]
    else:
        parts = [count(context, ends)]
    return (np.concatenate([part, everywhere - part]) for part in parts)


def _gain(table: Matrix, side: Mask) -> float:
    """The log-likelihood of a mixture of the two sides' policies, less that of one policy."""
    each = [_likelihoods(table, part) + math.log(part.mean()) for part in (side, ~side)]
    return float((np.logaddexp(*each) - _likelihoods(table, np.ones_like(side))).sum())


def _likelihoods(table: Matrix, fitted: Mask) -> Matrix:
    """Of each trace, under the policy of those that are `fitted`."""
    totals = table[..., fitted].sum(axis=-1) + 0.5
    return np.tensordot(np.log(totals / totals.sum(axis=1, keepdims=True)), table)
