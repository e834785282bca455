"""The memory of one round of search, and the way from its tables back to formulas."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from smtl.analysis.search.enumeration import kernels as k
from smtl.analysis.search.enumeration.moves import (
    DRAFT_SLOTS,
    LARGEST,
    NONE,
    PLAIN,
    Batch,
    Draft,
    Ladder,
)
from smtl.analysis.search.enumeration.sample import Sample
from smtl.analysis.search.enumeration.terms import AND, NOT, SAME, UNBOUNDED, Term, apply, leaf
from smtl.engine.kernels.across import PLANES
from smtl.engine.kernels.vectors import BYTES, WORDS
from smtl.engine.layout import address, vectors

BANK_BYTES = 1 << 28
POOL_BYTES = 1 << 26
PIECE_VECTORS = 1 << 20  # times a few passes each: the work between two chances to stop
SOLO_COST = 20  # a vector of one trace's steps, against a vector of 512 traces


class Arena:
    """Rows: a draft's, then the leaves', then the bank's. Untouched pages take no memory."""

    def __init__(self, sample: Sample) -> None:
        layout, halves = sample.layout, 1 + sample.has_missing
        stride = layout.size * halves | 1  # odd, to spread rows over the cache's sets
        self.bank_start = DRAFT_SLOTS + len(sample.leaves)
        self.capacity = max(BANK_BYTES // (BYTES * max(stride, 4)), 2 * len(sample.leaves))
        self.table = vectors(stride * (self.bank_start + self.capacity)).reshape(-1, WORDS * stride)
        for row, pair in zip(self.table[DRAFT_SLOTS:], sample.rows, strict=False):
            row[: WORDS * layout.size * halves] = np.concatenate(pair[:halves])
        self._spare = vectors(k.SPARE_ROWS * stride + 3 * PLANES)
        self.rows = k.Rows(
            address(layout.segments),
            len(layout.segments),
            layout.size,
            layout.size * BYTES * sample.has_missing,
            stride * BYTES,
            address(sample.exists),
            address(self._spare),
            address(self.table),
        )
        weight = halves * layout.segments[:, 1] @ (1 + SOLO_COST * layout.segments[:, 2])
        self.piece = max(1, PIECE_VECTORS // (int(weight) + 32))  # in candidates


class Workspace:
    """`room` is how many formulas to keep, and `places` how many of each size to rank.

    `pause` is called between pieces of work, and may raise to end the round.
    """

    def __init__(
        self,
        sample: Sample,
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
        self._pool = tuple(
            k.Pool(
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
        )
        self._drafts: list[Draft] = []
        self._terms: dict[int, Term] = {}

    @property
    def banked(self) -> int:
        """The slot after the bank's last."""
        return int(self.counters[k.SLOTS])

    def new_draft(self) -> Draft:
        return Draft(DRAFT_SLOTS, list(self.ladder.windows))

    def run(self, batches: Iterable[Batch], largest: int, draft: Draft | None = None) -> None:
        """Tries the candidates of at most this size. `batches` may still be filling `draft`."""
        for _ in self._pieces(batches, largest, draft or self.new_draft()):
            self.pause()

    def offer(self, term: Term) -> None:
        """Tries one formula, with no pause."""
        if term.size <= LARGEST:
            draft = self.new_draft()
            root = draft.add(term)
            list(self._pieces([(root, SAME, root, root + 1, *NONE, *PLAIN)], LARGEST, draft))

    def _pieces(self, batches: Iterable[Batch], largest: int, draft: Draft) -> Iterator[None]:
        table = np.array(list(batches), np.int64)
        windows, fresh = np.array(draft.windows, np.int64), len(draft.lines)
        if fresh:
            self.slots[:fresh] = draft.lines
        self._drafts.append(draft)
        entries = self.counters[k.ENTRIES]
        rows, batch, done = tuple(self.arena.rows), 0, 0
        while batch < len(table):
            task = batch, done, self.arena.piece, fresh, len(self._drafts) - 1, largest
            batch, done = k.try_batches(
                table, windows, self.slots, self._banked, rows, self._pool, task
            )
            fresh = 0
            yield
        if self.counters[k.ENTRIES] == entries and len(self._drafts) > 1:
            self._drafts.pop()  # nothing refers to it

    def join(self, entry: int, largest: int) -> None:
        k.try_joins(self.entries, self._pool, entry, largest, UNBOUNDED)
        self.pause()

    def entry_term(self, entry: int) -> Term:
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

    def slot_term(self, slot: int, draft: Draft | None = None) -> Term:
        if slot >= self.arena.bank_start:
            return _built(self.slots[slot].tolist(), self.slot_term)
        return draft.terms[slot] if draft and slot < DRAFT_SLOTS else leaf(slot - DRAFT_SLOTS)


def _built(line: Sequence[int], operand: Callable[[int], Term]) -> Term:
    places = (k.LEFT, k.RIGHT) if line[k.OP] >= AND else (k.LEFT,)
    return apply(line[k.OP], *(operand(line[place]) for place in places), bounds=line[k.WINDOW])


def _hash_table(most: int) -> np.ndarray[tuple[int], np.dtype[np.int64]]:
    return np.zeros(2 << most.bit_length(), np.int64)
