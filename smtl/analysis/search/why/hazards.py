"""Situations that a failure follows soon after, though the other episodes pass through them too.

A bend that every lap takes is one. Such a situation must raise the hazard of failing, by Student's
t with traces as the units; and, as any sign must, be commoner before failures than before other
endings, or it would only foretell that the episode is ending.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.learner import best_region
from smtl.analysis.search.decision_lists.pool import CandidatePool
from smtl.analysis.search.why.episodes import Episodes, Hazard, Lead, Sign, first_steps
from smtl.analysis.thresholds import number
from smtl.engine.rows import steps_where
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask

_LONGEST_WINDOW = 20
_MOST_PLACES = 2
_CAUTION = 0.5  # failures are few, and held-out traces will throw out what is proposed in vain
_PROMISING = 0.01  # a p-value on the traces that chose it, which is no test
LEAST_RATIO = 1.5  # of the hazards, for a situation to be worth telling


def hazards(
    episodes: Episodes, pool: CandidatePool, choices: Sequence[p.Predicate]
) -> Iterator[Lead]:
    """Some steps ahead any state may warn. One step ahead, all but a choice is a symptom."""
    if not _has_hazard(episodes):
        return
    sample, last = episodes.sample, _reach(episodes)
    pool = CandidatePool(sample, [*pool.predicates, *choices])
    for window in (Hazard(last // 3 + 1, last), Hazard(1, 1)):
        marks = _marks(episodes, window)[sample.rows]
        for _ in range(_MOST_PLACES if window.first > 1 else 1):
            if marks.max() < 1 or not (region := best_region(pool, marks, 3, _CAUTION)):
                break
            if window.first > 1 or any(test in choices for test in region):
                condition = p.condition_of(region)
                yield _timed(Lead(Sign.SITUATION, condition), episodes, window)
            marks = np.where(sample.where(region), -1, marks)


def riskiest(episodes: Episodes, leads: Sequence[Lead]) -> Lead | None:
    """Of some candidates, the one that the failure most surely follows, at once or soon."""
    windows = (Hazard(1, 1), Hazard(1, _reach(episodes))) if _has_hazard(episodes) else ()
    tried = [(measured(episodes, x.condition, w)[1], x, w) for x in leads for w in windows]
    p_value, lead, window = min(tried, key=lambda each: each[0], default=(1, None, None))
    return _timed(lead, episodes, window) if lead and window and p_value < _PROMISING else None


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


def _has_hazard(episodes: Episodes) -> bool:
    """A failure that always comes at one step, as a time limit does, is brought on by no state."""
    return episodes.event is not None and bool(np.ptp(episodes.ends[episodes.fails]))


def _marks(episodes: Episodes, window: Hazard) -> Indices:
    """1 where the failure comes within the window, 0 where it does not, and -1 past that."""
    traces = episodes.traces
    leads = traces.at_each_step(episodes.ends) - traces.step_numbers()
    is_due = traces.at_each_step(episodes.fails) & (leads <= window.last)
    return np.where(leads < window.first, -1, is_due)


def _reach(episodes: Episodes) -> int:
    """How many steps count as soon."""
    return int(np.clip(np.median(episodes.ends[episodes.fails]) // 5, 3, _LONGEST_WINDOW))


def _timed(lead: Lead, episodes: Episodes, window: Hazard) -> Lead:
    """It comes that long before the failure, or before the last step of a trace that has none."""
    assert episodes.event
    end = n.Or((episodes.event, n.Not(n.Shift("X", n.TRUE))))
    soon = n.Window("F", end, n.Bounds(number(window.first), number(window.last)))
    formula = n.Until("U", n.Not(episodes.event), n.And((lead.condition, soon)))
    return replace(lead, formula=formula, hazard=window)
