"""Runs the steps of a plan over a grid of candidates and some trace sets."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from smtl.engine.kernels import across, machine, operators
from smtl.engine.kernels.vectors import BYTES, WORDS
from smtl.engine.layout import Bits, Layout, address, vectors
from smtl.engine.opcodes import Op
from smtl.engine.plan import Step
from smtl.engine.program import assemble, numbered
from smtl.engine.threads import for_each, thread_count
from smtl.engine.tiling import Shape, choose_tile, tile_cost
from smtl.feedback import Advance, progress
from smtl.traces.columns import Indices

CACHE_BYTES = 1 << 20
MOST_SCRATCH_BYTES = 1 << 27
MOST_TILE_CANDIDATES = 8192
CHUNK_BYTES = 1 << 21  # of output, where a tile is no larger
MOST_CHUNK_BYTES = 1 << 24
PIECE_CYCLES = 20e6  # the work between two chances to stop
SOLO_COST = 20  # a vector of one trace's steps, against a vector of 512 traces

# Some rows, and which of them each binding of an input's parameters takes, in the grid's order.
Inputs = tuple[list[Bits], Indices]
Piece = tuple[Indices, Indices, int, float]  # inputs, segments, the first one's place, cycles


@dataclass(frozen=True, eq=False)
class Chunk:
    """The results for some candidates. At the grid's edges a candidate may come twice."""

    candidates: Indices  # positions in the flattened grid
    bits: Bits  # a line of words for each distinct result: a vector for each segment of each set
    lines: list[Indices]  # for each root, the line of each candidate

    def distinct_lines(self, root: int) -> Indices:
        """A root's lines in the order of the grid, where neighbours are mostly alike."""
        owners = np.full(len(self.bits), -1)
        owners[self.lines[root]] = self.candidates
        used = np.flatnonzero(owners >= 0)
        return used[np.argsort(owners[used], kind="stable")]

    def merged(self) -> "Chunk":
        """The same results, with one line for all that are equal."""
        factors = np.random.default_rng(0).integers(1 << 62, size=self.bits.shape[1]) * 2 + 1
        hashes = (self.bits ^ (self.bits >> 32)) @ factors
        _, firsts, alike = np.unique(hashes, return_index=True, return_inverse=True)
        is_equal = (self.bits == self.bits[firsts[alike]]).all(axis=1)  # as hashes may collide
        owners = np.where(is_equal, firsts[alike], np.arange(len(alike)))
        kept, places = np.unique(owners, return_inverse=True)
        return Chunk(self.candidates, self.bits[kept], [places[lines] for lines in self.lines])


