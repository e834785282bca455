"""What comes before a failure, as a table and in words. Nothing here says that it is the cause."""

import math
from collections.abc import Iterator
from dataclasses import astuple

import polars as pl

from smtl.analysis.groups import grouped_table
from smtl.analysis.search.plans.stages import Stage
from smtl.analysis.search.rules.question import Question
from smtl.analysis.search.why.episodes import Sign
from smtl.analysis.search.why.exceptions import Departure
from smtl.analysis.search.why.loops import Cycle, Standstill
from smtl.analysis.search.why.proposals import Stopping
from smtl.analysis.search.why.signs import Conduct, Diagnoses, WarningSign
from smtl.display.formats import key_text
from smtl.display.sentences.conduct import (
    choice_text,
    pointer_to,
    verb_of,
    where,
)
from smtl.display.sentences.figures import group_prefix, percent
from smtl.display.sentences.plan import deed
from smtl.feedback import counted
from smtl.syntax import nodes as n
from smtl.syntax.errors import abridged
from smtl.syntax.phrases import listed

_MOSTLY = 0.6  # of a situation's steps, for what it does there to be worth telling
_SCHEMA = {
    "kind": pl.String,
    "condition": pl.String,
    "formula": pl.String,
    "p": pl.Float64,
    "q": pl.Float64,
    "lead": pl.Float64,
    "p_value": pl.Float64,
    "english": pl.String,
}


def table_of(found: Diagnoses) -> pl.DataFrame:
    """A row for each sign."""
    rows = []
    for group in found.groups:
        for sign in group.signs:
            texts = sign.kind, str(sign.condition), str(sign.formula)
            figures = sign.p, sign.q, sign.lead, sign.p_value
            rows.append((group.key, *texts, *figures, english(sign, found)))
    return grouped_table(found.keys, rows, _SCHEMA)


def english(sign: WarningSign, found: Diagnoses) -> str:
    """One sign, with its figures."""
    question, detail = found.question, sign.detail
    shares = (
        f"{percent(sign.p, sign.q)} of these episodes, and {percent(sign.q, sign.p)} of the others"
    )
    before = (
        f"{counted(round(sign.lead), 'step')} {'beforehand' if found.event else 'before the end'}"
    )
    early, onset = f", typically {before}", f", from about {before}"
    match detail:
        case Stopping(passed, missed):
            after = f"get as far as {_stage(passed, question)}, but " if passed else ""
            return f"They {after}never get to {_stage(missed, question)}: {shares}."
        case Departure(action, usual, instead, place):
            there = "" if place == n.TRUE else f"When {where(place, question)}, "
            does, should = verb_of(action, instead)[1], choice_text(action, usual)
            told = f'{there}it {does} where its other rules would give "{should}"'
            told = told[0].upper() + told[1:]
            return (
                f"{told}. Then {_risk(sign, found)}"
                if sign.hazard
                else f"{told}: in {shares}{early}."
            )
        case Cycle():
            return f"It loops, {_cycle(detail, question)}: in {shares}{onset}."
        case Standstill():
            return f"It stands still {_standstill(detail, question)}: in {shares}{onset}."
    if sign.hazard:
        return f"When {where(sign.condition, question)}: {_risk(sign, found)}"
    if sign.kind is Sign.START:
        return f"At the start, {where(sign.condition, question)}: in {shares}."
    told = f"At some point {where(sign.condition, question)}: in {shares}{early}."
    if isinstance(detail, Conduct) and detail.share >= _MOSTLY:
        does = verb_of(detail.action, detail.choice)[1]
        tests = sign.condition.operands if isinstance(sign.condition, n.And) else [sign.condition]
        if detail.action.formula(detail.choice) not in tests:
            told += f" There it {does} ({percent(detail.share)} of those steps)."
    return told


def _risk(sign: WarningSign, found: Diagnoses) -> str:
    assert sign.hazard and found.event
    first, last, there, elsewhere = astuple(sign.hazard)
    window = "at the next step" if last == 1 else f"{first} to {last} steps later"
    return (
        f"{where(found.event, found.question)} {window}, {percent(there, elsewhere)} of the time "
        f"({percent(elsewhere, there)} otherwise). That comes before {percent(sign.p, sign.q)} of "
        f"these endings, and {percent(sign.q, sign.p)} of the others."
    )


def _stage(stage: Stage, question: Question) -> str:
    assert stage.goal
    return f'"{deed(stage.goal, question.roles.actions)}"'


def _standstill(still: Standstill, question: Question) -> str:
    def held(value: n.Expr, reach: float, usual: float) -> str:
        if not reach:
            return f"{value} unchanged"
        decimals = max(0, -math.floor(math.log10(reach)))
        return f"{value} within a span of {reach:g} (typically at {round(usual, decimals) + 0:g})"

    place = "" if still.place == n.TRUE else f" while {where(still.place, question)}"
    positions = listed([held(*position) for position in still.positions])
    return f"for {counted(still.steps, 'step')}{place}, with {positions}"


def _cycle(cycle: Cycle, question: Question) -> str:
    """What holds throughout is said once."""
    places = [list(p.operands) if isinstance(p, n.And) else [p] for p in cycle.places]
    shared = [test for test in places[0] if all(test in own for own in places) and test != n.TRUE]

    def clause(tests: list[n.Expr]) -> str:
        return listed([where(test, question) for test in tests if test != n.TRUE])

    steps = [
        choice_text(cycle.action, choice) + (f" (where {own})" if own else "")
        for choice, tests in zip(cycle.choices, places, strict=True)
        for own in [clause([test for test in tests if test not in shared])]
    ]
    told = f"repeating {' then '.join(steps)} at least {cycle.rounds} times running"
    return told + (f", while {clause(shared)}" if shared else "")


def items(found: Diagnoses) -> Iterator[tuple[str, str]]:
    """For each row, its sentence and a step to look at."""
    for group in found.groups:
        for sign in group.signs:
            told = group_prefix(group.key, found.keys) + english(sign, found)
            yield told, pointer_to(sign.witness, found.question)


def headline(found: Diagnoses) -> Iterator[str]:
    """How common the failure is; with no sign of it, how large a one could have been missed."""
    for group in found.groups:
        count = len(group.failing)
        yield (
            f"{group_prefix(group.key, found.keys)}{found.failure} holds in {count:,} of "
            f"{counted(count + len(group.others), 'episode')}. "
            + ("This comes before it:" if group.signs else "Nothing beyond chance comes before it.")
        )
        if not group.signs and group.missable == 1:
            yield "With so few on one side, almost anything could have been missed."
        elif not group.signs:
            yield (
                "A sign whose share of these episodes is less than about "
                f"{100 * group.missable:.0f} points above its share of the others "
                "could have been missed."
            )


def notes(found: Diagnoses) -> Iterator[str]:
    """The groups that could not be searched."""
    searched = [group.key for group in found.groups]
    if left := [key_text(key) for key in found.keys or () if key not in searched]:
        yield f"These groups are left out, as all their episodes end alike: {abridged(left)}."
