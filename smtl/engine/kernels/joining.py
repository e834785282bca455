"""Whether two rows meet at some step of the first window, for many pairs of rows at once."""

from smtl.engine.kernels import across
from smtl.engine.kernels.compiling import routine
from smtl.engine.kernels.machine import locate
from smtl.engine.kernels.vectors import (
    BYTES,
    Vector,
    any_set,
    greater,
    lesser,
    load,
    set_word,
    spread,
    store,
    word,
)

_STEPS_AT_ONCE = 64  # so that four rows stay in the first cache while the others pass by


@routine
def join(frame: int, block: int, solo: int, start: int, end: int, work: int) -> None:
    """Every left row against every right one, over these vectors.

    `block` holds the numbers of left and right rows, the rows, and the outputs.
    """
    left_count, right_count = word(block, 0), word(block, 1)
    lefts = block + 16
    rights = lefts + 8 * left_count
    outs = rights + 8 * right_count
    for first in range(start, greater(end, start + 1), _STEPS_AT_ONCE):
        offset, steps = first * BYTES, greater(0, lesser(_STEPS_AT_ONCE, end - first))
        earlier = spread(-1 if first > start else 0)
        for j in range(0, right_count, 4):
            right_end = _gather_four(frame, rights, j, right_count, offset, steps, work + 32)
            for i in range(0, left_count if right_end or first == start else 0, 4):
                both_end = _gather_four(frame, lefts, i, left_count, offset, right_end, work)
                _meet_sixteen(work, both_end, work + BYTES)
                for x in range(lesser(4, left_count - i)):
                    for y in range(lesser(4, right_count - j)):
                        out = locate(frame, word(outs, (i + x) * right_count + j + y))
                        met = load(work, 1 + 4 * x + y) | (load(out, 0) & earlier)
                        store(out, 0, spread(any_set(met)) if solo else met)


@routine
def _meet_sixteen(rows: int, end: int, out: int) -> None:
    """Four rows against four, so that each vector loaded is used four times."""
    a0, a1, a2, a3 = word(rows, 0), word(rows, 1), word(rows, 2), word(rows, 3)
    b0, b1, b2, b3 = word(rows, 4), word(rows, 5), word(rows, 6), word(rows, 7)
    m00 = m01 = m02 = m03 = m10 = m11 = m12 = m13 = spread(0)
    m20 = m21 = m22 = m23 = m30 = m31 = m32 = m33 = spread(0)
    for t in range(end):
        y0, y1, y2, y3 = load(b0, t), load(b1, t), load(b2, t), load(b3, t)
        x = load(a0, t)
        m00, m01, m02, m03 = m00 | x & y0, m01 | x & y1, m02 | x & y2, m03 | x & y3
        x = load(a1, t)
        m10, m11, m12, m13 = m10 | x & y0, m11 | x & y1, m12 | x & y2, m13 | x & y3
        x = load(a2, t)
        m20, m21, m22, m23 = m20 | x & y0, m21 | x & y1, m22 | x & y2, m23 | x & y3
        x = load(a3, t)
        m30, m31, m32, m33 = m30 | x & y0, m31 | x & y1, m32 | x & y2, m33 | x & y3
    _store_four(out, m00, m01, m02, m03)
    _store_four(out + 4 * BYTES, m10, m11, m12, m13)
    _store_four(out + 8 * BYTES, m20, m21, m22, m23)
    _store_four(out + 12 * BYTES, m30, m31, m32, m33)


@routine
def _store_four(out: int, a: Vector, b: Vector, c: Vector, d: Vector) -> None:
    store(out, 0, a)
    store(out, 1, b)
    store(out, 2, c)
    store(out, 3, d)


@routine
def _gather_four(
    frame: int, operands: int, first: int, count: int, offset: int, end: int, out: int
) -> int:
    """Puts four rows' addresses at `out`, and returns where, before `end`, all have ceased."""
    longest = 0
    for x in range(4):  # at the edges the last row stands in for those that are short
        row = locate(frame, word(operands, lesser(first + x, count - 1))) + offset
        set_word(out, x, row)
        longest += across.extent(row + longest * BYTES, end - longest)
    return longest
