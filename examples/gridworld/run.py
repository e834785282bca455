"""Reproduces Table 1 of Acharya, Russell and Ahmed (2020). Needs the extra `learn`."""

from pathlib import Path

import click
import polars as pl
from record import record, training_options

import smtl
from smtl.display.progress import TerminalListener
from smtl.display.result import Result
from smtl.display.terminal import show
from smtl.feedback import listening

HERE = Path(__file__).parent

# In the order of the trees in table1.smtl, with the paper's accuracy and balanced accuracy.
ROWS = (
    ("Outcome, real", 86.92, 65.86),
    ("Outcome, imagined", 85.91, 63.07),
    ("Strategy, real", 78.36, 43.62),
    ("Strategy, imagined", 75.52, 37.76),
    ("Strategy in successes, real", 78.36, 43.62),
    ("Strategy in successes, imagined", 75.52, 37.76),
    ("Outcome, real, balanced", None, None),
    ("Outcome, imagined, balanced", None, None),
)


@click.command(help=__doc__)
@click.option("--episodes", type=click.IntRange(20), default=10_000, help="In each set.")
@training_options
def main(episodes: int, members: int, updates: int, seed: int) -> None:
    results = HERE / "results"
    results.mkdir(exist_ok=True)
    with listening(TerminalListener()):
        record(results, episodes, members, updates, seed)
        trees = [result for result in shown("table1.smtl") if result.keyword == "predict"]
        shown("differences.smtl")
    table = table_1(trees)
    table.write_csv(results / "table1.csv")
    show(Result(table, ("Table 1, in per cent. Every tree is tested on real episodes.",)))


def shown(script: str) -> list[Result]:
    session = smtl.Session()
    for result in session.execute_file(HERE / script):
        show(result)
    return session.results


def table_1(trees: list[Result]) -> pl.DataFrame:
    rows = []
    for (name, accuracy, balanced), tree in zip(ROWS, trees, strict=True):
        scores = tree.details.models[None].scores
        rows.append(
            {
                "tree": name,
                "accuracy": 100 * scores.accuracy,
                "paper": accuracy,
                "commonest": 100 * scores.baseline_accuracy,
                "balanced": 100 * scores.balanced_accuracy,
                "balanced, paper": balanced,
                "balanced, commonest": 100 * scores.baseline_balanced_accuracy,
            }
        )
    return pl.DataFrame(rows).with_columns(pl.col(pl.Float64).round(1))


if __name__ == "__main__":
    main()
