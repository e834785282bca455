"""Finds legs: once a condition comes about, the agent switches to an action until a goal.

Against a random agent nearly everything scores alike, so legs are ranked by how much they tell
about when the action comes, times the share of their starts that they hold for.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from smtl.analysis import scores
from smtl.analysis.comparison import Comparison
from smtl.analysis.independence import Pairs, dependence
from smtl.analysis.search.chains.evidence import NEAR, Evidence, action_counts, information
from smtl.analysis.search.chains.stages import RATES, Stage, formula_of, onset, phase
from smtl.engine.grid import Grid, Listed
from smtl.semantics.domains import columns_of
from smtl.semantics.roles import Roles
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error

FEWEST_TRACES, LEAST_SHARE = 5, 0.05  # of a group, that a chain must hold in
MOST_CANDIDATES = 10**8
MOST_LEGS = 3000
SLAB = 1 << 21
OPEN_END = 0.8  # a leg that names no goal says less, and counts for this much

START, ACTION, GOAL, RATE = map(n.Parameter, ("start", "action", "goal", "rate"))


@dataclass(frozen=True)
class Leg:
    start: n.Expr
    stage: Stage
    confidence: float  # p − q, as a share of the traces in which it starts
    merit: float

    @property
    def end(self) -> n.Expr:
        return self.stage.goal or n.FALSE

    @property
    def phase(self) -> n.Expr:
        return phase(self.start, self.end)


class Legs:
    def __init__(
        self,
        evidence: Evidence,
        literals: Sequence[n.Expr],
        actions: Sequence[n.Expr],
        comparison: Comparison,
        roles: Roles,
    ) -> None:
        self.comparison, self.roles = comparison, roles
        self.evidence, self.actions = evidence, actions
        self.least = max(FEWEST_TRACES, LEAST_SHARE * len(evidence.ours))
        (reached,) = evidence.counts([n.Window("F", onset(START))], Grid({"start": literals}))
        # The conditions that come about often enough, with the traces in which they do.
        self.events = {f: int(k) for f, k in zip(literals, reached, strict=True) if k >= self.least}
        self.candidates = len(self.events) * (len(self.events) + 1) * len(actions) * len(RATES)
        if self.candidates > MOST_CANDIDATES:
            raise Error(
                f"this search has {self.candidates:,} candidates, "
                f"and the limit is {MOST_CANDIDATES:,}",
                hint='name fewer: with conditions = features("GLOB")',
            )
        self.ranked = self._ranked() if self.events else []
        self._is_real: dict[Leg, bool] = {}

    def best_real(self, legs: Sequence[Leg]) -> list[Leg]:
        """Those of these ranked legs that chance cannot explain, best first.

        A group may show two actions always together. Among near ties, the leg that tells most
        about all the traces wins, which picks the action that is particular to its goal.
        """
        self._test([leg for leg in legs if leg not in self._is_real])
        real = [leg for leg in legs if self._is_real[leg]]
        near = [leg for leg in real if leg.merit >= NEAR * real[0].merit]
        if len(near) < 2:
            return real
        grid = Listed(
            {"steps": [leg.phase for leg in near], "action": [leg.stage.action for leg in near]}
        )
        formulas = action_counts(ACTION, n.Parameter("steps"))
        told = information(*self.evidence.counts_in(self.evidence.everyone, formulas, grid, True))
        order = np.argsort(-told * [leg.confidence for leg in near], kind="stable")
        return [*(near[i] for i in order), *real[len(near) :]]

    def _ranked(self) -> list[Leg]:
        events, legs = list(self.events), []
        # A reward shows at the step of the action that earned it, as a prompt would.
        starts = [f for f in events if set(self.roles.outcomes).isdisjoint(columns_of(f))]
        for goal, goals in ((GOAL, events), (None, [n.FALSE])):
            domains = {"start": starts, "action": self.actions, "goal": goals}
            stride = max(1, SLAB // (len(self.actions) * len(goals) * len(RATES)))
            for first in range(0, len(starts), stride):
                legs += self._among({**domains, "start": starts[first : first + stride]}, goal)
        legs.sort(key=lambda leg: (-leg.merit, leg.start.size + leg.end.size))
        return legs[:MOST_LEGS]

    def _among(self, domains: dict[str, Sequence[n.Expr]], goal: n.Expr | None) -> list[Leg]:
        evidence = self.evidence
        formula = formula_of([Stage(ACTION, goal, RATE)], START)
        rates, hits, lead = evidence.at_best_rate(formula, Grid({**domains, "rate": RATES}))
        eve = n.Shift("X", onset(START))
        formulas = [*action_counts(ACTION, phase(START, GOAL)), n.And((eve, ACTION)), eve]
        *counts, early, eves = evidence.counts(formulas, Grid(domains), per_step=True)
        switches = scores.share(early, eves) <= scores.share(counts[0], counts[1]) / 2
        starts = np.array([self.events[start] for start in domains["start"]])[:, None, None]
        confidence = lead * len(evidence.ours) / starts * (1 if goal else OPEN_END)
        merit = information(*counts) * confidence * (switches & (hits >= self.least) & (lead > 0))
        best = np.argsort(-merit, axis=None, kind="stable")[
            : min(MOST_LEGS, np.count_nonzero(merit > 0))
        ]
        legs = []
        for at in zip(*np.unravel_index(best, merit.shape), strict=True):
            start, action, end = (values[i] for values, i in zip(domains.values(), at, strict=True))
            stage = Stage(action, goal and end, RATES[rates[at]])
            legs.append(Leg(start, stage, float(confidence[at]), float(merit[at])))
        return legs

    def _test(self, legs: Sequence[Leg]) -> None:
        """Is the action more common in the leg's phase than outside it, allowing for all legs?

        An agent that ignores its situation cannot pass. The phase is taken a step late, as logs
        put some outcomes on the row of the action that caused them.
        """
        if legs:
            each = np.arange(len(legs))
            pairs = Pairs(
                [n.Shift("Y", leg.phase) for leg in legs],
                each,
                [leg.stage.action for leg in legs],
                each,
            )
            found = dependence(self.comparison, self.evidence.ours, pairs, self.roles)
            shown = found.is_shown(self.candidates // len(RATES))
            self._is_real.update(zip(legs, shown.tolist(), strict=True))
