"""`occupancy on SET`."""

from fnmatch import fnmatchcase
from importlib.metadata import entry_points
from typing import TYPE_CHECKING

from smtl.semantics import options as o
from smtl.semantics.options import Takes
from smtl.statements.framework import Binder, Description, Display, Options, Result, Workspace
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error

if TYPE_CHECKING:
    from smtl.analysis.occupancy import Point
    from smtl.semantics.reading import Reading
    from smtl.traces.columns import Column
    from smtl.traces.traces import Traces


def _position(name: str, about: str) -> o.Setting[n.Expr | None]:
    def read(node: n.Node) -> n.Expr | None:
        return node if isinstance(node, n.Name | n.Label) else None

    return o.Setting(name, about, Takes.VALUE, "a name or a glob in quotes", read, None)


AXES = {
    "agent": (
        _position("x", "a column, a named value, or a glob with a column for each unit (x)"),
        _position("y", "likewise"),
    ),
    "enemy": (
        _position("enemy_x", "the same for a second force"),
        _position("enemy_y", "likewise"),
    ),
}
TIME = o.number("time", "how far into each trace to look, as a share of it", 1, most=1)
CELLS = o.whole(
    "cells", "the cells along the longer side (100, or one for each whole number)", None, 1, 500
)


def bind(command: s.Occupancy, options: Options, binder: Binder) -> None:
    binder.traces(command.subject)
    for x, y in AXES.values():
        if (x in options) != (y in options):
            binder.refuse(
                f"give both {x.name} and {y.name}", options.node(x if x in options else y)
            )


def run(command: s.Occupancy, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis.occupancy import occupancy
    from smtl.display.sentences.measurements import BUSIEST_CELL

    subject = workspace.traces(command.subject)
    reading = workspace.reading(subject)
    written = {
        force: (across, up)
        for force, (x, y) in AXES.items()
        if (across := options[x]) and (up := options[y])
    }
    forces = {
        force: _points(x, y, reading, subject.traces)
        for force, (x, y) in (written or _conventional(subject.traces)).items()
    }
    found = occupancy(subject, forces, options[CELLS] or 0, options[TIME])
    return Result(found.summary(), notes=(BUSIEST_CELL,), details=found)


def _conventional(traces: "Traces") -> dict[str, tuple[n.Expr, n.Expr]]:
    """The globs that an extractor has registered, or else the columns x and y."""
    for point in entry_points(group="smtl.positions"):
        registered: dict[str, tuple[str, str]] = point.load()
        forces = {
            force: (n.Label(x), n.Label(y))
            for force, (x, y) in registered.items()
            if any(fnmatchcase(name, x) for name in traces.columns)
        }
        if forces:
            return dict(forces)
    xs, ys = ([name for name in traces.columns if name.lower() == axis] for axis in "xy")
    if len(xs) == len(ys) == 1:
        return {"agent": (n.Label(xs[0]), n.Label(ys[0]))}
    raise Error("it is not clear which columns are positions", hint="add `with x = …, y = …`")


def _points(x: n.Expr, y: n.Expr, reading: "Reading", traces: "Traces") -> "list[Point]":
    xs, ys = _columns(x, reading, traces), _columns(y, reading, traces)
    if len(xs) != len(ys):
        raise Error(f"{x} and {y} must name as many columns, not {len(xs)} and {len(ys)}", y.span)
    return list(zip(xs, ys, strict=True))


def _columns(written: n.Expr, reading: "Reading", traces: "Traces") -> "list[Column]":
    """A glob's columns are in the order of their names, which pairs each x with its y."""
    from smtl.engine.rows import column_of
    from smtl.semantics.features import columns_like
    from smtl.traces.columns import Kind

    if isinstance(written, n.Label):
        names = sorted(columns_like(written, reading.schema))
        columns = {name: traces.columns[name] for name in names}
    else:
        value, type_ = reading.value(written)
        if type_.kind is not Kind.NUMBER:
            raise Error(f"{written} is no number, so it cannot be a position", written.span)
        columns = {str(written): column_of(traces, value)}
    for name, column in columns.items():
        if column.kind is not Kind.NUMBER and not column.is_void:
            raise Error(f"{name} is no number, so it cannot be a position", written.span)
    return list(columns.values())


STATEMENT = Description(
    usage="occupancy on SET",
    summary="Maps where things are, over the course of the traces.",
    example='occupancy on agent with x = "distance", y = "battery"',
    options=(*AXES["agent"], *AXES["enemy"], TIME, CELLS),
    bind=bind,
    run=run,
    display=Display("Where things are in {}", picture="occupancy", more_suffixes=(".gif",)),
)
