"""Situations that a failure follows soon after, though the other episodes pass through them too.

A bend that every lap takes is one. Such a situation must raise the hazard of failing, by Student's
t with traces as the units; and, as any sign must, be commoner before failures than before other
endings, or it would only foretell that the episode is ending.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.beam import CandidatePool
from smtl.analysis.search.decision_lists.learner import best_region
from smtl.analysis.search.why.episodes import Episodes, Lead, Sign, first_steps
from smtl.analysis.thresholds import number
from smtl.engine.rows import steps_where
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask

_LONGEST_WINDOW = 20
_MOST_PLACES = 2
LEAST_RATIO = 1.5  # of the hazards, for a situation to be worth telling


@dataclass(frozen=True)
class Hazard:
    """How often the failure comes `first` to `last` steps later."""

    first: int
    last: int
    there: float = 0  # after a step in the situation
    elsewhere: float = 0


def hazards(
    episodes: Episodes, pool: CandidatePool, choices: Sequence[p.Predicate]
) -> Iterator[Lead]:
    """Some steps ahead any state may warn. One step ahead, all but a choice is a symptom."""
    sample, event = episodes.sample, episodes.event
    if event is None:
        return
    typical = np.median(episodes.ends[episodes.fails])
    last = int(np.clip(typical // 5, 3, _LONGEST_WINDOW))
    pool = CandidatePool(sample, [*pool.predicates, *choices])
    for window in (Hazard(last // 3 + 1, last), Hazard(1, 1)):
        marks = _marks(episodes, window)[sample.rows]
        for _ in range(_MOST_PLACES if window.first > 1 else 1):
            if marks.max() < 1 or not (region := best_region(pool, marks, (), 3)):
                break
            if window.first > 1 or any(test in choices for test in region):
                condition = p.conjunction(list(map(p.formula_of, region)))
                yield Lead(
                    Sign.SITUATION, condition, _near_the_end(condition, event, window), window
                )
            marks = np.where(sample.where(region), -1, marks)


def measured(episodes: Episodes, condition: n.Expr, window: Hazard) -> tuple[Hazard, float]:
    """The hazards in these episodes, and a one-sided p-value for the first being the higher."""
    from scipy.special import stdtr

    traces, marks = episodes.traces, _marks(episodes, window)
    inside = steps_where(traces, condition)

    def rate(steps: Mask) -> tuple[float, np.ndarray]:
        """With each trace's pull on it."""
        counted = steps & (marks >= 0)
        share = float(marks[counted].mean()) if counted.any() else 0.0
        return share, np.add.reduceat((marks - share) * counted, traces.offsets[:-1]) / max(
            1, counted.sum()
        )

    (there, pulls), (elsewhere, other_pulls) = rate(inside), rate(~inside)
    entering = int(np.logical_or.reduceat(inside, traces.offsets[:-1]).sum())
    t = (there - elsewhere) / (np.linalg.norm(pulls - other_pulls) + 1e-9)
    return Hazard(window.first, window.last, there, elsewhere), float(
        stdtr(max(1, entering - 1), -t)
    )


def log_rank(episodes: Episodes, condition: n.Expr) -> float:
    """A one-sided p-value for the failures' entering a situation sooner, of those still running.

    That long traces have more time to enter it counts for nothing here (Mantel, 1966).
    """
    from scipy.special import ndtr

    traces, fails = episodes.traces, episodes.fails
    firsts = first_steps(traces, steps_where(traces, condition) & episodes.is_early)
    enters, lasts = firsts < traces.lengths, np.minimum(firsts, episodes.ends)

    def by_step(counted: Mask) -> np.ndarray:
        return np.bincount(lasts[counted], minlength=lasts.max() + 1)

    running, failing = (by_step(own)[::-1].cumsum()[::-1] for own in (lasts >= 0, fails))
    share, entries = failing / running, by_step(enters)
    variance = entries * share * (1 - share) * (running - entries) / np.maximum(1, running - 1)
    return float(ndtr((entries @ share - (enters & fails).sum()) / np.sqrt(variance.sum() + 1e-9)))


def _marks(episodes: Episodes, window: Hazard) -> Indices:
    """1 where the failure comes within the window, 0 where it does not, and -1 past that."""
    traces = episodes.traces
    leads = traces.at_each_step(episodes.ends) - traces.step_numbers()
    is_due = traces.at_each_step(episodes.fails) & (leads <= window.last)
    return np.where(leads < window.first, -1, is_due)


def _near_the_end(condition: n.Expr, event: n.Expr, window: Hazard) -> n.Expr:
    """It comes that long before the failure, or before the last step of a trace that has none."""
    end = n.Or((event, n.Not(n.Shift("X", n.TRUE))))
    soon = n.Window("F", end, n.Bounds(number(window.first), number(window.last)))
    return n.Until("U", n.Not(event), n.And((condition, soon)))
