"""The memory of one round of search, and the way from its tables back to formulas."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from smtl.analysis.search.enumeration.moves import (
    DRAFT_SLOTS,
    LARGEST,
    NONE,
    PLAIN,
    Batch,
    Ladder,
    Sketch,
)
from smtl.analysis.search.enumeration.sample import PackedSides
from smtl.analysis.search.enumeration.terms import CodedTerm, apply, leaf
from smtl.engine.kernels import enumeration as k
from smtl.engine.kernels import operators
from smtl.engine.kernels.across import PLANES
from smtl.engine.kernels.vectors import BYTES, WORDS
from smtl.engine.layout import Bits, Layout, address, vectors
from smtl.engine.term_codes import AND, NOT, SAME, UNBOUNDED
from smtl.engine.threads import for_each, thread_count
from smtl.traces.columns import Indices
from smtl.traces.traces import offsets_of

BANK_BYTES = 1 << 28
POOL_BYTES = 1 << 26
PIECE_VECTORS = 1 << 20  # times a few passes each: the work between two chances to stop
ROUND_OF_PIECES, SHARES = 8, 4  # for each thread: the pieces between two pauses, and their parts
JOIN_COST = 32  # in vectors, of scoring one pair of entries
SOLO_COST = 20  # a vector of one trace's steps, against a vector of 512 traces

Portion = tuple[int, int, int]  # the first candidate, how many, and the address of their marks or 0
Work = Callable[[k.Rows, k.Pool, Portion], int]  # gives how many it tried


class Arena:
    """Rows: a draft's, then the leaves', then the bank's. Untouched pages take no memory."""

    def __init__(self, sample: PackedSides) -> None:
        layout, halves = sample.layout, 1 + sample.has_missing
        stride = layout.size * halves | 1  # odd, to spread rows over the cache's sets
        self.leaves, self.bank_start = len(sample.leaves), DRAFT_SLOTS + len(sample.leaves)
        self.capacity = max(BANK_BYTES // (BYTES * max(stride, 4)), 2 * len(sample.leaves))
        self.table = vectors(stride * (self.bank_start + self.capacity)).reshape(-1, WORDS * stride)
        for row, pair in zip(self.table[DRAFT_SLOTS:], sample.rows, strict=False):
            row[: WORDS * layout.size * halves] = np.concatenate(pair[:halves])
        self._operators, self._spare = operators_for(layout), self.new_spare()
        self.rows = k.Rows(
            address(layout.segments),
            len(layout.segments),
            layout.size,
            layout.size * BYTES * sample.has_missing,
            stride * BYTES,
            address(sample.exists),
            address(self._spare),
            address(self._operators),
            address(self.table),
        )
        weight = halves * layout.segments[:, 1] @ (1 + SOLO_COST * layout.segments[:, 2])
        self.piece = max(1, PIECE_VECTORS // (int(weight) + 32))  # in candidates

    def new_spare(self) -> Bits:
        """One thread's working memory."""
        return vectors(k.SPARE_ROWS * self.table.shape[1] // WORDS + 1 + 3 * PLANES)


def operators_for(layout: Layout) -> Indices:
    """The addresses of the engine's operators, compiled for the kinds of segment that it has."""
    return operators.addresses(k.OPERATORS, set(layout.segments[:, 2].tolist()))


class RoundMemory:
    """`room` is how many formulas to keep, and `places` how many of each size to rank.

    `pause` is called between pieces of work, and may raise to end the round.
    """

    def __init__(
        self,
        sample: PackedSides,
        arena: Arena,
        ladder: Ladder,
        room: int,
        places: int,
        pause: Callable[[], None],
    ) -> None:
        self.sample, self.arena, self.ladder, self.pause = sample, arena, ladder, pause
        self.slots = np.empty(
            (arena.bank_start + min(room, arena.capacity), k.PARENT + 1), np.int64
        )
        self.slots[DRAFT_SLOTS : arena.bank_start, k.SIZE] = 1
        self._banked = _hash_table(len(self.slots))
        width = len(sample.layout.segments)
        capacity = min(
            room + 64 * LARGEST * places // 8, max(4096, POOL_BYTES // (BYTES * (width + 2)))
        )
        self.entries = np.empty((capacity, k.ENTRY_WORDS), np.int64)
        self._verdicts, self._seen = vectors(capacity * width), _hash_table(capacity)
        self.leaders = np.empty((LARGEST + 2, places, 2), np.int64)
        self.leaders[:] = sample.blind_misfit, -1
        self.counters = np.zeros(k.COUNTERS, np.int64)
        self.counters[k.SLOTS] = arena.bank_start
        self._pool = k.Pool(
            address(self.entries),
            address(self._verdicts),
            capacity,
            address(self.counters),
            address(self._seen),
            len(self._seen) - 1,
            address(self.leaders),
            places,
            address(sample.labels),
            width,
            len(sample.sides[0]),
            len(sample.sides[1]),
            address(sample.log_factorials),
        )
        self._drafts: list[Sketch] = []
        self._threads = thread_count()
        self._terms: dict[int, CodedTerm] = {}

    @property
    def banked(self) -> int:
        """The slot after the bank's last."""
        return int(self.counters[k.SLOTS])

    def new_draft(self) -> Sketch:
        return Sketch(DRAFT_SLOTS, list(self.ladder.windows))

    def run(self, batches: Iterable[Batch], largest: int, draft: Sketch | None = None) -> None:
        """Tries the candidates of at most this size. `batches` may still be filling `draft`."""
        self._try(batches, largest, draft or self.new_draft(), self.pause)

    def offer(self, term: CodedTerm) -> None:
        """Tries one formula, with no pause."""
        if term.size <= LARGEST:
            draft = self.new_draft()
            root = draft.add(term)
            self._try([(root, SAME, root, root + 1, *NONE, *PLAIN)], LARGEST, draft, lambda: None)

    def _try(
        self, batches: Iterable[Batch], largest: int, draft: Sketch, pause: Callable[[], None]
    ) -> None:
        table = np.array(list(batches), np.int64)
        windows, entries = np.array(draft.windows, np.int64), self.counters[k.ENTRIES]
        starts = offsets_of((table[:, 3::2] - table[:, 2::2]).prod(axis=1))
        if draft.lines:
            self.slots[: len(draft.lines)] = draft.lines
        self._drafts.append(draft)

        def work(rows: k.Rows, pool: k.Pool, run: Portion, fresh: int = 0) -> int:
            batch = int(starts.searchsorted(run[0], "right")) - 1
            task = batch, run[0] - starts[batch], *run[1:], fresh, len(self._drafts) - 1, largest
            tables = table, windows, self.slots, self._banked
            return int(k.try_batches(*tables, (*rows,), (*pool,), task))

        work(self.arena.rows, self._pool, (0, 0, 0), len(draft.lines))
        are_edits = bool(table[:, 0].min() >= 0)  # the bank wants too many of its candidates
        self._in_pieces(work, int(starts[-1]), self.arena.piece, pause, are_edits)
        if self.counters[k.ENTRIES] == entries and len(self._drafts) > 1:
            self._drafts.pop()  # nothing refers to it

    def join(self, entry: int, largest: int) -> None:
        """Tries the entry with every other, by each connective."""

        def work(rows: k.Rows, pool: k.Pool, run: Portion) -> int:
            return int(k.try_joins(self.entries, (*pool,), (*run, entry, largest, UNBOUNDED)))

        piece = max(1, PIECE_VECTORS // (self._pool.width + JOIN_COST))
        self._in_pieces(work, int(self.counters[k.ENTRIES]), piece, self.pause, True)

    def _in_pieces(
        self, work: Work, total: int, piece: int, pause: Callable[[], None], may_share: bool
    ) -> None:
        """All threads screen a long run of candidates, and one then enters the few that are wanted.

        What the pool does not want now it will not want later, so the result is one thread's.
        """
        is_shared = may_share and self._threads > 1 and total > piece
        stride = ROUND_OF_PIECES * piece * self._threads if is_shared else piece
        for start in range(0, total, stride):
            span = min(stride, total - start)
            if is_shared:
                marks, tried = self._screened(work, start, span)
                work(self.arena.rows, self._pool, (start, span, address(marks)))
            else:
                tried = work(self.arena.rows, self._pool, (start, span, 0))
            self.counters[k.TRIED] += tried
            pause()

    def _screened(self, work: Work, start: int, span: int) -> tuple[Indices, int]:
        """A mark for each candidate that the pool wants, and how many were tried."""
        marks, tried = np.zeros(span, np.int64), list[int]()
        share = -(-span // (SHARES * self._threads))

        def screen(first: int) -> None:
            own = marks[first : first + share]
            spare, line = self.arena.new_spare(), vectors(self._pool.width)
            rows = self.arena.rows._replace(spare=address(spare))
            pool = self._pool._replace(scratch=address(line))
            tried.append(work(rows, pool, (start + first, len(own), address(own))))

        for_each(range(0, span, share), screen)
        return marks, sum(tried)

    def entry_term(self, entry: int) -> CodedTerm:
        if entry not in self._terms:
            line = self.entries[entry].tolist()
            place, draft = line[k.PLACE], self._drafts[line[k.DRAFT]]
            if place == k.JOINED:
                term = _built(line, self.entry_term)
            else:
                term = _built(line, lambda slot: self.slot_term(slot, draft))
            term = draft.with_replaced(place, term) if place >= 0 else term
            self._terms[entry] = apply(NOT, term) if line[k.NEGATED] else term
        return self._terms[entry]

    def slot_term(self, slot: int, draft: Sketch | None = None) -> CodedTerm:
        if slot >= self.arena.bank_start:
            return _built(self.slots[slot].tolist(), self.slot_term)
        return draft.terms[slot] if draft and slot < DRAFT_SLOTS else leaf(slot - DRAFT_SLOTS)


def _built(line: Sequence[int], operand: Callable[[int], CodedTerm]) -> CodedTerm:
    places = (k.LEFT, k.RIGHT) if line[k.OP] >= AND else (k.LEFT,)
    return apply(line[k.OP], *(operand(line[place]) for place in places), bounds=line[k.WINDOW])


def _hash_table(most: int) -> np.ndarray[tuple[int], np.dtype[np.int64]]:
    return np.zeros(2 << most.bit_length(), np.int64)
