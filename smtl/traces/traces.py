"""A set of traces: a table with a row per step, and where each trace starts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from smtl.feedback import counted
from smtl.forking import refuse_if_forked
from smtl.syntax.errors import Error
from smtl.traces import clock, clock_units
from smtl.traces.columns import Column, Indices, Kind, Mask, column_of, numbers
from smtl.traces.normalisation import normalised

T = TypeVar("T")


class LazyColumns(Mapping[str, Column]):
    """Columns that are made when first read, so that a query pays only for those it uses."""

    def __init__(
        self, names: Sequence[str], make: Callable[[str], Column], kept: int | None = None
    ) -> None:
        """With `kept`, only that many of those last read stay in memory."""
        self._names = dict.fromkeys(names)
        self._make = lru_cache(kept)(make)

    def __getitem__(self, name: str) -> Column:
        if name not in self._names:
            raise KeyError(name)
        return self._make(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


@dataclass(frozen=True, eq=False, repr=False)
class Traces:
    """Trace i is the rows `offsets[i]` to `offsets[i + 1]`, and has at least one."""

    columns: Mapping[str, Column]
    offsets: Indices
    ids: pl.Series
    trace_column: str | None = None
    step_column: str | None = None
    files: tuple[Path, ...] = ()
    time_column: str | None = None  # the clock, if one was named
    date_columns: tuple[str, ...] = ()
    # Whether the log had each state "before" or "after" its row's action, if the user has said.
    # Either way, the columns here have it before.
    observed: str | None = None
    formed_by: tuple[str, ...] = ()  # the ids and flags, as the file names them, that cut it up
    # For a subset: the set that was loaded, and the positions of these traces in it.
    origin: tuple["Traces", Indices] | None = field(default=None, kw_only=True)
    is_streamed: ClassVar[bool] = False

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        sizes = (len(self), "trace"), (self.steps, "step"), (len(self.columns), "column")
        return f"<Traces: {', '.join(counted(*size) for size in sizes)}>"

    @property
    def steps(self) -> int:
        return int(self.offsets[-1])

    @cached_property
    def lengths(self) -> Indices:
        return np.diff(self.offsets)

    @property
    def clock(self) -> str:
        """The name of the column of times. An error where there is none, or several could be."""
        names = list(self.columns)
        return self.time_column or clock_units.find(names, self.date_columns, self.step_column)

    @cached_property
    def clock_column(self) -> str | None:
        """`clock`, or None in place of its error."""
        try:
            return self.clock
        except Error:
            return None

    @cached_property
    def times(self) -> Indices:
        """For each step, the whole nanoseconds since its trace began, below `clock.LONGEST`.

        They never fall within a trace: a clock that does, or that lacks a value, is an error.
        """
        return clock.elapsed(self.clock, self.columns[self.clock], self.offsets, self.place)

    def place(self, row: int) -> str:
        """Where a row is, for messages."""
        trace = int(np.searchsorted(self.offsets, row, side="right")) - 1
        return f"step {row - self.offsets[trace]:,} of trace {self.ids[trace]}"

    @property  # not cached: a set that held itself would outlive its use, with all its columns
    def lineage(self) -> tuple["Traces", Indices]:
        """What makes a trace the same one in two sets: its place in the set that was loaded."""
        return self.origin or (self, np.arange(len(self)))

    def positions_in(self, other: "Traces") -> Indices:
        """For each trace, its position in `other`, or -1."""
        (root, own), (other_root, theirs) = self.lineage, other.lineage
        positions = np.full(len(root), -1)
        if root is other_root:
            positions[theirs] = np.arange(len(other))
        return positions[own]

    def lots(self, seed: int, purpose: str) -> np.ndarray[Any, Any]:
        """A random number below 1 for each trace, the same whichever subset the trace is in."""
        root, positions = self.lineage
        return np.random.default_rng([seed, *purpose.encode()]).random(len(root))[positions]

    def at_each_step(self, per_trace: ArrayLike) -> np.ndarray[Any, Any]:
        """A value for each trace, repeated along it."""
        return np.repeat(per_trace, self.lengths)

    def step_numbers(self) -> Indices:
        return np.arange(self.steps) - self.at_each_step(self.offsets[:-1])

    def take(self, chosen: Indices | Mask, most_steps: int | Indices | None = None) -> "Traces":
        """These traces, by position or by mask; each cut to `most_steps`, if given."""
        chosen = np.arange(len(self))[chosen]
        lengths = self.lengths[chosen]
        lengths = lengths if most_steps is None else np.minimum(lengths, most_steps)
        offsets = offsets_of(lengths)
        rows = np.arange(offsets[-1]) + np.repeat(self.offsets[chosen] - offsets[:-1], lengths)
        root, positions = self.lineage
        return replace(
            self,
            columns=LazyColumns(list(self.columns), lambda name: self.columns[name].take(rows)),
            offsets=offsets,
            ids=self.ids.gather(chosen),
            origin=(root, positions[chosen]),
        )

    def with_columns(self, changed: Mapping[str, Column]) -> "Traces":
        """The same traces, with these columns added or replaced."""
        names = list(dict.fromkeys([*self.columns, *changed]))
        columns = LazyColumns(names, lambda n: changed[n] if n in changed else self.columns[n])
        return replace(self, columns=columns, origin=self.lineage)

    def map(self, function: Callable[["Traces"], T]) -> list[T]:
        """`function` of each part that is in memory at once. A streamed set has many."""
        return [function(self)]

    def changed(self, function: Callable[..., "Traces"], *per_trace: Any) -> "Traces":
        """`function(traces, *per_trace)`, for one that changes columns trace by trace."""
        return function(self, *per_trace)

    def kept(self) -> "Traces":
        """The same traces, each of whose columns is read at most once and then kept."""
        return self

    @property
    def head(self) -> "Traces":
        """The leading whole traces of a streamed set; all of one that is in memory."""
        return self

    def digest(self, name: str) -> Column:
        """Enough of a column to tell its labels and its quantiles."""
        return self.columns[name]

    def archetype(self, name: str) -> Column:
        """Enough of a column, as it was loaded, to tell its type."""
        return self.columns[name]

    def to_frame(self) -> pl.DataFrame:
        """A row per step. A column `trace` is added where none holds the ids."""
        refuse_if_forked()
        series = [column.to_series(name) for name, column in self.columns.items()]
        if self.trace_column is None and "trace" not in self.columns:
            series.insert(
                0, self.ids.gather(self.at_each_step(np.arange(len(self)))).alias("trace")
            )
        return pl.DataFrame(series)

    @staticmethod
    def from_arrays(matrices: Sequence[ArrayLike], names: Sequence[str]) -> "Traces":
        """Traces from a steps-by-features matrix each. The arrays are copied."""
        names = list(names)
        if len(set(names)) < len(names) or not all(isinstance(name, str) for name in names):
            raise Error("the names of the features must be text, and all different")
        arrays = [_matrix(matrix, i, len(names)) for i, matrix in enumerate(matrices)]
        if not arrays:
            raise Error("there are no traces", hint="give at least one matrix")
        lengths = np.array([len(array) for array in arrays], np.int64)
        filled = [array for array in arrays if len(array)] or [np.zeros((1, len(names)), bool)]
        # An empty trace becomes one step with every value missing.
        table = np.concatenate([array if len(array) else filled[0][:1] for array in arrays])
        known = None if lengths.all() else np.repeat(lengths > 0, np.maximum(lengths, 1))
        place = {name: i for i, name in enumerate(names)}
        columns = LazyColumns(names, lambda name: _column(name, table[:, place[name]], known))
        offsets = offsets_of(np.maximum(lengths, 1))
        return Traces(columns, offsets, pl.Series(np.arange(len(arrays))))


def offsets_of(lengths: Indices) -> Indices:
    """Where each trace starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def _matrix(matrix: ArrayLike, position: int, width: int) -> np.ndarray[Any, Any]:
    try:
        array = np.asarray(matrix)
    except ValueError:
        raise Error(f"the rows of trace {position} differ in length") from None
    if np.ma.is_masked(matrix):
        array = np.where(np.ma.getmaskarray(np.ma.asarray(matrix)), np.nan, array)
    if array.ndim == 1 and (width == 1 or not len(array)):
        array = array.reshape(len(array), width)
    if array.ndim != 2 or array.shape[1] != width or array.dtype.kind not in "biufUO":
        raise Error(
            f"trace {position} is an array of {array.dtype} with shape {array.shape}",
            hint=f"give each trace as a matrix with a row per step and {counted(width, 'column')}",
        )
    return array


def _column(name: str, values: np.ndarray[Any, Any], known: Mask | None) -> Column:
    if values.dtype.kind == "b":
        return Column(Kind.BOOLEAN, np.ascontiguousarray(values), known)
    if values.dtype.kind in "iuf":
        return numbers(np.ascontiguousarray(values), known)
    series = series_of(name, values.tolist())
    if known is not None:
        series = series.scatter(np.flatnonzero(~known), None)
    columns = normalised(series.to_frame()).get_columns()
    if [column.name for column in columns] != [name]:
        raise Error(f"the feature {name} holds something other than numbers, Booleans or text")
    return column_of(columns[0])


def series_of(name: str, values: list[Any]) -> pl.Series:
    """A series of Python objects, among which NaN is missing whatever the others are."""
    plain = [v.tolist() if isinstance(v, np.ndarray | np.generic) else v for v in values]
    return pl.Series(name, [None if v != v else v for v in plain], strict=False)


def joined(parts: Sequence[pl.Series]) -> pl.Series:
    """One series from a set's parts. A part with no values may have taken them for another type."""
    model = next((part for part in parts if part.count()), parts[0])
    return pl.concat(part if part.count() else model.clear(len(part)) for part in parts)
