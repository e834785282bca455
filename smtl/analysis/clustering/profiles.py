"""The strength of many habits in each trace: the default method's embedding."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from smtl.analysis.clustering.habits import (
    PRIOR_STEPS,
    Habit,
    StepCounter,
    Tally,
    strengths,
    usual_strengths,
)
from smtl.analysis.clustering.rows import Matrix
from smtl.feedback import progress
from smtl.traces.columns import Indices, Mask

MOST_KEPT = 512
MOST_PLOTTED = 32
_TURN = 8  # habits that each action keeps before any keeps more


@dataclass(frozen=True, eq=False)
class Profiles:
    """The matrices are by habit and trace."""

    habits: Sequence[Habit]
    actions: Indices  # a number for each habit's action
    usual: Matrix
    reach: Matrix  # turns a difference in strength into one in the share of all steps
    strengths: Matrix
    weights: Matrix  # about how many steps each strength rests on
    noise: Matrix  # the variance that chance alone would give each strength
    seed: int

    @cached_property
    def blurred(self) -> Matrix:
        """Counts are whole, which leaves gaps that mean nothing. Here each moves by up to half."""
        shifts = np.random.default_rng(self.seed).random(self.strengths.shape) - 0.5
        return self.strengths + shifts / (self.weights + PRIOR_STEPS)

    def dispersions(self, group: Indices | slice = slice(None)) -> Matrix:
        """For each habit, its variance among these traces over what chance would give."""
        chance = np.maximum(self.noise[:, group].mean(axis=1), 1e-12)
        return self.strengths[:, group].var(axis=1) / chance

    def coverage(self, group: Indices | slice = slice(None)) -> Matrix:
        """For each habit, the share of these traces that give any evidence of it."""
        return (self.weights[:, group] > 0).mean(axis=1)

    def explained(self, group: Indices, side: Mask) -> float:
        """The share of the whole set's variety that parting this group accounts for."""
        values, share = self.strengths[:, group], side.mean()
        between = (values @ (side - share)) ** 2 / (len(group) * share * (1 - share))
        return self._over_actions(between / self.strengths.shape[1]) / self._variety

    def positions(self) -> Matrix:
        """A point for each trace, from the habits that vary most. No grouping plays a part."""
        excess = np.maximum(self.strengths.var(axis=1) - self.noise.mean(axis=1), 0)
        rows = _best_in_turns(excess * self.reach**2, self.actions, 4)[:MOST_PLOTTED]
        shrunk = self.reach * excess / np.maximum(self.strengths.var(axis=1), 1e-12)
        values = self.strengths[rows] * np.maximum(shrunk, 1e-3)[rows, None]
        return (values - values.mean(axis=1, keepdims=True)).T

    @cached_property
    def _variety(self) -> float:
        return max(self._over_actions(self.strengths.var(axis=1)), 1e-12)

    def _over_actions(self, variances: Matrix) -> float:
        """An action's habits repeat one another, so each action counts by its largest."""
        largest = np.zeros(self.actions.max() + 1)
        np.maximum.at(largest, self.actions, variances * self.reach**2)
        return float(largest.sum())


def profiles_of(counter: StepCounter, habits: Sequence[Habit], seed: int) -> Profiles:
    """Keeps the habits that vary most among the traces, beyond what chance would give."""
    persistence = counter.persistence(counter.contexts), counter.persistence(counter.taken)
    persistence[0][0] = 1  # the context `true`

    def profile(tally: Tally) -> Profiles:
        sums, weights = tally.effects()
        usual, (contexts, actions) = usual_strengths(sums, weights), counter.places(tally.habits)
        share = usual_strengths(tally.actions, tally.steps)
        # Where both the context and the action come in runs, each step tells less.
        runs = persistence[0][contexts] * persistence[1][actions]
        per_step = share * (1 - share) * (1 + runs) / (1 - runs)
        noise = per_step[:, None] * weights / (weights + PRIOR_STEPS) ** 2
        reach = np.sqrt(weights.sum(axis=1) / counter.traces.steps)
        values = strengths(sums, weights, usual)
        return Profiles(tally.habits, actions, usual, reach, values, weights, noise, seed)

    if len(habits) > MOST_KEPT:
        scores = []
        with progress("measuring habits", len(habits)) as advance:
            for slab in map(profile, counter.tallies(habits)):
                scores.append(slab.dispersions() * slab.coverage() ** 2)
                advance(len(slab.habits))
        contexts, actions = counter.places(habits)
        merit = np.concatenate(scores)
        if 4 * len(counter.taken) <= MOST_KEPT:  # there is room for each action's plain share
            merit[contexts == 0] = np.inf
        best = _best_in_turns(merit, actions, _TURN)[:MOST_KEPT]
        habits = [habits[i] for i in np.sort(best)]
    return profile(counter.tally(habits))


def _best_in_turns(merit: Matrix, actions: Indices, turn: int) -> Indices:
    """The best first, but with no action's habits crowding out the others'."""
    order = np.lexsort((-merit, actions))
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(actions[order], actions[order])
    return np.lexsort((-merit, ranks // turn))
