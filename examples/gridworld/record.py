"""Trains the world model, and records the planner's episodes in the world and in the model."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import numpy as np
import torch
from imagination import WorldModel
from planner import planner
from world_model import learn

from smtl_extractors.gridworld.agents import random_agent
from smtl_extractors.gridworld.rollouts import roll_out
from smtl_extractors.gridworld.world import (
    CELLS,
    Dynamics,
    given_states,
    random_states,
    real_dynamics,
)

# calibrate.py chooses these, by the failure rate alone.
CHASE = 0.5
HORIZON = 3


def training_options(command: Callable) -> Callable:
    """Gives a command the options that `model_of` takes."""
    for name, least, default, meaning in (
        ("--seed", 0, 0, None),
        ("--updates", 10, 2500, "For each network."),
        ("--members", 1, 5, "Networks in the ensemble."),
    ):
        option = click.option(name, type=click.IntRange(least), default=default, help=meaning)
        command = option(command)
    return command


def model_of(world: Dynamics, members: int, updates: int, seed: int) -> WorldModel:
    """A model that has learned from 5,000 episodes of random moves in this world."""
    torch.set_num_threads(1)  # the networks are too small to gain from more
    rng = np.random.default_rng(seed)
    experience = roll_out(random_agent, random_states(5000, rng), rng, world)
    print(f"Training {members} networks on {len(experience.transitions()[1]):,} random moves.")
    return learn(experience, members, updates, seed)


def record(folder: Path, episodes: int, members: int, updates: int, seed: int) -> None:
    """Writes the six sets of traces that the scripts read."""
    world = partial(real_dynamics, chase=CHASE)
    model = model_of(world, members, updates, seed)
    agent, rng = planner(model, HORIZON), np.random.default_rng([seed, 1])

    def recorded(name, first, dynamics):
        print(f"Recording {len(first):,} episodes as {name}.parquet.", flush=True)
        rollouts = roll_out(agent, first, rng, dynamics)
        rollouts.table().write_parquet(folder / f"{name}.parquet")
        return rollouts

    recorded("real", random_states(episodes, rng), world)
    recorded("imagined", random_states(episodes, rng), model)
    unseen = recorded("unseen", random_states(episodes, rng), world)
    recorded("unseen_imagined", unseen.observed_states(), model)
    cornered = given_states((0, 0), (1, 1), goal=(3, 3), pods=[(0, 4)], count=episodes // 5 + 1)
    recorded("cornered", cornered, world)
    recorded("cornered_imagined", cornered, model)

    scores = zip(
        ("agent", "adversary"), model.accuracy(unseen), model.log_loss(unseen), strict=True
    )
    for entity, accuracy, loss in scores:
        print(
            f"The model names the {entity}'s next cell at {accuracy:.1%} of the unseen steps, with "
            f"a log loss of {loss:.3f} (a blind guess: {1 / CELLS:.1%} and {np.log(CELLS):.3f})."
        )
