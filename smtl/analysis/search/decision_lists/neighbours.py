"""The lists that differ from one in shape alone, with no new test."""

from collections.abc import Iterator
from itertools import combinations, permutations

from smtl.analysis.search.decision_lists.coding import Conjunctions, ListCode, with_rule
from smtl.analysis.search.decision_lists.predicates import subject_of


def shortenings(rules: Conjunctions) -> Iterator[Conjunctions]:
    """The lists that lack one rule, or one test."""
    for place, rule in enumerate(rules):
        yield with_rule(rules, place, ())
        for index in range(len(rule)) if len(rule) > 1 else ():
            yield with_rule(rules, place, rule[:index] + rule[index + 1 :])


def mergers(code: ListCode, rules: Conjunctions) -> Iterator[tuple[Conjunctions, int]]:
    """Lists that lack a test or a rule, with the place of a rule that may do its job if refitted.

    Two tests of one column may be a range or a set of labels, and so may two rules for one choice.
    """
    choices = code.counts(rules).argmax(axis=1)
    subjects = [[subject_of(test.predicate) for test in rule] for rule in rules]
    for place, rule in enumerate(rules):
        for first, second in combinations(range(len(rule)), 2):
            if subjects[place][first] == subjects[place][second]:
                yield with_rule(rules, place, rule[:second] + rule[second + 1 :]), place
    for kept, dropped in permutations(range(len(rules)), 2):
        if choices[kept] == choices[dropped] and set(subjects[kept]) == set(subjects[dropped]):
            yield with_rule(rules, dropped, ()), kept - (kept > dropped)


def turned(code: ListCode, rules: Conjunctions) -> Conjunctions:
    """The same choices by De Morgan's law, with those of the last two rules exchanged."""
    return (*rules[:-1], *((code.sample.opposite(test),) for test in rules[-1]))
