"""One table from the tables of several files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from smtl.feedback import notice
from smtl.syntax.errors import Error, abridged
from smtl.traces.columns import Indices, Mask
from smtl.traces.names import FILE
from smtl.traces.normalisation import normalised, tidy_labels
from smtl.traces.readers.base import Settings, Table, stacked_lengths
from smtl.traces.structure import Structure, column_named
from smtl.traces.text import cells
from smtl.traces.traces import offsets_of


@dataclass(frozen=True, eq=False)
class NamedTable:
    """The table of one file among several."""

    name: str  # short, for the ids of its traces
    table: Table


@dataclass(frozen=True, eq=False)
class Stack:
    """Normalised rows, and what is known of how they form traces."""

    frame: pl.DataFrame
    structure: Structure
    names: Sequence[str]
    offsets: Indices  # the row where each part starts
    lengths: Indices | None  # of the traces, where their format keeps them apart
    times: Sequence[str]  # the columns that were timestamps
    place: Callable[[int], str]
    asked: Structure  # the part of `structure` that the user or the format has said
    headers: Indices  # the rows that follow a repeated header
    ends: Mask | None = None  # the rows after which flags start a new trace


def stacked(parts: Sequence[NamedTable], settings: Settings) -> Stack:
    """Types are settled here, once for all the files."""
    if not any(len(part.table.frame) for part in parts):
        raise Error(f"{parts[0].name} has no rows", hint="a table has a header and a row per step")
    parts = _spelled_alike(parts)
    columns = list(dict.fromkeys(name for part in parts for name in part.table.frame.columns))
    asked = settings.structure.over(_common_structure(parts))
    keys = _keys(asked, columns)
    parts = _with_empty_traces(parts, keys)
    _mention_partial(parts, columns)
    offsets = offsets_of(np.array([len(part.table.frame) for part in parts]))

    def place(row: int) -> str:
        i = int(np.searchsorted(offsets, row, side="right")) - 1
        return f"{parts[i].table.place(int(row - offsets[i]))} of {parts[i].name}"

    frame = _joined([part.table.frame for part in parts])
    untyped = {name for part in parts for name in part.table.untyped}
    as_text = [column_named(name, columns, "text") for name in settings.text]
    ids = [name for name in keys.trace or () if name in frame and name not in as_text]
    labels = {name for part in parts for name in part.table.labels} - untyped - {*as_text}
    frame = frame.with_columns(
        *(tidy_labels(s) for s in frame if s.name in labels and s.dtype == pl.String),
        *(tidy_labels(frame[name].cast(pl.String)) for name in as_text),
        *(cells.ids(frame[n]) for n in ids if n in untyped and frame[n].dtype == pl.String),
    )
    is_grid = any(part.table.is_grid for part in parts)
    spelling = cells.Spelling(settings.decimal, settings.dates, settings.missing, is_grid)
    untyped.add(keys.step or "")  # even in a typed format, an order may be written as text
    frame = cells.typed(frame, untyped - {*as_text, *ids}, spelling, place)
    frame = normalised(frame, {*as_text, *ids, *labels})
    if not frame.width:
        raise Error(f"{parts[0].name} has no column of numbers, Booleans or text")
    times = [series.name for series in frame if series.dtype == pl.Datetime]
    lengths = stacked_lengths([part.table for part in parts])
    names = [part.name for part in parts]
    if len(parts) > 1 and FILE not in frame and not settings.keyed:
        own = np.repeat(np.arange(len(parts), dtype=np.uint32), np.diff(offsets))
        frame = frame.with_columns(pl.Series(FILE, names).gather(own))
    headers = [
        start + row
        for part, start in zip(parts, offsets, strict=False)
        for row in part.table.headers
    ]
    structure = asked.among(frame.columns)
    return Stack(
        frame, structure, names, offsets, lengths, times, place, asked, np.array(headers, np.int64)
    )


def _keys(asked: Structure, columns: Sequence[str]) -> Structure:
    """The id and step columns, as far as they exist before records and vectors are spread."""
    try:
        return replace(asked, end=()).among([*columns, FILE])
    except Error:
        return Structure((), "")


def _spelled_alike(parts: Sequence[NamedTable]) -> list[NamedTable]:
    """`Speed` in one file is `speed` in another, unless some file has both."""
    spelling: dict[str, str] = {}
    distinct = set()
    for part in parts:
        keys = [name.casefold() for name in part.table.frame.columns]
        distinct |= (
            {key for key in keys if keys.count(key) > 1} if len(set(keys)) < len(keys) else set()
        )
        for key, name in zip(keys, part.table.frame.columns, strict=True):
            spelling.setdefault(key, name)

    def respelled(name: str) -> str:
        if name == "*" or (name.startswith("^") and name.endswith("$")):
            notice(f"the column {name} is now _{name}")  # polars takes these for patterns
            return f"_{name}"
        return name if name.casefold() in distinct else spelling.get(name.casefold(), name)

    tables = [
        replace(t, frame=t.frame.rename(respelled), untyped=list(map(respelled, t.untyped)))
        if any(respelled(name) != name for name in t.frame.columns)
        else t
        for t in (part.table for part in parts)
    ]
    return [NamedTable(part.name, table) for part, table in zip(parts, tables, strict=True)]


def _common_structure(parts: Sequence[NamedTable]) -> Structure:
    first, *others = (part for part in parts if len(part.table.frame))
    for other in others:
        if other.table.structure != first.table.structure:
            raise Error(
                f"{first.name} and {other.name} hold different kinds of table",
                hint='name files of one kind; in an archive, choose with members = "*.csv"',
            )
    return first.table.structure


def _with_empty_traces(parts: Sequence[NamedTable], keys: Structure) -> list[NamedTable]:
    """Where each file is a trace, one without rows is a trace too: a step with nothing known."""
    if not (empty := [part.name for part in parts if part.table.frame.is_empty()]):
        return list(parts)
    if keys.trace or any(part.table.lengths is not None for part in parts):
        notice(f"no rows in {abridged(empty)}")
        return [part for part in parts if len(part.table.frame)]
    notice(f"no rows in {abridged(empty)}: each counts as a trace of one step with no values")
    model = next(part.table.frame for part in parts if len(part.table.frame))
    steps = [model[keys.step].head(1)] if keys.step and keys.step in model else []
    blank = Table(model.clear(1).with_columns(steps))
    return [part if len(part.table.frame) else NamedTable(part.name, blank) for part in parts]


def _mention_partial(parts: Sequence[NamedTable], columns: Sequence[str]) -> None:
    if lacking := next((p for p in parts if p.table.frame.width < len(columns)), None):
        absent = [name for name in columns if name not in lacking.table.frame]
        notice(f"the files differ in their columns: {lacking.name} has no {abridged(absent)}")


def _joined(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    try:
        return frames[0] if len(frames) == 1 else pl.concat(frames, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        raise Error(f"the files differ in the type of a column: {error}".splitlines()[0]) from None
