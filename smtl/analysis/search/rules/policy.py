"""Lists for each group and action, scored by the engine on episodes that the search never saw."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from smtl.analysis.comparison import Comparison, Contrast
from smtl.analysis.independence import Pairs, dependence
from smtl.analysis.responsiveness import Driver, Responsiveness, responsiveness
from smtl.analysis.scores import Floats
from smtl.analysis.search.decision_lists import black_box, sizes
from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.witnesses import Witness, witness_among
from smtl.analysis.search.rules.actions import (
    Action,
    Amount,
    Choice,
    actions_in,
    last_actions,
    spelled_out,
)
from smtl.analysis.search.rules.alternatives import best_list
from smtl.analysis.search.rules.fitting import (
    Effort,
    FittedList,
    effort_for,
    fit_list,
)
from smtl.analysis.search.rules.question import Question
from smtl.analysis.search.rules.scoring import AmountScoring, ChoiceScoring, Nearness
from smtl.analysis.subsampling import affordable
from smtl.engine.rows import steps_where
from smtl.feedback import progress
from smtl.semantics.domains import columns_of
from smtl.semantics.roles import Assignment, Role, Roles
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.traces.columns import Indices, Kind, Mask
from smtl.traces.sets import Key
from smtl.traces.traces import Traces

LEARNED_STEPS, SCORED_STEPS, FEWEST_TRACES = 40_000, 60_000, 100
_FEW_CONDITIONS = 40
EXACT_SCORE = 0.99  # which leaves nothing to explain
_TRIED = 10_000  # about as many conditions as a search weighs, for Bonferroni's correction


@dataclass(frozen=True)
class PolicyRule:
    """One line of a list, with its figures on the episodes that score it."""

    condition: n.Expr
    gives: Choice
    steps: int  # at which it is the first that fits
    share: float
    right: float | None  # for an amount, 1 less its mean squared error over the action's variance
    odds: tuple[tuple[Choice, float], ...]  # what the agent does at those steps, commonest first
    witness: Witness | None


@dataclass(frozen=True)
class Yardsticks:
    """What simpler and cleverer guesses score on the same steps."""

    always: float  # the commonest action, or the mean
    repeating: float | None  # the last action
    black_box: float | None


@dataclass(frozen=True, eq=False)
class Policy:
    """A list for one action. A score is the share of steps that are right, or R² for an amount."""

    key: Key
    action: Action
    rules: tuple[PolicyRule, ...]
    score: float
    at_changes: float | None  # the score at the steps where a choice differs from the last
    yardsticks: Yardsticks
    traces: Traces  # those that score it
    is_unseen: bool
    first_rules: Indices  # at each of their steps, or -1 where there is no action
    comparisons: int  # in all its conditions
    inputs: tuple[n.Expr, ...]  # the numbers that it could read, the most telling first
    deviation: float  # of an amount
    near: Nearness | None  # for an amount whose errors are mostly those of a few steps
    blindness: Responsiveness | None = None  # why it may not read the state, if it may not

    @property
    def acts_throughout(self) -> bool:
        """Whether every step has an action, but perhaps the last of a trace."""
        return bool((np.delete(self.first_rules, self.traces.offsets[1:] - 1) >= 0).all())

    def value(self) -> n.Expr:
        """What the list gives for the action's first column."""
        return n.Case(tuple(n.Branch(rule.gives[0], rule.condition) for rule in self.rules))


