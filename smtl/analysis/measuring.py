"""Values of traces, and their means with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import stdtrit

from smtl.analysis import scores
from smtl.analysis.groups import group_column, memberships, results_of
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices
from smtl.traces.sets import TraceSet
from smtl.traces.traces import Traces


@dataclass(frozen=True, eq=False)
class Measurement:
    """One value at the first step of each trace, or at every step."""

    text: str
    results: pl.Series  # null where it is missing
    owners: Indices  # the trace of each result


def measured(text: str, value: n.Expr, traces: Traces, per_step: bool = False) -> Measurement:
    """Evaluates a checked value or formula."""
    results, owners = results_of(value, traces, per_step), np.arange(len(traces))
    return Measurement(text, results, traces.at_each_step(owners) if per_step else owners)


def results_by_trace(measurements: Sequence[Measurement], subject: TraceSet) -> pl.DataFrame:
    """A row for each trace and value. The results are numbers, or text if any is a label."""
    kind = pl.String if any(m.results.dtype == pl.String for m in measurements) else pl.Float64
    groups = memberships(subject)
    parts = [
        pl.DataFrame(
            {
                "group": group_column(subject.keys, groups),
                "trace": subject.traces.ids,
                "value": each.text,
                "result": each.results.cast(kind),
            }
        )
        for each in measurements
    ]
    by_group = np.argsort(groups, kind="stable")
    return pl.concat(parts)[(by_group[:, None] + len(groups) * np.arange(len(parts))).ravel()]


def summaries(measurements: Sequence[Measurement], subject: TraceSet) -> pl.DataFrame:
    """A row for each group and value, of the results that are not missing."""
    groups, keys = memberships(subject), subject.keys or (None,)
    every = pl.DataFrame({"group": np.arange(len(keys))})
    parts = [
        every.join(_summary(each, groups), "group", "left").with_columns(value=pl.lit(each.text))
        for each in measurements
    ]
    table = pl.concat(parts).sort("group", maintain_order=True).fill_nan(None)
    named = group_column(keys, table["group"].to_numpy())
    return table.select(named, "value", "mean", "low", "high", "median", "min", "max")


def _summary(measurement: Measurement, groups: Indices) -> pl.DataFrame:
    """The mean has Student's 95% interval. Traces are taken as independent, and steps are not: the
    standard error is the cluster-robust one, which for one result a trace is the usual one."""
    owners, x = measurement.owners, pl.col("x")
    frame = (
        pl.DataFrame(
            {"group": groups[owners], "trace": owners, "x": measurement.results.cast(pl.Float64)}
        )
        .drop_nulls()
        .rechunk()
    )
    figures = frame.group_by("group").agg(
        mean=x.mean(), median=x.median(), min=x.min(), max=x.max(), size=pl.len()
    )
    spreads = (
        frame.with_columns(x - x.mean().over("group"))
        .group_by("group", "trace", maintain_order=True)  # so that rounding repeats
        .agg(x.sum())
        .group_by("group")
        .agg(squares=(x**2).sum(), traces=pl.len())
    )
    table = figures.join(spreads, "group")
    mean, squares, size, traces = table.select("mean", "squares", "size", "traces").to_numpy().T
    if measurement.results.dtype == pl.Boolean and (size == traces).all():
        low, high = scores.interval(mean, traces)  # a share, for which Wilson's stays within 0 to 1
    else:
        with np.errstate(invalid="ignore", divide="ignore"):
            reach = stdtrit(traces - 1, 0.975) * np.sqrt(squares * traces / (traces - 1)) / size
            low, high = mean - reach, mean + reach
    return table.with_columns(low=low, high=high)
