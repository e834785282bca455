"""How many traces, or steps, satisfy some formulas."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from smtl.analysis.groups import group_column
from smtl.analysis.rule import triggering
from smtl.engine.search import Search
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices
from smtl.traces.sets import TraceSet

Queries = Sequence[tuple[str, n.Expr]]  # each checked formula, under the text to show for it


def hit_and_trial(query: n.Expr) -> tuple[n.Expr, n.Expr]:
    """What counts as satisfying a query, and what counts at all."""
    if isinstance(query, n.Given):
        return n.And((query.formula, query.condition)), query.condition
    return query, n.TRUE


def summary(queries: Queries, subject: TraceSet, per_step: bool = False) -> pl.DataFrame:
    """A row for each group and query."""
    triggers = [triggering(query) for _, query in queries]
    formulas = [
        formula
        for (_, query), trigger in zip(queries, triggers, strict=True)
        for formula in (*hit_and_trial(query), trigger or n.TRUE)
    ]
    search = Search(formulas, [subject.traces], per_step=per_step)
    keys = subject.keys or (None,)
    counts = _by_group(search, subject).reshape(len(queries), 3, -1).transpose(1, 2, 0)
    satisfied, total, set_off = counts.reshape(3, -1)
    table = pl.DataFrame(
        {
            "group": group_column(keys, np.arange(len(keys)).repeat(len(queries))),
            "formula": [text for text, _ in queries] * len(keys),
            "satisfied": satisfied,
            "total": total,
        }
    ).with_columns(p=(pl.col("satisfied") / pl.col("total")).fill_nan(None))
    if not any(triggers):
        return table
    plain = np.flatnonzero([trigger is None for trigger in triggers] * len(keys))
    return table.with_columns(triggered=pl.Series(set_off).scatter(plain, None))


def by_trace(queries: Queries, subject: TraceSet) -> pl.DataFrame:
    """A row for each trace and query, without the traces that a `given` leaves out."""
    traces = subject.traces
    formulas = [formula for _, query in queries for formula in hit_and_trial(query)]
    verdicts = Search(formulas, [traces]).verdicts()[:, 0]
    trace, query = np.nonzero(verdicts[1::2].T)
    membership = (
        np.zeros(len(traces), np.int64) if subject.membership is None else subject.membership
    )
    order = np.argsort(membership[trace], kind="stable")
    trace, query = trace[order], query[order]
    return pl.DataFrame(
        {
            "group": group_column(subject.keys or (None,), membership[trace]),
            "trace": traces.ids.gather(trace),
            "formula": pl.Series([text for text, _ in queries]).gather(query),
            "holds": verdicts[::2][query, trace],
        }
    )


def _by_group(search: Search, subject: TraceSet) -> Indices:
    if subject.membership is None:
        return search.counts(np.ones((1, len(subject.traces)), bool))
    # A mask for each group would cost groups times traces, and a set may be split by its ids.
    tallies = search.tallies()[:, 0]
    return np.array([np.bincount(subject.membership, weights=t) for t in tallies]).astype(np.int64)
