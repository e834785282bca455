"""Model-predictive control: try every sequence of actions in the model, and start on the best."""

import numpy as np
from imagination import WorldModel, cells_at
from numba import njit

from smtl_extractors.gridworld.agents import Agent
from smtl_extractors.gridworld.world import (
    ACTIONS,
    CAUGHT_REWARD,
    EARLY_GOAL_REWARD,
    FUEL_REWARD,
    GOAL_REWARD,
    PODS,
    TAKEN,
    Integers,
    States,
)

BRANCHES = len(ACTIONS)
DISCOUNT = 0.95
OUTCOMES = 64  # evenly spaced quantiles stand for each predicted distribution
PARTICLES = 16  # the imagined futures that a sequence's reward is averaged over


def planner(model: WorldModel, horizon: int) -> Agent:
    """The agent that looks so many moves ahead in this model."""
    outcomes = typical_outcomes(model)

    def act(states: States, rng: np.random.Generator) -> Integers:
        # Every sequence meets the same luck, spread evenly over the quantiles at each depth.
        share = OUTCOMES // PARTICLES
        shape = (len(states), horizon, PARTICLES)
        strata = rng.permuted(np.broadcast_to(np.arange(PARTICLES), shape), axis=2)
        luck = share * strata + rng.integers(share, size=shape)
        values = np.array(
            [action_values(outcomes, *episode) for episode in zip(states.cells, luck, strict=True)]
        )
        is_best = values >= values.max(axis=1, keepdims=True) - 1e-9
        return (is_best + rng.random(values.shape)).argmax(axis=1)

    return act


def typical_outcomes(model: WorldModel) -> np.ndarray:
    """Next cells, by the agent's cell, the adversary's, the action, the outcome and the entity."""
    evenly = (np.arange(OUTCOMES) + 0.5) / OUTCOMES
    # The agent's quantiles are shuffled, since the model predicts the two cells independently.
    pairs = np.column_stack([np.random.default_rng(0).permutation(evenly), evenly])
    return np.stack([cells_at(model.probabilities, pair) for pair in pairs], 3).astype(np.uint8)


@njit
def action_values(outcomes: np.ndarray, start: Integers, luck: Integers) -> np.ndarray:
    """For each first action, the mean discounted reward of the best sequence that starts with it.

    The tree is walked depth first. Row d of `futures` holds the particles that are still running
    after the first d actions of `sequence`: their two cells, their pods as bits, and their number.
    """
    horizon, particles = luck.shape
    goal = start[2]
    pods_at = np.zeros(len(outcomes), np.int64)
    for pod in range(PODS):
        if start[3 + pod] != TAKEN:
            pods_at[start[3 + pod]] |= 1 << pod

    futures = np.empty((horizon + 1, particles, 4), np.int64)
    for particle in range(particles):
        futures[0, particle] = start[0], start[1], pods_at.sum(), particle
    running = np.full(horizon + 1, particles)
    earned = np.zeros(horizon + 1)
    weights = DISCOUNT ** np.arange(horizon) / particles
    sequence = np.zeros(horizon, np.int64)
    best = np.full(BRANCHES, -np.inf)

    depth = 0
    while depth >= 0:
        action, reward, kept = sequence[depth], 0.0, 0
        for i in range(running[depth]):
            agent, adversary = futures[depth, i, 0], futures[depth, i, 1]
            pods, particle = futures[depth, i, 2], futures[depth, i, 3]
            outcome = luck[depth, particle]
            agent, adversary = (
                outcomes[agent, adversary, action, outcome, 0],
                outcomes[agent, adversary, action, outcome, 1],
            )
            if agent == adversary:
                reward += CAUGHT_REWARD
                continue
            if pods & pods_at[agent]:
                reward += FUEL_REWARD
                pods &= ~pods_at[agent]
            if agent == goal:
                reward += EARLY_GOAL_REWARD if pods else GOAL_REWARD
                continue
            futures[depth + 1, kept, 0], futures[depth + 1, kept, 1] = agent, adversary
            futures[depth + 1, kept, 2], futures[depth + 1, kept, 3] = pods, particle
            kept += 1
        running[depth + 1], earned[depth + 1] = kept, earned[depth] + weights[depth] * reward

        if kept and depth + 1 < horizon:
            depth += 1
            sequence[depth] = 0
            continue
        best[sequence[0]] = max(best[sequence[0]], earned[depth + 1])
        while depth >= 0 and sequence[depth] == BRANCHES - 1:
            depth -= 1
        if depth >= 0:
            sequence[depth] += 1
    return best
