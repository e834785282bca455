"""Sets a code and a pool out for the kernel that draws a list's tests anew."""

from functools import cache

import numpy as np

from smtl.analysis.scores import Floats
from smtl.analysis.search.decision_lists.coding import ListCode
from smtl.analysis.search.decision_lists.pool import CandidatePool
from smtl.analysis.search.decision_lists.sizes import RULE_SIZE
from smtl.engine.kernels import decision_lists as k
from smtl.engine.kernels.vectors import WORDS
from smtl.engine.layout import address, vectors
from smtl.traces.columns import Indices

OFFSETS = 4096  # into the noise


class Sampler:
    """For lists of so many rules, drawn from the tests that the pool has now."""

    def __init__(
        self, code: ListCode, pool: CandidatePool, price: float, rules: int, shunned: int | None
    ) -> None:
        (words, width), count, steps = pool.words.shape, len(pool) + 1, code.counts(())[0]
        prices = np.minimum(pool.sizes * price * k.NAT, k.BARRED).astype(np.int64)
        prices[0, k.NEVER] = RULE_SIZE * price * k.NAT
        # The kernel is given addresses, so these are kept, even if the pool outgrows its own.
        self._given = {
            "tests": pool.words,
            "classes": code.class_bits,
            "spans": code.spans,
            "savings": code.whole_lengths[0],
            "lengths": code.whole_lengths[1],
            "prices": prices[0],
            "sum_prices": prices[1],
            "sums": pool.sums,
            "noise": _gumbel_noise((OFFSETS + 2 * width * rules).bit_length()),
        }
        self._problem = k.Problem(
            words=words,
            kinds=code.kinds,
            test_count=count,
            width=width,
            mistake=round(code.mistake * k.NAT),
            shunned=-1 if shunned is None else shunned,
            shunned_steps=int(steps[shunned or 0]),
            steps=int(steps.sum()),
            **{name: address(array) for name, array in self._given.items()},
        )
        sizes = k.Work(
            fits=(rules + 1) * words,
            listed=2 * words + 2,
            totals=rules * code.kinds,
            taken=rules * code.kinds * width,
            held=2 * code.kinds * WORDS,
            used=count + 1,
            costs=2 * width,
            places=2 * width,
            order=rules,
        )
        self._memory = {name: _words(size) for name, size in sizes._asdict().items()}
        self._work = tuple(map(address, self._memory.values()))

    def run(self, numbers: Indices, moves: Indices) -> Indices:
        """Makes the moves on each rule's numbers, and returns the order of the rules."""
        self._memory["used"][:] = -1
        self._memory["order"][:] = range(len(numbers))
        k.resample_tests(numbers, moves, tuple(self._problem), self._work)
        return self._memory["order"]

    def last_draw(self) -> tuple[Floats, Indices]:
        """By number, its cost in the last move, and its best place."""
        costs, places = (
            self._memory[name].reshape(2, -1)[:, : self._problem.test_count].T.ravel()
            for name in ("costs", "places")
        )
        return np.where(costs < k.BARRED // 2, costs / k.NAT, np.inf), places


def _words(count: int) -> Indices:
    return vectors(-(-count // WORDS))[:count]


@cache
def _gumbel_noise(bits: int) -> Indices:
    """The least of some costs, each less this noise, is a draw from their Boltzmann law."""
    return (np.random.default_rng(0).gumbel(size=1 << bits) * k.ROOT_OF_NAT).astype(np.int64)
