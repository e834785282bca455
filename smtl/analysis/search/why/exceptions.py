"""Steps at which failing episodes depart from the rules that the others follow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.beam import CandidatePool
from smtl.analysis.search.decision_lists.learner import best_region, in_telling_order
from smtl.analysis.search.rules.actions import Choice, Choices
from smtl.analysis.search.rules.fitting import Effort, FittedList, fit_list
from smtl.analysis.search.rules.question import Question
from smtl.analysis.search.why.episodes import Episodes, Lead, Sign
from smtl.analysis.search.why.situations import EntrySearch
from smtl.syntax import nodes as n

_FOLLOWED = 0.85  # a choice that its rules give is made this often, or they are no rules of its own
_EFFORT = Effort(size=6, steps=6000, is_thorough=False)
_MOST_PAIRS = 8


@dataclass(frozen=True)
class Departure:
    """Where its rules give `usual` and `place` holds, it chooses `instead`."""

    action: Choices
    usual: Choice
    instead: Choice
    expected: n.Expr  # where the rules give `usual`
    place: n.Expr


def exception(
    episodes: Episodes, pool: CandidatePool, action: Choices, question: Question
) -> Lead | None:
    """The departure that best tells the failures from the rest, if any does."""
    sample, traces = episodes.sample, episodes.traces
    if (action.codes(others := traces.take(~episodes.fails)) < 0).all():
        return None
    fitted = fit_list(others, action, question, _EFFORT)
    gives = np.array([action.choices.index(choice) for choice in fitted.gives])
    given, actual = gives[fitted.first_rules(sample)], action.codes(traces)[sample.rows]
    fails, kinds = episodes.fails[sample.owners], len(action.choices)
    known = (actual >= 0) & (actual < kinds)
    healthy, failing = (
        np.bincount((given * kinds + actual)[known & side], minlength=kinds**2).reshape(kinds, -1)
        for side in (~fails, fails)
    )
    is_followed = healthy.diagonal() >= _FOLLOWED * healthy.sum(axis=1).clip(1)
    failing *= is_followed[:, None] & ~np.eye(kinds, dtype=bool)
    departures = {}
    for cell in np.argsort(-failing, axis=None)[: min(_MOST_PAIRS, np.count_nonzero(failing))]:
        usual, instead = (action.choices[i] for i in divmod(int(cell), kinds))
        formula = p.conjunction([_giving(fitted, usual), action.formula(instead)])
        departures[sample.test(p.Flag(formula))] = usual, instead
    search = EntrySearch(episodes, pool, episodes.fails)
    if not fitted.rules or not (rule := search.best([(test,) for test in departures], 2)):
        return None
    (usual, instead), place = departures[rule[0]], in_telling_order(rule[1:])
    # Step by step, the edge of the exception is sharper than it is episode by episode.
    expected = (given == action.choices.index(usual)) & known
    marks = np.where(expected, actual == action.choices.index(instead), -1)
    if place and (sharper := best_region(pool, marks, (), 2)):
        sharpened = (rule[0], *map(sample.test, sharper))
        if search.net(sharpened) > search.net(rule) - 2 * search.price:
            place = sharper
    where = p.conjunction(list(map(p.formula_of, place)))
    found = Departure(action, usual, instead, _giving(fitted, usual), where)
    parts = [*map(p.formula_of, place), p.formula_of(rule[0].predicate)]
    return Lead(Sign.EXCEPTION, p.conjunction(parts), detail=found)


def _giving(fitted: FittedList, choice: Choice) -> n.Expr:
    """Where the list gives a choice: at one of its rules, and at no earlier one for another."""
    rules: Sequence[tuple[p.Predicate, ...]] = (*fitted.rules, ())
    ways, barred = [], []
    for rule, gives in zip(rules, fitted.gives, strict=True):
        tests = list(map(p.formula_of, rule))
        if gives == choice:
            ways.append(p.conjunction([*tests, *barred]))
        else:
            is_single = len(rule) == 1
            barred.append(
                p.formula_of(p.negated(rule[0])) if is_single else n.Not(p.conjunction(tests))
            )
    return p.disjunction(ways)
