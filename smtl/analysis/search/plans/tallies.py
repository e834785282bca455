"""Counts of each action over any stretch of rows, in constant time."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from smtl.analysis.scores import Counts
from smtl.engine.rows import steps_where
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask
from smtl.traces.traces import Traces

RARE = 0.2  # of all steps
NEARLY_ALWAYS = 0.95


class ActionTallies:
    """Running sums of checked action formulas, of which several may hold at one step."""

    def __init__(self, traces: Traces, actions: Sequence[n.Expr]) -> None:
        self.traces, self.actions = traces, actions
        self.starts, self.ends = traces.offsets[:-1], traces.offsets[1:]
        self.taken = np.column_stack([steps_where(traces, action) for action in actions])
        self.acted = self.taken.any(axis=1) | steps_where(traces, actions[0], False)
        # A range of a continuous action, as against a choice.
        self.is_graded = np.array([isinstance(a, n.Compare) and a.op != "=" for a in actions])
        self._sums = _running(np.column_stack([self.taken, self.acted]))

    def between(self, firsts: Indices, stops: Indices) -> tuple[Indices, Indices]:
        """By stretch, the steps with each action; and the steps with any."""
        counts = self._sums[stops] - self._sums[firsts]
        return counts[..., :-1], counts[..., -1]

    def pooled(self, edges: Indices) -> tuple[Indices, Indices]:
        """`between` each line of `edges` and the next, summed over the traces."""
        counts = np.diff(self._sums[edges].sum(axis=1, dtype=np.int64), axis=0)
        return counts[:, :-1], counts[:, -1]

    def code_length(self, edges: Indices) -> float:
        """The nats that give every action, knowing how common it is in each stage."""
        hits, steps = self.pooled(edges)
        return float(
            _x_log_x(steps) * hits.shape[1] - _x_log_x(hits) - _x_log_x(steps[:, None] - hits)
        )

    def cause(self, rows: Indices) -> n.Expr | None:
        """An otherwise rare choice that is nearly always made on the row before these."""
        shares = np.where(self._is_rare, self.taken[rows - 1].mean(axis=0), 0)
        return self.actions[int(shares.argmax())] if shares.max() >= NEARLY_ALWAYS else None

    @cached_property
    def _is_rare(self) -> Mask:
        """In the usual trace, as a few long loops may hold most of the steps."""
        hits, steps = self.between(self.starts, self.ends)
        return np.asarray((hits < RARE * steps[:, None]).mean(axis=0) > 0.5) & ~self.is_graded

    @cached_property
    def totals(self) -> tuple[Counts, int]:
        """The steps with each action, and with any."""
        return self._sums[-1, :-1].astype(np.int64), int(self._sums[-1, -1])

    def hazards(self, edges: Indices) -> tuple[Indices, Indices]:
        """By stage and action: how often it is taken up, and how often it could have been."""
        repeated = np.roll(self.taken, 1, axis=0)
        repeated[self.starts] = False
        open_to = ~repeated & self.acted[:, None]
        taken_up, chances = (
            np.diff(_running(steps)[edges].sum(axis=1, dtype=np.int64), axis=0)
            for steps in (self.taken & open_to, open_to)
        )
        return taken_up, chances


def _running(steps: Mask) -> Indices:
    sums = np.zeros((len(steps) + 1, steps.shape[1]), np.int32)
    np.cumsum(steps, axis=0, out=sums[1:])
    return sums  # type: ignore[return-value]


def _x_log_x(counts: Indices) -> float:
    return float((counts * np.log(np.maximum(counts, 1))).sum())
