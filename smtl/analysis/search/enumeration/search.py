"""The search for formulas that fit a sample, in rounds that each do four times the last one's work.

A round lists every formula up to the size that it can afford, and then edits and joins the best
of each size until none improves. Rounds are measured in candidates, so each repeats exactly.
"""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from smtl.analysis.search.enumeration import moves
from smtl.analysis.search.enumeration.moves import LARGEST, NONE, PLAIN, Slots
from smtl.analysis.search.enumeration.sample import PackedSides
from smtl.analysis.search.enumeration.terms import CodedTerm
from smtl.analysis.search.enumeration.tuning import Tuner
from smtl.analysis.search.enumeration.workspace import Arena, RoundMemory, operators_for
from smtl.engine.kernels import enumeration as kernels
from smtl.engine.layout import lay_out
from smtl.engine.term_codes import NOT, SAME
from smtl.traces.traces import Traces, offsets_of

FIRST_ALLOWANCE = 2000  # candidates that the first round may list
FIRST_PARTS = 16  # formulas that its edits may bring in
TUNED = 5  # formulas whose thresholds are fitted after it
LARGE = 14  # above this size a formula must outlast two rounds, not one, to end the search
LAST_ROUND = 12  # by then the bank and the pool have long been full


class Fit(NamedTuple):
    """Orders as results are ranked."""

    cost: int
    term: CodedTerm
    misfit: int


class Stop(Enum):
    """Why a search ended."""

    SMALLEST = auto()  # no error, and every smaller formula was tried
    SETTLED = auto()  # no error, and wider rounds found nothing smaller
    TIME = auto()
    ROUNDS = auto()
    INTERRUPTED = auto()
    SAME_TRACES = auto()


@dataclass(frozen=True)
class Harvest:
    """What one search found, and how far it got."""

    fits: tuple[Fit, ...]  # those that do better than no formula, best first
    stop: Stop
    tried: int = 0
    rounds: int = 0  # finished
    listed: int = 0  # every formula up to this size was tried

    @property
    def is_exact(self) -> bool:
        return bool(self.fits) and self.fits[0].misfit == 0


class _OutOfTimeError(Exception):
    pass


def prepare(sets: Sequence[Traces]) -> None:
    """Compiles or loads the kernels, which no search should have to find time for."""
    kernels.try_batches.ready()
    kernels.try_joins.ready()
    operators_for(lay_out(offsets_of(np.concatenate([traces.lengths for traces in sets]))))


def search(
    sample: PackedSides,
    deadline: float,
    rounds: int | None = None,
    places: int = 4,
    seeds: Sequence[CodedTerm] = (),
    tick: Callable[[], None] = lambda: None,
    numbers: Collection[str] = (),
) -> Harvest:
    """Ends by `deadline` on the monotonic clock. `places` formulas of each size are ranked.

    With `rounds` it does that many, unless a formula is known to be the smallest. Thresholds on
    the columns `numbers` are fitted after each round, which may add to the sample's leaves.
    """

    def pause() -> None:
        tick()
        if time.monotonic() > deadline:
            raise _OutOfTimeError

    state = _Search(Tuner(sample, numbers), places, seeds, pause)
    try:
        stop = state.run(rounds)
    except _OutOfTimeError:
        stop = Stop.TIME
    except KeyboardInterrupt:
        stop = Stop.INTERRUPTED
    state.harvest()
    fits = [fit for fit in state.ranked if sample.is_worthwhile(fit.cost, fit.misfit)]
    return Harvest(tuple(fits), stop, state.tried + state.tuner.tried, state.finished, state.listed)


class _Search:
    """What lasts from round to round: the best formulas, which seed the next."""

    def __init__(
        self, tuner: Tuner, places: int, seeds: Sequence[CodedTerm], pause: Callable[[], None]
    ) -> None:
        self.tuner, self.places, self.seeds, self.pause = tuner, places, seeds, pause
        self.sample = tuner.sample
        self.ranked: list[Fit] = []
        self.tried = self.finished = self.listed = 0
        self._round: _Round | None = None

    def run(self, rounds: int | None) -> Stop:
        sample, improved = self.sample, 0
        arena, ladder = Arena(sample), moves.ladder_for(sample.longest)
        for number in range(rounds or LAST_ROUND):
            if arena.leaves < len(sample.leaves):
                arena = Arena(sample)
            room = max(FIRST_ALLOWANCE << 2 * number, 8 * len(sample.leaves))
            work = RoundMemory(
                sample, arena, ladder, room, max(self.places, 4 << number), self.pause
            )
            before = self.ranked[:1]
            self._round = _Round(work, number, room)
            self._round.run(self.seeds)
            self.harvest()
            self._tune(TUNED + 2 * number)
            self.finished += 1
            if not self.ranked:
                continue
            best = self.ranked[0]
            if not before or best.cost < before[0].cost:
                improved = number
            if best.misfit == 0 and best.term.size <= self.listed + 1:
                return Stop.SMALLEST
            patience = 2 if best.term.size > LARGE else 1
            if best.misfit == 0 and rounds is None and number - improved >= patience:
                return Stop.SETTLED
        return Stop.ROUNDS

    def harvest(self) -> None:
        """Takes what the current round has found, finished or not."""
        if last := self._round:
            self._rank(last.fits(self.places))
            self.tried += int(last.work.counters[kernels.TRIED])
            self.listed, self._round = max(self.listed, last.listed), None

    def _rank(self, fits: Sequence[Fit]) -> None:
        self.ranked = sorted({*self.ranked, *fits})
        self.seeds = list({fit.term.size: fit.term for fit in reversed(self.ranked)}.values())

    def _tune(self, most: int) -> None:
        """The best of each size, smallest first: large ones only patch a threshold that is off."""
        leaders = {fit.term.size: fit for fit in reversed(self.ranked)}
        sizes = sorted(size for size in leaders if size <= self.ranked[0].term.size)
        for fit in (leaders[size] for size in dict.fromkeys([*sizes[: most - 1], *sizes[-1:]])):
            if self.ranked[0].misfit == 0 and self.ranked[0].term.size <= fit.term.size:
                return
            self.pause()
            term, misfit = self.tuner.tuned(fit.term, fit.misfit)
            if term != fit.term:
                self.ranked.remove(fit)
                self._rank([Fit(self.sample.cost(term.size, misfit), term, misfit)])


