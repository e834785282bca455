"""Westfall and Young's max-T permutation test (Resampling-Based Multiple Testing, 1993).

It tests that no candidate holds more often in our traces than in the baseline's. The traces are
dealt to the two sides at random, and the best evidence that any candidate then has is noted. A
p-value is the share of these null maxima that reach a candidate's own evidence, so it allows for
everything that was tried. It assumes that traces are exchangeable within their stratum or pair.
"""

from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import groupby
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from smtl.analysis import scores
from smtl.analysis.comparison import Comparison, Contrast
from smtl.analysis.samples import Samples
from smtl.analysis.scores import Floats
from smtl.engine.execution import Chunk
from smtl.engine.kernels.null_maxima import best_of_small_groups, mark_promising
from smtl.engine.layout import Bits
from smtl.engine.permutation import Masks, list_exceeding
from smtl.engine.search import Search, count_shared
from smtl.traces.columns import Indices, Mask
from smtl.traces.traces import Traces

MOST_PER_SIDE = 10_000  # traces; past this, what chance can do is measured on a sample
FEWEST_PER_SIDE, STREAMED_STEPS = 200, 5_000_000  # a streamed set's sample must fit in memory
_IGNORED = 0.1  # the weakest permutations need no exact value: a p-value above 0.9 is given as 1
_SMALL_GROUP, _MANY_GROUPS = 128, 16  # traces, whose count fits a byte; and groups
_LINES_AT_ONCE, _SHARES_AT_ONCE = 256, 64  # so that their counts stay in cache
_DEALT_AT_ONCE = 250  # permutations of one deck, before the next has its turn
_CACHED_PLACES = 1 << 19


class NullMaxima:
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


class MaxT:
    """Sees the candidates of one statement, and then gives their p-values.

    A grid search shows it all that it tries, on the searched traces. One that adapts to the traces
    cannot be repeated for each permutation, so its few results are tested `on_holdout`.

    A cluster is tested twice, in two families: as `unselected`, and on its own traces.
    """

    def __init__(self, comparison: Comparison, on_holdout: bool = False) -> None:
        self.design = comparison.design
        self.families = [NullMaxima(self.design.permutations) for _ in range(2)]
        is_wanted = comparison.is_guarded and self.design.permutations
        # For each contrast, its samples in each family.
        self.tested = [
            _tested(c, comparison, on_holdout) * bool(is_wanted) for c in comparison.contrasts
        ]
        self.is_active = any(self.tested)
        self._kept = _sampled(comparison, [each for own in self.tested for each in own])
        self.sets: tuple[Traces, ...] = comparison.sets
        if not self._kept.all() or any(traces.is_streamed for traces in self.sets):
            parts = zip(comparison.sets, comparison.by_set(self._kept), strict=True)
            self.sets = tuple(traces.take(chosen) for traces, chosen in parts)
        self._tests: list[list[_Test]] = []
        self._small: _SmallGroups | None = None
        self._is_grid_search = not on_holdout

    def applied_to(self, whole: Comparison) -> "MaxT":
        """These null maxima, for the comparison of which this one's is a sample."""
        test = MaxT(whole)
        test.families = self.families
        return test

    def prepare(self, search: Search, has_trials: bool) -> None:
        """Deals the traces, for searches on `self.sets`."""
        if self._tests and not (has_trials and self._small):
            return
        tested = [[samples.take(self._kept) for samples in own] for own in self.tested]
        rng, count = np.random.default_rng(self.design.seed), self.design.permutations
        small = _small_groups(tested) if self._is_grid_search and not has_trials else []
        dealt: dict[Samples, list[Bits]] = {samples: [] for own in tested for samples in own}
        decks = [list(alike) for _, alike in groupby(dealt, lambda samples: samples.deck)]
        members, apart = [], set(small)
        for done in range(0, count, _DEALT_AT_ONCE):
            for alike in decks:
                for shuffles in _shuffles(alike[0], min(_DEALT_AT_ONCE, count - done), rng):
                    if not apart.isdisjoint(alike):
                        members.append(_SmallGroups.dealt(small, shuffles))
                    for samples in (each for each in alike if each not in apart):
                        dealt[samples].append(search.pack(samples.dealt(shuffles)))
        self._small = (
            _SmallGroups(small, np.concatenate(members), self.families[0]) if small else None
        )
        self._tests = [
            [
                _Test(samples, family, search, np.concatenate(dealt[samples]))
                for samples, family in zip(own, self.families, strict=False)
                if samples not in apart
            ]
            for own in tested
        ]
        (mark_promising if has_trials else list_exceeding).ready()

    def see(self, search: Search, chunk: Chunk, has_trials: bool, groups: Collection[int]) -> None:
        """The search's first formula is the hits, and with `has_trials` its second the trials."""
        tests = [test for group in groups for test in self._tests[group]]
        if has_trials:  # equal candidates may share their lines
            planes = np.array([*search.lines_of(chunk, 0), *search.lines_of(chunk, 1)])
            first = np.unique(planes, axis=1, return_index=True)[1]
            for test in tests:
                test.see_shares(chunk.bits, *np.split(planes[:, first], 2))
            return
        lines = chunk.distinct_lines(0)
        for test in tests:
            test.see_verdicts(chunk.bits, lines)
        if self._small:
            for part in np.split(lines, range(_LINES_AT_ONCE, len(lines), _LINES_AT_ONCE)):
                self._small.see(search.unpack(chunk.bits[part]))


