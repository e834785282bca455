"""The rules, for many episodes at once. A cell is the number `y * SIZE + x`, with y upwards."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from smtl import Error

SIZE = 8
CELLS = SIZE * SIZE
PODS = 3
TAKEN = -1  # the cell of a fuel pod that is gone
ACTIONS = ("up", "down", "right", "left")

# The paper describes these without giving their values.
CHASE = 0.5  # how often the adversary closes in; otherwise it moves at random
TIME_LIMIT = 50
FUEL_REWARD = 1.0
EARLY_GOAL_REWARD = 1.0  # while fuel is left
GOAL_REWARD = 1.2
CAUGHT_REWARD = -GOAL_REWARD

Integers = NDArray[np.int64]
Point = tuple[int, int]

# From the agent's cells, the adversary's and the actions, to the next cells of both.
Dynamics = Callable[[Integers, Integers, Integers, np.random.Generator], tuple[Integers, Integers]]

_Y, _X = np.divmod(np.arange(CELLS), SIZE)
POINTS = np.stack([_X, _Y], axis=1)
DISTANCE = np.abs(POINTS[:, None] - POINTS).sum(axis=2)
_STEPS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0)])
MOVED = (POINTS[:, None] + _STEPS).clip(0, SIZE - 1) @ (1, SIZE)  # by cell and action


class Status(IntEnum):
    RUNNING = 0
    GOAL = 1
    CAUGHT = 2
    TIMEOUT = 3


@dataclass(frozen=True, eq=False)
class States:
    """A row for each episode: the cells of the agent, the adversary, the goal and the pods."""

    cells: Integers

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def agent(self) -> Integers:
        return self.cells[:, 0]

    @property
    def adversary(self) -> Integers:
        return self.cells[:, 1]

    @property
    def goal(self) -> Integers:
        return self.cells[:, 2]

    @property
    def pods(self) -> Integers:
        return self.cells[:, 3:]


def random_states(count: int, rng: np.random.Generator) -> States:
    """Everything is scattered, each on a cell of its own."""
    shuffled = rng.permuted(np.tile(np.arange(CELLS, dtype=np.int8), (count, 1)), axis=1)
    return States(shuffled[:, : 3 + PODS].astype(np.int64))


def given_states(
    agent: Point, adversary: Point, goal: Point, pods: Sequence[Point] = (), count: int = 1
) -> States:
    """`count` copies of one state, written as (x, y) points."""
    points = [agent, adversary, goal, *pods]
    if len(pods) > PODS:
        raise Error(f"there are at most {PODS} fuel pods, and not {len(pods)}")
    for point in points:
        if len(point) != 2 or not all(coordinate in range(SIZE) for coordinate in point):
            raise Error(f"{point} is not on the grid", hint=f"x and y go from 0 to {SIZE - 1}")
    cells = [y * SIZE + x for x, y in points] + [TAKEN] * (PODS - len(pods))
    if cells[0] in cells[1:]:
        raise Error("the agent must start on a cell of its own")
    return States(np.tile(np.array(cells, np.int64), (count, 1)))


def real_dynamics(
    agent: Integers,
    adversary: Integers,
    actions: Integers,
    rng: np.random.Generator,
    chase: float = CHASE,
) -> tuple[Integers, Integers]:
    """The agent moves first. An adversary that it walks into stays, so the two never swap."""
    agent = MOVED[agent, actions]
    options = MOVED[adversary]
    chasing = rng.random((len(agent), 1)) < chase
    cost = chasing * DISTANCE[options, agent[:, None]] + rng.random(options.shape)
    chosen = MOVED[adversary, cost.argmin(axis=1)]
    return agent, np.where(agent == adversary, adversary, chosen)


def advance(
    states: States, actions: Integers, rng: np.random.Generator, dynamics: Dynamics = real_dynamics
) -> tuple[States, NDArray[np.float64], Integers]:
    """The next states, the rewards and each episode's `Status`. Being caught overrides all else."""
    agent, adversary = dynamics(states.agent, states.adversary, actions, rng)
    caught = agent == adversary
    collected = (states.pods == agent[:, None]) & ~caught[:, None]
    pods = np.where(collected, TAKEN, states.pods)
    arrived = agent == states.goal
    at_goal = np.where((pods == TAKEN).all(axis=1), GOAL_REWARD, EARLY_GOAL_REWARD)
    gained = FUEL_REWARD * collected.sum(axis=1) + at_goal * arrived
    return (
        States(np.column_stack([agent, adversary, states.goal, pods])),
        np.where(caught, CAUGHT_REWARD, gained),
        np.select([caught, arrived], [Status.CAUGHT, Status.GOAL], Status.RUNNING),
    )
