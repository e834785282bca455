"""Groups of traces, and the `group` column of tables."""

from collections.abc import Sequence
from functools import partial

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
        firsts = joined(traces.map(partial(_firsts, value)))
    else:
        firsts = pl.Series(holds(traces, value))
    keys = firsts.unique().sort(nulls_last=True)
    membership = (firsts.rank("dense").cast(pl.Int64) - 1).fill_null(len(keys) - 1).to_numpy()
    # Through text, so that a float32 0.1 is the key 0.1.
    plain = keys.cast(pl.String).cast(pl.Float64) if keys.dtype == pl.Float32 else keys
    return tuple(plain), np.asarray(membership, np.int64)


def _firsts(value: n.Expr, traces: Traces) -> pl.Series:
    return column_of(traces, value).take(traces.offsets[:-1]).to_series()


def memberships(subject: TraceSet) -> Indices:
    """Each trace's position among the groups. An ungrouped set is one group."""
    if subject.membership is None:
        return np.zeros(len(subject.traces), np.int64)
    return subject.membership


def group_column(keys: Sequence[Key], positions: Indices) -> pl.Series:
    """`keys[i]` for each of `positions`, typed by all the keys even where there are no rows."""
    series = pl.Series("group", keys, strict=False)
    return (series.cast(pl.String) if series.dtype == pl.Null else series).gather(positions)
