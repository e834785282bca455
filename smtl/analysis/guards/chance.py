"""The best evidence that a whole search finds once the labels of the traces are permuted."""

from functools import cached_property
from itertools import groupby
from threading import Lock

import numpy as np

from smtl.analysis import scores
from smtl.analysis.comparison import Comparison
from smtl.analysis.scores import Floats
from smtl.analysis.sides import Sides
from smtl.engine.execution import Chunk
from smtl.engine.layout import Bits
from smtl.engine.permutation import Masks, list_exceeding
from smtl.engine.search import Search, count_shared, weighed
from smtl.traces.columns import Indices, Mask
from smtl.traces.traces import Traces

SIGNIFICANCE = 0.05
MOST_PER_SIDE = 10_000  # traces; past this, what chance can do is measured on a sample
FEWEST_PER_SIDE, STREAMED_STEPS = 200, 5_000_000  # a streamed set's sample must fit in memory
_IGNORED = 0.1  # the weakest permutations need no exact value: a p-value above 0.9 is given as 1


class Best:
    """For each permutation, the best evidence so far in one family of tests."""

    def __init__(self, permutations: int) -> None:
        self.values = np.zeros(permutations)
        self.floor = 0.0  # evidence no higher than this changes no p-value
        self._lock = Lock()

    def offer(self, permutations: Indices, evidence: Floats) -> None:
        with self._lock:
            np.maximum.at(self.values, permutations, evidence)
            rank = int(_IGNORED * len(self.values))
            self.floor = float(np.partition(self.values, rank)[rank])

    def p_values(self, evidence: Floats) -> Floats:
        ordered = np.sort(np.maximum(self.values, self.floor))
        as_good = len(ordered) - np.searchsorted(ordered, evidence * (1 - 1e-9))
        return (1 + as_good) / (1 + len(ordered))


class Chance:
    """Sees every candidate of a statement's searches, and then gives their p-values.

    The main family has a test for each contrast: of `unpicked` where there is one. A cluster's row
    must also differ from the baseline on its own terms, which is the second family.
    """

    def __init__(self, comparison: Comparison) -> None:
        self.guards = comparison.guards
        self.main, self.second = Best(self.guards.permutations), Best(self.guards.permutations)
        testable = [c for c in comparison.contrasts if c.testable and c.sides.sizes.any()]
        tests = [(c.unpicked or c.sides, self.main) for c in testable]
        tests += [(c.sides, self.second) for c in testable if c.unpicked]
        self.is_active = bool(comparison.has_baseline and self.guards.permutations and tests)
        kept = _sampled(comparison, [sides for sides, _ in tests] if self.is_active else [])
        self.sets: tuple[Traces, ...] = comparison.sets
        if not kept.all() or any(traces.is_streamed for traces in self.sets):
            parts = zip(comparison.sets, comparison.by_set(kept), strict=True)
            self.sets = tuple(traces.take(chosen) for traces, chosen in parts)
            tests = [(sides.take(kept), best) for sides, best in tests]
        self._wanted = tests
        self._tests: list[_Test] = []

    def prepare(self, search: Search) -> None:
        """`search` is on `self.sets`, and then perhaps on others."""
        if not self._tests:
            rng, count = np.random.default_rng(self.guards.seed), self.guards.permutations
            dealt: dict[Sides, list[Bits]] = {sides: [] for sides, _ in self._wanted}
            decks = [list(alike) for _, alike in groupby(dealt, lambda sides: sides.deck)]
            for done in range(0, count, 250):
                for alike in decks:
                    shuffles = alike[0].shuffles(min(250, count - done), rng)
                    for sides in alike:
                        dealt[sides].append(search.pack(sides.dealt(shuffles)))
            self._tests = [
                _Test(s, best, search, np.concatenate(dealt[s])) for s, best in self._wanted
            ]
            list_exceeding.ready()

    def see(self, search: Search, chunk: Chunk, has_trials: bool) -> None:
        """The search's first formula is the hits, and with `has_trials` its second the trials."""
        for test in self._tests:
            if has_trials:
                test.see_shares(chunk.bits, search.lines_of(chunk, 0), search.lines_of(chunk, 1))
            else:
                test.see_verdicts(chunk.bits, np.unique(chunk.lines[0]))

    def p_values(self, evidence: Floats, unpicked: Floats) -> Floats:
        """`unpicked` is NaN for the rows that are not a cluster's."""
        for_cluster = np.maximum(self.main.p_values(unpicked), self.second.p_values(evidence))
        return np.where(np.isnan(unpicked), self.main.p_values(evidence), for_cluster)


