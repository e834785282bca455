"""What the columns of a trace set hold."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from smtl.analysis.groups import group_column
from smtl.semantics.roles import Roles
from smtl.syntax.errors import abridged
from smtl.traces.columns import Column, Indices, Kind
from smtl.traces.sets import TraceSet

LONGEST_LABEL = 40  # characters; a column may hold whole prompts
_ROOM = 100  # characters, for the labels of a column
_SCHEMA = {
    "column": pl.String,
    "type": pl.String,
    "values": pl.String,
    "min": pl.Float64,
    "mean": pl.Float64,
    "max": pl.Float64,
    "missing": pl.Int64,
    "role": pl.String,
    "reason": pl.String,
}


def describe(subject: TraceSet, roles: Roles) -> pl.DataFrame:
    """For each group, a row for the traces' lengths and then one for each column."""
    rows, groups = [], []
    for position, (_, members) in enumerate(subject.groups()):
        traces = subject.traces if subject.keys is None else subject.traces.take(members)
        lengths = Column(Kind.NUMBER, traces.lengths)
        rows.append({"column": "length()", **_facts(lengths, Kind.NUMBER)})
        for name, column in traces.columns.items():
            given = roles.assignments[name]
            role = {"role": given.role.value, "reason": given.reason or None}
            rows.append({"column": name, **_facts(column, _kind(traces.archetype(name))), **role})
        groups += [position] * (1 + len(traces.columns))
    group = group_column(subject.keys, np.array(groups))
    return pl.DataFrame(rows, _SCHEMA).insert_column(0, group)


def _kind(column: Column) -> Kind | None:
    return None if column.is_void else Kind.BOOLEAN if column.is_boolean else column.kind


def _facts(column: Column, kind: Kind | None) -> dict[str, Any]:
    present = column.present()
    facts = {
        "type": kind.value if kind else "empty",
        "missing": len(column.values) - len(present),
    }
    if not len(present):
        return facts
    if kind is Kind.LABEL:
        counts = np.bincount(present)
        commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return facts | {"values": _in_brief(column.labels, commonest)}
    with np.errstate(invalid="ignore"):
        low, mean, high = (
            float(present.min()),
            float(present.mean(dtype=np.float64)),
            float(present.max()),
        )
    values = (
        f"true at {100 * mean:.3g}% of steps"
        if kind is Kind.BOOLEAN
        else f"{low:.6g} to {high:.6g}"
    )
    if column.dates is not None:
        values = _span_of(column.dates if column.known is None else column.dates[column.known])
    return facts | {"values": values, "min": low, "mean": mean, "max": high}


def _in_brief(labels: tuple[str, ...], order: Indices) -> str:
    """The first few, each cut to one short line: as many of eight as fit, and at least two."""
    lines = [" ".join(labels[i][: 2 * LONGEST_LABEL].splitlines()) for i in order]
    cut = [line[: LONGEST_LABEL - 1] + "…" if len(line) > LONGEST_LABEL else line for line in lines]
    fitting = int(np.searchsorted(np.cumsum([len(line) for line in cut[:8]]), _ROOM, "right"))
    return abridged(cut, max(2, fitting))


def _span_of(dates: NDArray[np.datetime64]) -> str:
    first, last = np.datetime_as_string(np.array([dates.min(), dates.max()]), "s")
    return f"{first} to {last}".replace("T", " ")
