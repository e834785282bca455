"""Finds the traces in Parquet files without keeping their rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from smtl.feedback import notice
from smtl.syntax.errors import Error
from smtl.traces import rlds
from smtl.traces.assembly import trace_names
from smtl.traces.boundaries.evidence import settled, witnesses
from smtl.traces.columns import Indices, seconds
from smtl.traces.names import FILE
from smtl.traces.normalisation import SAMPLE, normalised, truths
from smtl.traces.paths import short_names
from smtl.traces.readers.base import decoding
from smtl.traces.stacking import Stack
from smtl.traces.streaming import workers
from smtl.traces.streaming.files import Catalogue, File, RowRange, scan
from smtl.traces.streaming.streamed import Part, Streamed
from smtl.traces.structure import Structure, column_named
from smtl.traces.traces import offsets_of

LARGE_CELLS = 1 << 27  # rows times columns: a gigabyte of 64-bit numbers
PART_CELLS = 1 << 26
MOST_PART_ROWS = 1 << 22


class NotStreamable(Exception):
    """Says why these files must be read whole."""


def streamed_if_due(
    paths: Sequence[Path],
    structure: Structure,
    is_plain: bool,
    demanded: bool | None,
    time: str | None,
) -> Streamed | None:
    """None where the files are to be read whole. `is_plain`: no other option of `load` is given."""
    is_parquet = bool(paths) and all(path.suffix.lower() in (".parquet", ".pq") for path in paths)
    if not (demanded or workers.scheduler() or (is_parquet and _is_large(paths))):
        return None
    try:
        if not is_parquet:
            raise NotStreamable("only Parquet files can")
        if not is_plain:
            raise NotStreamable("that allows no options but trace, step and time")
        return _streamed(paths, structure, time)
    except NotStreamable as reason:
        if demanded:
            raise Error(f"this cannot be streamed: {reason}", hint="leave out stream") from None
        notice(f"reading it whole into this machine's memory, as it cannot be streamed: {reason}")
        return None


def _is_large(paths: Sequence[Path]) -> bool:
    try:
        return sum(File.at(path).rows for path in paths) * len(_schema(paths[0])) > LARGE_CELLS
    except Error:
        return False  # the reader will say what is wrong with the file


def _streamed(paths: Sequence[Path], structure: Structure, time: str | None) -> Streamed:
    """Each trace must have its rows together and in order. It may run on into the next file."""
    files = list(map(File.at, paths, short_names(paths)))
    schema = _schema(paths[0])
    keys = structure.among(list(schema))
    _check_form(paths, files, schema, keys)
    if keys.step:  # a column may have the name of a step, and not count
        keys = replace(
            keys, step=_borne_out(RowRange(files[0], 0, SAMPLE), schema, structure)[1].step
        )
    trace, step = keys.trace[0] if keys.trace else None, keys.step or None
    sources, dates = _sources(files[0], schema)
    if len(files) > 1:
        sources.setdefault(FILE, "")
    time = time and column_named(time, list(sources), "time")
    size = max(1, min(MOST_PART_ROWS, PART_CELLS // len(sources)))
    runs = [
        RowRange(f, start, min(size, f.rows - start))
        for f in files
        for start in range(0, f.rows, size)
    ]
    found = workers.in_order(
        [partial(_pieces, run, schema, structure, keys) for run in runs], "reading"
    )
    heads = _heads(pl.concat(found), step)
    offsets = np.append(heads["row"].to_numpy(), sum(file.rows for file in files))
    catalogue = Catalogue(sources, _labels(runs, schema) | {trace or ""}, step, time, dates)
    ids = trace_names(heads["id"] if trace else None, heads["file"])
    return Streamed(
        dict.fromkeys(sources),  # type: ignore[arg-type]
        offsets,
        ids,
        trace,
        step,
        tuple(file.path for file in files),
        time,
        dates,
        formed_by=keys.trace or (),
        parts=_parts(files, offsets, ids, catalogue, size),
    )


def _schema(path: Path) -> pl.Schema:
    with decoding(str(path)):
        return scan(path).collect_schema()


def _check_form(
    paths: Sequence[Path], files: list[File], schema: pl.Schema, keys: Structure
) -> None:
    for path, file in zip(paths, files, strict=True):
        if not file.rows:
            raise NotStreamable(f"{path.name} has no rows")
        if dict(_schema(path)) != dict(schema):
            raise NotStreamable(f"{paths[0].name} and {path.name} differ in their columns")
    if len(keys.trace or ()) > 1:
        raise NotStreamable("the id of a trace is in several columns")
    if rlds.is_rlds(list(schema)):
        raise NotStreamable("the last steps of RLDS may be padded")
    if keys.step and not (schema[keys.step].is_numeric() or schema[keys.step].is_temporal()):
        raise NotStreamable(f"the step column {keys.step} holds no numbers")
    for name, dtype in schema.items():
        is_episode = name in ("obs", "acts") and "terminal" in schema and dtype == pl.List
        if is_episode or not _is_regular(dtype):
            raise NotStreamable(f"the column {name} holds lists of no fixed form")


def _is_regular(dtype: object) -> bool:
    """Whether it spreads over the same columns, whichever rows are read."""
    if isinstance(dtype, pl.Struct):
        return all(field.dtype != pl.String and _is_regular(field.dtype) for field in dtype.fields)
    if isinstance(dtype, pl.List | pl.Array):
        return dtype.inner != pl.String and _is_regular(dtype.inner)
    return True


def _sources(file: File, schema: pl.Schema) -> tuple[dict[str, str], tuple[str, ...]]:
    """For each column, the one in the file that it comes from; and the columns of dates."""
    sample = RowRange(file, 0, SAMPLE).read(*schema)
    spread = [(part, series.name) for series in sample for part in normalised(series.to_frame())]
    dates = tuple(part.name for part, _ in spread if part.dtype == pl.Datetime)
    return {part.name: source for part, source in spread}, dates


def _labels(runs: list[RowRange], schema: pl.Schema) -> frozenset[str]:
    """The text columns but for those that spell Booleans throughout."""

    def spells_truths(name: str) -> bool:
        words = pl.Series(dtype=pl.String)
        for run in runs:
            words = words.append(
                run.read(name)[name].cast(pl.String).drop_nulls().unique()
            ).unique()
            if truths(pl.concat([words, pl.Series(["true"])])) is None:
                return False
        return truths(words) is not None

    texts = (
        name for name, dtype in schema.items() if dtype in (pl.String, pl.Categorical, pl.Enum)
    )
    return frozenset(name for name in texts if not spells_truths(name))


def _borne_out(
    run: RowRange, schema: pl.Schema, asked: Structure
) -> tuple[pl.DataFrame, Structure]:
    """The id and the step of some rows, and how these would form traces if read whole."""
    usual = asked.among(list(schema))
    keys = [name for name in (*(usual.trace or ()), usual.step) if name]
    others = [name for name in witnesses(list(schema)) if not schema[name].is_nested()]
    if not (columns := list(dict.fromkeys([*keys, *others]))):
        return pl.DataFrame(), usual
    frame = normalised(run.read(*columns), usual.trace or ())
    dates = [series.name for series in frame if series.dtype == pl.Datetime]
    edges, none = np.array([0, len(frame)]), np.zeros(0, np.int64)

    def place(row: int) -> str:
        return f"row {run.start + row + 1:,} of {run.file.name}"

    try:
        stack = Stack(frame, usual, [run.file.name], edges, None, dates, place, asked, none)
        return frame, settled(stack).structure
    except Error as error:
        raise NotStreamable(error.message) from None


def _pieces(run: RowRange, schema: pl.Schema, asked: Structure, keys: Structure) -> pl.DataFrame:
    """A row for each stretch of one id: its rows, its first and last step, and its strides."""
    file, trace, step = run.file.name, next(iter(keys.trace or ()), None), keys.step
    frame, found = _borne_out(run, schema, asked)
    if (found.trace, found.end) != (keys.trace, keys.end):
        marks = " and ".join([*(found.trace or ()), *found.end])
        raise NotStreamable(f"the traces of {file} are kept apart by {marks}")
    frame = pl.DataFrame([frame[name] for name in dict.fromkeys((trace, step)) if name])
    frame = frame.with_columns(seconds(s) for s in frame if s.dtype == pl.Datetime)
    if any((s.fill_nan(None) if s.dtype.is_float() else s).has_nulls() for s in frame):
        raise NotStreamable(f"an id or a step is missing in {file}")
    ids = frame[trace] if trace else pl.repeat(file, run.rows, eager=True)
    starts = np.append(0, (ids.slice(1) != ids.head(-1)).arg_true().to_numpy() + 1).astype(np.int64)
    steps = frame[step].to_numpy() if step else np.arange(run.start, run.start + run.rows)
    ends = np.append(starts[1:], run.rows)
    strides = np.delete(np.diff(steps.astype(np.float64)), starts[1:] - 1)
    if (strides < 0).any():
        raise NotStreamable(f"the steps of a trace are out of order in {file}")
    is_even = not len(strides) or 0 < strides.max() <= 1.5 * strides.min()
    pieces = {
        "id": ids.gather(starts),
        "rows": ends - starts,
        "first": steps[starts],
        "last": steps[ends - 1],
    }
    return pl.DataFrame(pieces).with_columns(file=pl.lit(file), is_even=is_even)


def _heads(pieces: pl.DataFrame, step: str | None) -> pl.DataFrame:
    """The pieces that start a trace, each with its row. An id may start over in another file."""
    id_, file, first = pl.col("id"), pl.col("file"), pl.col("first")
    in_one_file, before = file == file.shift(), pl.col("last").shift()
    goes_on = pl.when(in_one_file).then(first >= before).otherwise((first > before) & bool(step))
    heads = pieces.with_columns(row=pl.col("rows").cum_sum() - pl.col("rows")).filter(
        ~((id_ == id_.shift()) & goes_on).fill_null(False)
    )
    is_clear = (~in_one_file & (first <= first.shift()) & bool(step)) | file.shift().is_null()
    if len(unclear := heads.filter(~is_clear.over("id"))):
        raise NotStreamable(f"the rows of trace {unclear['id'][0]} are not together and in order")
    if len(uneven := pieces.filter(~pl.col("is_even"))):
        where = uneven["file"][0]
        notice(f"{step} repeats or skips values in {where}; each row still counts as one step")
    return heads


def _parts(
    files: list[File], offsets: Indices, ids: pl.Series, catalogue: Catalogue, size: int
) -> tuple[Part, ...]:
    edges = np.unique(
        [*np.searchsorted(offsets[:-1], np.arange(0, offsets[-1], size)), len(offsets) - 1]
    )
    starts = offsets_of(np.array([file.rows for file in files]))
    parts = []
    for first, last in pairwise(edges):
        low, high = int(offsets[first]), int(offsets[last])
        spanned = range(np.searchsorted(starts, low, "right") - 1, np.searchsorted(starts, high))
        bounds = [
            (files[i], max(low - starts[i], 0), min(high - starts[i], files[i].rows))
            for i in spanned
        ]
        runs = tuple(RowRange(file, int(start), int(end - start)) for file, start, end in bounds)
        lengths = np.diff(offsets[first : last + 1])
        parts.append(Part(runs, catalogue, lengths, ids[first:last], len(lengths)))
    return tuple(parts)
