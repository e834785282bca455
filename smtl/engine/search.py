"""Evaluates formulas on trace sets, for every candidate of a grid."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from smtl.engine.execution import Chunk, Execution
from smtl.engine.grid import NO_PARAMETERS, Grid, Listed
from smtl.engine.inputs import Sources
from smtl.engine.kernels.packing import count_masked
from smtl.engine.kernels.vectors import BITS, BYTES, WORDS
from smtl.engine.layout import Bits, address, vectors
from smtl.engine.lowering import Lowering, at_first_step
from smtl.engine.plan import Planner, Step, in_order, rows_of
from smtl.engine.store import store_of
from smtl.engine.thresholds import Digit
from smtl.semantics.depth import make_room_for
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask
from smtl.traces.streaming import workers
from smtl.traces.streaming.streamed import Streamed
from smtl.traces.traces import Traces

T = TypeVar("T")

MOST_INPUT_BYTES = 1 << 29
FEWEST_INPUT_ROWS = 1024  # a grid is not cut below these, which ordinary domains stay within


class Search:
    """The formulas must have been checked by `schema`, which defaults to that of the sets.

    Results list the traces of all the sets one after another, and the candidates in the order of
    the flattened grid.
    """

    def __init__(
        self,
        formulas: Sequence[n.Expr],
        sets: Sequence[Traces],
        grid: Grid = NO_PARAMETERS,
        schema: Schema | None = None,
        per_step: bool = False,
    ) -> None:
        self.per_step = per_step
        self.planes = max(int(t.lengths.max()) for t in sets).bit_length() if per_step else 1
        self.sets, self.grid, self.schema = sets, grid, schema or Schema(*sets)
        self.layouts = [store_of(traces).layout for traces in sets]
        self.formulas = formulas
        self._is_streamed = any(traces.is_streamed for traces in sets)
        self._plan = Planner(grid)

    @cached_property
    def _roots(self) -> list[Step]:
        plan = self._plan
        where = Lowering(plan).where
        if self.per_step:
            signals = map(where, self.formulas)
            return [plan.plane(signal, bit) for signal in signals for bit in range(self.planes)]
        formulas = (at_first_step(f, self.grid) if self.grid.domains else f for f in self.formulas)
        return [plan.verdict(where(formula)) for formula in formulas]

    @cached_property
    def _steps(self) -> list[Step]:
        return in_order([self._plan.exists, *self._roots])

    @cached_property
    def width(self) -> int:
        """The vectors in a line of verdicts."""
        return sum(len(layout.segments) for layout in self.layouts)

    @cached_property
    def slots(self) -> Indices:
        """The place of each trace's bit in a line of verdicts. The other bits mean nothing."""
        if len(self.layouts) == 1:
            return self.layouts[0].slots
        starts = np.cumsum([0] + [BITS * len(layout.segments) for layout in self.layouts])
        return np.concatenate(
            [lay.slots + at for lay, at in zip(self.layouts, starts, strict=False)]
        )

    def pack(self, members: Mask) -> Bits:
        """Lines of a bit for each trace, laid out like verdicts. Later sets may be left off."""
        slots = self.slots[: members.shape[1]]
        width = int(slots.max()) // BITS + 1
        owners = np.full(width * BITS, len(slots))
        owners[slots] = np.arange(len(slots))
        spread = np.pad(members, ((0, 0), (0, 1))).take(owners, axis=1)
        lines = vectors(len(members) * width).reshape(len(members), -1)
        lines[:] = np.packbits(spread, axis=1, bitorder="little").view(np.int64)
        return lines

    def unpack(self, lines: Bits) -> Mask:
        return _unpacked(lines, self.slots)

    def scan(self, consume: Callable[[Chunk], None]) -> None:
        """Hands the results to `consume` a chunk at a time, from several threads.

        Each formula has `planes` entries in a chunk's `lines`: the bits of a number for each trace,
        lowest first. That number is its verdict, or with `per_step` the steps at which it holds.
        """
        if (axis := self._axis_to_halve()) is not None:
            self._scan_halves(axis, consume)
        elif self._sources.has_sweeps:  # neighbouring thresholds mostly give the same verdicts
            self.execution().run(lambda chunk: consume(chunk.merged()))
        else:
            self.execution().run(consume)

    def verdicts(self) -> Mask:
        """By formula, candidate and trace."""
        if self._is_streamed:
            found = dict(self._by_part(Search.verdicts))
            return np.concatenate([found[i] for i in sorted(found)], axis=-1)
        result = np.empty((len(self._roots), self.grid.size, len(self.slots)), bool)

        def consume(chunk: Chunk) -> None:
            for verdicts, lines in zip(result, chunk.lines, strict=True):
                verdicts[chunk.candidates] = self.unpack(chunk.bits[lines])

        self.scan(consume)
        return result

    def tallies(self) -> Indices:
        """Each trace's number, by formula, candidate and trace."""
        bits = self.verdicts().reshape(len(self.formulas), self.planes, self.grid.size, -1)
        tallies = np.zeros(bits[:, 0].shape, np.min_scalar_type((1 << self.planes) - 1))
        for plane in reversed(range(self.planes)):
            tallies += tallies + bits[:, plane]
        return tallies.astype(np.int64)

    def counts(self, groups: Mask, also: Callable[[Chunk], None] | None = None) -> Indices:
        """The numbers summed over each group of traces: by formula, group and candidate.

        `also` sees each chunk, as in `scan`.
        """
        result = np.zeros((len(self.formulas), len(groups), self.grid.size), np.int64)
        if self._is_streamed and not also:
            for _, part in self._by_part(Search.counts, groups):
                result += part
            return result
        masks = self.pack(groups)
        count_masked.ready()

        def consume(chunk: Chunk) -> None:
            shared = count_shared(masks, chunk.bits)
            for formula, totals in enumerate(result):
                for total, found in zip(
                    totals, weighed(shared, self.lines_of(chunk, formula)), strict=True
                ):
                    total[chunk.candidates] = found
            if also:
                also(chunk)

        self.scan(consume)
        return result

    def lines_of(self, chunk: Chunk, formula: int) -> list[Indices]:
        return chunk.lines[formula * self.planes : (formula + 1) * self.planes]

    def execution(self) -> Execution:
        rows = [self._sources.rows(self._steps, traces) for traces in self.sets]
        return Execution(self._steps, self._roots, self.grid.shape, self.layouts, rows)

    @cached_property
    def _sources(self) -> Sources:
        return Sources.of(self._steps, self.grid, self.schema)

    def _axis_to_halve(self) -> int | None:
        """The longest of the largest input, if its rows would take too much memory at once.

        An operator on the clock, for one, needs a row for each binding of all that lies under it.
        """
        if isinstance(self.grid, Listed) or "_sources" in vars(self):
            return None  # a part of a streamed set is small, and comes with its sources
        whole = (s for s in self._steps if s.source and not isinstance(s.source[0], Digit))
        shape = self.grid.shape
        axes = max((step.axes for step in whole), key=lambda axes: rows_of(axes, shape))
        row_bytes = BYTES * sum(layout.size for layout in self.layouts)
        if rows_of(axes, shape) <= max(MOST_INPUT_BYTES // row_bytes, FEWEST_INPUT_ROWS):
            return None
        return max((a for a in range(len(shape)) if axes >> a & 1), key=shape.__getitem__)

    def _scan_halves(self, axis: int, consume: Callable[[Chunk], None]) -> None:
        name, values = list(self.grid.domains.items())[axis]

        def pass_on(start: int, shape: tuple[int, ...], chunk: Chunk) -> None:
            places = list(np.unravel_index(chunk.candidates, shape))
            places[axis] = places[axis] + start
            consume(replace(chunk, candidates=np.ravel_multi_index(places, self.grid.shape)))

        for start, end in ((0, len(values) // 2), (len(values) // 2, len(values))):
            grid = Grid({**self.grid.domains, name: values[start:end]})
            half = Search(self.formulas, self.sets, grid, self.schema, self.per_step)
            half.scan(partial(pass_on, start, grid.shape))

    def _by_part(self, method: Callable[..., T], *per_trace: Mask) -> Iterator[tuple[int, T]]:
        """`method` of the same search on each part of each set, with the part's place in order."""
        planes = self.planes * self.per_step
        task = partial(_on_part, method, self.formulas, self._sources, planes)
        place = start = 0
        for traces in self.sets:
            own = [array[:, start : start + len(traces)] for array in per_trace]
            tasks = traces.tasks(task, *own) if isinstance(traces, Streamed) else []
            for i, result in (
                workers.results(tasks, "searching") if tasks else [(0, task(traces, *own))]
            ):
                yield place + i, result
            place, start = place + max(len(tasks), 1), start + len(traces)


def _on_part(
    method: Callable[..., T],
    formulas: Sequence[n.Expr],
    sources: Sources,
    planes: int,
    traces: Traces,
    *arguments: Mask,
) -> T:
    for formula in formulas:
        make_room_for(formula)  # this may be another process
    search = Search(formulas, [traces], sources.grid, per_step=planes > 0)
    search.planes, search._sources = planes or 1, sources
    return method(search, *arguments)


def _unpacked(lines: Bits, slots: Indices | slice) -> Mask:
    bits = np.unpackbits(lines.view(np.uint8), axis=-1, bitorder="little").view(bool)
    return bits[..., slots] if isinstance(slots, slice) else bits.take(slots, axis=-1)


def count_shared(masks: Bits, lines: Bits) -> Indices:
    """By mask and line, the bits that they share. The masks may be the shorter."""
    counts = np.empty((len(masks), len(lines)), np.int64)
    count_masked(
        counts, address(lines), lines.shape[1] // WORDS, address(masks), masks.shape[1] // WORDS
    )
    return counts


def weighed(shared: Indices, planes: list[Indices]) -> Indices:
    """From counts by mask and line, the numbers that these lines spell: by mask and candidate."""
    total = shared.take(planes[0], axis=1)
    for bit, lines in enumerate(planes[1:], 1):
        total += shared.take(lines, axis=1) << bit
    return total


def holds(traces: Traces, formula: n.Expr) -> Mask:
    """For each trace, whether it satisfies a checked formula."""
    return Search([formula], [traces]).verdicts()[0, 0]


def prepared(traces: Traces, formula: n.Expr) -> Callable[[], Mask]:
    """`holds`, planned now and evaluated at each call. It keeps no hold on `traces`."""
    search = Search([formula], [traces])
    execution, slots = search.execution(), search.slots
    places = slice(len(slots)) if (slots == np.arange(len(slots))).all() else slots

    def run() -> Mask:
        chunks: list[Chunk] = []
        execution.run(chunks.append)
        return _unpacked(chunks[0].bits[0], places)

    return run