class _Test:
    def __init__(self, sides: Sides, best: Best, search: Search, dealt: Bits) -> None:
        self.sides, self.best = sides, best
        self.masks = search.pack(sides.masks)
        self.dealt = dealt
        self._needs = -1.0, np.zeros(0, np.int64)

    @cached_property
    def by_trace(self) -> Masks:
        return Masks(self.dealt)

    def see_verdicts(self, bits: Bits, lines: Indices) -> None:
        """Scores only the few permutations in which a line could beat the floor."""
        hits = count_shared(self.masks, bits)[:, lines]
        both, handicap = hits.sum(axis=0), self.sides.handicap(hits) + np.zeros(len(lines))

        def needs_of(places: Indices) -> Indices:
            needs = np.floor(self._need_by_total()[both[places]] - handicap[places])
            # Our side cannot have more than its size, and the kernel skips what a line cannot meet.
            needs = np.where(needs > self.sides.sizes[0].sum(), both[places] + 1, needs)
            return np.maximum(1, needs).astype(np.int64)

        for place, permutation, ours in self.by_trace.exceeding(bits, lines, needs_of):
            evidence = self.sides.evidence_of(ours + handicap[place], both[place])
            self.best.offer(permutation, evidence)

    def see_shares(self, bits: Bits, hits: list[Indices], trials: list[Indices]) -> None:
        """With trials that differ among traces, no single count decides, so all are scored."""
        for start in range(0, len(hits[0]), 128):
            (ours, both), (our_trials, all_trials) = (
                self._dealt_and_total(bits, [lines[start : start + 128] for lines in planes])
                for planes in (hits, trials)
            )
            evidence = scores.evidence(ours, our_trials, both - ours, all_trials - our_trials)
            self.best.offer(np.arange(len(evidence)), evidence.max(axis=1))

    def _dealt_and_total(self, bits: Bits, planes: list[Indices]) -> tuple[Indices, Indices]:
        used, places = np.unique(planes, return_inverse=True)
        lines, planes = bits[used], list(places.reshape(len(planes), -1))
        total = weighed(count_shared(self.masks, lines), planes).sum(axis=0)
        return weighed(count_shared(self.dealt, lines), planes), total

    def _need_by_total(self) -> Indices:
        """For each count on both sides together, a count of ours below which the floor stands."""
        floor = self.best.floor
        if floor > 1.03 * self._needs[0]:
            both = np.arange(self.sides.sizes.sum() + 1)
            low, high = np.zeros_like(both), np.full_like(both, 2 * len(both))
            while (low + 1 < high).any():
                middle = (low + high) // 2
                beats = self.sides.evidence_of(middle, both) > floor
                low, high = np.where(beats, low, middle), np.where(beats, middle, high)
            # With strata, a count is adjusted by fractions, and may beat it just above `low`.
            self._needs = floor, high if self.sides.strata is None else low
        return self._needs[1]


def _sampled(comparison: Comparison, tests: list[Sides]) -> Mask:
    """At most `MOST_PER_SIDE` of each side. Pairs stay together, and so do small strata."""
    sides = [side for test in tests for side in (test.ours, test.theirs)]
    most = MOST_PER_SIDE
    if any(traces.is_streamed for traces in comparison.sets):
        most = min(most, max(FEWEST_PER_SIDE, int(STREAMED_STEPS / comparison.lengths.mean())))
    if all(side.sum() <= most for side in sides):
        return np.ones(len(comparison.lengths), bool)
    lots = np.concatenate([t.lots(comparison.guards.seed, "chance") for t in comparison.sets])
    if (strata := tests[0].strata) is not None:
        _, firsts, sizes = np.unique(strata, return_index=True, return_counts=True)
        lots = np.where(sizes[strata] < 100, lots[firsts][strata], lots)
    limits = (np.sort(lots[side])[:most][-1] for side in sides)
    return np.any(
        [side & (lots <= limit) for side, limit in zip(sides, limits, strict=True)], axis=0
    )
