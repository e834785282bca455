"""Joins legs into chains, each of which tells of steps that no earlier one does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from smtl.analysis import scores
from smtl.analysis.search.chains.evidence import NEAR, action_counts, information
from smtl.analysis.search.chains.legs import ACTION, GOAL, RATE, START, Leg, Legs
from smtl.analysis.search.chains.stages import RATES, Stage, formula_of, onset, phase
from smtl.engine.grid import NO_PARAMETERS, Grid
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.traces.columns import Mask

MOST_STAGES = 6
SHORTLIST = 48  # legs that are compared at once
MOST_SHORTLISTS = 12
KEPT = 2 / 3  # of a chain's traces, that must also show a stage for it to be added


@dataclass(frozen=True)
class Chain:
    stages: tuple[Stage, ...]
    # For each stage, the other conditions that come about at the very step that its goal does.
    companions: tuple[tuple[n.Expr, ...], ...]


class Linker:
    def __init__(self, legs: Legs) -> None:
        self.legs, self.evidence = legs, legs.evidence

    def chains(self) -> Iterator[Chain]:
        """Each grows from the best leg whose steps are still untold."""
        told: n.Expr = n.FALSE
        pending = self.legs.ranked
        for _ in range(MOST_SHORTLISTS):
            if not pending:
                return
            if not (real := self.legs.best_real(pending[:SHORTLIST])):
                pending = pending[SHORTLIST:]
                continue
            linked = self._grown([real[0]])
            stages, steps = self._opened(linked), _steps_of(linked)
            if len(stages) > len(linked):
                steps = n.Or((steps, n.And((stages[0].action, _approach(linked[0].start)))))
            if len(stages) > 1 and self._is_new(steps, told, NO_PARAMETERS):
                stages = self._tuned(stages)
                yield Chain(stages, tuple(self._companions(stage, stages) for stage in stages))
            told = n.Or((told, steps))
            pending = self._untold(pending, told)

    def _untold(self, legs: list[Leg], told: n.Expr) -> list[Leg]:
        if not legs:
            return []
        starts = list(dict.fromkeys(leg.start for leg in legs))
        goals = list(dict.fromkeys(leg.end for leg in legs))
        is_new = self._is_new(phase(START, GOAL), told, Grid({"start": starts, "goal": goals}))
        new = {(starts[i], goals[j]) for i, j in np.argwhere(is_new).tolist()}
        return [leg for leg in legs if (leg.start, leg.end) in new]

    def _is_new(self, steps: n.Expr, told: n.Expr, grid: Grid) -> Mask:
        count, old = self.evidence.counts([steps, n.And((steps, told))], grid, per_step=True)
        return 2 * old < count

    def _grown(self, linked: list[Leg]) -> list[Leg]:
        """Adds legs after it, and then before it, while most of its traces show them."""
        for is_after in (True, False):
            while len(linked) + 1 < MOST_STAGES and (longer := self._longer(linked, is_after)):
                linked = longer
        return linked

    def _longer(self, linked: list[Leg], is_after: bool) -> list[Leg] | None:
        end = linked[-1 if is_after else 0]
        joint = end.stage.goal if is_after else end.start
        done = {(leg.stage.action, leg.stage.goal) for leg in linked}
        fitting = [
            leg
            for leg in self.legs.ranked
            if joint is not None
            and (leg.start if is_after else leg.stage.goal) == joint
            and leg.stage.action != end.stage.action
            and (leg.stage.action, leg.stage.goal) not in done
        ]
        shortlist = self._untold(fitting, _steps_of(linked))[:SHORTLIST]
        options = [
            [*linked, leg] if is_after else [leg, *linked] for leg in self.legs.best_real(shortlist)
        ]
        before, *after = self.evidence.counts([_loosely(legs) for legs in (linked, *options)])
        least = max(KEPT * before, self.legs.least)
        return next(
            (legs for legs, hits in zip(options, after, strict=True) if hits >= least), None
        )

    def _opened(self, linked: list[Leg]) -> tuple[Stage, ...]:
        """Puts first the action that leads up to the first leg, and that stops when it starts."""
        evidence, first, actions = self.evidence, linked[0], self.legs.actions
        stages = tuple(leg.stage for leg in linked)
        formula = formula_of([Stage(ACTION, first.start, RATE), *stages])
        rates, hits, lead = evidence.at_best_rate(formula, Grid({"action": actions, "rate": RATES}))
        formulas = [
            *action_counts(ACTION, _approach(first.start)),
            *action_counts(ACTION, first.phase)[:2],
        ]
        *counts, late, steps = evidence.counts(formulas, Grid({"action": actions}), per_step=True)
        stops = scores.share(late, steps) <= scores.share(counts[0], counts[1]) / 2
        least = max(KEPT * evidence.counts([formula_of(stages, first.start)])[0], self.legs.least)
        merit = information(*counts) * lead * (stops & (hits >= least))
        if merit[best := int(merit.argmax())] <= 0:
            return stages
        return Stage(actions[best], first.start, RATES[rates[best]]), *stages

    def _tuned(self, stages: tuple[Stage, ...]) -> tuple[Stage, ...]:
        """The highest rates with which the chain as a whole scores near its best."""
        open_rates = [replace(s, rate=n.Parameter(str(i))) for i, s in enumerate(stages)]
        grid = Grid({str(i): RATES for i in range(len(stages))})
        *_, score = self.evidence.scored(formula_of(open_rates), grid)
        near = np.argwhere(score >= NEAR * score.max()).tolist()
        best = max(near, key=lambda rates: (sum(rates), score[tuple(rates)]))
        return tuple(replace(s, rate=RATES[i]) for s, i in zip(stages, best, strict=True))

    def _companions(self, stage: Stage, stages: Sequence[Stage]) -> tuple[n.Expr, ...]:
        if stage.goal is None:
            return ()
        others = [
            event for event in self.legs.events if columns_of(event) != columns_of(stage.goal)
        ]
        own, other = onset(stage.goal), onset(n.Parameter("other"))
        shows = n.Window("O", n.And((n.Not(n.Shift("Y", n.TRUE)), formula_of(stages))))
        formulas = [n.And((shows, join((own, other)))) for join in (n.And, n.Or)]
        both, either = self.evidence.counts(formulas, Grid({"other": others or [n.FALSE]}), True)
        found = sorted(
            (others[i] for i in np.flatnonzero(both > NEAR * either)), key=lambda f: f.size
        )
        firsts = {tuple(columns_of(f)): f for f in reversed(found)}  # one for each column
        return tuple(f for f in found if f in firsts.values())


def _steps_of(linked: Sequence[Leg]) -> n.Expr:
    return n.Or((n.FALSE, *(leg.phase for leg in linked)))


def _approach(goal: n.Expr) -> n.Expr:
    return n.And((n.Not(goal), n.Window("F", goal)))


def _loosely(linked: Sequence[Leg]) -> n.Expr:
    return formula_of([replace(leg.stage, rate=RATES[0]) for leg in linked], linked[0].start)
