"""Plays the simulation, and records it as a table of units."""

import numpy as np
import polars as pl

from smtl.engine.threads import for_each
from smtl.feedback import progress
from smtl.syntax.errors import Error, suggest
from smtl_extractors.sc2.config import Config, read_config
from smtl_extractors.sc2.extraction import check_orders, extract, stacked
from smtl_extractors.sc2.simulation.agents import AGENTS, Agent
from smtl_extractors.sc2.simulation.log import Log
from smtl_extractors.sc2.simulation.scenario import sample
from smtl_extractors.sc2.units import ORDERS, Recording

_BATCH = 100


def simulate(
    agent: str | Agent, episodes: int = 1000, seed: int = 0, config: str | Config = "paper"
) -> pl.DataFrame:
    """The features of "expert", "random", "sticky" or an agent of one's own, a row per step.

    Agents that are given the same seed meet the same scenarios.
    """
    if episodes < 1 or seed < 0:
        raise Error("a simulation needs at least one episode, and a seed from 0")
    config = config if isinstance(config, Config) else read_config(config)
    check_orders(config, ORDERS, "the simulation")
    batches = [range(episodes)[first : first + _BATCH] for first in range(0, episodes, _BATCH)]
    tables = {}
    with progress("simulating", episodes) as advanced:

        def work(batch: range) -> None:
            tables[batch] = extract(play(agent, batch, seed), config)
            advanced(len(batch))

        for_each(batches, work, parallel=isinstance(agent, str))  # others may keep state
    return stacked([tables[batch] for batch in batches])


def play(agent: str | Agent, episodes: range, seed: int = 0) -> Recording:
    """These episodes as a table of units. The last step of each has no orders."""
    if isinstance(agent, str) and agent not in AGENTS:
        raise Error(f"there is no agent {agent}", hint=suggest(agent, AGENTS, "agents"))
    act = AGENTS[agent]() if isinstance(agent, str) else agent
    battles = sample(np.random.default_rng([seed, episode]) for episode in episodes)
    generator = np.random.default_rng([seed, episodes.start, 1])
    log = Log(battles)
    while log.running.any():
        log.step(act(battles, generator))
    return log.recording(episodes)
