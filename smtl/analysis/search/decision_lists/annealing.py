"""Runs of simulated annealing over a list's tests and its order, for as long as they gain."""

from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from smtl.analysis.search.decision_lists.coding import Conjunctions, ListCode
from smtl.analysis.search.decision_lists.moves import Moves
from smtl.analysis.search.decision_lists.pool import CandidatePool

# In prices of a test. Hot runs reorder a list, and cool ones mend it.
_HEATS = (2, 1, 4)
_SWEEPS, _PATIENCE, _MOST_RUNS, _RESTARTS = 16, 6, 24, 2
_QUICK = 2_000_000  # tests times steps, up to which a run takes a few milliseconds


@dataclass(frozen=True)
class Annealer:
    """Each method gives the list that it was given, unless it finds a shorter description."""

    code: ListCode
    pool: CandidatePool
    most_rules: int
    most_tests: int
    shunned: int | None
    rng: np.random.Generator

    @property
    def is_quick(self) -> bool:
        """Whether runs cost so little that more of them are made."""
        return len(self.pool) * len(self.code.sample) < _QUICK

    def moves(self, rules: Conjunctions, room: int) -> Moves:
        """From a list, with room for so many rules."""
        return Moves(self.code, self.pool, rules, (room, self.most_tests), self.shunned)

    def settled(self, rules: Conjunctions, sweeps: int) -> Conjunctions:
        """With no heat, so that each test gives way to its best replacement."""
        found = self.moves(rules, len(rules)).annealed(np.zeros(sweeps), self.rng)
        return self.code.best([rules, found])

    def annealed(self, rules: Conjunctions) -> Conjunctions:
        """Each run starts from the best list so far. One that finds its way back is a good sign."""
        patience = full = _PATIENCE if self.is_quick else 2
        for heat in islice(cycle(_HEATS), _MOST_RUNS):
            price, found = self.code.price_beside(rules), self._run(rules, rules, heat)
            change = self.code.length(found) - self.code.length(rules)
            patience = full if change < -price else patience - 1 - 2 * (change < price)
            rules = self.code.best([rules, found])
            if patience <= 0:
                break
        return rules

    def restarted(self, rules: Conjunctions) -> Conjunctions:
        """From nothing, with all the tests fitted so far: even an exact list may be too long."""
        return self.code.best(
            [rules, *(self._run((), rules, _HEATS[-1]) for _ in range(_RESTARTS))]
        )

    def _run(self, start: Conjunctions, best: Conjunctions, heat: float) -> Conjunctions:
        heats = np.linspace(heat * self.code.price_beside(best), 0, _SWEEPS)
        return self.moves(start, min(self.most_rules, len(best) + 1)).annealed(heats, self.rng)
