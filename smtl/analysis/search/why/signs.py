"""Proposes warning signs from some episodes, and keeps those that `assess` confirms on others."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from smtl.analysis.assess import examined
from smtl.analysis.comparison import Comparison, Contrast
from smtl.analysis.findings import Candidates
from smtl.analysis.samples import Samples
from smtl.analysis.scores import SIGNIFICANCE
from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists import vocabulary
from smtl.analysis.search.decision_lists.beam import CandidatePool
from smtl.analysis.search.decision_lists.learner import best_region
from smtl.analysis.search.decision_lists.sample import StepSample, affordable
from smtl.analysis.search.decision_lists.witnesses import Witness, witness_among
from smtl.analysis.search.plans.finding import plan_of
from smtl.analysis.search.plans.stages import Stage
from smtl.analysis.search.rules.actions import Choice, Choices, shared_choices, spelled_out
from smtl.analysis.search.rules.question import Question
from smtl.analysis.search.why import hazards, loops
from smtl.analysis.search.why.episodes import Episodes, Lead, Sign, ends_of, event_of, first_steps
from smtl.analysis.search.why.exceptions import Departure, exception
from smtl.analysis.search.why.situations import situations
from smtl.engine.rows import steps_where
from smtl.engine.search import holds
from smtl.feedback import progress
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.traces.columns import Kind, Mask
from smtl.traces.sets import Key
from smtl.traces.traces import Traces

_MOST_TRACES, _FEWEST_TRACES, _STEPS = 300, 60, 40_000  # of each side, to learn from
_MOST_STARTS = 10_000
_MOST_SITUATIONS, _MOST_READINGS = 2, 24
_LEAST_LEAD = 2  # steps; a state that is entered later than this is the ending itself
_START = 0.75  # its earliness: the first state foretells, but does not show what goes wrong
_FORETOLD = 0.5  # a situation with this merit leaves little for a hazard to add
_KINDS = {Sign.EXCEPTION: 1.6, Sign.LOOP: 1.2, Sign.STAGE: 0.6}  # what it does wrong tells the most
_WEAK = 0.5  # of the best sign's lead over the other episodes
_POWER = 2.5  # standard errors: the test's 1.65, and 0.85 more to pass it four times in five


@dataclass(frozen=True)
class Stopping:
    """The stage of the plan after which they stop, if any, and the one that they never finish."""

    passed: Stage | None
    missed: Stage
    is_last: bool


@dataclass(frozen=True)
class Conduct:
    """What the failing episodes mostly do in a situation, and at what share of its steps."""

    action: Choices
    choice: Choice
    share: float


@dataclass(frozen=True)
class WarningSign:
    """p and q count all the traces. The p-value rests on the held-out ones alone."""

    kind: Sign
    condition: n.Expr
    formula: n.Expr
    p: float
    q: float
    lead: float  # the median number of steps from it to the failure, or to the end
    earliness: float  # the same, as a share of each trace
    p_value: float | None
    detail: Stopping | Conduct | Departure | hazards.Hazard | loops.Cycle | loops.Standstill | None
    witness: Witness | None


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """What `why` finds for one group."""

    key: Key
    signs: tuple[WarningSign, ...]
    failing: Traces
    others: Traces
    missable: float  # a lead of p over q that is no larger may well be missed
    numbers: tuple[n.Expr, ...]  # among the conditions


@dataclass(frozen=True, eq=False)
class Diagnoses:
    """What `why` finds."""

    groups: tuple[Diagnosis, ...]
    keys: tuple[Key, ...] | None
    question: Question
    failure: n.Expr  # as it was written
    has_event: bool  # it happens at a step, and is no fact about the whole trace


def diagnoses(
    whole: Traces, comparison: Comparison, failure: n.Expr, question: Question
) -> tuple[Diagnosis, ...]:
    """`comparison` sets the traces of `whole` that satisfy `failure` against the rest."""
    event, proposed = event_of(failure), []
    with progress("looking for warning signs", len(comparison.contrasts)) as advance:
        for contrast in comparison.contrasts:
            proposed.append(list(_proposals(whole, comparison, contrast, event, question)))
            advance(1)
    formulas = [[lead.formula for lead in own if lead.formula] for own in proposed]
    candidates = Candidates.of(formulas, sum(map(len, formulas)))
    rows = examined(candidates, comparison, question.roles).iter_rows(named=True)
    types = ((value, comparison.schema.value(value)[1]) for value in question.present)
    numbers = tuple(value for value, own in types if own.kind is Kind.NUMBER and not own.is_boolean)
    found = []
    for contrast, leads in zip(comparison.contrasts, proposed, strict=True):
        failing, others = map(comparison.traces, (contrast.samples.ours, contrast.samples.theirs))
        shown = affordable(failing, _STEPS, _MOST_TRACES, comparison.design.seed)
        signs = [
            _sign(lead, row, shown, event, question)
            for lead, row in zip(leads, rows, strict=False)
            if _stands(lead, row)
        ]
        signs = list(_with_hazards(signs, whole, comparison, contrast, event))
        sizes = contrast.held_out.sizes.sum(axis=1).clip(1) if contrast.held_out else np.ones(2)
        missable = min(1.0, _POWER * float(np.sqrt((0.25 / sizes).sum())))
        found.append(
            Diagnosis(contrast.key, _ranked(signs, shown), failing, others, missable, numbers)
        )
    return tuple(found)


def _episodes(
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


def _proposals(
    whole: Traces,
    comparison: Comparison,
    contrast: Contrast,
    event: n.Expr | None,
    question: Question,
) -> Iterator[Lead]:
    if contrast.held_out is None and comparison.design.holdout:
        return
    yield from _start(_episodes(whole, comparison, contrast.searched, event, starts=True), question)
    episodes = _episodes(whole, comparison, contrast.searched, event)
    for lead in _along_the_way(episodes, question):
        yield replace(lead, formula=lead.formula or _coming(lead.condition, episodes))


def _with_hazards(
    signs: list[WarningSign],
    whole: Traces,
    comparison: Comparison,
    contrast: Contrast,
    event: n.Expr | None,
) -> Iterator[WarningSign]:
    """Tests each situation again on the held-out traces, step by step, by Bonferroni's rule."""
    timed = [sign for sign in signs if sign.kind in (Sign.SITUATION, Sign.EXCEPTION)]
    yield from (sign for sign in signs if sign not in timed)
    samples = contrast.held_out or contrast.searched
    unseen = _episodes(whole, comparison, samples, event) if timed else None
    for sign in timed:
        assert unseen
        if isinstance(sign.detail, hazards.Hazard):
            hazard, p_value = hazards.measured(unseen, sign.condition, sign.detail)
            sign = replace(sign, detail=hazard)
            p_value = p_value if hazard.there >= hazards.LEAST_RATIO * hazard.elsewhere else 1
        else:
            p_value = hazards.log_rank(unseen, sign.condition)
        if (corrected := p_value * len(timed)) <= SIGNIFICANCE:
            yield replace(sign, p_value=sign.p_value and max(sign.p_value, corrected))


