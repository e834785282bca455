"""The kernel of the permutation test: lines of verdicts against many masks of labels.

A vector holds one trace's label in 512 masks, and the counts are bit-sliced. Neighbouring
candidates mostly agree, so a line starts from the counts of the nearest of the last few lines, or
of the empty or the full one, and costs one addition for each trace on which the two differ.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from smtl.engine.kernels.across import add_bits, carry_into
from smtl.engine.kernels.compiling import kernel, routine
from smtl.engine.kernels.vectors import (
    BITS,
    BYTES,
    WORDS,
    Vector,
    add_counts,
    any_set,
    count_set,
    lesser,
    load,
    lowest_set,
    set_word,
    spread,
    store,
    sum_words,
    word,
)
from smtl.engine.layout import Bits, address, vectors
from smtl.traces.columns import Indices

_BATCH, _LOW_PLANES = 16, 4  # so many traces are added at once, in so many registers
_FIXED, _KEPT = 2, 10  # lines whose counts are kept: the empty and the full, then the last few
_FOUND_PER_MASK = 4  # entries in a batch: the fewer, the sooner the caller can raise the needs


class Masks:
    """Many relabellings of the traces, laid out so that a line is counted under all at once."""

    def __init__(self, masks: Bits) -> None:
        self._members = np.bitwise_or.reduce(masks)  # the traces that are in any
        traces, blocks = 64 * len(self._members), -(-len(masks) // BITS)
        planes = max(_LOW_PLANES, int(_bits_in(self._members)).bit_length())
        padded = np.pad(masks, ((0, blocks * BITS - len(masks)), (0, 0)))
        self._labels = _blocks(blocks, traces + 1)  # a last vector of zeros pads the batches
        self._sizes = _blocks(blocks, planes)
        for b, block in enumerate(np.split(padded, blocks)):
            self._labels[b, :-1] = _by_trace(block)
            sizes = (_bits_in(block) >> np.arange(planes)[:, None] & 1).astype(bool)
            self._sizes[b] = np.packbits(sizes, axis=1, bitorder="little").view(np.int64)

    def exceeding(
        self, bits: Bits, lines: Indices, needs_of: Callable[[Indices], Indices]
    ) -> Iterator[Indices]:
        """Rows of place in `lines`, mask and bits shared, wherever those reach the line's need.

        They come in batches. Before each, `needs_of` gives the needs at the places still to do,
        all at least 1, so that the caller can raise them. It is quickest with like lines together.
        """
        blocks, planes, _ = self._sizes.shape
        found = np.empty((_FOUND_PER_MASK * BITS * blocks, 3), np.int64)
        width = len(self._members) // WORDS
        kept, counts = _blocks(_KEPT + 1, width), _blocks(_KEPT, blocks * planes)
        kept[1], counts[1] = self._members.reshape(-1, WORDS), self._sizes.reshape(-1, WORDS)
        work = vectors(1 + (BITS * width + _BATCH) // WORDS)
        memory = tuple(map(address, (self._labels, kept, counts, work)))
        addresses, pending = address(bits) + lines * bits.strides[0], np.arange(len(lines))
        while len(pending):
            done, count = list_exceeding(
                found, addresses[pending], needs_of(pending), memory, (blocks, planes, width)
            )
            line, mask, shared = found[:count].T
            yield np.array([pending[line], mask, shared])
            pending = pending[done:]


def _blocks(count: int, length: int) -> Bits:
    return vectors(count * length, zeroed=True).reshape(count, length, WORDS)


def _bits_in(lines: Bits) -> Indices:
    return np.bitwise_count(lines.view(np.uint64)).sum(axis=-1, dtype=np.int64)


def _by_trace(block: Bits) -> Bits:
    """From a line for each of 512 masks, a vector for each trace."""
    labels = np.unpackbits(block.view(np.uint8), axis=1, bitorder="little").reshape(BYTES, 8, -1)
    packed = np.einsum("bit,i->bt", labels, 1 << np.arange(8, dtype=np.uint8))
    return np.ascontiguousarray(packed.T).view(np.int64)


@routine
def _distance(a: int, b: int, width: int) -> int:
    totals = spread(0)
    for v in range(width):
        totals = add_counts(totals, load(a, v) ^ load(b, v))
    return sum_words(totals)


@routine
def _list_traces(line: int, other: int, words: int, listed: int) -> None:
    """Lists the traces that are in `line` and not in `other`, padded to whole batches."""
    count = 0
    for w in range(words):
        bits, at = word(line, w) & ~word(other, w), count
        count += count_set(bits)
        while True:  # four at a time, as a wrong guess at the loop's end costs more than they do
            for i in range(4):
                set_word(listed, at + i, (64 * w + lowest_set(bits)) * BYTES)
                bits &= bits - 1
            at += 4
            if not bits:
                break
    for i in range(_BATCH):
        set_word(listed, count + i, 64 * words * BYTES)


@routine
def _add_four(
    labels: int, listed: int, at: int, ones: Vector, twos: Vector
) -> tuple[Vector, Vector, Vector]:
    a, b = load(labels + word(listed, at), 0), load(labels + word(listed, at + 1), 0)
    c, d = load(labels + word(listed, at + 2), 0), load(labels + word(listed, at + 3), 0)
    ones, first = add_bits(ones, a, b)
    ones, second = add_bits(ones, c, d)
    twos, carry = add_bits(twos, first, second)
    return carry, twos, ones


@routine
def _add(out: int, start: int, planes: int, labels: int, listed: int, count: int) -> None:
    """The complement of `start`, plus the listed traces' labels by Harley and Seal's sum.

    Done twice, it subtracts the first list and adds the second: ~(~x + a) + b = x - a + b.
    """
    ones, twos, fours, eights = ~load(start, 0), ~load(start, 1), ~load(start, 2), ~load(start, 3)
    for p in range(_LOW_PLANES, planes):
        store(out, p, ~load(start, p))
    for at in range(0, count, _BATCH):
        a, twos, ones = _add_four(labels, listed, at, ones, twos)
        b, twos, ones = _add_four(labels, listed, at + 4, ones, twos)
        fours, first = add_bits(fours, a, b)
        a, twos, ones = _add_four(labels, listed, at + 8, ones, twos)
        b, twos, ones = _add_four(labels, listed, at + 12, ones, twos)
        fours, second = add_bits(fours, a, b)
        eights, carry = add_bits(eights, first, second)
        carry_into(out, _LOW_PLANES, planes, carry)
    store(out, 0, ones)
    store(out, 1, twos)
    store(out, 2, fours)
    store(out, 3, eights)


@routine
def _at_least(counts: int, planes: int, least: int) -> Vector:
    reached = spread(-1)
    for p in range(planes):
        plane, is_set = load(counts, p), spread(-(least >> p & 1))
        reached = (plane & reached) | ((plane | reached) & ~is_set)
    return reached


@routine
def _report(out: int, found: int, reached: int, number: int, planes: int, first_mask: int) -> int:
    """Writes the masks in `reached` and their counts to `out`, and returns its next free row."""
    for w in range(WORDS):
        bits = word(reached, w)
        while bits:
            place, value = lowest_set(bits), 0
            for p in range(planes):
                value |= (word(number, p * WORDS + w) >> place & 1) << p
            set_word(out, 3 * found + 1, first_mask + 64 * w + place)
            set_word(out, 3 * found + 2, value)
            found += 1
            bits &= bits - 1
    return found


@kernel("UniTuple(i8, 2)(i8[:, ::1], i8[::1], i8[::1], UniTuple(i8, 4), UniTuple(i8, 3))")
def list_exceeding(out: Any, lines: Any, needs: Any, memory: Any, sizes: Any) -> tuple[int, int]:
    """Stops before `out` could fill, and returns the lines done and the entries made.

    `kept` has earlier lines, and room for the current one. `counts` has theirs, by block and plane.
    """
    (labels, kept, counts, work), (blocks, planes, width) = memory, sizes
    line_bytes, number_bytes, block_bytes = (
        width * BYTES,
        planes * BYTES,
        (BITS * width + 1) * BYTES,
    )
    members, line, listed = kept + line_bytes, kept + _KEPT * line_bytes, work + BYTES
    found, slot = 0, _FIXED
    rows: Any = np.int64(out.ctypes.data)  # an address, which is an int to numba
    for i in range(len(lines)):
        if found + blocks * BITS > len(out):
            return i, found
        for v in range(width):
            store(line, v, load(lines[i], v) & load(members, v))
        held = _distance(line, kept, width)
        if held < needs[i]:
            continue
        nearest, least = 0, held
        for other in range(1, _KEPT):
            distance = _distance(line, kept + other * line_bytes, width)
            nearest, least = other if distance < least else nearest, lesser(distance, least)
        near = kept + nearest * line_bytes
        gained = (least + held - _distance(near, kept, width)) // 2
        start, own = counts + nearest * blocks * number_bytes, counts + slot * blocks * number_bytes
        for a, b, count in ((near, line, least - gained), (line, near, gained)):
            if count:
                _list_traces(a, b, WORDS * width, listed)
            for block in range(blocks):
                at = block * number_bytes
                _add(own + at, start + at, planes, labels + block * block_bytes, listed, count)
            start = own
        for v in range(width):
            store(kept, slot * width + v, load(line, v))
        slot = slot + 1 if slot + 1 < _KEPT else _FIXED
        for block in range(blocks):
            number, first = own + block * number_bytes, found
            store(work, 0, _at_least(number, planes, needs[i]))
            if any_set(load(work, 0)):
                found = _report(rows, found, work, number, planes, block * BITS)
                for row in range(first, found):
                    out[row, 0] = i
    return len(lines), found
