"""The same traces with some columns rotated in time, which keeps everything but their timing."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from smtl.traces.columns import Column, Indices
from smtl.traces.traces import LazyColumns, Traces


@dataclass(frozen=True)
class Rotation:
    """Which columns `shifted` rotates, and the seed that gives each trace its amount."""

    columns: tuple[str, ...]
    seed: int = 0

    def apply(self, traces: Traces) -> Traces:
        """A trace is rotated by the same amount whichever subset it is in."""
        return traces.changed(self._rotated, traces.lots(self.seed, "rotation"))

    def _rotated(self, traces: Traces, turns: np.ndarray) -> Traces:
        rows = cache(
            lambda: _rotated_rows(traces, map(traces.columns.__getitem__, self.columns), turns)
        )

        def column(name: str) -> Column:
            return (
                traces.columns[name].take(rows()) if name in self.columns else traces.columns[name]
            )

        return replace(
            traces, columns=LazyColumns(list(traces.columns), column, kept=2), origin=traces.lineage
        )


def _rotated_rows(traces: Traces, columns: Iterable[Column], turns: np.ndarray) -> Indices:
    """Steps with none of the columns stay put, such as a final state that has no action."""
    present = np.zeros(traces.steps, bool)
    for column in columns:
        present |= True if column.known is None else column.known
        if present.all():
            break
    moving = np.flatnonzero(present)
    edges = np.searchsorted(moving, traces.offsets)
    counts = np.diff(edges)
    amounts = np.minimum(1 + (turns * (counts - 1)).astype(np.int64), counts)
    # Each trace is two runs of steps, which move by these distances.
    distances = np.column_stack([amounts, amounts - counts]).ravel()
    runs = np.column_stack([counts - amounts, amounts]).ravel()
    sources = np.arange(len(moving)) + np.repeat(distances, runs)
    if len(moving) == traces.steps:
        return sources
    rows = np.arange(traces.steps)
    rows[moving] = moving[sources]
    return rows
