"""Records the expert and the two random agents in the combat simulation, for experiment.smtl."""

from pathlib import Path

import click

from smtl_extractors.sc2.simulation import simulate


@click.command(help=__doc__)
@click.option("--episodes", default=1000, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(episodes: int, seed: int) -> None:
    for agent in ("expert", "random", "sticky"):
        table = simulate(agent, episodes, seed, "experiment")
        table.write_parquet(Path(__file__).with_name(f"{agent}.parquet"))


if __name__ == "__main__":
    main()
