"""Moves bits between the order of a table's rows and the engine's layout, and counts them."""

from typing import Any

import numpy as np

from smtl.engine.kernels.compiling import kernel, routine
from smtl.engine.kernels.vectors import (
    BYTES,
    add_counts,
    greater,
    lesser,
    load,
    set_word,
    shift_down,
    shift_each_down,
    shift_each_up,
    spread,
    store,
    sum_words,
    word,
)

SEGMENT_WORDS = 5  # in a line of `Layout.segments`


@routine
def _transpose(square: int, side: int) -> None:
    """Of 64 vectors, in each of their words: swaps ever smaller blocks across the diagonal."""
    size, mask = side >> 1, 0xFFFFFFFF
    while size:
        i = 0
        while i < side:
            upper, lower = load(square, i), load(square, i + size)
            swap = (shift_each_down(upper, size) ^ lower) & spread(mask)
            store(square, i, upper ^ shift_each_up(swap, size))
            store(square, i + size, lower ^ swap)
            i = (i + size + 1) & ~size
        size >>= 1
        mask ^= mask << size


@routine
def _move(flat: int, first: int, count: int, place: int, is_packing: int) -> None:
    """Takes up to 64 bits, starting at bit `first`, to the word at `place`, or adds them back."""
    at, part = flat + 8 * (first >> 6), first & 63
    low, high, mask = word(at, 0), word(at, 1), shift_down(-1, greater(64 - count, 0))
    if is_packing:
        set_word(place, 0, (shift_down(low, part) | (high << 1) << (63 - part)) & mask)
    else:
        bits = word(place, 0) & mask
        set_word(at, 0, low | bits << part)
        set_word(at, 1, high | shift_down(shift_down(bits, 1), 63 - part))


@kernel("void(i8, i8, i8[:, ::1], i8[::1], i8[::1], i8[:, ::1], i8)")
def repack(
    packed: int, flat: int, segments: Any, firsts: Any, lengths: Any, room: Any, is_packing: int
) -> None:
    """Fills an empty row from the bits of `flat`, or with no `is_packing` the other way round.

    `firsts` and `lengths` give each trace's rows, in the order of the segments, so the longest
    comes first. `room` is 64 vectors.
    """
    square: Any = np.int64(room.ctypes.data)  # an address, which is an int to numba
    side, trace = len(room), 0  # as a constant it would be unrolled, which is slow to compile
    for s in range(len(segments)):
        row, solo, end = packed + segments[s, 0] * BYTES, segments[s, 2], trace + segments[s, 3]
        longest, t = lengths[trace], 0
        while t < longest:
            steps = 0 if solo else lesser(longest - t, 64)
            if steps:
                for i in range(side):
                    store(square, i, spread(0) if is_packing or i >= steps else load(row, t + i))
                if not is_packing:
                    _transpose(square, side)
            at = trace
            while at < end and lengths[at] > t:
                lane = at - trace
                place = row + (t >> 3) if solo else square + (lane & 63) * BYTES + (lane >> 6) * 8
                _move(flat, firsts[at] + t, lengths[at] - t, place, is_packing)
                at += 1
            if steps and is_packing:
                _transpose(square, side)
                for i in range(steps):
                    store(row, t + i, load(square, i))
            t += 64
        trace = end


@kernel("void(i8[:, ::1], i8, i8, i8, i8)")
def count_masked(out: Any, rows: int, stride: int, masks: int, vectors: int) -> None:
    """`out[m, r]` is the number of bits that mask m and row r share."""
    for r in range(out.shape[1]):
        for m in range(out.shape[0]):
            totals = spread(0)
            for v in range(vectors):
                totals = add_counts(
                    totals, load(rows, r * stride + v) & load(masks, m * vectors + v)
                )
            out[m, r] = sum_words(totals)
