"""Finds the traces in a table: which rows belong together, and in which order."""

from collections.abc import Callable

import numpy as np
import polars as pl

from smtl.feedback import counted, notice
from smtl.syntax.errors import Error
from smtl.traces import rlds
from smtl.traces.boundaries.evidence import settled
from smtl.traces.columns import Indices, Mask, column_of, seconds
from smtl.traces.stacking import Stack
from smtl.traces.traces import LazyColumns, Traces, offsets_of


def assemble(stack: Stack) -> tuple[Traces, pl.Series]:
    """The traces, in the order in which they first appear, and the file where each starts."""
    stack = settled(stack)
    frame, structure = rlds.without_padding(stack.frame), stack.structure
    step = structure.step or None
    ids = _ids(stack)
    steps = _steps(frame[step], stack) if step else None
    order = None
    if (offsets := _as_they_stand(stack, ids, steps)) is None:
        owner = _owners(stack, ids, steps)
        order, offsets = _order(owner, steps), offsets_of(np.bincount(owner))
    first_rows = offsets[:-1] if order is None else order[offsets[:-1]]
    files = pl.Series(stack.names).gather(np.searchsorted(stack.offsets, first_rows, "right") - 1)
    names = trace_names(None if ids is None else ids.gather(first_rows), files)
    if order is not None:
        frame, steps = frame[order], None if steps is None else steps[order]
    if steps is None:
        _mention_disorder(frame, stack, offsets, names)
    elif step not in stack.times:
        _mention_irregular(steps, offsets, names, str(step))
    columns = LazyColumns(frame.columns, lambda name: column_of(frame[name]))
    trace = structure.trace[-1] if structure.trace else None
    marks = (*(structure.trace or ()), *structure.end)
    return Traces(
        columns, offsets, names, trace, step, date_columns=tuple(stack.times), formed_by=marks
    ), files


def _as_they_stand(stack: Stack, ids: pl.Series | None, steps: np.ndarray | None) -> Indices | None:
    """Where the traces start, in the usual case: each has its rows together, and in order."""
    if stack.lengths is not None or stack.structure.end:
        return None
    offsets = stack.offsets
    if ids is not None:
        changes = (ids.slice(1) != ids.head(-1)).arg_true().to_numpy()
        offsets = np.concatenate([[0], changes + 1, [len(ids)]]).astype(np.int64)
        if ids.gather(offsets[:-1]).n_unique() < len(offsets) - 1:
            return None
    breaks = stack.offsets if steps is None else np.flatnonzero(steps[1:] <= steps[:-1]) + 1
    return offsets if np.isin(breaks, offsets).all() else None


def _owners(stack: Stack, ids: pl.Series | None, steps: np.ndarray | None) -> Indices:
    """The trace of each row, numbered in order of appearance."""
    structure = stack.structure
    sizes = np.diff(stack.offsets) if stack.lengths is None else stack.lengths
    part = np.repeat(np.arange(len(sizes)), sizes)
    owner = part if ids is None else _first_seen(ids)
    is_delimited = stack.lengths is not None or structure.end
    if is_delimited and ids is not None and structure.recurring != "join":
        owner = _first_seen(pl.Series(owner * (int(part[-1]) + 1) + part))
    if stack.ends is not None:
        owner = _cut(owner, stack.ends)
    if structure.recurring == "join":
        return owner
    if structure.step in stack.times and not structure.recurring:
        return owner  # a clock never starts over, and events may share a moment
    return _separate(owner, part, steps, ids, stack.place, structure.recurring == "split")


def _ids(stack: Stack) -> pl.Series | None:
    columns = [_complete(stack.frame[name], stack, "trace") for name in stack.structure.trace or ()]
    columns = [seconds(c) if c.dtype == pl.Datetime else c for c in columns]
    if len(columns) < 2:
        return next(iter(columns), None)
    # Escaped, so that ("a:b", "c") and ("a", "b:c") stay apart.
    texts = [c.cast(pl.String).str.replace_all(r"[:\\]", r"\\$0") for c in columns]
    return pl.select(pl.concat_str(texts, separator=":")).to_series()


def _complete(series: pl.Series, stack: Stack, role: str) -> pl.Series:
    absent = series.fill_nan(None).is_null() if series.dtype.is_float() else series.is_null()
    if absent.any():
        without = "keeps the rows in file order" if role == "step" else "makes each file one trace"
        raise Error(
            f"the {role} column {series.name} has no value in {stack.place(absent.arg_true()[0])}",
            hint=f'name another with {role} = "…"; {role} = "" {without}',
        )
    return series


