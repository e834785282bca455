"""Where things are, how often and how early: the data of the paper's spatio-temporal pictures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from smtl.analysis.groups import group_column, memberships
from smtl.analysis.scores import Floats
from smtl.syntax.errors import Error
from smtl.traces.columns import Column, Indices
from smtl.traces.sets import Key, TraceSet

Point = tuple[Column, Column]  # the x and y of one thing at each step

MOMENTS = 40  # the frames of an animation
MOST_CELLS = 500
_USUAL_CELLS = 100
_MOST_STRETCH = 8  # axes whose ranges differ by more are taken to be in different units


@dataclass(frozen=True)
class Axis:
    """One side of the map, cut into cells of equal width."""

    start: float
    cell: float
    cells: int

    @property
    def end(self) -> float:
        return self.start + self.cell * self.cells

    def cell_of(self, values: Floats) -> Indices:
        return np.clip((values - self.start) // self.cell, 0, self.cells - 1).astype(np.int64)


@dataclass(frozen=True, eq=False)
class OccupancyMap:
    """`visits` has a row for each group, force, moment and cell that occurs.

    Its `steps` counts the steps at which the force has anything in the cell, and `time` is the sum
    of their times. A step's time runs from 0 at the start of its trace to 1 at the end.
    """

    keys: tuple[Key, ...]
    traces: Indices  # in each group
    steps: Indices
    forces: tuple[str, ...]
    x: Axis
    y: Axis
    until: float
    visits: pl.DataFrame

    def grid(self, group: int, force: int, moments: int = MOMENTS) -> tuple[Floats, Floats]:
        """For each cell [y, x], its share of the group's steps and their mean time, or NaN."""
        rows = self.visits.filter(pl.col("moment") < moments, group=group, force=force)
        shape = self.y.cells, self.x.cells
        steps, time = (
            np.bincount(rows["cell"], rows[name], shape[0] * shape[1]).reshape(shape)
            for name in ("steps", "time")
        )
        return steps / self.steps[group], time / np.where(steps > 0, steps, np.nan)

    def summary(self) -> pl.DataFrame:
        """For each group and force: how many cells it visits, and the busiest."""
        cells = self.visits.group_by("group", "force", "cell").agg(pl.col("steps", "time").sum())
        rows = (
            cells.sort("steps", "cell", descending=[True, False])
            .group_by("group", "force")
            .agg(pl.col("cell", "steps", "time").first(), cells=pl.len())
            .sort("group", "force")
        )
        group, (row, column) = (
            rows["group"].to_numpy(),
            divmod(rows["cell"].to_numpy(), self.x.cells),
        )
        return pl.DataFrame(
            {
                "group": group_column(self.keys, group),
                "force": pl.Series(self.forces).gather(rows["force"]),
                "traces": self.traces[group],
                "cells": rows["cells"].cast(pl.Int64),
                "x": self.x.start + (column + 0.5) * self.x.cell,
                "y": self.y.start + (row + 0.5) * self.y.cell,
                "share": rows["steps"] / self.steps[group],
                "time": rows["time"] / rows["steps"],
            }
        )


def occupancy(
    subject: TraceSet, forces: Mapping[str, Sequence[Point]], cells: int = 0, until: float = 1
) -> OccupancyMap:
    """Up to the time `until`, with `cells` along the longer side; 0 lets the data choose."""
    traces = subject.traces
    x_axis, y_axis = _axes([point for points in forces.values() for point in points], cells)
    membership = memberships(subject)
    keys, group = subject.keys or (None,), traces.at_each_step(membership)
    time = traces.step_numbers() / traces.at_each_step(np.maximum(traces.lengths - 1, 1))
    moment = np.clip(np.ceil(time / until * MOMENTS) - 1, 0, MOMENTS - 1).astype(np.int64)
    tables = []
    for force, points in enumerate(forces.values()):
        places = np.full((traces.steps, len(points)), -1, np.int32)
        for i, point in enumerate(points):
            steps, x, y = _known(point)
            places[steps, i] = y_axis.cell_of(y) * x_axis.cells + x_axis.cell_of(x)
        places.sort(axis=1)  # so that things which share a cell count once
        is_new = np.diff(places, axis=1, prepend=np.int32(-1)) > 0
        steps, which = np.nonzero(is_new & (time <= until)[:, None])
        seen = {"group": group[steps], "moment": moment[steps], "cell": places[steps, which]}
        visits = pl.DataFrame(seen | {"time": time[steps]}).group_by(*seen, maintain_order=True)
        tables.append(visits.agg(pl.sum("time"), steps=pl.len()).with_columns(force=force))
    sizes = np.bincount(membership, minlength=len(keys)), np.bincount(group, minlength=len(keys))
    return OccupancyMap(keys, *sizes, tuple(forces), x_axis, y_axis, until, pl.concat(tables))


def _known(point: Point) -> tuple[Indices, Floats, Floats]:
    usable = [np.isfinite(c.values) & c.known_steps() for c in point]
    steps = np.flatnonzero(usable[0] & usable[1])
    return steps, point[0].values[steps].astype(float), point[1].values[steps].astype(float)


def _axes(points: Sequence[Point], cells: int) -> tuple[Axis, Axis]:
    low, high, is_whole = np.full(2, np.inf), np.full(2, -np.inf), True
    for point in points:
        places = np.stack(_known(point)[1:])
        low = np.minimum(low, places.min(axis=1, initial=np.inf))
        high = np.maximum(high, places.max(axis=1, initial=-np.inf))
        is_whole = is_whole and bool((places == np.floor(places)).all())
    if np.isinf(low).any():
        raise Error("no step has both an x and a y")
    if np.abs([low, high]).max() > 1e15:
        raise Error("a position is beyond 10¹⁵", hint="scale or limit it in a named `value`")
    spans = high - low
    if is_whole and spans.max() < (cells or MOST_CELLS / 2):
        low, sizes, counts = low - 0.5, np.ones(2), spans + 1  # a cell for each whole number
    else:
        lengths = (
            spans if spans.max() > _MOST_STRETCH * spans.min() > 0 else spans[[spans.argmax()] * 2]
        )
        sizes = np.where(lengths > 0, lengths, 1) / (cells or _USUAL_CELLS)
        counts = np.maximum(np.ceil(np.round(spans / sizes, 6)), 1)
    x, y = (Axis(float(a), float(b), int(c)) for a, b, c in zip(low, sizes, counts, strict=True))
    return x, y
