"""How many traces, or steps, satisfy some formulas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from smtl.analysis import scores
from smtl.analysis.groups import group_column, memberships
from smtl.analysis.rule import triggering
from smtl.analysis.scores import Floats
from smtl.engine.search import Search
from smtl.semantics.gaps import certain, known
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices
from smtl.traces.sets import TraceSet

Queries = Sequence[tuple[str, n.Expr]]  # each checked formula, under the text to show for it


@dataclass(frozen=True, eq=False)
class Shares:
    """What `check` counts. Each array has an entry for each row of the table."""

    table: pl.DataFrame
    traces: Indices  # how many independent traces the share rests on
    unknown: Indices  # the steps that are left out, as the formula is neither true nor false there

    @property
    def interval(self) -> tuple[Floats, Floats]:
        return scores.interval(self.table["p"].to_numpy(), self.traces)

    def without_undecided(self) -> "Shares":
        """With the passes that rest on a missing value no longer among those `satisfied`."""
        if "undecided" not in self.table:
            return self
        passes = pl.col("satisfied") - pl.col("undecided")
        return replace(
            self, table=self.table.with_columns(satisfied=passes, p=passes / pl.col("total"))
        )


def hit_and_trial(query: n.Expr, per_step: bool = False) -> tuple[n.Expr, n.Expr]:
    """What counts as satisfying a query, and what counts at all: no step where it is unknown."""
    if not isinstance(query, n.Given):
        return query, known(query) if per_step else n.TRUE
    formula, condition = query.formula, query.condition
    return n.And((formula, condition)), n.And(
        (known(formula), condition)
    ) if per_step else condition


def decided(query: n.Expr, schema: Schema) -> n.Expr:
    """A query that is satisfied only where that rests on no missing value: itself, if none can."""
    if not isinstance(query, n.Given):
        return certain(query, schema)
    formula = certain(query.formula, schema)
    return query if formula is query.formula else n.Given(formula, query.condition)


def shares(queries: Queries, subject: TraceSet, per_step: bool = False) -> Shares:
    """A row for each group and query. `undecided` and `triggered` are there where they apply."""
    schema, keys = Schema(subject.traces), subject.keys or (None,)
    wanted = [_counted(query, schema, per_step) for _, query in queries]
    formulas = [formula for parts in wanted for formula in parts.values()]
    counts = iter(_by_group(Search(formulas, [subject.traces], per_step=per_step), subject))
    groups = np.arange(len(keys))
    frames = [
        pl.DataFrame({"group": groups, "formula": text} | {name: next(counts) for name in parts})
        for (text, _), parts in zip(queries, wanted, strict=True)
    ]
    rows = pl.concat(frames, how="diagonal").sort("group", maintain_order=True)
    satisfied, total = pl.col("satisfied"), pl.col("total")
    table = rows.select(
        group_column(keys, rows["group"].to_numpy()),
        *("formula", satisfied, total),
        (satisfied / total).fill_nan(None).alias("p"),
        *["triggered"] * ("triggered" in rows),
    )
    if (
        "decided" in rows
        and (undecided := (rows["satisfied"] - rows["decided"]).fill_null(0)).sum()
    ):
        table = table.with_columns(undecided=undecided)
    totals = rows["total"].to_numpy()
    if not per_step:
        return Shares(table, totals, np.zeros_like(totals))
    traces = np.bincount(memberships(subject)).repeat(len(queries))
    return Shares(table, np.minimum(traces, totals), rows["asked"].to_numpy() - totals)


def by_trace(queries: Queries, subject: TraceSet) -> pl.DataFrame:
    """A row for each trace and query, without the traces that a `given` leaves out."""
    traces, schema, groups = subject.traces, Schema(subject.traces), memberships(subject)
    formulas = [
        formula
        for _, query in queries
        for formula in (*hit_and_trial(query), hit_and_trial(decided(query, schema))[0])
    ]
    verdicts = Search(formulas, [traces]).verdicts()[:, 0]
    trace, query = np.nonzero(verdicts[1::3].T)
    order = np.argsort(groups[trace], kind="stable")
    trace, query = trace[order], query[order]
    holds, is_decided = verdicts[::3][query, trace], verdicts[2::3][query, trace]
    table = pl.DataFrame(
        {
            "group": group_column(subject.keys, groups[trace]),
            "trace": traces.ids.gather(trace),
            "formula": pl.Series([text for text, _ in queries]).gather(query),
            "holds": holds,
        }
    )
    return table.with_columns(undecided=doubts) if (doubts := holds & ~is_decided).any() else table


def _counted(query: n.Expr, schema: Schema, per_step: bool) -> dict[str, n.Expr]:
    """The formulas whose counts make a query's row."""
    parts = dict(zip(("satisfied", "total"), hit_and_trial(query, per_step), strict=True))
    if trigger := triggering(query):
        parts["triggered"] = trigger
    if (sure := decided(query, schema)) is not query:
        parts["decided"] = hit_and_trial(sure)[0]
    if per_step:
        parts["asked"] = hit_and_trial(query)[1]
    return parts


def _by_group(search: Search, subject: TraceSet) -> Indices:
    """By formula and group."""
    if subject.membership is None:
        return search.counts(np.ones((1, len(subject.traces)), bool))[:, :, 0]
    # A mask for each group would cost groups times traces, and a set may be split by its ids.
    tallies = search.tallies()[:, 0]
    return np.array([np.bincount(subject.membership, weights=t) for t in tallies]).astype(np.int64)