def _steps(series: pl.Series, stack: Stack) -> np.ndarray:
    if series.dtype == pl.Datetime:
        series = series.to_physical()
    if not series.dtype.is_numeric():
        text = series.cast(pl.String)
        strays = (text.cast(pl.Float64, strict=False).is_null() & text.is_not_null()).arg_true()
        where = f": it is {text[strays[0]][:40]} in {stack.place(strays[0])}" if len(strays) else ""
        if len(strays) or not text.count():
            raise Error(
                f"the step column {series.name} holds neither numbers nor timestamps{where}",
                hint='name another with step = "…"; step = "" keeps the rows in file order',
            )
        series = text.cast(pl.Float64)
    values = _complete(series, stack, "step").to_numpy()
    return values.astype(np.int64, copy=False) if values.dtype.kind in "iu" else values


def _cut(owner: Indices, ends: Mask) -> Indices:
    """Starts a new trace after each end, among the rows of each owner."""
    grouped = _order(owner, None)
    rows = np.arange(len(owner)) if grouped is None else grouped
    is_last = np.append(np.diff(owner[rows]) != 0, True)
    if unfinished := np.count_nonzero(is_last & ~ends[rows]):
        notice(f"kept, though no end flag closes them: {counted(int(unfinished), 'trace')}")
    cut = np.empty(len(owner), np.int64)
    cut[rows] = np.concatenate([[0], np.cumsum((is_last | ends[rows])[:-1])])
    return cut if grouped is None else _first_seen(pl.Series(cut))


def _first_seen(keys: pl.Series) -> Indices:
    """Numbers the distinct keys from 0, in order of appearance."""
    runs = keys.rle().struct.unnest()
    heads = runs["value"]
    distinct = heads.unique(maintain_order=True)
    numbers = heads.replace_strict(distinct, pl.Series(np.arange(len(distinct)))).to_numpy()
    return np.repeat(numbers, runs["len"].to_numpy()).astype(np.int64)


def _order(owner: Indices, steps: np.ndarray | None) -> Indices | None:
    """The rows by owner, then step, then file order; None where they are so already."""
    change = np.diff(owner)
    if (change >= 0).all() and (steps is None or ((change > 0) | (np.diff(steps) >= 0)).all()):
        return None
    return np.argsort(owner, kind="stable") if steps is None else np.lexsort((steps, owner))


def _separate(
    owner: Indices,
    part: Indices,
    steps: np.ndarray | None,
    ids: pl.Series | None,
    place: Callable[[int], str],
    split: bool,
) -> Indices:
    """Gives a new trace to each id that starts over, and refuses where that cannot be told."""
    grouped = _order(owner, None)
    rows = np.arange(len(owner)) if grouped is None else grouped
    same, moved = np.diff(owner[rows]) == 0, np.diff(part[rows]) != 0

    def refuse(at: int, what: str) -> Error:
        row = int(rows[at + 1])
        who = "the trace" if ids is None else f"trace {ids[row]}"
        other = 'name the column of ids with trace = "…", or ' if ids is None else ""
        return Error(
            f"{who} {what}, at {place(row)}: is that the same trace or a new one?",
            hint=f'{other}say recurring = "split" for a new one, recurring = "join" for the same'
            + '; if that column does not order the rows, step = ""' * (steps is not None),
        )

    if steps is None:
        fresh = same & (moved | (np.diff(rows) > 1)) if split else same & moved
        if fresh.any() and not split:
            raise refuse(int(fresh.argmax()), "comes again in another file, with no step column")
    elif split:
        fresh = same & (np.diff(steps[rows]) <= 0)
    else:
        falls = same & (np.diff(steps[rows]) <= 0)
        if not falls.any():
            return owner
        piece = np.concatenate([[0], np.cumsum(~same | moved)])
        restarts = same & ~moved & (np.diff(steps[rows]) < 0) & _repeats(piece, steps[rows])[1:]
        if restarts.any():
            raise refuse(int(restarts.argmax()), "starts its steps over")
        fresh = same & moved
        if fresh.any():
            starts = np.flatnonzero(np.concatenate([[True], ~same | moved]))
            again, overlapping = _piece_restarts(owner[rows][starts], steps[rows], starts)
            if overlapping.any():
                raise refuse(starts[overlapping.argmax()] - 1, "repeats steps of an earlier file")
            fresh[starts[1:] - 1] = again[1:]
    if not fresh.any():
        return owner
    separated = np.empty_like(owner)
    separated[rows] = np.concatenate([[0], np.cumsum(~same | fresh)])
    return _first_seen(pl.Series(separated))


