"""What a learning agent sees of a battle, and how its policy plays one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtl.syntax.errors import Error, suggest
from smtl_extractors.sc2.simulation import pixels
from smtl_extractors.sc2.simulation import world as w
from smtl_extractors.sc2.simulation.agents import Actions, Agent, census
from smtl_extractors.sc2.simulation.scenario import Battles

Observations = NDArray[np.float32]

_WATCHED = w.COMMAND_CENTER + 1  # the commanded types, and the command centre
_COUNTED = (w.NOWHERE, w.DEPOT)  # posts by types
_WORTH = np.where(w.COST > 0, w.COST, 1000)[: w.DEPOT] / 1000
SIZE = 4 * _WATCHED + _COUNTED[0] * _COUNTED[1] + w.LANES + 1


def observe(battles: Battles) -> Observations:
    """A row of SIZE numbers from 0 to 1 for each world.

    For each commanded type and the command centre: its worth, mean x, y and health. Then the worth
    of each type at each objective, the blocked lanes, and the time.
    """
    units = battles.units
    is_watched = (units["state"] == w.ALIVE) & (
        units["is_friendly"] | (units["type"] == w.COMMAND_CENTER)
    )
    members = is_watched[:, None] & (units["type"][:, None] == np.arange(_WATCHED)[:, None])
    counts = members.sum(axis=2, keepdims=True)
    health = units["health"] / w.HEALTH[units["type"]]
    fields = np.stack([units["x"] / w.WIDTH, units["y"] / w.HEIGHT, health], axis=2)
    parts = (
        counts * _WORTH[:_WATCHED, None],
        members @ fields / np.maximum(counts, 1),
        census(battles)[1][..., : w.DEPOT] * _WORTH,
        battles.worlds["blocked"],
        battles.worlds["step"] / w.TIME_LIMIT,
    )
    row = np.concatenate([part.reshape(len(battles), -1) for part in parts], axis=1)
    return row.clip(0, 1).astype(np.float32)


@dataclass(frozen=True)
class Sense:
    """A kind of observation: how to make one for each world, and the shape of one."""

    observe: Callable[[Battles], Observations]
    shape: tuple[int, ...]


_SENSES = {"vector": Sense(observe, (SIZE,)), "pixels": Sense(pixels.pixel_map, pixels.SHAPE)}


def sense_of(observation: str) -> Sense:
    """The kind of observation that is called "vector" or "pixels"."""
    if observation not in _SENSES:
        hint = suggest(observation, _SENSES, "observations")
        raise Error(f"there is no observation {observation}", hint=hint)
    return _SENSES[observation]


def policy_agent(
    policy: Callable[[Observations], Any], repeat: int = 1, observation: str = "vector"
) -> Agent:
    """An agent that asks `policy` for a batch of actions every `repeat` steps."""
    sense = sense_of(observation)
    actions: Any = None

    def act(battles: Battles, generator: np.random.Generator) -> Actions:
        nonlocal actions
        if battles.worlds["step"].max() % repeat == 0:
            actions = policy(sense.observe(battles))
        return actions

    return act
