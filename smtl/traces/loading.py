"""From a path, a glob or a frame to a set of traces."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from smtl.feedback import progress
from smtl.forking import refuse_if_forked
from smtl.syntax.errors import Error
from smtl.traces import readers
from smtl.traces.assembly import assemble
from smtl.traces.choices import check_options
from smtl.traces.frames import as_polars
from smtl.traces.labelling import labelled
from smtl.traces.late_logs import realigned
from smtl.traces.paths import find_files, natural, short_names
from smtl.traces.readers.base import Settings, Table, unreadable
from smtl.traces.readers.packed import unpacked
from smtl.traces.renaming import renamed
from smtl.traces.stacking import NamedTable, stacked
from smtl.traces.streaming.opening import streamed_if_due
from smtl.traces.structure import Structure, column_named
from smtl.traces.traces import Traces

Names = str | Sequence[str]


def load(
    source: Any,
    *,
    trace: Names | None = None,
    step: str | None = None,
    end: Names = (),
    time: str | None = None,
    observed: str | None = None,
    unmoved: Names = (),
    recurring: str | None = None,
    labels: Any = None,
    key: str | None = None,
    rename: Mapping[str, Names] | None = None,
    format: str | None = None,
    members: str | None = None,
    steps: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: int | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    missing: Names = (),
    text: Names = (),
    stream: bool | None = None,
    folder: Path = Path(),
) -> Traces:
    """The traces in a file, in the files of a glob, or in a polars or pandas frame.

    The options are those of the `load` statement. A relative path starts at `folder`.
    """
    options = dict(locals())
    refuse_if_forked()
    for given in (step, time, key, format, members, steps, sheet, encoding, separator):
        if not isinstance(given, str | None):
            raise Error(f"{given!r} is given where load takes text")
    if not isinstance(header, int | None) or not isinstance(rename, Mapping | None):
        raise Error("header is the number of a line, and rename a dictionary")
    check_options(options)
    structure = Structure(None if trace is None else _names(trace), step, _names(end), recurring)
    options |= {"missing": _names(missing), "text": _names(text)}
    settings = Settings(
        structure, **{k: options[k] for k in Settings.__match_args__ if k in options}
    )
    is_late = observed == "after"
    label_files = _files(labels, folder)
    files = _files(source, folder)
    # A glob may well match the labels too.
    beside = {path.resolve() for path in label_files}
    files = [path for path in files if path.resolve() not in beside] or files
    has_no_more = labels is None and not rename and not is_late
    is_plain = has_no_more and settings == Settings(Structure(structure.trace, step))
    if stream is not False and (found := streamed_if_due(files, structure, is_plain, stream, time)):
        return replace(found, observed=observed)
    parts = _parts(source, files, settings)
    read = [*files, *label_files, *(path for part in parts for path in part.table.files)]
    stack = stacked(parts, settings)
    traces, origins = assemble(stack)
    if time is not None:
        traces = replace(traces, time_column=column_named(time, list(traces.columns), "time"))
    if labels is not None:
        of_labels = Settings(
            Structure((key,) if key else None, ""),
            encoding=encoding,
            decimal=decimal,
            dates=dates,
            missing=settings.missing,
            steps="",
            keyed=True,
        )
        traces = labelled(traces, origins, _parts(labels, label_files, of_labels), of_labels)
    traces = renamed(traces, rename or {})
    if is_late:
        traces = realigned(traces, _names(unmoved))
    return replace(traces, files=tuple(path.resolve() for path in read), observed=observed)


def _files(source: Any, folder: Path) -> list[Path]:
    return find_files(os.fspath(source), folder) if isinstance(source, str | os.PathLike) else []


def _parts(source: Any, files: Sequence[Path], settings: Settings) -> list[NamedTable]:
    if not files:
        return [NamedTable("the frame", Table(as_polars(source)))]
    parts = []
    with progress("reading", len(files)) as advance:
        for path, outer in zip(files, short_names(files), strict=True):
            try:
                members = sorted(unpacked(path, settings.members), key=lambda m: natural(m[0]))
            except OSError as error:
                raise unreadable(str(path), error) from None
            for member, file in members:
                name = f"{outer}/{member}" if member and len(files) > 1 else member or outer
                parts.append(NamedTable(name, readers.read(file, settings)))
            advance(1)
    return parts


def _names(given: Names) -> tuple[str, ...]:
    names = list(given) if isinstance(given, list | tuple | set) else [given]
    if not all(isinstance(name, str) for name in names):
        raise Error(f"{given!r} is neither text nor a list of texts")
    return tuple(str(name) for name in names if name)
