"""Groups of traces, and the `group` column of tables."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from smtl.engine.rows import column_of
from smtl.engine.search import holds
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices
from smtl.traces.sets import Key, TraceSet
from smtl.traces.traces import Traces, joined


def group_by(traces: Traces, value: n.Expr) -> tuple[tuple[Key, ...], Indices]:
    """The distinct results of a checked value or formula at step 0, and each trace's among them.

    A missing value is the key None, which comes last. An unknown formula counts as false.
    """
    if isinstance(value, n.Name | n.Call | n.Case | n.Arithmetic | n.Minus | n.Number | n.Label):
        firsts = results_of(value, traces)
    else:
        firsts = pl.Series(holds(traces, value))
    keys = firsts.unique().sort(nulls_last=True)
    membership = (firsts.rank("dense").cast(pl.Int64) - 1).fill_null(len(keys) - 1).to_numpy()
    return tuple(keys), np.asarray(membership, np.int64)


def results_of(value: n.Expr, traces: Traces, per_step: bool = False) -> pl.Series:
    """A checked value or formula at the first step of each trace, or at every step."""
    results = joined(traces.map(partial(_results, value, per_step)))
    # Through text, so that a float32 0.1 stays 0.1.
    return results.cast(pl.String).cast(pl.Float64) if results.dtype == pl.Float32 else results


def _results(value: n.Expr, per_step: bool, traces: Traces) -> pl.Series:
    column = column_of(traces, value)
    return (column if per_step else column.take(traces.offsets[:-1])).to_series()


def memberships(subject: TraceSet) -> Indices:
    """Each trace's position among the groups. An ungrouped set is one group."""
    if subject.membership is None:
        return np.zeros(len(subject.traces), np.int64)
    return subject.membership


def group_column(keys: Sequence[Key] | None, positions: Indices) -> pl.Series:
    """`keys[i]` for each of `positions`, typed by all the keys even where there are no rows."""
    series = pl.Series("group", keys or (None,), strict=False)
    return (series.cast(pl.String) if series.dtype == pl.Null else series).gather(positions)


def grouped_table(
    keys: Sequence[Key] | None, rows: Sequence[tuple[Any, ...]], schema: Mapping[str, Any]
) -> pl.DataFrame:
    """Each row starts with its group's key, and goes on with the columns of `schema`."""
    groups = np.array([(keys or (None,)).index(row[0]) for row in rows], np.int64)
    table = pl.DataFrame([row[1:] for row in rows], schema, orient="row")
    return table.insert_column(0, group_column(keys, groups))
