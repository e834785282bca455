"""The actor-critic updates."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from actors import Unroll, unrolls
from fullyconv import FullyConv
from torch import Tensor
from vtrace import vtrace

from smtl_extractors.sc2.simulation import world as w
from smtl_extractors.sc2.simulation.rules import WIN_REWARD

ACTORS, LENGTH = 128, 8
# An unroll serves for several updates, so all but the first learn from an older policy's play.
ACTORS_IN_A_BATCH = 32
DISCOUNT = 0.97  # for each decision
LEARNING_RATE = 1e-3  # at first; it falls to 0
VALUE_WEIGHT = 0.5
ENTROPY_BONUS = 0.003
LONGEST_GRADIENT = 0.5


def learn(network: FullyConv, decisions: int, scenarios: np.random.Generator) -> Iterator[Unroll]:
    """Trains the network on at least so many decisions, and yields each unroll once it is used."""
    rounds = math.ceil(decisions / (ACTORS * LENGTH))
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, rounds)
    for _, unroll in zip(range(rounds), unrolls(network, ACTORS, LENGTH, scenarios), strict=False):
        for first in range(0, ACTORS, ACTORS_IN_A_BATCH):
            optimiser.zero_grad()
            _loss(network, unroll.of(slice(first, first + ACTORS_IN_A_BATCH))).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), LONGEST_GRADIENT)
            optimiser.step()
        schedule.step()
        yield unroll


def _loss(network: FullyConv, unroll: Unroll) -> Tensor:
    policy, values = network(unroll.maps[:-1].flatten(0, 1))
    values = values.view_as(unroll.rewards)
    log_probabilities = policy.log_probability(unroll.actions.flatten(0, 1)).view_as(values)
    with torch.no_grad():
        _, last_values = network(unroll.maps[-1])
        targets, advantages = vtrace(
            rewards=(unroll.rewards / WIN_REWARD).numpy(),
            discounts=(DISCOUNT * (unroll.outcomes == w.RUNNING)).numpy(),
            values=torch.vstack([values, last_values]).numpy(),
            ratios=(log_probabilities - unroll.log_probabilities).exp().numpy(),
        )
    return (
        -(torch.from_numpy(advantages) * log_probabilities).mean()
        + VALUE_WEIGHT * (torch.from_numpy(targets) - values).square().mean()
        - ENTROPY_BONUS * policy.entropy().mean()
    )
