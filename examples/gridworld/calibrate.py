"""Chooses the adversary's skill and the planner's horizon, by the failure rate alone.

The paper's figures suggest that its agent fails in 12 to 16% of episodes. Of the pairs that do,
this takes the one with the most random adversary. It fits no tree, and needs the extra `learn`.
"""

from functools import partial

import click
import numpy as np
from planner import planner
from record import model_of, training_options

from smtl_extractors.gridworld.rollouts import roll_out
from smtl_extractors.gridworld.world import Status, random_states, real_dynamics

FEWEST_FAILURES, MOST_FAILURES = 0.12, 0.16
CHASES = (0.5, 0.7, 0.9)
HORIZONS = (2, 3, 4, 5, 6)


@click.command(help=__doc__)
@click.option("--episodes", type=click.IntRange(1), default=2000, help="For each pair.")
@training_options
def main(episodes: int, members: int, updates: int, seed: int) -> None:
    failures = {}
    for chase in CHASES:
        world = partial(real_dynamics, chase=chase)
        model = model_of(world, members, updates, seed)
        for horizon in HORIZONS:
            rng = np.random.default_rng([seed, 2])  # these episodes are none of the experiment's
            played = roll_out(planner(model, horizon), random_states(episodes, rng), rng, world)
            shares = np.bincount(played.status, minlength=len(Status)) / episodes
            failures[chase, horizon] = 1 - shares[Status.GOAL]
            print(
                f"chase {chase}, horizon {horizon}: fails in {failures[chase, horizon]:.1%} "
                f"(caught {shares[Status.CAUGHT]:.1%}, out of time {shares[Status.TIMEOUT]:.1%})",
                flush=True,
            )
    fitting = [pair for pair, rate in failures.items() if FEWEST_FAILURES <= rate <= MOST_FAILURES]
    if not fitting:
        raise click.ClickException("no pair fails as often as the paper's agent")
    chase, horizon = min(fitting)
    print(f"Chosen: chase {chase}, horizon {horizon}.")


if __name__ == "__main__":
    main()
