"""A clustering as a table and a few sentences."""

from collections.abc import Collection, Sequence

import polars as pl

from smtl.analysis.clustering.contexts import FIRST_HALF, MIDDLE_HALF, SOON
from smtl.analysis.clustering.habits import Habit
from smtl.analysis.clustering.marks import Mark
from smtl.analysis.clustering.partition import Partition
from smtl.analysis.clustering.summary import ClusterSummary
from smtl.display.sentences.figures import amount, percent
from smtl.display.sentences.plan import deed
from smtl.feedback import counted
from smtl.syntax import nodes as n

WEAK_SILHOUETTE = 0.25


def cluster_lines(clusters: Sequence[ClusterSummary], actions: Collection[str] = ()) -> list[str]:
    """A heading and a line for each cluster; nothing for fewer than two."""
    if len(clusters) < 2:
        return []
    lines = [f"It has {len(clusters)} ways of behaving:"]
    for each in clusters:
        earned = "" if each.mean_return is None else f"mean return {amount(each.mean_return)}, "
        length = counted(round(each.mean_length), "step")
        habit = _chosen(each.marks[0], actions) if each.marks else "have no one habit of their own"
        lines.append(f"  {percent(each.share)} of episodes ({earned}{length}) {habit}.")
    return lines


def _chosen(mark: Mark, actions: Collection[str]) -> str:
    only = "only " * (0 < mark.own < mark.others)
    return (
        f"choose {deed(mark.habit.action, actions)} {only}{percent(mark.own)} of the time"
        f"{_context(mark.habit, actions)} (others {percent(mark.others)})"
    )


def table_of(clusters: Sequence[ClusterSummary]) -> pl.DataFrame:
    """A row for each cluster. It has `mean_return` if the traces have a reward."""
    marks = ["; ".join(map(_marked, each.marks)) or None for each in clusters]
    table = pl.DataFrame(
        {
            "group": range(len(clusters)),
            "traces": [each.traces for each in clusters],
            "mean_length": [each.mean_length for each in clusters],
            "silhouette": pl.Series([each.silhouette for each in clusters], dtype=pl.Float64),
            "marks": pl.Series(marks, dtype=pl.String),
            "mean_return": [each.mean_return for each in clusters],
        }
    )
    return table.drop("mean_return") if clusters[0].mean_return is None else table


def headline(partition: Partition) -> str:
    """How many groups there are, and how far apart."""
    details = partition.details
    traces = counted(sum(details.sizes), "trace")
    if details.silhouette is None:
        return f"{traces} in one group: no distinct ways of behaving were found."
    return (
        f"{traces} in {len(details.sizes)} groups, with a silhouette of {details.silhouette:.2f}."
    )


def notes(
    partition: Partition, clusters: Sequence[ClusterSummary], fewest_wanted: int
) -> list[str]:
    """What makes the groups doubtful, if anything does."""
    details, said = partition.details, []
    if len(details.sizes) < fewest_wanted:
        said.append(f"There are too few different traces for {fewest_wanted} groups.")
    if partition.forced:
        said.append("The option k asks for more groups than the traces give evidence of.")
    elif details.silhouette is not None and details.silhouette < WEAK_SILHOUETTE:
        said.append(
            f"Below a silhouette of {WEAK_SILHOUETTE}, groups overlap and may be arbitrary."
        )
    if len(clusters) > 1 and not any(each.marks for each in clusters):
        said.append("No habit marks any group: they may differ only in length, or by chance.")
    if partition.fitted < sum(details.sizes):
        said.append(f"Found in {partition.fitted:,} of the traces, then applied to the rest.")
    return said


def _marked(mark: Mark) -> str:
    habit = f"{mark.habit.action}{_context(mark.habit, ())}"
    return f"{habit}: {percent(mark.own)} (others {percent(mark.others)})"


def _context(habit: Habit, actions: Collection[str]) -> str:
    match habit.context:
        case context if context == n.TRUE:
            return ""
        case context if context in (FIRST_HALF, MIDDLE_HALF):
            return f" in the {'first' if context == FIRST_HALF else 'middle'} half"
        case n.Shift("Y", operand):
            return f" right after {deed(operand, actions)}"
        case n.Window("O", operand, bounds) if bounds == SOON:
            return f" 2 to 4 steps after {deed(operand, actions)}"
    return f" when {habit.context}"
