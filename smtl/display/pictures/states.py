"""Steps as points in the plane of two numbers, with the boundaries that some conditions draw."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from smtl.analysis.scores import Floats
from smtl.analysis.thresholds import number
from smtl.display.pictures.style import INK, label
from smtl.engine.rows import column_of
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.syntax.traversal import walk
from smtl.traces.columns import Indices, Mask
from smtl.traces.traces import Traces

STEP = n.Call("step", ())
MOST_POINTS = 4000
_GRID = 200
_HALF = number(0.5)
_FEW_VALUES = 30  # points on so few values would hide each other, and are jittered

Plane = tuple[n.Expr, n.Expr]


def plane_for(conditions: Sequence[n.Expr], numbers: Sequence[n.Expr]) -> Plane | None:
    """The two numbers that the conditions read most, or the one against time, or the first two."""
    read = [node for condition in conditions for node in walk(condition)]
    ranked = sorted((x for x in numbers if x != STEP), key=lambda x: -read.count(x))
    if not ranked:
        return None
    is_alone = len(ranked) == 1 or (ranked[0] in read and ranked[1] not in read)
    return (STEP, ranked[0]) if is_alone else (ranked[0], ranked[1])


def coordinates(traces: Traces, plane: Plane) -> Floats:
    """By axis and step; NaN where a value is missing or infinite."""
    points = np.array([column_of(traces, value).floats() for value in plane])
    return np.where(np.isfinite(points), points, np.nan).astype(float)


def some_of(steps: Mask) -> Indices:
    """Enough of these steps to draw, in an order that lets no colour hide another."""
    return np.random.default_rng(0).permutation(np.flatnonzero(steps))[:MOST_POINTS]


def scatter(axes: Axes, traces: Traces, plane: Plane, rows: Indices, **colouring: Any) -> object:
    """Draws these steps, and names the axes."""
    points, rng = coordinates(traces, plane)[:, rows], np.random.default_rng(0)
    for values in points:
        if 1 < len(distinct := np.unique(values[~np.isnan(values)])) <= _FEW_VALUES:
            values += np.diff(distinct).min() * rng.uniform(-0.3, 0.3, len(values))
    axes.set(xlabel=label(plane[0]), ylabel=label(plane[1]))
    return axes.scatter(
        points[0], points[1], s=7, linewidths=0, alpha=0.75, rasterized=True, **colouring
    )


def draw_boundaries(axes: Axes, plane: Plane, conditions: Sequence[n.Expr]) -> None:
    """Each comparison that reads nothing but the plane's columns, as a dashed line."""
    limits = axes.get_xlim(), axes.get_ylim()
    x, y = np.meshgrid(*(np.linspace(*ends, _GRID) for ends in limits))
    named = {
        v.name: grid.ravel() for v, grid in zip(plane, (x, y), strict=True) if isinstance(v, n.Name)
    }
    grid = (
        Traces.from_arrays([np.column_stack(list(named.values()))], list(named)) if named else None
    )
    for difference in dict.fromkeys(d for condition in conditions for d in _edges(condition)):
        is_present = not any(isinstance(c, n.Call) and c.name != "abs" for c in walk(difference))
        if grid and is_present and set(columns_of(difference)) <= set(named):
            with suppress(Error):
                values = column_of(grid, difference).values.reshape(x.shape)
                if values.min() < 0 < values.max():
                    axes.contour(x, y, values, [0], colors=INK, linewidths=1, linestyles="dashed")
    axes.set(xlim=limits[0], ylim=limits[1])


def _edges(condition: n.Expr) -> list[n.Expr]:
    """Values that are zero on its boundaries, which for whole numbers lie half a step out."""
    edges: list[n.Expr] = []
    for node in walk(condition):
        match node:
            case n.Compare("<" | "<=" | ">" | ">=", left, right):
                edges.append(n.Arithmetic("-", left, right))
            case n.Member(value, n.Enumeration(items)):
                for item in (each for each in items if isinstance(each, n.Range)):
                    for end, sign in ((item.first, "+"), (item.last, "-")):
                        edges.append(n.Arithmetic(sign, n.Arithmetic("-", value, end), _HALF))
    return edges


def key_for(names: Sequence[str], colours: Sequence[str]) -> list[Line2D]:
    """The entries of a legend."""
    return [
        Line2D([], [], marker="o", linestyle="", color=colour, label=label(name, 30))
        for name, colour in zip(names, colours, strict=False)
    ]
