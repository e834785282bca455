"""Changes to a list that draw on a pool of tests: a new rule by beam search, or annealing."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate

import numpy as np

from smtl.analysis.scores import Floats
from smtl.analysis.search.decision_lists.coding import (
    Conjunction,
    Conjunctions,
    ListCode,
)
from smtl.analysis.search.decision_lists.pool import CandidatePool
from smtl.analysis.search.decision_lists.sizes import RULE_SIZE
from smtl.engine.kernels.decision_lists import (
    ALWAYS,
    BARRED,
    NAT,
    NEVER,
    ROOT_OF_NAT,
    SAME_RULE,
    SLOTS,
    Problem,
    Work,
    resample_tests,
)
from smtl.engine.kernels.vectors import WORDS
from smtl.engine.layout import address, vectors
from smtl.traces.columns import Indices

_WIDTH = 5
_OFFSETS = 4096  # into the noise

Insertion = tuple[float, int, Conjunction]  # the change in length, the place, and the rule


class Moves:
    """From one list, with room for so many rules of so many tests.

    With `shunned`, only to rules in which that class is rarer than elsewhere.
    """

    def __init__(
        self,
        code: ListCode,
        pool: CandidatePool,
        rules: Conjunctions,
        room: tuple[int, int],
        shunned: int | None = None,
    ) -> None:
        self.code, self.pool = code, pool
        self.numbers = np.full((room[0], SLOTS), ALWAYS)
        self.numbers[len(rules) :] = NEVER
        for row, rule in zip(self.numbers, rules, strict=False):
            row[: len(rule)] = [pool.number(test) for test in rule]
        self._depth, price = room[1], code.price_beside(rules)
        prices = np.minimum(pool.sizes * price * NAT, BARRED).astype(np.int64)
        prices[0, NEVER] = RULE_SIZE * price * NAT
        (words, width), count = pool.words.shape, len(pool) + 1
        noise = _gumbel_noise((_OFFSETS + 2 * width * room[0]).bit_length())
        steps = code.counts(())[0]
        # The pool may grow, so the arrays that the kernel is pointed to are kept here.
        self._arrays = pool.words, code.class_bits, code.spans, *code.whole_lengths
        self._by_number = *prices, pool.sums, noise
        self._problem = Problem(
            *(words, code.kinds, count, width, *map(address, self._arrays)),
            round(code.mistake * NAT),
            *((-1, 0) if shunned is None else (shunned, int(steps[shunned]))),
            *(int(steps.sum()), *map(address, self._by_number)),
        )
        cells = room[0] * code.kinds
        sizes = Work(
            *((room[0] + 1) * words, 2 * words + 2, cells, cells * width),
            *(2 * code.kinds * WORDS, count + 1, 2 * width, 2 * width, room[0]),
        )
        ends = list(accumulate((size + -size % WORDS for size in sizes), initial=0))
        self._memory = vectors(ends[-1] // WORDS)
        self._parts = Work(*(slice(a, a + size) for a, size in zip(ends, sizes, strict=False)))
        self._work = tuple(address(self._memory) + 8 * start for start in ends[:-1])

    def insertions(self, is_wide: bool = False) -> list[Insertion]:
        """The best further rule of each number of tests.

        A wide search also starts from tests that tell nothing alone, as in an exclusive or.
        """
        found: list[Insertion] = []
        beam: list[tuple[int, ...]] = [()]
        for size in range(self._depth):
            options = []
            beam += [(number,) for number in self.pool.openers] if is_wide and size == 1 else []
            for prefix in beam:
                costs, places = self.completions(prefix)
                best = self.pool.best(costs, _WIDTH)
                options += [(float(costs[i]), int(places[i]), (*prefix, i)) for i in best]
            seen, beam = {self._steps(prefix) for prefix in beam}, []
            for cost, place, rule in sorted(options):
                if len(beam) < _WIDTH and (steps := self._steps(rule)) not in seen:
                    found += [] if beam else [(cost, place, self._rule(rule))]
                    seen.add(steps)
                    beam.append(rule)
        return found

    def completions(self, prefix: Sequence[int]) -> tuple[Floats, Indices]:
        """By number, what a further rule of these tests and that one adds at best, and where."""
        numbers = self.numbers.copy()
        numbers[-1, : len(prefix)] = prefix
        self._run(numbers, np.array([[len(numbers) - 1, len(prefix), False, 0, 0]]))
        costs, places = (
            self._memory[part].reshape(2, -1)[:, : self._problem.count].T.ravel()
            for part in (self._parts.costs, self._parts.places)
        )
        return np.where(costs < BARRED // 2, costs / NAT, np.inf), places

    def annealed(self, heats: Floats, rng: np.random.Generator) -> Conjunctions:
        """The list after a sweep at each heat, in nats, which draws every test anew.

        A rule may go only once all its tests are drawn, so that a new one has time to pay.
        """
        numbers = self.numbers.copy()
        rules, slots = len(numbers), self._depth
        moves = np.zeros((len(heats), rules, slots, 5), np.int64)
        moves[..., 0] = SAME_RULE
        moves[:, :, 0, 0] = rng.random((len(heats), rules)).argsort()
        moves[..., 1] = rng.random(moves.shape[:3]).argsort()
        moves[:, :, -1, 2] = True
        moves[..., 3] = rng.integers(_OFFSETS, size=moves.shape[:3])
        moves[..., 4] = heats[:, None, None] * ROOT_OF_NAT
        order = self._run(numbers, moves.reshape(-1, 5))
        return tuple(self._rule(row) for row in numbers[order].tolist() if NEVER not in row)

    def _rule(self, numbers: Sequence[int]) -> Conjunction:
        return tuple(self.pool.test(number) for number in numbers if number != ALWAYS)

    def _steps(self, numbers: Sequence[int]) -> bytes:
        steps = self.code.everywhere
        for number in numbers:
            steps = steps & (self.pool.words[:, number >> 1] ^ -(number & 1))
        return steps.tobytes()

    def _run(self, numbers: Indices, moves: Indices) -> Indices:
        """Makes the moves, and returns the order of the rules."""
        self._memory[self._parts.used] = -1
        self._memory[self._parts.order] = np.arange(len(numbers))
        resample_tests(numbers, moves, tuple(self._problem), self._work)
        return self._memory[self._parts.order]


@cache
def _gumbel_noise(bits: int) -> Indices:
    """The least of some costs, each less this noise, is a draw from their Boltzmann law."""
    return (np.random.default_rng(0).gumbel(size=1 << bits) * ROOT_OF_NAT).astype(np.int64)