class _Round:
    def __init__(self, work: RoundMemory, number: int, allowance: int) -> None:
        self.work, self.sample, self.ladder = work, work.sample, work.ladder
        self.number, self.allowance = number, allowance
        self.levels: list[Slots] = [(0, 0)]
        self.listed = 0

    def run(self, seeds: Sequence[CodedTerm]) -> None:
        for term in seeds:  # first, so that a round cut short is no worse than they are
            self.work.offer(term)
        self._list()
        if (exact := self._exact_size()) and exact <= self.listed + 1:
            return
        self._pair_up()
        self._improve()

    def fits(self, most: int) -> list[Fit]:
        """The best few of each size, up to that of a formula with no error."""
        found = []
        for leaders in self.work.leaders[: (self._exact_size() or LARGEST) + 1, :most].tolist():
            for misfit, entry in leaders:
                if entry >= 0:
                    term = self.sample.tidied(self.work.entry_term(entry))
                    found.append(Fit(self.sample.cost(term.size, misfit), term, misfit))
        return found

    def _list(self) -> None:
        """Tries every formula by size, and banks those whose steps differ from all before."""
        work, spent = self.work, 0
        leaves = moves.DRAFT_SLOTS, work.arena.bank_start
        batches: list[moves.Batch] = [(kernels.BANKED, SAME, *leaves, *NONE, *PLAIN)]
        while True:
            start, spent = work.banked, spent + moves.count_of(batches)
            work.run(batches, LARGEST)
            self.levels.append((start, work.banked))
            self.listed += 1
            exact = self._exact_size()
            if (exact and exact <= self.listed) or self.listed == LARGEST:
                return
            batches = list(moves.of_size(self.listed + 1, self.levels, self.ladder, kernels.BANKED))
            is_full = work.banked == len(work.slots)
            if self.listed > 1 and (is_full or spent + moves.count_of(batches) > self.allowance):
                return

    def _pair_up(self) -> None:
        literals = self._literals()
        if (literals[1] - literals[0]) ** 2 * len(self.ladder.windows) > 32 * self.allowance:
            return
        for slot in range(*literals):
            draft = self.work.new_draft()
            batches = moves.pairs(draft, self.work.slot_term(slot), literals, self.ladder)
            self.work.run(batches, LARGEST, draft)

    def _improve(self) -> None:
        """Edits and joins the best few of each size, smallest first, until those stay the same."""
        work, literals, done = self.work, self._literals(), set[int]()
        reach = literals[0] + (FIRST_PARTS << self.number)
        parts = literals[0], min(max(literals[1], reach), work.banked)
        while True:
            edited, joined = self._largest()
            beam = work.leaders[: edited + 1, : 1 << self.number, 1].ravel().tolist()
            entry = next((entry for entry in beam if entry >= 0 and entry not in done), None)
            if entry is None:
                return
            done.add(entry)
            term = work.entry_term(entry)
            tidy, draft = self.sample.tidied(term), work.new_draft()
            if tidy.size < term.size:
                work.offer(tidy)
            else:
                work.run(moves.edits(draft, tidy, literals, parts, self.ladder), joined, draft)
                work.join(entry, joined)

    def _largest(self) -> tuple[int, int]:
        """The largest size that is worth editing, and the largest worth trying at all."""
        if exact := self._exact_size():
            return min(exact + self.number, LARGEST), min(exact + self.number + 1, LARGEST)
        misfits = self.work.leaders[:, 0, 0]
        best = int(np.argmin(misfits + self.sample.node_cost * np.arange(len(misfits))))
        affordable = min(
            self.sample.cost(best, int(misfits[best])) // self.sample.node_cost, LARGEST
        )
        return min(best + 4 + 2 * self.number, affordable), affordable

    def _exact_size(self) -> int:
        """The smallest size with a formula that makes no error, or 0."""
        return int(np.argmax(self.work.leaders[:, 0, 0] == 0))

    def _literals(self) -> Slots:
        """The leaves and their negations, which come first in the bank."""
        start, end = self.levels[2]
        negations = np.count_nonzero(self.work.slots[start:end, kernels.OP] == NOT)
        return self.levels[1][0], start + int(negations)