def _repeats(piece: Indices, steps: np.ndarray) -> np.ndarray:
    """For each row, whether its piece holds some step twice. Rows merely out of order do not."""
    pairs = pl.DataFrame({"piece": piece, "step": steps})
    return np.isin(piece, pairs.filter(pairs.is_duplicated())["piece"].unique().to_numpy())


def _piece_restarts(
    owner: Indices, steps: np.ndarray, starts: Indices
) -> tuple[np.ndarray, np.ndarray]:
    """Which pieces (an id's rows in one file) start over, and which overlap without doing so."""
    low, high = np.minimum.reduceat(steps, starts), np.maximum.reduceat(steps, starts)
    by_step = np.lexsort((low, owner))
    clash = (np.diff(owner[by_step]) == 0) & (low[by_step][1:] <= high[by_step][:-1])
    # An id whose pieces never share a step is one trace, in whatever order the files come.
    doubtful = np.isin(owner, owner[by_step][1:][clash])[1:] & (np.diff(owner) == 0)
    again = doubtful & (low[1:] <= low[:-1])
    overlapping = doubtful & ~again & (low[1:] <= high[:-1])
    return np.concatenate([[False], again]), np.concatenate([[False], overlapping])


def trace_names(ids: pl.Series | None, files: pl.Series) -> pl.Series:
    """A trace is called by its id, its file, or its place in the file; by more, to be unique."""
    if ids is None and not files.is_duplicated().any():
        return files.alias("trace")
    names = _occurrence(files) - 1 if ids is None else ids
    if files.n_unique() > 1 and names.is_duplicated().any():
        names = files + ":" + names.cast(pl.String)
    if names.is_duplicated().any():
        names = names.cast(pl.String) + "#" + _occurrence(names).cast(pl.String)
    return names.alias("trace")


def _occurrence(values: pl.Series) -> pl.Series:
    """For each value, which of its equals it is, from 1."""
    counts = values.to_frame("value").select(pl.col("value").cum_count().over("value"))
    return counts.to_series().cast(pl.Int64)


def _within(offsets: Indices) -> Mask:
    """For each pair of neighbouring rows, whether they are of one trace."""
    inner = np.ones(offsets[-1] - 1, bool)
    inner[offsets[1:-1] - 1] = False
    return inner


def _trace_at(row: int, offsets: Indices, names: pl.Series) -> object:
    return names[int(np.searchsorted(offsets, row, side="right")) - 1]


def _mention_irregular(steps: np.ndarray, offsets: Indices, names: pl.Series, column: str) -> None:
    inner = _within(offsets)
    spans = steps[offsets[1:] - 1] - steps[offsets[:-1]]
    is_rising = not (inner & (steps[1:] == steps[:-1])).any()
    if is_rising and steps.dtype.kind == "i" and (spans == np.diff(offsets) - 1).all():
        return
    gaps = np.diff(steps)
    stride = gaps[inner & (gaps > 0)].min(initial=gaps.max(initial=1))
    for odd, what in ((gaps == 0, "repeats a value"), (gaps > 1.5 * stride, "skips values")):
        if len(at := np.flatnonzero(inner & odd)):
            notice(
                f"{column} {what} in {counted(len(at), 'place')}, first after {steps[at[0]]:g} "
                f"in trace {_trace_at(at[0], offsets, names)}; each row still counts as one step"
            )


def _mention_disorder(
    frame: pl.DataFrame, stack: Stack, offsets: Indices, names: pl.Series
) -> None:
    """Where there are timestamps, and the rows are in the order of none of them."""
    falls = {
        name: np.flatnonzero(_within(offsets) & (np.diff(frame[name].to_physical().to_numpy()) < 0))
        for name in stack.times
    }
    if falls and all(map(len, falls.values())):
        name, at = min(falls.items(), key=lambda item: len(item[1]))
        notice(
            f"{name} goes back in {counted(len(at), 'place')}, first in trace "
            f'{_trace_at(at[0], offsets, names)}; step = "{name}" orders the rows by it'
        )
