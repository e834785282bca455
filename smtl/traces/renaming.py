"""Gives columns the names that their files lack."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from smtl.feedback import counted
from smtl.syntax.errors import Error
from smtl.traces.structure import column_named
from smtl.traces.traces import LazyColumns, Traces


def renamed(traces: Traces, wanted: Mapping[str, str | Sequence[str]]) -> Traces:
    """A column takes one name. A vector takes a name for each entry, or one as their prefix."""
    if not wanted:
        return traces
    new = new_names(traces.columns, wanted)
    former = {name: old for old, name in new.items()}
    return replace(
        traces,
        columns=LazyColumns(list(former), lambda name: traces.columns[former[name]]),
        trace_column=new.get(traces.trace_column or ""),
        step_column=new.get(traces.step_column or ""),
        time_column=new.get(traces.time_column or ""),
        date_columns=tuple(new[name] for name in traces.date_columns),
    )


def new_names(columns: Iterable[str], wanted: Mapping[str, str | Sequence[str]]) -> dict[str, str]:
    """What each column is called after renaming."""
    new = {name: name for name in columns}
    for old, given in wanted.items():
        names = [name.strip() for name in (given.split(",") if isinstance(given, str) else given)]
        entries = [name for name in new if re.fullmatch(rf"{re.escape(old)}(_\d+)+", name)]
        if old in new or not entries:
            entries = [column_named(old, list(new), "rename")]
        elif len(names) == 1:
            names = [names[0] + entry.removeprefix(old) for entry in entries]
        if len(names) != len(entries) or not all(names):
            raise Error(
                f"{old} has {counted(len(entries), 'column')}, "
                f"and rename gives {counted(sum(map(bool, names)), 'name')}"
            )
        new.update(zip(entries, names, strict=True))
    former: dict[str, str] = {}
    for old, name in new.items():
        if former.setdefault(name, old) != old:
            raise Error(f"rename would call both {former[name]} and {old} {name}")
    return new
