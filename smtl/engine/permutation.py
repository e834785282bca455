"""The kernel of the permutation test: lines of verdicts against many masks of labels.

A vector holds one trace's label in 512 masks, and the counts are bit-sliced. So a line costs one
addition for each trace that satisfies it, or for each that does not if those are fewer.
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
    any_set,
    count_set,
    load,
    lowest_set,
    set_word,
    spread,
    store,
    word,
)
from smtl.engine.layout import Bits, address, vectors
from smtl.traces.columns import Indices, Mask

_BATCH, _LOW_PLANES = 16, 4  # so many traces are added at once, in so many registers


class Masks:
    """Many relabellings of the traces, laid out so that a line is counted under all at once."""

    def __init__(self, masks: Bits) -> None:
        members = np.bitwise_or.reduce(masks)  # the traces that are in any
        self._members = members[: np.flatnonzero(members).max(initial=0) + 1]
        total = int(np.bitwise_count(members.view(np.uint64)).sum())
        places = np.arange(max(_LOW_PLANES, total.bit_length()))
        blocks = -(-len(masks) // BITS)
        # A last vector of zeros pads the batches.
        self._labels = _blocks(blocks, 64 * len(self._members) + 1)
        self._lacking = _blocks(blocks, len(places))
        for b in range(blocks):
            block = np.zeros((BITS, len(self._members)), np.int64)
            block[: len(masks) - b * BITS] = masks[b * BITS : (b + 1) * BITS, : block.shape[1]]
            labels = np.unpackbits(block.view(np.uint8), axis=1, bitorder="little")
            self._labels[b, :-1] = _packed(labels.view(bool).T)
            self._lacking[b] = _packed((total - labels.sum(1, np.int64)) >> places[:, None] & 1)

    def exceeding(
        self, bits: Bits, lines: Indices, needs_of: Callable[[Indices], Indices]
    ) -> Iterator[Indices]:
        """Rows of place in `lines`, mask and bits shared, wherever those reach the line's need.

        They come in batches. Before each, `needs_of` gives the needs at the places still to do,
        all at least 1, so that the caller can raise them.
        """
        blocks, planes, _ = self._lacking.shape
        found = np.empty((16 * BITS * blocks, 3), np.int64)
        work = vectors(planes + 1 + (64 * len(self._members) + _BATCH) // WORDS)
        addresses, pending = address(bits) + lines * bits.strides[0], np.arange(len(lines))
        while len(pending):
            done, count = list_exceeding(
                found,
                addresses[pending],
                needs_of(pending),
                self._members,
                self._labels,
                self._lacking,
                address(work),
            )
            line, mask, shared = found[:count].T
            yield np.array([pending[line], mask, shared])
            pending = pending[done:]


def _blocks(count: int, length: int) -> Bits:
    return vectors(count * length, zeroed=True).reshape(count, length, WORDS)


def _packed(rows: Mask | Indices) -> Bits:
    return np.packbits(np.ascontiguousarray(rows), axis=1, bitorder="little").view(np.int64)


@routine
def _list_traces(line: int, flip: int, members: Any, listed: int) -> int:
    """Lists the members in `line`, or with `flip` those not in it, in whole batches."""
    count = 0
    for w in range(len(members)):
        bits = (word(line, w) ^ flip) & members[w]
        while bits:
            set_word(listed, count, 64 * w + lowest_set(bits))
            count += 1
            bits &= bits - 1
    while count % _BATCH:
        set_word(listed, count, 64 * len(members))
        count += 1
    return count


@routine
def _add_four(
    labels: int, listed: int, at: int, ones: Vector, twos: Vector
) -> tuple[Vector, Vector, Vector]:
    ones, first = add_bits(ones, load(labels, word(listed, at)), load(labels, word(listed, at + 1)))
    ones, second = add_bits(
        ones, load(labels, word(listed, at + 2)), load(labels, word(listed, at + 3))
    )
    twos, carry = add_bits(twos, first, second)
    return carry, twos, ones


@routine
def _add(labels: int, listed: int, count: int, counts: int, planes: int) -> None:
    """Harley and Seal's carry-save sum of the listed traces' labels."""
    ones, twos, fours, eights = load(counts, 0), load(counts, 1), load(counts, 2), load(counts, 3)
    for at in range(0, count, _BATCH):
        a, twos, ones = _add_four(labels, listed, at, ones, twos)
        b, twos, ones = _add_four(labels, listed, at + 4, ones, twos)
        fours, first = add_bits(fours, a, b)
        a, twos, ones = _add_four(labels, listed, at + 8, ones, twos)
        b, twos, ones = _add_four(labels, listed, at + 12, ones, twos)
        fours, second = add_bits(fours, a, b)
        eights, carry = add_bits(eights, first, second)
        carry_into(counts, _LOW_PLANES, planes, carry)
    store(counts, 0, ones)
    store(counts, 1, twos)
    store(counts, 2, fours)
    store(counts, 3, eights)


@routine
def _at_least(counts: int, planes: int, least: int) -> Vector:
    reached = spread(-1)
    for p in range(planes):
        plane, is_set = load(counts, p), spread(-(least >> p & 1))
        reached = (plane & reached) | ((plane | reached) & ~is_set)
    return reached


@kernel("UniTuple(i8, 2)(i8[:, ::1], i8[::1], i8[::1], i8[::1], i8[:, :, ::1], i8[:, :, ::1], i8)")
def list_exceeding(
    out: Any, lines: Any, needs: Any, members: Any, labels: Any, lacking: Any, counts: int
) -> tuple[int, int]:
    """Stops before `out` could fill, and returns the lines done and the entries made."""
    blocks, planes, _ = lacking.shape
    listed, found, total = counts + (planes + 1) * BYTES, 0, 0
    for w in range(len(members)):
        total += count_set(members[w])
    for i in range(len(lines)):
        if found + blocks * BITS > len(out):
            return i, found
        held = 0
        for w in range(len(members)):
            held += count_set(word(lines[i], w) & members[w])
        if held < needs[i]:
            continue
        # Flipped, it counts the members that the mask or the line lacks.
        flip = -1 if 2 * held > total else 0
        count = _list_traces(lines[i], flip, members, listed)
        for b in range(blocks):
            for p in range(planes):
                store(counts, p, load(np.int64(lacking.ctypes.data), b * planes + p) & spread(flip))
            _add(
                np.int64(labels.ctypes.data) + b * labels.strides[0], listed, count, counts, planes
            )
            least = total - needs[i] + 1 if flip else needs[i]
            reached = _at_least(counts, planes, least) ^ spread(flip)
            if not any_set(reached):
                continue
            store(counts, planes, reached)
            for w in range(WORDS):
                bits = word(counts, planes * WORDS + w)
                while bits:
                    place, value = lowest_set(bits), 0
                    for p in range(planes):
                        value |= (word(counts, p * WORDS + w) >> place & 1) << p
                    out[found, 0], out[found, 1] = i, b * BITS + 64 * w + place
                    out[found, 2] = total - value if flip else value
                    found += 1
                    bits &= bits - 1
    return len(lines), found
