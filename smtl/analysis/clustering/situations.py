"""Whether two groups of traces act differently in like situations, or only meet different ones.

One policy gives episodes that look quite unlike when they start in different places, or when a
slip sends them another way. Those are no ways of behaving.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from smtl.analysis.clustering.habits import Habit, StepCounter
from smtl.analysis.clustering.rows import Matrix, unpacked
from smtl.traces.columns import Column, Indices, Kind, Mask

NEIGHBOURS = 8
MOST_STEPS, MOST_DIMENSIONS = 24_000, 20  # a tree finds neighbours quickly only in few dimensions
CLEAR_Z = 5.0  # the split was chosen for differing, so the usual 2 is nothing
# In standard deviations among traces. Luck is a choice too, but a different one in each trace.
CONSISTENT = 1.5
BLATANT = 0.3  # in the action's probability: more than unlike neighbours would account for
SWAYED, SETTLED = 0.7, 0.88  # how well the start may tell the side, as an AUC
_HABITS_TRIED = 8


@dataclass(frozen=True, eq=False)
class Situations:
    """The steps of one set of traces, each with the most similar steps of other traces."""

    counter: StepCounter
    columns: Sequence[str]  # the conditions

    def differ(self, habits: Sequence[Habit], group: Indices, side: Mask) -> bool:
        """Whether the sides differ blatantly, or else consistently and whatever the start."""
        if not self.columns:
            return True
        if (foretold := self._foretold(group, side)) >= SETTLED:
            return False
        z, effect = self._contrasts(habits, group, side)
        is_clear = z >= CLEAR_Z
        if (effect[is_clear] >= BLATANT).any():
            return True
        is_consistent = z[is_clear] >= CONSISTENT * np.sqrt(side.var() * len(side))
        return bool(is_consistent.any()) and foretold < SWAYED

    def _contrasts(
        self, habits: Sequence[Habit], group: Indices, side: Mask
    ) -> tuple[Matrix, Matrix]:
        """For some habits, how much more one side takes the action, in like situations: z and size.

        This is the generalised covariance measure (Shah and Peters, 2020): what neighbours leave
        unexplained of the action, times what they leave unexplained of the side. It counts only
        where both sides go, and takes traces as the independent units.
        """
        sides = np.full(len(self.counter.traces), np.nan)
        sides[group] = side
        labels = sides[self._owners]
        usable = ~np.isnan(labels[self._neighbours])
        steps = np.flatnonzero(~np.isnan(labels) & usable.any(axis=1))
        near, weights = self._neighbours[steps], usable[steps] / usable[steps].sum(axis=1)[:, None]
        labels = np.nan_to_num(labels)
        surplus = labels[steps] - (labels[near] * weights).sum(axis=1)
        contexts, actions = self.counter.places(habits[:_HABITS_TRIED])
        pairs = {*zip(contexts, actions, strict=True), *((0, action) for action in actions)}
        found = []
        for context, action in pairs:
            taken = self._bits(self.counter.taken[action])
            counted = surplus * self._bits(self.counter.contexts[context])[steps]
            products = counted * (taken[steps] - (taken[near] * weights).sum(axis=1))
            sums = np.bincount(self._owners[steps], products, len(sides))[group]
            spread = np.sqrt(sum(part.var() * len(part) for part in (sums[side], sums[~side])) + 1)
            found.append((abs(sums.sum()) / spread, abs(sums.sum()) / ((counted**2).sum() + 1)))
        z, effect = np.array(found).T
        return z, effect

    def _foretold(self, group: Indices, side: Mask) -> float:
        """How well the first state tells the side: the AUC of ridge regression, leaving one out.

        One standard error is taken off, as a few traces can be told apart by luck.
        """
        rows = self.counter.traces.offsets[group]
        first = _standardised(self._state(rows))
        inputs = np.column_stack([first, _standardised(np.abs(first))])
        ridge = inputs.T @ inputs + 0.05 * len(group) * np.eye(inputs.shape[1])
        solved, centred = np.linalg.solve(ridge, inputs.T), side - side.mean()
        leverage = np.einsum("ij,ji->i", inputs, solved)
        guesses = (inputs @ (solved @ centred) - leverage * centred) / (1 - leverage)
        ours, theirs = guesses[side], np.sort(guesses[~side])
        below = sum(theirs.searchsorted(ours, edge).mean() for edge in ("left", "right"))
        return float(below / 2 / len(theirs) - (12 * side.var() * len(side)) ** -0.5)

    @cached_property
    def _rows(self) -> Indices:
        """Steps with an action. Too many are cut from the ends, as ways part early."""
        traces = self.counter.traces
        rows = np.flatnonzero(unpacked(np.bitwise_or.reduce(self.counter.known), traces.steps))
        earliest = np.argsort(traces.step_numbers()[rows], kind="stable")
        return np.sort(rows[earliest[:MOST_STEPS]])

    @cached_property
    def _owners(self) -> Indices:
        return np.searchsorted(self.counter.traces.offsets, self._rows, "right") - 1

    @cached_property
    def _neighbours(self) -> Indices:
        """Odd traces find theirs among the even ones, and the reverse."""
        from scipy.spatial import KDTree

        lots = 1e-6 * np.random.default_rng(0).random(len(self._rows))  # to settle ties fairly
        points = np.column_stack([self._points(), lots])
        found = np.zeros((len(points), NEIGHBOURS), np.int64)
        for parity in (0, 1):
            asking, others = (np.flatnonzero(self._owners % 2 == p) for p in (parity, 1 - parity))
            _, places = KDTree(points[others]).query(points[asking], NEIGHBOURS, eps=1)
            found[asking] = others[np.minimum(places, len(others) - 1)]
        return found

    def _points(self) -> Matrix:
        """The state and the last action, each dimension weighted by what it tells of the action."""
        traces, rows = self.counter.traces, self._rows
        taken = np.column_stack([self._bits(row) for row in self.counter.taken])
        before = np.roll(taken, 1, axis=0) * (traces.step_numbers()[rows] > 0)[:, None]
        points = _standardised(np.column_stack([self._state(rows), before]))
        actions = _standardised(taken)
        shapes = (points, _standardised(np.abs(points)))
        told = np.max([np.abs(shape.T @ actions).max(axis=1) for shape in shapes], axis=0) / len(
            rows
        )
        kept = np.argsort(-told, kind="stable")[:MOST_DIMENSIONS]
        return points[:, kept] * told[kept]

    def _state(self, rows: Indices) -> Matrix:
        columns = self.counter.traces.columns
        return np.column_stack(
            [d for name in self.columns for d in _coded(columns[name].take(rows))]
        )

    def _bits(self, row: Indices) -> Matrix:
        return unpacked(row, self.counter.traces.steps)[self._rows].astype(np.float32)


def _coded(column: Column) -> Iterator[Matrix]:
    """A number by its rank, which spreads out the values that are common; a flag for each label."""
    values = column.values if column.known is None else np.where(column.known, column.values, -1)
    if column.kind is Kind.LABEL:
        yield from (values == code for code in np.unique(values))
    else:
        yield np.sort(values).searchsorted(values).astype(float)


def _standardised(table: Matrix) -> Matrix:
    deviations = table.std(axis=0)
    return (table - table.mean(axis=0)) / np.where(deviations > 1e-9, deviations, np.inf)
