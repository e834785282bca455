"""Runs a program: every instruction, for every tile, on one segment of traces after another.

Only the connectives are built in. Other operators are called by address, so that a first run
compiles just those that it uses.
"""

from typing import Any

from numba import int64

from smtl.engine.kernels.compiling import kernel, routine
from smtl.engine.kernels.vectors import BYTES, call, load, set_word, store, word
from smtl.engine.opcodes import Op

# Plain integers compile faster than members of an enum.
_NOT, _AND, _RESTORE, _JOIN = int(Op.NOT), int(Op.AND), int(Op.RESTORE), int(Op.JOIN)
_VERDICT_NOT, _VERDICT_AND = int(Op.VERDICT_NOT), int(Op.VERDICT_AND)


@routine
def locate(frame: int, operand: int) -> int:
    """An operand's address. A frame holds two words for each place: its start and its stride, or
    for inputs the list of their addresses and the segment's offset in them."""
    place, index = operand & 3, operand >> 2
    start, stride = word(frame, 2 * place), word(frame, 2 * place + 1)
    return start + index * stride if place else word(start, index) + stride


@kernel("void(i8[:, ::1], i8, i8[:, ::1], i8[:, :, ::1], i8[:, ::1], UniTuple(i8, 7), i8[:, ::1])")
def run(
    code: Any, blocks: int, inputs: Any, windows: Any, segments: Any, memory: Any, operators: Any
) -> None:
    """`inputs` and `windows` have a line for each tile; input 0 is the steps that exist.

    `segments` are a `Layout`'s. The first one's output for row r of tile i goes to
    `output + i * tile_bytes + r * output_bytes`, and the next one's after that.
    `operators` has their addresses: a line for shared segments, and one for solo ones.
    """
    scratch, row_bytes, verdicts, frame, output, output_bytes, tile_bytes = memory
    work = frame + BYTES
    set_word(frame, 2, scratch)
    set_word(frame, 3, row_bytes)
    set_word(frame, 4, verdicts)
    set_word(frame, 5, BYTES)
    set_word(frame, 7, output_bytes)
    for s in range(len(segments)):
        offset, length = segments[s, 0] * BYTES, segments[s, 1]
        solo, full = segments[s, 2], segments[s, 4]
        set_word(frame, 1, offset)
        for tile in range(len(inputs)):
            set_word(frame, 0, int64(inputs.ctypes.data) + tile * inputs.strides[0])
            set_word(frame, 6, output + tile * tile_bytes + s * BYTES)
            tile_windows = int64(windows.ctypes.data) + tile * windows.strides[0]
            exists = inputs[tile, 0] + offset
            for i in range(len(code)):
                op, window = code[i, 0], tile_windows + 32 * code[i, 4]
                if op == _JOIN:
                    block = blocks + 8 * code[i, 1]
                    call(operators[solo, op], frame, block, solo, length, window, work)
                    continue
                out = locate(frame, code[i, 1])
                a, b = locate(frame, code[i, 2]), locate(frame, code[i, 3])
                if op == _NOT:
                    # Up to `full` every step exists, so the row that says so need not be read.
                    for t in range(full):
                        store(out, t, ~load(a, t))
                    for t in range(full, length):
                        store(out, t, ~load(a, t) & load(b, t))
                elif op == _AND:
                    for t in range(length):
                        store(out, t, load(a, t) & load(b, t))
                elif op == _VERDICT_NOT:
                    store(out, 0, ~load(a, 0))
                elif op == _VERDICT_AND:
                    store(out, 0, load(a, 0) & load(b, 0))
                else:
                    call(operators[solo, op], out, a, b, length, window, work)
                if op == _RESTORE:
                    for t in range(length):
                        store(out, t, load(out, t) & load(exists, t))
