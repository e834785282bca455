"""Chosen steps of a trace set as a table, with the values that were asked for."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import polars as pl

from smtl.analysis.groups import group_column, memberships
from smtl.engine.rows import column_of, steps_where
from smtl.engine.search import Search
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.syntax.words import quote
from smtl.traces.columns import Column, Indices, Kind
from smtl.traces.names import action_columns
from smtl.traces.sets import TraceSet
from smtl.traces.traces import Traces, joined

MAX_CELLS = 200_000_000  # of a table of steps, which is held in memory

Headed = Mapping[str, n.Expr]  # each checked value, under its column's heading


def values_behind(formula: n.Expr, traces: Traces) -> Headed:
    """The actions, with a tool call's arguments, and the columns that a checked formula reads."""
    call = ["arguments"] if "arguments" in traces.columns else []
    names = [*action_columns(traces.columns), *call, *columns_of(formula)]
    return {name: n.Name(name) for name in names}


def occurrences(formula: n.Expr, traces: Traces) -> Indices:
    """For each trace, at how many steps a checked formula holds."""
    return Search([formula], [traces], per_step=True).tallies()[0, 0]


def first_of_each_group(counts: Indices, subject: TraceSet, most: int) -> Indices:
    """How many of each trace's steps are among the first `most` of its group."""
    running = pl.DataFrame({"count": counts, "group": memberships(subject)}).select(
        pl.col("count").cum_sum().over("group")
    )
    return np.clip(most - (running["count"].to_numpy() - counts), 0, counts)


def steps_table(
    formula: n.Expr, subject: TraceSet, counts: Indices, values: Headed
) -> pl.DataFrame:
    """The first `counts[i]` steps of trace i where `formula` holds: group, trace, step, values."""
    if counts.sum() * (len(values) + 3) > MAX_CELLS:
        message = f"{counts.sum():,} steps are too many for a table, of at most {MAX_CELLS:,} cells"
        raise Error(message, hint="add `top K`, or count them with `check … per step`")
    # With no step at all, one trace still tells the columns' types.
    chosen = np.flatnonzero(counts) if counts.any() else np.zeros(1, np.int64)
    marked = subject.traces.take(chosen).changed(partial(_marked, formula), counts[chosen])
    parts = marked.map(partial(_marked_rows, list(values.values())))
    steps, *cells = (joined(series) for series in zip(*parts, strict=True))
    owners = np.repeat(chosen, counts[chosen])
    groups = memberships(subject)
    own = {
        "group": group_column(subject.keys, groups[owners]),
        "trace": subject.traces.ids.gather(owners),
        "step": steps,
    }
    return _beside(own, list(values), cells)[np.argsort(groups[owners], kind="stable")]


def trace_table(traces: Traces, position: int, values: Headed) -> pl.DataFrame:
    """The rows of one trace: step, and the values."""
    ((steps, *cells),) = traces.take(np.array([position])).map(
        partial(_rows, list(values.values()), None)
    )
    return _beside({"step": steps}, list(values), cells)


def series_of(column: Column) -> pl.Series:
    """As a table shows it: dates as dates, and not as the seconds that formulas compute with."""
    series = column.to_series()
    return series if column.dates is None else pl.Series(column.dates).set(series.is_null(), None)


_MARK = "\0wanted"  # no file's column has this name


def _marked(formula: n.Expr, traces: Traces, counts: Indices) -> Traces:
    holds = steps_where(traces, formula)
    before: Indices = np.cumsum(holds) - holds
    rank = before - traces.at_each_step(before[traces.offsets[:-1]])
    wanted = holds & (rank < traces.at_each_step(counts))
    return traces.with_columns({_MARK: Column(Kind.BOOLEAN, wanted)})


def _marked_rows(values: Sequence[n.Expr], traces: Traces) -> list[pl.Series]:
    return _rows(values, np.flatnonzero(traces.columns[_MARK].values), traces)


def _rows(values: Sequence[n.Expr], rows: Indices | None, traces: Traces) -> list[pl.Series]:
    rows = np.arange(traces.steps) if rows is None else rows
    cells = (series_of(column_of(traces, value).take(rows)) for value in values)
    return [pl.Series(traces.step_numbers()[rows]), *cells]


def _beside(own: dict[str, pl.Series], names: list[str], cells: list[pl.Series]) -> pl.DataFrame:
    """A column with the name of one of the table's own is kept, in backticks, if it differs."""
    columns = dict(own)
    for name, series in zip(names, cells, strict=True):
        if name not in own:
            columns[name] = series
        elif not series.cast(pl.String).equals(own[name].cast(pl.String)):
            columns[quote(name, "`")] = series
    return pl.DataFrame(columns)
