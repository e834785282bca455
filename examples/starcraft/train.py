"""Trains the paper's agent in the combat simulation, and records its episodes.

It needs the extra `learn`, and about five minutes of one core. The weights are saved beside the
episodes, with the suffix .pt.
"""

import pickle
from itertools import islice
from pathlib import Path

import click
import numpy as np
import torch
from actors import REPEAT
from fullyconv import FullyConv
from learner import learn

from smtl_extractors.sc2.simulation import simulate
from smtl_extractors.sc2.simulation import world as w
from smtl_extractors.sc2.simulation.senses import policy_agent

UNROLLS_IN_A_REPORT = 100


@click.command(help=__doc__)
@click.option(
    "--decisions",
    type=click.IntRange(0),
    default=2_000_000,
    show_default=True,
    help="How long to train.",
)
@click.option(
    "--weights",
    type=click.Path(exists=True, dir_okay=False),
    help="Start from these. With --decisions 0, only record.",
)
@click.option(
    "--episodes", type=click.IntRange(1), default=1000, show_default=True, help="To record."
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("-o", "--output", type=Path, default=Path(__file__).with_name("learner.parquet"))
def main(decisions: int, weights: str | None, episodes: int, seed: int, output: Path) -> None:
    if not output.parent.is_dir():
        raise click.BadParameter(f"there is no folder {output.parent}", param_hint="--output")
    torch.set_num_threads(1)  # the network is too small to gain from more
    torch.manual_seed(seed)
    network = loaded(weights) if weights else FullyConv()
    if decisions:
        train(network, decisions, seed)
        torch.save(network.state_dict(), output.with_suffix(".pt"))

    @torch.no_grad()
    def act(maps: np.ndarray) -> np.ndarray:
        policy, _ = network(torch.from_numpy(maps))
        return policy.sample().numpy()

    torch.manual_seed(seed)  # so that saved weights play the same episodes again
    table = simulate(policy_agent(act, REPEAT, "pixels"), episodes, seed, "experiment")
    table.write_parquet(output)
    wins = (~table["Present_Enemy_CommandCenter"]).sum()
    print(f"{output}: it destroys the command centre in {wins} of {episodes} episodes")


def loaded(weights: str) -> FullyConv:
    """The network with these saved weights."""
    network = FullyConv()
    try:
        network.load_state_dict(torch.load(weights, weights_only=True))
    except (pickle.UnpicklingError, EOFError, LookupError, OSError, RuntimeError, TypeError):
        raise click.BadParameter("train.py did not save this", param_hint="--weights") from None
    return network


def train(network: FullyConv, decisions: int, seed: int) -> None:
    """Trains, and prints how the actors fare along the way."""
    # This stream of scenarios is not that of any recorded episode.
    unrolls = learn(network, decisions, np.random.default_rng(seed).spawn(1)[0])
    results = ((unroll.rewards, unroll.outcomes) for unroll in unrolls)
    done = 0
    while latest := list(islice(results, UNROLLS_IN_A_REPORT)):
        rewards, outcomes = map(torch.cat, zip(*latest, strict=True))
        done += rewards.numel()
        wins, ended = (outcomes == w.WON).sum(), (outcomes != w.RUNNING).sum()
        print(
            f"{done:,} decisions: a mean reward of {rewards.mean():.1f}, "
            f"and {wins:,} wins in {ended:,} episodes",
            flush=True,
        )


if __name__ == "__main__":
    main()
