"""Proposes warning signs from some episodes, and keeps those that `assess` confirms on others."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from smtl.analysis.assess import examined
from smtl.analysis.comparison import Comparison, Contrast
from smtl.analysis.findings import Candidates
from smtl.analysis.scores import SIGNIFICANCE
from smtl.analysis.search.decision_lists.witnesses import Witness, witness_among
from smtl.analysis.search.rules.actions import Choice, Choices
from smtl.analysis.search.rules.question import Question
from smtl.analysis.search.why import hazards, loops
from smtl.analysis.search.why.episodes import (
    Hazard,
    Lead,
    Sign,
    ends_of,
    event_of,
    first_steps,
)
from smtl.analysis.search.why.exceptions import Departure
from smtl.analysis.search.why.proposals import Stopping, episodes_of, first_action, proposals
from smtl.analysis.subsampling import affordable
from smtl.engine.rows import steps_where
from smtl.engine.search import holds
from smtl.feedback import progress
from smtl.syntax import nodes as n
from smtl.traces.columns import Kind, Mask
from smtl.traces.sets import Key
from smtl.traces.traces import Traces

_SHOWN_STEPS, _SHOWN_TRACES = 100_000, 300  # of the failures, for the lead and the example
_LEAST_LEAD = 2  # steps; a state that is entered later than this is the ending itself
_START = 0.75  # its earliness: the first state foretells, but does not show what goes wrong
_KINDS = {Sign.EXCEPTION: 1.6, Sign.LOOP: 1.2, Sign.STAGE: 0.6}  # what it does wrong tells the most
_WEAK = 0.5  # of the best sign's lead over the other episodes
_MOST, _NEARLY_ALL = 0.5, 0.9  # such leads
_POWER = 2.5  # standard errors: the test's 1.65, and 0.85 more to pass it four times in five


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
    detail: Stopping | Conduct | Departure | loops.Cycle | loops.Standstill | None
    hazard: Hazard | None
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
    event: n.Expr | None  # what happens at its step, unless it is a fact about the whole trace


def diagnoses(
    whole: Traces, comparison: Comparison, failure: n.Expr, question: Question
) -> tuple[Diagnosis, ...]:
    """`comparison` sets the traces of `whole` that satisfy `failure` against the rest."""
    event, proposed = event_of(failure), []
    with progress("looking for warning signs", len(comparison.contrasts)) as advance:
        for contrast in comparison.contrasts:
            proposed.append(list(proposals(whole, comparison, contrast, event, question)))
            advance(1)
    formulas = [[lead.formula for lead in own if lead.formula] for own in proposed]
    candidates = Candidates.of(formulas, sum(map(len, formulas)))
    rows = examined(candidates, comparison, question.roles).iter_rows(named=True)
    types = ((value, comparison.schema.value(value)[1]) for value in question.present)
    numbers = tuple(value for value, own in types if own.kind is Kind.NUMBER and not own.is_boolean)
    found = []
    for contrast, leads in zip(comparison.contrasts, proposed, strict=True):
        failing, others = map(comparison.traces, (contrast.samples.ours, contrast.samples.theirs))
        shown = affordable(failing, _SHOWN_STEPS, _SHOWN_TRACES, comparison.design.seed)
        signs = [
            _sign(lead, row, shown, event, question)
            for lead, row in zip(leads, rows, strict=False)
            if _stands(lead, row)
        ]
        signs = list(_retested(signs, whole, comparison, contrast, event))
        sizes = contrast.held_out.sizes.sum(axis=1).clip(1) if contrast.held_out else np.ones(2)
        missable = min(1.0, _POWER * float(np.sqrt((0.25 / sizes).sum())))
        found.append(
            Diagnosis(contrast.key, _ranked(signs, shown), failing, others, missable, numbers)
        )
    return tuple(found)


def _retested(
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
    unseen = episodes_of(whole, comparison, samples, event) if timed else None
    for sign in timed:
        assert unseen
        if sign.hazard:
            hazard, p_value = hazards.measured(unseen, sign.condition, sign.hazard)
            sign = replace(sign, hazard=hazard)
            p_value = p_value if hazard.there >= hazards.LEAST_RATIO * hazard.elsewhere else 1
        else:
            p_value = hazards.log_rank(unseen, sign.condition)
        if (corrected := p_value * len(timed)) <= SIGNIFICANCE:
            yield replace(sign, p_value=sign.p_value and max(sign.p_value, corrected))


def _stands(lead: Lead, row: dict[str, float | str | None]) -> bool:
    """A loop or a stall is what makes its traces long, and a hazard is timed from their ends."""
    p_value, caveat = row["p_value"], row["caveat"]
    is_excused = lead.kind in (Sign.LOOP, Sign.STAGE) or lead.hazard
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
    if window := lead.hazard:
        steps &= (
            failing.at_each_step(ends_of(failing, event) - window.last) <= failing.step_numbers()
        )
    firsts, ends = first_steps(failing, steps), ends_of(failing, event)
    comes = firsts <= ends
    leads = (ends - firsts)[comes] if comes.any() else np.zeros(1)
    onsets = np.zeros(failing.steps, bool)
    onsets[(failing.offsets[:-1] + firsts)[comes]] = True
    detail = lead.detail
    if lead.kind is Sign.SITUATION and not lead.hazard:
        detail = _conduct(failing, steps, question)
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
        lead.hazard,
        witness_among(failing, onsets, [lead.condition], question.actions),
    )


def _conduct(failing: Traces, steps: Mask, question: Question) -> Conduct | None:
    for action in first_action(failing, question):
        if len(codes := (every := action.codes(failing))[steps & (every >= 0)]):
            counts = np.bincount(codes, minlength=len(action.choices))[: len(action.choices)]
            return Conduct(action, action.choices[int(counts.argmax())], counts.max() / len(codes))
    return None


def _ranked(signs: list[WarningSign], failing: Traces) -> tuple[WarningSign, ...]:
    """An early warning outranks a late symptom. Never reaching the goal only restates a failure."""

    def is_idle(sign: WarningSign) -> bool:
        if sign.hazard:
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
    if any(sign.hazard and sign.kind is Sign.EXCEPTION for sign in kept):  # which says more
        kept = [s for s in kept if s.kind is Sign.EXCEPTION or not s.hazard or s.hazard.first > 1]
    kept = [s for i, s in enumerate(kept) if not any(_narrows(s, other) for other in kept[:i])]
    if loop := next((s for s in kept if s.kind is Sign.LOOP and s.p - s.q > _MOST), None):
        # It is the plainest account of them, so only a sign that hardly errs stays ahead of it.
        ahead = [s for s in kept[: kept.index(loop)] if s.p - s.q >= _NEARLY_ALL]
        kept = [*ahead, loop, *(s for s in kept if s is not loop and s not in ahead)]
    telling = [sign for sign in kept if not restates(sign)]
    return tuple(kept if len(telling) == 1 else telling)


def _narrows(sign: WarningSign, other: WarningSign) -> bool:
    """Whether it makes all the other's tests, and so says that again."""
    own, others = (
        set(each.operands if isinstance(each, n.And) else [each])
        for each in (sign.condition, other.condition)
    )
    return sign.kind is other.kind and own >= others