class Execution:
    """`rows` holds, for each set, the rows of each input."""

    def __init__(
        self,
        steps: Sequence[Step],
        roots: Sequence[Step],
        grid: Shape,
        layouts: Sequence[Layout],
        rows: Sequence[Mapping[Step, Inputs]],
    ) -> None:
        self.roots, self.grid, self.layouts = roots, grid, layouts
        self._rows = rows  # kept alive while kernels hold their addresses
        self.addresses = [{s: _addresses(s, r, grid) for s, r in own.items()} for own in rows]
        self.width = sum(len(layout.segments) for layout in layouts)
        # An odd length keeps the same step of neighbouring rows out of the same cache set.
        self.row_vectors = max(across.PLANES, *(layout.longest for layout in layouts)) | 1
        row_bytes = self.row_vectors * BYTES
        most_rows = max(CACHE_BYTES // row_bytes, min(64, MOST_SCRATCH_BYTES // row_bytes))
        most_candidates = min(
            MOST_TILE_CANDIDATES, MOST_CHUNK_BYTES // (self.width * BYTES * len(roots))
        )
        self.tile = choose_tile(steps, set(roots), grid, most_rows, most_candidates)
        self.tiles = tuple(-(-whole // part) for whole, part in zip(grid, self.tile, strict=True))
        self.program = assemble(steps, set(roots), self.tile)
        self.cost = tile_cost(steps, self.tile) + 1
        self.work_vectors = 1 + 3 * across.PLANES  # the machine's frame, and three numbers
        if any(step.op is Op.RATED_UNTIL for step in steps):
            longest = max(layout.longest_shared for layout in layouts)
            self.work_vectors += (longest + 1) * (longest * 10**6 + 1).bit_length()
        self._memory = threading.local()
        self.weights = [
            lay.segments[:, 1] * (1 + SOLO_COST * lay.segments[:, 2]) for lay in layouts
        ]
        self.tile_cycles = self.cost * sum(int(weight.sum()) for weight in self.weights)

    def run(self, consume: Callable[[Chunk], None] | None = None) -> None:
        """Hands each chunk to `consume`, in no fixed order and from several threads."""
        machine.run.ready()
        self._operators  # noqa: B018 (any compiling is announced from this thread)
        tiles, tile_cycles = prod(self.tiles), self.tile_cycles
        tile_bytes = max(1, self.program.output_rows) * self.width * BYTES
        per_chunk = max(1, min(CHUNK_BYTES // tile_bytes, int(PIECE_CYCLES / tile_cycles)))
        chunks = [
            range(first, min(first + per_chunk, tiles)) for first in range(0, tiles, per_chunk)
        ]
        # A thread takes a whole chunk if there are plenty and they are brief; else they share one.
        is_plenty = len(chunks) > 1 and len(chunks) >= 4 * thread_count()
        by_chunk = is_plenty and tile_cycles < 20 * PIECE_CYCLES

        def work(chunk: range) -> None:
            result = self._chunk(chunk, advance, parallel=not by_chunk)
            if consume:
                consume(result)

        if tiles * tile_cycles < PIECE_CYCLES:
            advance: Advance = lambda amount: None  # noqa: E731
            for_each(chunks, work, parallel=False)
        else:
            with progress("evaluating", tiles * tile_cycles) as advance:
                for_each(chunks, work, by_chunk)

    @cached_property
    def _operators(self) -> Indices:
        layouts = {solo for layout in self.layouts for solo in layout.segments[:, 2].tolist()}
        return operators.addresses(set(self.program.code[:, 0].tolist()), layouts)

    def _chunk(self, tiles: range, advance: Advance, parallel: bool) -> Chunk:
        program, count = self.program, len(tiles)
        places, windows, pieces = self._tables(tiles) if self.grid else self._only_tables
        bits = vectors(count * program.output_rows * self.width)
        line_bytes, output, blocks = self.width * BYTES, address(bits), address(program.blocks)

        def work(piece: Piece) -> None:
            inputs, segments, first, cycles = piece
            memory = (
                *self._scratch(),
                output + first * BYTES,
                line_bytes,
                program.output_rows * line_bytes,
            )
            machine.run(program.code, blocks, inputs, windows, segments, memory, self._operators)
            advance(cycles)

        for_each(pieces, work, parallel and count * self.tile_cycles > PIECE_CYCLES)
        return Chunk(*self._results(places, count, bits.reshape(-1, self.width * WORDS)))

    def _tables(self, tiles: range) -> tuple[list[Indices], Indices, list[Piece]]:
        """The places of these tiles in the grid, their windows, and the pieces of their work."""
        program, count, places = self.program, len(tiles), self._places(tiles)
        pieces, first = [], 0
        for layout, rows, weight in zip(self.layouts, self.addresses, self.weights, strict=True):
            inputs = _gather([rows[step] for step in program.inputs], places, count, ())
            for start, end, cycles in _pieces(weight, self.cost * count):
                pieces.append((inputs, layout.segments[start:end], first + start, cycles))
            first += len(layout.segments)
        return places, _gather([w.table for w in program.windows], places, count, (4,)), pieces

    @cached_property
    def _only_tables(self) -> tuple[list[Indices], Indices, list[Piece]]:
        return self._tables(range(1))

    def _places(self, tiles: range) -> list[Indices]:
        """Along each axis, the positions that each tile covers; the last repeats to fill a tile."""
        if not self.grid:
            return []
        corners = np.unravel_index(np.arange(tiles.start, tiles.stop), self.tiles)
        lone = (-1, *[1] * len(self.grid))
        return [
            np.minimum(corner.reshape(lone) * size + numbered(1 << axis, self.tile), whole - 1)
            for axis, (corner, size, whole) in enumerate(
                zip(corners, self.tile, self.grid, strict=True)
            )
        ]

    def _results(
        self, places: list[Indices], count: int, bits: Bits
    ) -> tuple[Indices, Bits, list[Indices]]:
        firsts = [
            (root, self.program.outputs[root])
            for root in self.roots
            if root in self.program.outputs
        ]
        if not places:
            return np.zeros(1, np.int64), bits, [np.array([first]) for _, first in firsts]
        candidates = sum(place * prod(self.grid[axis + 1 :]) for axis, place in enumerate(places))
        tile_lines = np.arange(count).reshape(-1, *[1] * len(places)) * self.program.output_rows
        lines = [
            np.broadcast_to(
                tile_lines + first + numbered(root.axes, self.tile), (count, *self.tile)
            ).ravel()
            for root, first in firsts
        ]
        return np.ravel(candidates), bits, lines

    def _scratch(self) -> tuple[int, int, int, int]:
        """This thread's working rows, their stride, its verdicts and its spare memory."""
        if not hasattr(self._memory, "words"):
            rows, verdicts = self.program.scratch_rows * self.row_vectors, self.program.verdict_rows
            self._memory.words = vectors(rows + verdicts + self.work_vectors)
            start = address(self._memory.words)
            stride = self.row_vectors * BYTES
            self._memory.places = (
                start,
                stride,
                start + rows * BYTES,
                start + (rows + verdicts) * BYTES,
            )
        return self._memory.places


def _addresses(step: Step, inputs: Inputs, grid: Shape) -> Any:
    rows, taken = inputs
    if not step.axes:
        return address(rows[0])
    shape = [size if step.axes >> axis & 1 else 1 for axis, size in enumerate(grid)]
    return np.array([address(row) for row in rows])[taken].reshape(shape)


def _gather(tables: list[Any], places: list[Indices], count: int, item: tuple[int, ...]) -> Indices:
    """For each tile, its part of every table, one after another."""
    if not places:
        return np.array(tables, np.int64).reshape(1, -1, *item)
    parts = [np.empty((count, 0, *item), np.int64)]
    for table in map(np.asarray, tables):
        sizes = table.shape[: table.ndim - len(item)]
        if prod(sizes) == 1:
            parts.append(np.broadcast_to(table.reshape(1, 1, *item), (count, 1, *item)))
        else:
            chosen = tuple(
                place if size > 1 else 0 for place, size in zip(places, sizes, strict=True)
            )
            parts.append(table[chosen].reshape(count, -1, *item))
    return np.ascontiguousarray(np.concatenate(parts, axis=1))


def _pieces(weights: Indices, cost: float) -> list[tuple[int, int, float]]:
    """Runs of segments, each of about `PIECE_CYCLES`."""
    done = np.cumsum(weights) * cost
    if done[-1] <= PIECE_CYCLES:
        return [(0, len(weights), done[-1])]
    ends = [*(np.flatnonzero(np.diff(done // PIECE_CYCLES)) + 1).tolist(), len(weights)]
    return [(a, b, weights[a:b].sum() * cost) for a, b in zip([0, *ends], ends, strict=False)]
