"""Texada's logs: an event a line, and `--` after a trace.

Where lines of `..` close the steps, a step may have many events, and each is a Boolean column.
"""

import numpy as np
import polars as pl

from smtl.syntax.errors import Error
from smtl.traces.normalisation import MAX_WIDTH
from smtl.traces.readers.base import Settings, Source, Table
from smtl.traces.structure import Structure

Step = list[str]


def read(source: Source, settings: Settings) -> Table:
    """The traces of a log. One without events is a step with no values."""
    lines = [line for line in map(str.strip, source.lines(settings.encoding)) if line]
    if not lines:
        raise Error(f"{source.name} is empty")
    is_grouped = ".." in lines
    traces = _traces(lines, is_grouped)
    steps: list[Step | None] = []
    for trace in traces:
        steps += trace or [None]
    if is_grouped and any(steps):
        frame = _flags(steps, source.name)
    else:
        frame = pl.Series("event", [s[0] if s else None for s in steps], pl.String).to_frame()
    lengths = np.array([max(1, len(trace)) for trace in traces])
    return Table(frame, Structure((), ""), lengths, labels=frame.columns)


def _traces(lines: list[str], is_grouped: bool) -> list[list[Step]]:
    traces: list[list[Step]] = []
    trace: list[Step] = []
    step: Step = []
    # The last trace counts with or without its separator.
    for line in lines if lines[-1] == "--" else [*lines, "--"]:
        if line not in ("--", ".."):
            step.append(line)
        if line == ".." or (step and (line == "--" or not is_grouped)):
            trace.append(step)
            step = []
        if line == "--":
            traces.append(trace)
            trace = []
    return traces


def _flags(steps: list[Step | None], source: str) -> pl.DataFrame:
    rows: dict[str, list[int]] = {}
    for row, step in enumerate(steps):
        for event in step or ():
            rows.setdefault(event, []).append(row)
    if len(rows) > MAX_WIDTH:
        raise Error(f"{source} has {len(rows):,} different events; the limit is {MAX_WIDTH:,}")
    never = pl.Series([None if step is None else False for step in steps], dtype=pl.Boolean)
    return pl.DataFrame([never.alias(name).scatter(at, True) for name, at in sorted(rows.items())])