def _start(episodes: Episodes, question: Question) -> Iterator[Lead]:
    sample, fails = StepSample(episodes.traces), episodes.fails.astype(int)
    inputs = vocabulary.inputs_of(sample, question.present)
    inputs = vocabulary.most_telling(sample, inputs, fails, _MOST_READINGS)
    pool = CandidatePool(sample, vocabulary.present_tests(sample, inputs))
    if region := best_region(pool, fails, (), 3):
        condition = p.conjunction(list(map(p.formula_of, region)))
        yield Lead(Sign.START, condition, condition)


def _along_the_way(episodes: Episodes, question: Question) -> Iterator[Lead]:
    sample = episodes.sample
    if not len(sample):
        return
    inputs = vocabulary.inputs_of(sample, question.present)
    inputs = vocabulary.most_telling(
        sample, inputs, episodes.fails[sample.owners].astype(int), _MOST_READINGS
    )
    actions = _first_action(episodes.traces, question)
    choices = [p.Flag(action.formula(choice)) for action in actions for choice in action.choices]
    # That x passes 1.5 before it passes 2 only says the failure again.
    read = set(columns_of(episodes.event or n.TRUE))
    apart = tuple(r for r in inputs.readings if read.isdisjoint(columns_of(r.value)))
    tests = list(vocabulary.present_tests(sample, replace(inputs, readings=apart)))
    if not vocabulary.changing(sample, inputs):  # among calls, what was done is the situation
        earlier = vocabulary.inputs_of(sample, question.earlier, with_missing=False).atoms
        tests += [*earlier, *choices]
    pool = CandidatePool(sample, tests)
    is_foretold = False
    for region, merit in situations(episodes, pool, _MOST_SITUATIONS):
        is_foretold |= merit > _FORETOLD
        yield Lead(Sign.SITUATION, p.conjunction(list(map(p.formula_of, region))))
    if not is_foretold:
        yield from hazards.hazards(episodes, pool, choices)
    yield from filter(None, [loops.loop(episodes, pool, inputs, next(iter(actions), None))])
    for action in actions:
        found = exception(episodes, pool, action, question), _stage(episodes, question)
        yield from filter(None, found)


