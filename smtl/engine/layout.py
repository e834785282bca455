"""Where each step of each trace lies in a row of bits.

A row is a run of segments. Most hold up to 512 traces of similar length, a vector to a step. A
long trace with few peers would waste most of each vector, so it gets a segment to itself, 512
steps to a vector. A verdict takes one vector for each segment.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from smtl.engine.kernels import packing
from smtl.engine.kernels.vectors import BITS, BYTES, WORDS
from smtl.traces.columns import Indices, Mask

Bits = NDArray[np.int64]

LONGEST_SHARED = 16_384  # a longer segment's rows would not stay in cache
SHORTEST_SOLO = 512
FEWEST_SHARING = 32  # full-length traces that make a shared segment worth its padding


def address(array: NDArray[np.generic]) -> int:
    """Where an array's data starts, which is how kernels are given a row."""
    return array.__array_interface__["data"][0]


def vectors(count: int, zeroed: bool = False) -> Bits:
    """The words of `count` vectors, none of which straddles a cache line."""
    memory = (np.zeros if zeroed else np.empty)((count + 1) * WORDS, np.int64)
    skip = -address(memory) % BYTES // 8
    return memory[skip : skip + count * WORDS]


@dataclass(frozen=True, eq=False)
class Layout:
    """The segments of a row: each holds traces of like length side by side, or one alone."""

    # A line each: first vector, vectors, whether it is solo, traces, and vectors with no padding.
    segments: Indices
    order: Indices  # the traces, as the segments hold them
    firsts: Indices  # in that order, each trace's first row in the table
    lengths: Indices

    @cached_property
    def size(self) -> int:
        return int(self.segments[:, 1].sum())

    @cached_property
    def longest(self) -> int:
        """In vectors."""
        return int(self.segments[:, 1].max())

    @cached_property
    def longest_shared(self) -> int:
        return int(self.segments[self.segments[:, 2] == 0, 1].max(initial=0))

    @cached_property
    def slots(self) -> Indices:
        """The place of each trace's bit in a verdict."""
        counts = self.segments[:, 3]
        starts = BITS * np.arange(len(counts)) - (np.cumsum(counts) - counts)
        slots = np.empty_like(self.order)
        slots[self.order] = np.arange(len(self.order)) + np.repeat(starts, counts)
        return slots

    def pack(self, steps: Mask) -> Bits:
        """A bit for each row of the table, as a row of bits."""
        flat = np.zeros(len(steps) // 8 + 24, np.uint8)
        flat[: -(-len(steps) // 8)] = np.packbits(steps, bitorder="little")
        self._repack(row := vectors(self.size, zeroed=True), flat, is_packing=True)
        return row

    def unpack(self, row: Bits) -> Mask:
        """A row of bits, as a bit for each row of the table."""
        steps = int(self.lengths.sum())
        self._repack(row, flat := np.zeros(steps // 8 + 24, np.uint8), is_packing=False)
        return np.unpackbits(flat, count=steps, bitorder="little").view(bool)

    def _repack(self, row: Bits, flat: NDArray[np.uint8], is_packing: bool) -> None:
        room, traces = vectors(64).reshape(64, WORDS), (self.segments, self.firsts, self.lengths)
        packing.repack(address(row), address(flat), *traces, room, int(is_packing))


def lay_out(offsets: Indices) -> Layout:
    """Deals the traces into segments, the longest first."""
    order = np.argsort(offsets[:-1] - offsets[1:], kind="stable")
    lengths = np.diff(offsets)[order]
    before = np.concatenate([[0], np.cumsum(lengths)])
    segments, trace, start = [], 0, 0
    while trace < len(order):
        longest, count = int(lengths[trace]), min(BITS, len(order) - trace)
        sparse = before[trace + count] - before[trace] < FEWEST_SHARING * longest
        solo = longest > LONGEST_SHARED or (longest >= SHORTEST_SOLO and sparse)
        size, count = (-(-longest // BITS), 1) if solo else (longest, count)
        full = longest // BITS if solo else int(lengths[trace + count - 1]) * (count == BITS)
        segments.append((start, size, solo, count, full))
        trace, start = trace + count, start + size
    return Layout(np.array(segments, np.int64), order, offsets[:-1][order], lengths)
