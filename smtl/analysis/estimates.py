"""Shares or means with their intervals, in the one form that their picture reads."""

from dataclasses import dataclass

import polars as pl

from smtl.traces.sets import TraceSet


@dataclass(frozen=True, eq=False)
class Estimates:
    """The `details` of `check` and `measure`."""

    table: pl.DataFrame  # group, name, mean, low, high, and perhaps the baseline's share q
    is_share: bool
    axis: str = ""  # the number by which the set was split, if the groups make a curve


def of_groups(table: pl.DataFrame, subject: TraceSet, is_share: bool) -> Estimates:
    """Clusters are numbered too, but have no order."""
    is_curve = table["group"].dtype.is_numeric() and len(subject.keys or ()) > 1
    return Estimates(
        table, is_share, subject.split_by if is_curve and not subject.clustering else ""
    )


def of_traces(table: pl.DataFrame, name: str, result: str) -> Estimates:
    """Each trace stands alone, with no interval. `name` and `result` are columns of `table`."""
    value = pl.col(result).cast(pl.Float64, strict=False)
    rows = table.select(group="trace", name=name, mean=value, low=value, high=value)
    return Estimates(rows, table[result].dtype == pl.Boolean)