def _first_action(traces: Traces, question: Question) -> list[Choices]:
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
    formula = p.conjunction(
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
    is_same = np.array_equal(*(holds(episodes.traces, each) for each in (sometime, before)))
    return sometime if is_same else before


def _stands(lead: Lead, row: dict[str, float | str | None]) -> bool:
    """A loop or a stall is what makes its traces long, and a hazard is timed from their ends."""
    p_value, caveat = row["p_value"], row["caveat"]
    is_excused = lead.kind in (Sign.LOOP, Sign.STAGE) or isinstance(lead.detail, hazards.Hazard)
    excused = ("length", "ending") if is_excused else ()
    is_real = p_value is None or float(p_value) <= SIGNIFICANCE  # None with no holdout
    return is_real and caveat not in {"chance", "ending", "length"}.difference(excused)


def _sign(
    lead: Lead, row: dict[str, float], failing: Traces, event: n.Expr | None, question: Question
) -> WarningSign:
    assert lead.formula
    steps = steps_where(failing, lead.condition) & failing.at_each_step(
        holds(failing, lead.formula)
    )
    if isinstance(window := lead.detail, hazards.Hazard):
        steps &= (
            failing.at_each_step(ends_of(failing, event) - window.last) <= failing.step_numbers()
        )
    firsts, ends = first_steps(failing, steps), ends_of(failing, event)
    comes = firsts <= ends
    leads = (ends - firsts)[comes] if comes.any() else np.zeros(1)
    onsets = np.zeros(failing.steps, bool)
    onsets[(failing.offsets[:-1] + firsts)[comes]] = True
    detail = lead.detail or (
        _conduct(failing, steps, question) if lead.kind is Sign.SITUATION else None
    )
    return WarningSign(
        lead.kind,
        lead.condition,
        lead.formula,
        row["p"],
        row["q"],
        float(np.median(leads)),
        float(np.median(leads / np.maximum(1, ends[comes]))) if comes.any() else 0,
        row["p_value"],
        detail,  # type: ignore[arg-type]
        witness_among(failing, onsets, [lead.condition], question.actions),
    )


def _conduct(failing: Traces, steps: Mask, question: Question) -> Conduct | None:
    for action in _first_action(failing, question):
        if len(codes := (every := action.codes(failing))[steps & (every >= 0)]):
            counts = np.bincount(codes, minlength=len(action.choices))[: len(action.choices)]
            return Conduct(action, action.choices[int(counts.argmax())], counts.max() / len(codes))
    return None


def _ranked(signs: list[WarningSign], failing: Traces) -> tuple[WarningSign, ...]:
    """An early warning outranks a late symptom. Never reaching the goal only restates a failure."""

    def is_idle(sign: WarningSign) -> bool:
        if isinstance(sign.detail, hazards.Hazard):
            return False
        least = max(1, min(_LEAST_LEAD, np.median(failing.lengths) // 3))
        is_late = sign.kind is Sign.SITUATION and sign.lead < least
        return is_late or (sign.kind is Sign.EXCEPTION and 3 * sign.q > sign.p)

    def restates(sign: WarningSign) -> bool:
        return isinstance(sign.detail, Stopping) and sign.detail.is_last

    def merit(sign: WarningSign) -> float:
        weight = 0 if restates(sign) else _KINDS.get(sign.kind, 1)
        earliness = _START if sign.kind is Sign.START else sign.earliness
        return weight * (sign.p - sign.q) ** 2 * (1 + earliness)

    kept = sorted((sign for sign in signs if not is_idle(sign)), key=lambda sign: -merit(sign))
    best = max((sign.p - sign.q for sign in kept if not restates(sign)), default=0)
    single = (Sign.START, Sign.STAGE, Sign.LOOP)
    kept = [s for s in kept if s.kind not in single or s.p - s.q > _WEAK * best]
    telling = [sign for sign in kept if not restates(sign)]
    return tuple(kept if len(telling) == 1 else telling)
