"""Changes to a list that draw on a pool of tests: a new rule by beam search, or annealing."""

from collections.abc import Sequence

import numpy as np

from smtl.analysis.scores import Floats
from smtl.analysis.search.decision_lists.coding import (
    Conjunction,
    Conjunctions,
    ListCode,
)
from smtl.analysis.search.decision_lists.pool import CandidatePool
from smtl.analysis.search.decision_lists.sampler import OFFSETS, Sampler
from smtl.engine.kernels.decision_lists import (
    ALWAYS,
    NEVER,
    ROOT_OF_NAT,
    SAME_RULE,
    SLOTS,
)
from smtl.traces.columns import Indices

_WIDTH = 5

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
        self._depth = room[1]
        self._sampler = Sampler(code, pool, code.price_beside(rules), room[0], shunned)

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
        self._sampler.run(numbers, np.array([[len(numbers) - 1, len(prefix), False, 0, 0]]))
        return self._sampler.last_draw()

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
        moves[..., 3] = rng.integers(OFFSETS, size=moves.shape[:3])
        moves[..., 4] = heats[:, None, None] * ROOT_OF_NAT
        order = self._sampler.run(numbers, moves.reshape(-1, 5))
        return tuple(self._rule(row) for row in numbers[order].tolist() if NEVER not in row)

    def _rule(self, numbers: Sequence[int]) -> Conjunction:
        return tuple(self.pool.test(number) for number in numbers if number != ALWAYS)

    def _steps(self, numbers: Sequence[int]) -> bytes:
        steps = self.code.everywhere
        for number in numbers:
            steps = steps & (self.pool.words[:, number >> 1] ^ -(number & 1))
        return steps.tobytes()
