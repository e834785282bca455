"""Moves bits between the order of a table's rows and the engine's layout, and counts them."""

from typing import Any

from smtl.engine.kernels.compiling import kernel, routine
from smtl.engine.kernels.vectors import (
    BYTES,
    WORDS,
    add_counts,
    load,
    set_word,
    shift_down,
    spread,
    sum_words,
    word,
)

SEGMENT_WORDS = 5  # in a line of `Layout.segments`


@routine
def _take(flat: int, first: int, count: int) -> int:
    """Up to 64 bits, starting at bit `first`."""
    if count <= 0:
        return 0
    part = first & 63
    above = (word(flat, (first >> 6) + 1) << 1) << (63 - part)
    bits = shift_down(word(flat, first >> 6), part) | above
    return bits & shift_down(-1, max(0, 64 - count))


@routine
def _put(flat: int, first: int, count: int, bits: int) -> None:
    """Adds up to 64 bits, starting at bit `first`."""
    if count > 0:
        at, part = first >> 6, first & 63
        bits &= shift_down(-1, max(0, 64 - count))
        set_word(flat, at, word(flat, at) | bits << part)
        set_word(flat, at + 1, word(flat, at + 1) | shift_down(shift_down(bits, 1), 63 - part))


@routine
def _transpose(square: int) -> None:
    """Of 64 words: swaps ever smaller blocks across the diagonal."""
    size, mask = 32, 0xFFFFFFFF
    while size:
        for block in range(0, 64, 2 * size):
            for i in range(block, block + size):
                upper, lower = word(square, i), word(square, i + size)
                swap = (shift_down(upper, size) ^ lower) & mask
                set_word(square, i, upper ^ (swap << size))
                set_word(square, i + size, lower ^ swap)
        size >>= 1
        mask ^= mask << size


@kernel("void(i8, i8, i8[:, ::1], i8[::1], i8[::1], i8)")
def pack(out: int, flat: int, segments: Any, firsts: Any, lengths: Any, square: int) -> None:
    """`firsts` and `lengths` give each trace's rows, in the order of the segments."""
    trace = 0
    for s in range(len(segments)):
        row, length, solo, count = (
            out + segments[s, 0] * BYTES,
            segments[s, 1],
            segments[s, 2],
            segments[s, 3],
        )
        if solo:
            for i in range(WORDS * length):
                set_word(row, i, _take(flat, firsts[trace] + 64 * i, lengths[trace] - 64 * i))
        else:
            for lane in range(0, count, 64):
                for t in range(0, lengths[trace + lane], 64):
                    for i in range(64):
                        at = trace + min(lane + i, count - 1)
                        steps = lengths[at] - t if lane + i < count else 0
                        set_word(square, i, _take(flat, firsts[at] + t, steps))
                    _transpose(square)
                    for i in range(min(64, length - t)):
                        set_word(row, (t + i) * WORDS + (lane >> 6), word(square, i))
        trace += count


@kernel("void(i8, i8, i8[:, ::1], i8[::1], i8[::1], i8)")
def unpack(flat: int, packed: int, segments: Any, firsts: Any, lengths: Any, square: int) -> None:
    """The reverse of `pack`. `flat` starts empty."""
    trace = 0
    for s in range(len(segments)):
        row, length, count = packed + segments[s, 0] * BYTES, segments[s, 1], segments[s, 3]
        if segments[s, 2]:
            for t in range(0, lengths[trace], 64):
                _put(flat, firsts[trace] + t, lengths[trace] - t, word(row, t >> 6))
        else:
            for lane in range(0, count, 64):
                for t in range(0, lengths[trace + lane], 64):
                    for i in range(min(64, length - t)):
                        set_word(square, i, word(row, (t + i) * WORDS + (lane >> 6)))
                    _transpose(square)
                    for i in range(min(64, count - lane)):
                        at = trace + lane + i
                        _put(flat, firsts[at] + t, lengths[at] - t, word(square, i))
        trace += count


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
