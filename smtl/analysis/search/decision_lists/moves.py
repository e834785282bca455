"""Changes to a list that draw on a pool of tests: a new rule by beam search, or annealing."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from smtl.analysis.scores import Floats
from smtl.analysis.search.decision_lists.coding import (
    Conjunction,
    Conjunctions,
    ListCode,
)
from smtl.analysis.search.decision_lists.pool import CandidatePool
from smtl.analysis.search.decision_lists.sizes import RULE_SIZE
from smtl.engine.kernels.decision_lists import ALWAYS, NEVER, SAME_RULE, SLOTS, resample_tests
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
        self.code, self.pool, self.shunned = code, pool, -1 if shunned is None else shunned
        self.numbers = np.full((room[0], SLOTS), ALWAYS)
        self.numbers[len(rules) :] = NEVER
        for row, rule in zip(self.numbers, rules, strict=False):
            row[: len(rule)] = [pool.number(test) for test in rule]
        self._depth, price = room[1], code.price_beside(rules)
        self._prices = pool.sizes * price
        self._prices[0, NEVER] = RULE_SIZE * price
        self._work = (
            np.empty((room[0] + 1, code.kinds + 1), np.int64),
            np.empty((room[0], code.kinds, len(pool) + 1), np.int64),
        )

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
                    found += [(cost, place, self._rule(rule))] * (not beam)
                    seen.add(steps)
                    beam.append(rule)
        return found

    def completions(self, prefix: Sequence[int]) -> tuple[Floats, Indices]:
        """By number, what a further rule of these tests and that one adds at best, and where."""
        numbers = self.numbers.copy()
        numbers[-1, : len(prefix)] = prefix
        move = np.array([[len(numbers) - 1, len(prefix), False, 0]])
        return self._run(numbers, move, np.zeros(1))

    def annealed(self, heats: Floats, rng: np.random.Generator) -> Conjunctions:
        """The list after a sweep at each heat, in nats, which draws every test anew.

        A rule may go only once all its tests are drawn, so that a new one has time to pay.
        """
        numbers = self.numbers.copy()
        rules, slots = len(numbers), self._depth
        moves = np.zeros((len(heats), rules, slots, 4), np.int64)
        moves[..., 0] = SAME_RULE
        moves[:, :, 0, 0] = rng.random((len(heats), rules)).argsort()
        moves[..., 1] = rng.random(moves.shape[:3]).argsort()
        moves[:, :, -1, 2] = True
        moves[..., 3] = rng.integers(_OFFSETS, size=moves.shape[:3])
        self._run(numbers, moves.reshape(-1, 4), heats.repeat(rules * slots))
        return tuple(self._rule(row) for row in numbers.tolist() if NEVER not in row)

    def _rule(self, numbers: Sequence[int]) -> Conjunction:
        return tuple(self.pool.test(number) for number in numbers if number != ALWAYS)

    def _steps(self, numbers: Sequence[int]) -> bytes:
        return self.code.bits(self._rule(numbers)).tobytes()

    def _run(self, numbers: Indices, moves: Indices, heats: Floats) -> tuple[Floats, Indices]:
        code, pool, count = self.code, self.pool, self._prices.shape[1]
        costs, notes = np.empty(count), np.full((2, count), -1)
        noise = _gumbel_noise((_OFFSETS + count + 7 * len(numbers)).bit_length())
        resample_tests(
            *(numbers, moves, heats, noise, pool.words, pool.sums, self._prices),
            *(code.class_bits, code.lengths, code.mistake, self.shunned),
            *(costs, notes, *self._work),
        )
        return costs, notes[0]


@cache
def _gumbel_noise(bits: int) -> Floats:
    """The least of some costs, each less this noise, is a draw from their Boltzmann law."""
    return np.random.default_rng(0).gumbel(size=1 << bits)
