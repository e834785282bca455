"""Many battles played side by side by one network, each begun anew as it ends."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from fullyconv import FullyConv
from torch import Tensor

from smtl_extractors.sc2.simulation import world as w
from smtl_extractors.sc2.simulation.pixels import pixel_map
from smtl_extractors.sc2.simulation.rules import advance
from smtl_extractors.sc2.simulation.scenario import sample

# An order held for ten steps takes an army somewhere; a new one at each step only shakes it.
REPEAT = 10


@dataclass(frozen=True)
class Unroll:
    """Decisions, by time and actor. `maps` has one more time: what the last decision led to."""

    maps: Tensor
    actions: Tensor
    log_probabilities: Tensor
    rewards: Tensor
    outcomes: Tensor

    def of(self, actors: slice) -> "Unroll":
        """The share of these actors."""
        return Unroll(*(field[:, actors] for field in vars(self).values()))


@torch.no_grad()
def unrolls(
    network: FullyConv, actors: int, length: int, scenarios: np.random.Generator
) -> Iterator[Unroll]:
    """Plays without end, with the weights that the network has when each unroll is asked for."""
    battles = sample([scenarios] * actors)
    maps = [torch.from_numpy(pixel_map(battles))]
    while True:
        maps, decisions = maps[-1:], []
        for _ in range(length):
            policy, _ = network(maps[-1])
            actions = policy.sample()
            rewards = sum(advance(battles, actions.numpy()) for _ in range(REPEAT))
            outcomes = battles.worlds["outcome"].copy()
            ended = outcomes != w.RUNNING
            fresh = sample([scenarios] * ended.sum())
            battles.worlds[ended], battles.units[ended] = fresh.worlds, fresh.units
            maps.append(torch.from_numpy(pixel_map(battles)))
            results = torch.from_numpy(rewards).float(), torch.from_numpy(outcomes)
            decisions.append((actions, policy.log_probability(actions), *results))
        yield Unroll(torch.stack(maps), *map(torch.stack, zip(*decisions, strict=True)))
