"""Joins facts about whole traces, from a table with a row for each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
import polars as pl

from smtl.feedback import counted, notice
from smtl.syntax.errors import Error, abridged
from smtl.traces.columns import column_of
from smtl.traces.names import FILE, TRACE_NAMES, conventional, folded
from smtl.traces.readers.base import Settings
from smtl.traces.readers.packed import without_compression
from smtl.traces.stacking import NamedTable, stacked
from smtl.traces.structure import Structure
from smtl.traces.traces import LazyColumns, Traces


def labelled(
    traces: Traces, origins: pl.Series, parts: Sequence[NamedTable], settings: Settings
) -> Traces:
    """`traces` with the other columns of `parts`. `origins` has the file of each trace."""
    source, columns = parts[0].name, parts[0].table.frame.columns
    key = settings.structure.trace or _key(traces, columns)
    stack = stacked(parts, replace(settings, structure=Structure(key, "")))
    (name,) = stack.structure.trace or ()
    facts = stack.frame.with_columns(_as_text(stack.frame[name])).unique(maintain_order=True)
    keys = facts[name]
    if len(twice := keys.filter(keys.is_duplicated() & keys.is_not_null())):
        raise Error(
            f"{source} has differing rows whose {name} is {twice[0]}",
            hint='labels have one row a trace; name the column of ids with key = "…"',
        )
    candidates = list(_identities(traces, origins, name))
    own = max(candidates, key=lambda names: names.is_in(keys.implode()).sum())
    known = keys.is_not_null().arg_true()
    rows = own.replace_strict(keys.gather(known), known, default=None)
    if not rows.count():
        raise Error(
            f"no {name} in {source} names a trace: it has {abridged(keys, 3)}, "
            f"and the traces are {abridged(candidates[0], 3)}",
            hint='name the column of ids with key = "…"',
        )
    if rows.has_nulls():
        absent = traces.ids.filter(rows.is_null())
        notice(f"{source} has no row for {counted(len(absent), 'trace')}: {abridged(absent)}")
    if len(unused := keys.filter(~keys.is_in(own.implode()).fill_null(False))):
        notice(f"{source} has {counted(len(unused), 'row')} for no trace: {abridged(unused)}")
    at_steps = rows.gather(traces.at_each_step(np.arange(len(traces))))
    added = {_free(fact, traces): fact for fact in facts.columns if fact != name}
    joined = LazyColumns(
        [*traces.columns, *added],
        lambda n: column_of(facts[added[n]].gather(at_steps)) if n in added else traces.columns[n],
    )
    return replace(traces, columns=joined)


def _key(traces: Traces, columns: Sequence[str]) -> tuple[str, ...]:
    """The column named as that of the traces' ids, or by convention, or else the first."""
    usual = (folded(traces.trace_column or "trace"), *TRACE_NAMES)
    return tuple([found] if (found := conventional(usual, columns)) else columns[:1])


def _identities(traces: Traces, origins: pl.Series, key: str) -> Iterator[pl.Series]:
    """What a key may be, for each trace."""
    shared = conventional([folded(key)], list(traces.columns))
    if shared == FILE and origins.n_unique() > 1:
        own = traces.columns[FILE].take(traces.offsets[:-1]).to_series()
        shared = None if own.equals(origins) else shared
    if shared and shared != traces.trace_column:
        values = traces.columns[shared].to_series()
        firsts = values.gather(traces.offsets[:-1])
        if not firsts.gather(traces.at_each_step(np.arange(len(traces)))).equals(values):
            raise Error(f"{shared} changes along a trace, so labels cannot be joined by it")
        yield _as_text(firsts)
        return
    yield _as_text(traces.ids)
    if not shared and origins.n_unique() > 1:
        paths = [PurePosixPath(without_compression(name)) for name in origins]
        yield origins
        yield pl.Series([str(path.with_suffix("")) for path in paths])
        # Without its folder, a name must still tell the files apart.
        for short in (
            [p.name for p in paths],
            [p.stem for p in paths],
            [p.parent.name for p in paths],
        ):
            if len(set(short)) == origins.n_unique():
                yield pl.Series(short)


def _as_text(keys: pl.Series) -> pl.Series:
    text = keys.cast(pl.String)
    return text.str.strip_suffix(".0") if keys.dtype.is_float() else text


def _free(name: str, traces: Traces) -> str:
    if name not in traces.columns:
        return name
    notice(f"the traces have a column {name} already; that of the labels is labels.{name}")
    return _free(f"labels.{name}", traces)
