"""Steps at which failing episodes depart from the rules that the agent otherwise follows.

A slip departs from the agent's list. A flaw is part of the list: a test without which the list
would be simpler, and would give another action there.
"""

from dataclasses import dataclass

import numpy as np

from smtl.analysis.responsiveness import responsiveness
from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.pool import CandidatePool
from smtl.analysis.search.rules.actions import Choice, Choices
from smtl.analysis.search.rules.fitting import Effort, FittedList, fit_list
from smtl.analysis.search.rules.question import Question
from smtl.analysis.search.why.episodes import Episodes, Lead, Sign
from smtl.analysis.search.why.hazards import riskiest
from smtl.analysis.search.why.situations import EntrySearch
from smtl.syntax import nodes as n

_FOLLOWED = 0.75  # of its steps, or a rule is no rule, and an exception no exception
_EXACT = 0.93  # where a list is right less often, its mistakes would pass for the agent's slips
_EFFORT = Effort(steps=8000)
_MOST_PAIRS, _FEWEST_FOLLOWED = 3, 10
_LARGE = 0.7  # of the largest departure's steps
_RARE = 0.3  # among the other episodes, or it is no mark of the failures but at most a risk

Place = tuple[p.Predicate, ...]


@dataclass(frozen=True)
class Departure:
    """Where its rules would give `usual` and `place` holds, it chooses `instead`."""

    action: Choices
    usual: Choice
    instead: Choice
    place: n.Expr


def exception(
    episodes: Episodes, pool: CandidatePool, action: Choices, question: Question
) -> Lead | None:
    """The departure that best tells the failures from the rest, if any does."""
    sample, kinds = episodes.sample, len(action.choices)
    actual = action.codes(episodes.traces)[sample.rows]
    known, fails = (actual >= 0) & (actual < kinds), episodes.fails[sample.owners]
    if not known.any() or not responsiveness(episodes.traces, question.roles).reads_state:
        return None
    if not (fitted := fit_list(episodes.traces, action, question, _EFFORT)).rules:
        return None
    is_exact = (fitted.codes(sample) == actual)[known].mean() >= _EXACT
    leads, sizes = {}, {}
    for simpler, place in [(fitted, ())] * bool(is_exact) + list(fitted.simplifications()):
        given, first = simpler.codes(sample), simpler.first_rules(sample)
        there = sample.where(place)
        is_odd = there & (given != fitted.codes(sample)) if place else there
        pairs = np.bincount((given * kinds + actual)[known & fails & is_odd & (given != actual)])
        for cell in np.argsort(-pairs)[: min(_MOST_PAIRS, np.count_nonzero(pairs))].tolist():
            usual, instead = divmod(cell, kinds)
            # The rule that it breaks must be one that the other episodes keep.
            broken = np.bincount(first[fails & is_odd & (given == usual)]).argmax()
            elsewhere = actual[known & ~fails & (first == broken) & ~(there & bool(place))]
            is_flaw = (
                not place or (actual[is_odd & (given == usual)] == instead).mean() >= _FOLLOWED
            )
            if (
                is_flaw
                and len(elsewhere) >= _FEWEST_FOLLOWED
                and (elsewhere == usual).mean() >= _FOLLOWED
            ):
                choices = action.choices[usual], action.choices[instead]
                parts = [_giving(simpler, choices[0]), action.formula(choices[1])]
                tests = tuple(map(sample.test, (p.Flag(n.conjunction(parts)), *place)))
                there_too = list(map(p.formula_of, place))
                found = Departure(action, *choices, n.conjunction(there_too))
                sizes[tests] = pairs[cell] * (elsewhere == usual).mean()
                leads[tests] = Lead(
                    Sign.EXCEPTION, n.conjunction([*there_too, *parts]), None, found
                )
    search = EntrySearch(episodes, pool, episodes.fails)
    # Once an episode has gone wrong, many small departures mark it. The flaw is the large one.
    largest = max((size for tests, size in sizes.items() if search.best([tests], 0)), default=0)
    rule = search.best([tests for tests in leads if sizes[tests] >= _LARGE * largest], 0)
    if rule and search.enters(rule)[~episodes.fails].mean() < _RARE:
        return leads[rule]
    return riskiest(episodes, [lead for tests, lead in leads.items() if len(tests) > 1])


def _giving(fitted: FittedList, choice: Choice) -> n.Expr:
    """Where the list gives a choice: at one of its rules, and at no earlier one for another."""
    ways: list[n.Expr] = []
    barred: list[n.Expr] = []
    for rule, gives in zip((*fitted.rules, ()), fitted.gives, strict=True):
        tests = list(map(p.formula_of, rule))
        if gives == choice:
            ways.append(n.conjunction([*tests, *barred]))
        elif len(rule) == 1:
            barred.append(p.formula_of(p.negated(rule[0])))
        else:
            barred.append(n.Not(n.conjunction(tests)))
        if not rule:
            break
    return n.disjunction(ways)