def _tested(contrast: Contrast, comparison: Comparison, on_holdout: bool) -> list[Samples]:
    own = contrast.held_out if on_holdout else contrast.searched
    if own is None or not contrast.testable:
        return []
    tests = [own]
    if everyone := contrast.unselected:
        held = comparison.is_held_out & (contrast.held_out is not None)
        tests.insert(0, everyone.among(held == on_holdout))
    return tests if all(samples.sizes.any() for samples in tests) else []


def _shuffles(samples: Samples, count: int, rng: np.random.Generator) -> Iterator[Indices]:
    """A few at a time, so that they stay in cache. The draws are the same."""
    stride = max(1, _CACHED_PLACES // len(samples.ours))
    return (samples.shuffles(min(stride, count - done), rng) for done in range(0, count, stride))


def _small_groups(tested: list[list[Samples]]) -> list[Samples]:
    """Those that share out one deck, if they are many: a mask for each would be mostly empty."""
    plain = [own[0] for own in tested if len(own) == 1 and own[0].strata is None]
    small = [s for s in plain if not s.paired and s.sizes[0, 0] <= _SMALL_GROUP]
    if len(small) < _MANY_GROUPS or len({s.deck for own in tested for s in own}) > 1:
        return []
    return sorted(small, key=lambda samples: samples.sizes[0, 0])


class _SmallGroups:
    """Tests many small groups at once, each against the rest, by listing their members."""

    def __init__(self, groups: list[Samples], members: NDArray[np.int32], best: NullMaxima) -> None:
        self.members, self.best, self.deck = members, best, groups[0].ours | groups[0].theirs
        self.sizes = np.array([samples.sizes[0, 0] for samples in groups])
        self.kinds = {int(samples.sizes[0, 0]): samples for samples in groups}
        self.firsts = np.zeros(self.sizes[-1] + 1, np.int64)
        self.firsts[list(self.kinds)] = np.cumsum([0, *(size + 1 for size in self.kinds)])[:-1]
        best_of_small_groups.ready()

    @staticmethod
    def dealt(groups: list[Samples], shuffles: Indices) -> NDArray[np.int32]:
        """By permutation, the traces that take the place of each group's own."""
        takers = np.empty(shuffles.shape, np.int32)
        np.put_along_axis(takers, shuffles, np.arange(shuffles.shape[1], dtype=np.int32), axis=1)
        return takers.take(np.concatenate([np.flatnonzero(s.ours) for s in groups]), axis=1)

    def see(self, verdicts: Mask) -> None:
        both, found = verdicts[:, self.deck].sum(axis=1), np.zeros(len(self.members))
        evidence = np.concatenate(
            [s.evidence_of(np.arange(size + 1)[:, None], both) for size, s in self.kinds.items()]
        )
        by_trace = np.ascontiguousarray(verdicts.T).view(np.uint8)
        work = np.zeros((2, len(verdicts)), np.uint8)
        best_of_small_groups(found, by_trace, self.members, self.sizes, self.firsts, evidence, work)
        self.best.offer(np.arange(len(found)), found)


class _Test:
    def __init__(self, samples: Samples, best: NullMaxima, search: Search, dealt: Bits) -> None:
        self.samples, self.best = samples, best
        self.masks = search.pack(samples.masks)
        self.dealt = dealt
        self._needs = -1.0, np.zeros(samples.sizes.sum() + 1, np.int64)

    @cached_property
    def by_trace(self) -> Masks:
        return Masks(self.dealt)

    def see_verdicts(self, bits: Bits, lines: Indices) -> None:
        """Scores only the few permutations in which a line could beat the floor."""
        hits = count_shared(self.masks, bits)[:, lines]
        both, handicap = hits.sum(axis=0), self.samples.handicap(hits) + np.zeros(len(lines))

        def needs_of(places: Indices) -> Indices:
            needs = np.floor(self._need_by_total()[both[places]] - handicap[places])
            # Our side cannot have more than its size, and the kernel skips what a line cannot meet.
            needs = np.where(needs > self.samples.sizes[0].sum(), both[places] + 1, needs)
            return np.maximum(1, needs).astype(np.int64)

        for place, permutation, ours in self.by_trace.exceeding(bits, lines, needs_of):
            evidence = self.samples.evidence_of(ours + handicap[place], both[place])
            self.best.offer(permutation, evidence)

    def see_shares(self, bits: Bits, hits: Indices, trials: Indices) -> None:
        """With trials that differ among traces, no single count decides, so all are counted."""
        _, first, kinds = np.unique(trials[0], return_index=True, return_inverse=True)
        dealt_trials, total_trials = self._dealt_and_total(bits, trials[:, first])
        for start in range(0, hits.shape[1], _SHARES_AT_ONCE):
            part = slice(start, start + _SHARES_AT_ONCE)
            ours, both = self._dealt_and_total(bits, hits[:, part])
            our_trials, all_trials = dealt_trials.take(kinds[part], 1), total_trials[kinds[part]]
            marks = np.empty(ours.shape, bool)
            mark_promising(marks, ours, our_trials, both, all_trials, self.best.floor)
            permutations, lines = np.divmod(places := np.flatnonzero(marks), len(both))
            own, size = ours.ravel()[places], our_trials.ravel()[places]
            evidence = scores.evidence(own, size, both[lines] - own, all_trials[lines] - size)
            self.best.offer(permutations, evidence)

    def _dealt_and_total(self, bits: Bits, planes: Indices) -> tuple[Indices, Indices]:
        def counts(masks: Bits) -> Indices:
            found = count_shared(masks, bits[planes[0]])
            for bit, lines in enumerate(planes[1:], 1):
                found += count_shared(masks, bits[lines]) << bit
            return found

        return counts(self.dealt), counts(self.masks).sum(axis=0)

    def _need_by_total(self) -> Indices:
        """For each count on both sides together, a count of ours below which the floor stands."""
        floor = self.best.floor
        if floor > 1.1 * self._needs[0]:
            self._needs = floor, self._most_within(floor, self._needs[1])
        # With strata, a count is adjusted by fractions, and may beat it by less than one.
        return self._needs[1] + (self.samples.strata is None)

    def _most_within(self, floor: float, known: Indices) -> Indices:
        """For each total, the highest count that does not beat the floor. `known` ones do not."""
        most, both = known.copy(), np.flatnonzero(known <= np.arange(len(known)))
        steps, is_growing = np.ones_like(both), np.ones(len(both), bool)
        while len(both):  # it seldom rises by much, so the steps double from 1, and then halve
            own = most[both]
            stands = (self.samples.evidence_of(own + steps, both) <= floor) & (own <= both)
            most[both] = own + steps * stands
            is_growing &= stands
            steps = np.where(is_growing, 2 * steps, steps // 2)
            both, steps, is_growing = (each[steps > 0] for each in (both, steps, is_growing))
        return most


def _sampled(comparison: Comparison, tests: list[Samples]) -> Mask:
    most = MOST_PER_SIDE
    if any(traces.is_streamed for traces in comparison.sets):
        most = min(most, max(FEWEST_PER_SIDE, int(STREAMED_STEPS / comparison.lengths.mean())))
    return comparison.sample(tests, most)