@dataclass(frozen=True, eq=False)
class Policies:
    """What `rules` finds."""

    lists: tuple[Policy, ...]
    keys: tuple[Key, ...] | None  # of the groups, if there are any
    question: Question

    @property
    def has_several_actions(self) -> bool:
        """Whether the action columns have a list each."""
        return len({policy.action.values for policy in self.lists}) > 1

    @property
    def leave_nothing(self) -> bool:
        """Whether the lists are all there is to the agent, so that it has one way of behaving."""
        return all(min(each.score, each.at_changes or 0) >= EXACT_SCORE for each in self.lists)

    def telling_roles(self) -> Roles:
        """The roles, with only the few numbers that bear most on each action, if there are many."""
        roles = self.question.roles
        if len(roles.conditions) <= _FEW_CONDITIONS:
            return roles
        depth = max(1, _FEW_CONDITIONS // len(self.lists))
        kept = set(columns_of(*(value for policy in self.lists for value in policy.inputs[:depth])))
        columns = self.lists[0].traces.columns
        idle = {
            name: Assignment(Role.BOOKKEEPING, "tells little")
            for name in roles.conditions
            if name not in kept
            and columns[name].kind is Kind.NUMBER
            and not columns[name].is_boolean
        }
        return replace(roles, assignments={**roles.assignments, **idle})


def policies(comparison: Comparison, question: Question, size: int) -> tuple[Policy, ...]:
    """For each group and action, a list of at most `size` rules."""
    found: list[Policy] = []
    with progress("learning rules", len(comparison.contrasts)) as advance:
        for contrast in comparison.contrasts:
            found += _lists(comparison, contrast, question, size)
            advance(1)
    if not found:
        raise Error("no step has an action", hint="name the right columns with actions")
    return tuple(found)


def _lists(
    comparison: Comparison, contrast: Contrast, question: Question, size: int
) -> Iterator[Policy]:
    """An agent that repeats itself makes the states that then seem to prompt it. So where the
    guard finds no sign that it reads the state, a list may read it only if its own tests pass."""
    learned, scored = _halves(comparison, contrast)
    actions = actions_in(learned, question.actions)
    effort = effort_for(len(actions), size, comparison.design.seed)
    traces = comparison.traces(contrast.samples.ours)
    verdict = responsiveness(traces, question.roles, contrast.parent) if actions else None
    for action in (spelled_out(each, learned, question.spellings) for each in actions):
        assert verdict
        is_barred = verdict.driver in (Driver.OWN_EFFECT, Driver.SELECTION)
        fitted = None if is_barred else best_list(learned, action, question, effort)
        is_cleared = verdict.reads_state or (
            fitted is not None
            and _responds(comparison, contrast.parent or traces, fitted, question, verdict)
        )
        if fitted is None or (not is_cleared and _reads_state(fitted, question)):
            fitted = fit_list(learned, action, question.without_state(), effort)
        policy = _tested(contrast.key, fitted, scored or learned, effort)
        yield policy if is_cleared else replace(policy, blindness=verdict)


def _formulas(fitted: FittedList) -> list[n.Expr]:
    return [p.condition_of(rule) for rule in fitted.rules]


def _reads_state(fitted: FittedList, question: Question) -> bool:
    read = columns_of(*_formulas(fitted), *(value for choice in fitted.gives for value in choice))
    return not set(read) <= set(question.roles.actions)


def _responds(
    comparison: Comparison,
    traces: Traces,
    fitted: FittedList,
    question: Question,
    verdict: Responsiveness,
) -> bool:
    """With too few steps for any such test, the list's own price has to do."""
    action, own = fitted.action, set(question.roles.actions)
    if verdict.is_scant and verdict.driver is Driver.NOTHING:
        return _reads_state(fitted, question)

    if isinstance(action, Amount):
        return False
    # What a rule reads of the agent's own past joins the response, as in "win, stay; lose, shift".
    triggers, responses = [], []
    for rule, choice in zip(fitted.rules, fitted.gives, strict=False):
        reads = {test: set(columns_of(test)) for test in map(p.formula_of, rule)}
        if world := [test for test, read in reads.items() if read and not read & own]:
            recalled = [test for test, read in reads.items() if read and read <= own]
            triggers.append(n.conjunction(world))
            responses.append(n.conjunction([*recalled, action.formula(choice)]))
    if fitted.echo:
        triggers += map(replace(action, values=fitted.echo).formula, action.choices)
        responses += map(action.formula, action.choices)
    if not triggers:
        return False
    places = np.arange(len(triggers))
    pairs = Pairs(triggers, places, responses, places)
    return bool(dependence(comparison, traces, pairs, question.roles).is_shown(_TRIED).any())


def _halves(comparison: Comparison, contrast: Contrast) -> tuple[Traces, Traces | None]:
    seed, held = comparison.design.seed, contrast.held_out
    learned = affordable(
        comparison.traces(contrast.searched.ours), LEARNED_STEPS, FEWEST_TRACES, seed
    )
    scored = held and affordable(comparison.traces(held.ours), SCORED_STEPS, FEWEST_TRACES, seed)
    return learned, scored or None


def _tested(key: Key, fitted: FittedList, traces: Traces, effort: Effort) -> Policy:
    """A list that unseen episodes do not bear out gives way to its last rule alone."""
    is_unseen = traces is not fitted.sample.traces
    conditions = [*_formulas(fitted), n.TRUE]
    first = np.full(traces.steps, len(fitted.rules))
    for place in reversed(range(len(fitted.rules))):
        first[steps_where(traces, conditions[place])] = place
    scorer = AmountScoring if isinstance(fitted.action, Amount) else ChoiceScoring
    scoring = scorer(fitted, traces, first)
    if (fitted.rules or fitted.echo) and not scoring.is_borne_out():
        return _tested(key, fitted.without_rules(), traces, effort)
    acts, merits = scoring.acts, scoring.own_merits()
    first[~acts] = -1

    def rule(place: int) -> PolicyRule:
        own, condition = first == place, conditions[place]
        shown = (*conditions[place::-1], *fitted.gives[place])
        return PolicyRule(
            condition,
            fitted.gives[place],
            int(own.sum()),
            float(own.sum() / max(1, acts.sum())),
            _mean(merits, own),
            scoring.odds(own),
            witness_among(
                traces, own & (merits >= (_mean(merits, own) or 0)), shown, fitted.action.values
            ),
        )

    last = last_actions(traces, acts)
    boxed = scoring.black_box(black_box.TREES * effort.steps // Effort.steps) if is_unseen else None
    yardsticks = Yardsticks(
        _mean(scoring.merits(scoring.usual), acts) or 0,
        _mean(scoring.merits(scoring.actual[last]), acts & (last >= 0)),
        None if boxed is None else _mean(boxed, acts),
    )
    changes = acts & (last >= 0) & (scoring.actual != scoring.actual[last])
    return Policy(
        key,
        fitted.action,
        tuple(map(rule, range(len(conditions)))),
        _mean(merits, acts) or 0,
        _mean(merits, changes) if scorer is ChoiceScoring else None,
        yardsticks,
        traces,
        is_unseen,
        first,
        sum(sizes.comparisons_in(test) for rule in fitted.rules for test in rule),
        tuple(reading.value for reading in fitted.inputs.readings),
        scoring.deviation,
        scoring.nearness(),
    )


def _mean(values: Floats, steps: Mask) -> float | None:
    return float(values[steps].mean()) if steps.any() else None
