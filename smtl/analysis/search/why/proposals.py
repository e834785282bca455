"""The candidates for warning signs, of every kind, from the episodes that may be searched."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from smtl.analysis.comparison import Comparison, Contrast
from smtl.analysis.samples import Samples
from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists import vocabulary
from smtl.analysis.search.decision_lists.learner import best_region
from smtl.analysis.search.decision_lists.pool import CandidatePool
from smtl.analysis.search.decision_lists.sample import StepSample
from smtl.analysis.search.plans.discovery import plan_of
from smtl.analysis.search.plans.stages import Stage
from smtl.analysis.search.rules.actions import Choices, shared_choices, spelled_out
from smtl.analysis.search.rules.question import Question
from smtl.analysis.search.why import hazards, loops
from smtl.analysis.search.why.episodes import Episodes, Lead, Sign
from smtl.analysis.search.why.exceptions import exception
from smtl.analysis.search.why.situations import situations
from smtl.engine.search import holds
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.traces.traces import Traces

_MOST_TRACES, _FEWEST_TRACES, _STEPS = 300, 60, 40_000  # of each side, to learn from
_MOST_STARTS = 10_000
_MOST_SITUATIONS, _MOST_READINGS = 2, 24
_FORETOLD = 0.5  # a situation with this merit leaves little for a hazard to add


@dataclass(frozen=True)
class Stopping:
    """The stage of the plan after which they stop, if any, and the one that they never finish."""

    passed: Stage | None
    missed: Stage
    is_last: bool


def episodes_of(
    whole: Traces,
    comparison: Comparison,
    samples: Samples,
    event: n.Expr | None,
    starts: bool = False,
) -> Episodes:
    """Some traces of both sides as one set in memory; or only the first step of many."""
    chosen = []
    for side in map(comparison.traces, (samples.ours, samples.theirs)):
        count = np.clip(_STEPS * len(side) // side.steps, _FEWEST_TRACES, _MOST_TRACES)
        order = np.argsort(side.lots(comparison.design.seed, "why"))
        chosen.append(side.positions_in(whole)[order[: _MOST_STARTS if starts else count]])
    places = np.sort(np.concatenate(chosen))
    traces = whole.take(places, 1 if starts else 20 * _STEPS // len(places)).with_columns({})
    return Episodes(traces, np.isin(places, chosen[0]), event, comparison.design.seed)


def proposals(
    whole: Traces,
    comparison: Comparison,
    contrast: Contrast,
    event: n.Expr | None,
    question: Question,
) -> Iterator[Lead]:
    """Each has its formula. There are none where too few traces are left to test them."""
    if contrast.held_out is None and comparison.design.holdout:
        return
    yield from _start(
        episodes_of(whole, comparison, contrast.searched, event, starts=True), question
    )
    episodes = episodes_of(whole, comparison, contrast.searched, event)
    for lead in _along_the_way(episodes, question):
        yield replace(lead, formula=lead.formula or _coming(lead.condition, episodes))


def _start(episodes: Episodes, question: Question) -> Iterator[Lead]:
    sample, fails = StepSample(episodes.traces), episodes.fails.astype(int)
    inputs = vocabulary.inputs_of(sample, question.present)
    inputs = vocabulary.most_telling(sample, inputs, fails, _MOST_READINGS)
    pool = CandidatePool(sample, vocabulary.present_tests(sample, inputs))
    if region := best_region(pool, fails, 3):
        condition = p.condition_of(region)
        yield Lead(Sign.START, condition, condition)


def _along_the_way(episodes: Episodes, question: Question) -> Iterator[Lead]:
    sample = episodes.sample
    if not len(sample):
        return
    inputs = vocabulary.inputs_of(sample, question.present)
    inputs = vocabulary.most_telling(
        sample, inputs, episodes.fails[sample.owners].astype(int), _MOST_READINGS
    )
    actions = first_action(episodes.traces, question)
    choices = [p.Flag(action.formula(choice)) for action in actions for choice in action.choices]
    # That x passes 1.5 before it passes 2 only says the failure again.
    read = set(columns_of(episodes.event or n.TRUE))
    apart = tuple(r for r in inputs.readings if read.isdisjoint(columns_of(r.value)))
    tests = list(vocabulary.present_tests(sample, replace(inputs, readings=apart)))
    if not vocabulary.changing(sample, inputs):  # among calls, what was done is the situation
        earlier = vocabulary.inputs_of(sample, question.earlier, with_missing=False).atoms
        tests += [*earlier, *choices, *(p.Lately(choice, None) for choice in choices)]
    pool = CandidatePool(sample, tests)
    is_foretold = False
    for region, merit in situations(episodes, pool, _MOST_SITUATIONS):
        is_foretold |= merit > _FORETOLD
        yield Lead(Sign.SITUATION, p.condition_of(region))
    if not is_foretold:
        yield from hazards.hazards(episodes, pool, choices)
    yield from filter(None, [loops.loop(episodes, pool, inputs, next(iter(actions), None))])
    for action in actions:
        found = exception(episodes, pool, action, question), _stage(episodes, question)
        yield from filter(None, found)


def first_action(traces: Traces, question: Question) -> list[Choices]:
    """The action that the signs speak of, if there is one."""
    actions = shared_choices([traces], question.actions)[:1]
    return [spelled_out(action, traces, question.spellings) for action in actions]


def _stage(episodes: Episodes, question: Question) -> Lead | None:
    if not (plan := plan_of(episodes.traces.take(~episodes.fails), question.roles, 1)):
        return None
    route = plan.routes[0]
    passed = (route.steps(episodes.traces) >= 0).sum(axis=0)
    stops = passed == np.arange(len(route.milestones))[:, None]
    leads = stops[:, episodes.fails].mean(axis=1) - stops[:, ~episodes.fails].mean(axis=1)
    place, stages = int(leads.argmax()), route.milestones
    stopping = Stopping(
        stages[place - 1] if place else None, stages[place], place == len(stages) - 1
    )
    formula = n.conjunction(
        [*([route.reached(place - 1)] if place else []), n.Not(route.reached(place))]
    )
    return Lead(
        Sign.STAGE, stopping.passed.arrival if stopping.passed else n.TRUE, formula, stopping
    )


def _coming(condition: n.Expr, episodes: Episodes) -> n.Expr:
    """That it comes at some point; or, where that would count steps past the failure, before it."""
    sometime, event = n.Window("F", condition), episodes.event
    if event is None:
        return sometime
    before = n.Until("U", n.Not(event), n.And((condition, n.Not(event))))
    is_same = (holds(episodes.traces, sometime) == holds(episodes.traces, before)).all()
    return sometime if is_same else before
