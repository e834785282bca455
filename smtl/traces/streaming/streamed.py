"""A trace set that holds only its traces' lengths and ids, and how to read each part of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
import polars as pl

from smtl.traces.columns import Column, Indices, Mask, column_of
from smtl.traces.streaming import workers
from smtl.traces.streaming.files import Catalogue, RowRange
from smtl.traces.traces import LazyColumns, Traces, joined, offsets_of

T = TypeVar("T")

DIGEST_VALUES = 100_000
HEAD_STEPS = 200_000  # enough to tell a column's shape, and soon read
FEW = 17  # distinct values that a digest never misses


@dataclass(frozen=True, eq=False)
class Part:
    """Some whole traces: a small recipe that any machine with the files can follow."""

    runs: tuple[RowRange, ...]
    catalogue: Catalogue
    lengths: Indices  # of the traces in `runs`
    ids: pl.Series
    count: int  # of the traces that `changes` leave
    changes: tuple[Callable[[Traces], Traces], ...] = ()

    def open(self) -> Traces:
        columns = LazyColumns(
            list(self.catalogue.sources),
            lambda name: column_of(self.catalogue.read(self.runs, name)),
        )
        traces = Traces(
            columns,
            offsets_of(self.lengths),
            self.ids,
            step_column=self.catalogue.step,
            time_column=self.catalogue.time,
            date_columns=self.catalogue.dates,
        )
        for change in self.changes:
            traces = change(traces)
        return traces

    def apply(self, function: Callable[..., T], *arguments: Any) -> T:
        return function(self.open(), *arguments)

    def then(self, function: Callable[..., Traces], arguments: Sequence[Any], count: int) -> "Part":
        return replace(
            self, count=count, changes=(*self.changes, partial(_change, function, arguments))
        )


@dataclass(frozen=True, eq=False, repr=False)
class Streamed(Traces):
    """Asking for a whole column still works, but costs the memory that streaming saves."""

    parts: tuple[Part, ...] = field(kw_only=True)
    is_streamed = True

    def __post_init__(self) -> None:
        vars(self)["columns"] = LazyColumns(list(self.columns), partial(_whole, self.parts), kept=2)

    @cached_property
    def times(self) -> Indices:
        return np.concatenate([np.zeros(0, np.int64), *self.map(attrgetter("times"))])

    def tasks(self, function: Callable[..., T], *per_trace: Any) -> list[Callable[[], T]]:
        """Calls of `function` on each part, and on its share of the arrays' last axis."""
        return [partial(part.apply, function, *own) for part, own in self._shares(per_trace)]

    def map(self, function: Callable[["Traces"], T]) -> list[T]:
        return workers.in_order(self.tasks(function), "reading")

    def changed(self, function: Callable[..., Traces], *per_trace: Any) -> Traces:
        parts = (part.then(function, own, part.count) for part, own in self._shares(per_trace))
        return replace(self, parts=tuple(parts), origin=self.lineage)

    def take(self, chosen: Indices | Mask, most_steps: int | Indices | None = None) -> Traces:
        chosen = np.arange(len(self))[chosen]
        if (np.diff(chosen) <= 0).any():  # parts keep their order, so others are put in it after
            distinct, places = np.unique(chosen, return_inverse=True)
            return Traces.take(_plain(self.take(distinct)), places, most_steps)
        kept = np.zeros(len(self), np.int64)
        kept[chosen] = np.minimum(
            self.lengths[chosen], self.steps if most_steps is None else most_steps
        )
        parts = [
            part.then(_cut, own, count)
            for part, own in self._shares([kept])
            if (count := int(np.count_nonzero(own[0])))
        ]
        root, positions = self.lineage
        offsets, ids = offsets_of(kept[chosen]), self.ids.gather(chosen)
        return replace(
            self, parts=tuple(parts), offsets=offsets, ids=ids, origin=(root, positions[chosen])
        )

    def with_columns(self, changed: Mapping[str, Column]) -> Traces:
        return _plain(self).with_columns(changed)

    def kept(self) -> Traces:
        return self.head if self.steps <= HEAD_STEPS else _kept(self)

    @cached_property
    def head(self) -> Traces:
        count = max(2, int(np.searchsorted(self.offsets, HEAD_STEPS)))
        return _kept(self.take(np.arange(len(self)) < count))

    def digest(self, name: str) -> Column:
        if name not in self._digests:
            share = DIGEST_VALUES / self.steps
            self._digests[name] = column_of(joined(self.map(partial(_digest, name, share))))
        return self._digests[name]

    def archetype(self, name: str) -> Column:
        return self.lineage[0].digest(name)

    @cached_property
    def _digests(self) -> dict[str, Column]:
        return {}

    def _shares(self, per_trace: Sequence[Any]) -> Iterator[tuple[Part, list[Any]]]:
        start = 0
        for part in self.parts:
            yield part, [array[..., start : start + part.count] for array in per_trace]
            start += part.count


def _whole(parts: tuple[Part, ...], name: str) -> Column:
    tasks = [partial(part.apply, _series, name) for part in parts]
    return column_of(joined(workers.in_order(tasks, "reading")))


def _plain(traces: Traces) -> Traces:
    values = [getattr(traces, name) for name in Traces.__match_args__]
    return Traces(*values, origin=traces.lineage)


def _kept(traces: Traces) -> Traces:
    return replace(
        _plain(traces), columns=LazyColumns(list(traces.columns), traces.columns.__getitem__)
    )


def _change(function: Callable[..., Traces], arguments: Sequence[Any], traces: Traces) -> Traces:
    return function(traces, *arguments)


def _cut(traces: Traces, lengths: Indices) -> Traces:
    return (
        traces
        if (lengths == traces.lengths).all()
        else traces.take(lengths > 0, lengths[lengths > 0])
    )


def _series(traces: Traces, name: str) -> pl.Series:
    return traces.columns[name].to_series()


def _digest(name: str, share: float, traces: Traces) -> pl.Series:
    series = _series(traces, name)
    if share >= 1:
        return series
    sample = series.sample(int(share * len(series)) + 1, seed=0)
    if series.dtype == pl.String:
        return series.unique()
    if sample.n_unique() <= FEW:
        return sample.append(series.drop_nulls().unique().sort().head(FEW))
    return sample
