"""A plan as instructions for one tile. Tiles differ only in their inputs and windows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from smtl.engine.opcodes import Op, Place
from smtl.engine.plan import Step, axes_of, rows_of
from smtl.engine.tiling import Shape, allocate, place_of
from smtl.engine.windows import Windows
from smtl.traces.columns import Indices


@dataclass(frozen=True, eq=False)
class Program:
    """What the kernels' interpreter runs on a tile, with the memory that it needs."""

    code: Indices  # a line each: operation, output, two operands, window
    blocks: Indices  # the operands of joins
    inputs: list[Step]  # their rows, in this order, make a tile's inputs
    windows: list[Windows]
    scratch_rows: int
    verdict_rows: int
    output_rows: int
    outputs: dict[Step, int]  # the first output row of each root


def numbered(axes: int, tile: Shape) -> Indices:
    """The rows of a step within a tile, from 0, as an array over the tile."""
    shape = [size if axes >> axis & 1 else 1 for axis, size in enumerate(tile)]
    return np.arange(rows_of(axes, tile)).reshape(shape)


def assemble(steps: Sequence[Step], roots: set[Step], tile: Shape) -> Program:
    """`steps` starts with the steps that exist. A root with a bit for each step is also an input:
    it is written straight to the row whose address it is given."""
    firsts, totals = allocate(steps, roots, tile)
    bases: dict[Step, int] = {}
    inputs, outputs = [], {}
    for step in steps:
        place = place_of(step)
        if step in firsts:
            bases[step] = 4 * firsts[step] + place
            continue
        if place is Place.VERDICT:
            place, outputs[step] = Place.OUTPUT, totals[Place.OUTPUT]
        else:
            place = Place.INPUT
            inputs.append(step)
        bases[step] = 4 * totals[place] + place
        totals[place] += rows_of(step.axes, tile)

    windows: dict[object, tuple[Windows, int]] = {}
    window_rows = 0
    code: list[int] = []
    blocks: list[int] = []
    for step in steps:
        if step.op is Op.INPUT:
            continue
        window_axes = axes_of(step.windows.table.shape[:-1])
        if step.windows.key not in windows:
            windows[step.windows.key] = step.windows, window_rows
            window_rows += rows_of(window_axes, tile)
        fields = [(bases[s], 4, s.axes) for s in (step, *step.operands)]
        fields.append((windows[step.windows.key][1], 1, window_axes))
        emit = _emit_join if step.op is Op.MEET else _emit
        emit(step, fields, tile, code, blocks)
    return Program(
        np.array(code, np.int64).reshape(-1, 5),
        np.array(blocks, np.int64),
        inputs,
        [table for table, _ in windows.values()],
        totals[Place.SCRATCH],
        totals[Place.VERDICT],
        totals[Place.OUTPUT],
        outputs,
    )


Field = tuple[int, int, int]  # a first number, its stride, and the axes along which it moves


def _columns(fields: list[Field], tile: Shape) -> tuple[Indices, ...]:
    return np.broadcast_arrays(
        *(base + stride * numbered(axes, tile) for base, stride, axes in fields)
    )


def _emit(step: Step, fields: list[Field], tile: Shape, code: list[int], blocks: list[int]) -> None:
    if not step.axes:
        code += [step.op, *(base for base, _, _ in fields)]
        return
    columns = _columns(fields, tile)
    code += np.stack([np.full_like(columns[0], step.op), *columns], axis=-1).ravel().tolist()


def _emit_join(
    step: Step, fields: list[Field], tile: Shape, code: list[int], blocks: list[int]
) -> None:
    """One instruction for each binding of what both sides, or the window, depend on."""
    _, left, right, window = (axes for _, _, axes in fields)
    shared = (left & right) | window
    parts = [shared, left & ~shared, right & ~shared]
    count, left_count, right_count = (rows_of(part, tile) for part in parts)
    if min(left_count, right_count) == 1:
        _emit(step, fields, tile, code, blocks)
        return
    order = [axis for part in (*parts, ~step.axes) for axis in range(len(tile)) if part >> axis & 1]
    outs, lefts, rights, windows = (
        column.transpose(order).reshape(count, left_count, right_count)
        for column in _columns(fields, tile)
    )
    sizes = np.broadcast_to([left_count, right_count], (count, 2))
    lines = np.hstack([sizes, lefts[:, :, 0], rights[:, 0, :], outs.reshape(count, -1)])
    for i, at in enumerate(windows[:, 0, 0].tolist()):
        code += [Op.JOIN, len(blocks) + i * lines.shape[1], 0, 0, at]
    blocks += lines.ravel().tolist()
