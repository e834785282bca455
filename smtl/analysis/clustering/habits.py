"""Habits: how often a trace takes an action, and how much more often in some context."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from smtl.analysis.clustering.rows import Matrix, delayed, rows_of
from smtl.engine.kernels import embedding as kernels
from smtl.engine.layout import Bits
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices
from smtl.traces.traces import Traces

PRIOR_STEPS = 1.0  # the weight of the set's usual value in each trace's own
SLAB_CELLS = 1 << 17


@dataclass(frozen=True)
class Habit:
    """An action in a context: one dimension in which policies may differ."""

    context: n.Expr  # `true` for the action's plain share of the steps
    action: n.Expr


@dataclass(frozen=True, eq=False)
class Tally:
    """Counts of steps, by habit and trace. Steps at which the action is unknown are left out."""

    habits: Sequence[Habit]
    steps: Matrix
    actions: Matrix
    contexts: Matrix
    both: Matrix

    def effects(self) -> tuple[Matrix, Matrix]:
        """Sums and their weights. A sum over its weight is the action's share of the steps with the
        context less its share of the others, or for the context `true` its plain share.
        """
        is_plain = np.array([habit.context == n.TRUE for habit in self.habits])
        share = self.contexts / np.maximum(self.steps, 1)
        share[is_plain] = 0
        return self.both - share * self.actions, self.contexts * (1 - share)


def strengths(sums: Matrix, weights: Matrix, usual: Matrix) -> Matrix:
    """By habit and trace. A trace that gives no evidence has the usual strength."""
    return (sums + PRIOR_STEPS * usual[:, None]) / (weights + PRIOR_STEPS)


def usual_strengths(sums: Matrix, weights: Matrix) -> Matrix:
    """Each habit's strength over all the traces together."""
    return sums.sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-9)


class StepCounter:
    """Counts the steps of one set of traces, for any habits made of these formulas."""

    def __init__(self, traces: Traces, contexts: Sequence[n.Expr], actions: Sequence[n.Expr]):
        self.traces = traces
        self._context_row = {f: i for i, f in enumerate(dict.fromkeys([n.TRUE, *contexts]))}
        self._action_row = {f: i for i, f in enumerate(dict.fromkeys(actions))}
        self.contexts = rows_of(traces, list(self._context_row))
        self.taken = rows_of(traces, list(self._action_row))
        known = self.taken | rows_of(traces, list(self._action_row), False)
        # Most actions are known at the same steps, and then share their counts of those.
        firsts: dict[bytes, int] = {}
        self._alike = np.array([firsts.setdefault(row.tobytes(), i) for i, row in enumerate(known)])
        self.known = known

    @staticmethod
    def of(traces: Traces, habits: Sequence[Habit]) -> "StepCounter":
        return StepCounter(traces, [h.context for h in habits], [h.action for h in habits])

    def places(self, habits: Sequence[Habit]) -> tuple[Indices, Indices]:
        """The row of each habit's context, and of its action."""
        contexts = np.array([self._context_row[habit.context] for habit in habits])
        return contexts, np.array([self._action_row[habit.action] for habit in habits])

    def tally(self, habits: Sequence[Habit]) -> Tally:
        contexts, actions = self.places(habits)
        always, alike = np.zeros_like(contexts), self._alike[actions]
        return Tally(
            habits,
            self._distinctly(self.known, always, alike),
            self._distinctly(self.taken, always, actions),
            self._distinctly(self.known, contexts, alike),
            self._distinctly(self.taken, contexts, actions),
        )

    def tallies(self, habits: Sequence[Habit]) -> Iterator[Tally]:
        """In slabs of bounded size."""
        size = max(1, SLAB_CELLS // len(self.traces))
        return (self.tally(habits[first : first + size]) for first in range(0, len(habits), size))

    def persistence(self, rows: Bits) -> Matrix:
        """Of each row: the correlation of neighbouring steps, within traces."""
        pairs = np.repeat(np.arange(len(rows)), 2).reshape(-1, 2)
        offsets, lengths = self.traces.offsets, self.traces.lengths
        counts = shared_steps(rows, rows, pairs, offsets[:-1], offsets[1:])
        changed = rows ^ delayed(rows, self.traces)
        changes = shared_steps(changed, changed, pairs, offsets[:-1] + 1, offsets[1:]).sum(axis=1)
        by_chance = 2 * (counts * (1 - counts / lengths)).sum(axis=1)
        return np.clip(1 - changes / np.maximum(by_chance, 1e-9), 0, 0.98)

    def _distinctly(self, rows: Bits, contexts: Indices, actions: Indices) -> Matrix:
        keys, repeats = np.unique(contexts * len(rows) + actions, return_inverse=True)
        pairs, offsets = np.column_stack(np.divmod(keys, len(rows))), self.traces.offsets
        return shared_steps(self.contexts, rows, pairs, offsets[:-1], offsets[1:])[repeats]


def shared_steps(left: Bits, right: Bits, pairs: Indices, starts: Indices, ends: Indices) -> Matrix:
    """For each pair of rows and each stretch of steps, how many have both rows set."""
    out = np.empty((len(pairs), len(starts)))
    kernels.shared_steps(out, left, right, pairs, starts, ends, np.empty(left.shape[1], np.int64))
    return out
