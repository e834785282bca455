"""What changed between two agents, as a table and in words."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from smtl.analysis.groups import grouped_table
from smtl.analysis.responsiveness import Driver, Responsiveness
from smtl.analysis.search.diff.changes import LEAST_CHANGE, Change, Difference, Differences
from smtl.analysis.search.rules.actions import Amount, Departures
from smtl.display.sentences.conduct import choice_text, verb_of, where, witness_text
from smtl.display.sentences.figures import group_prefix, percent
from smtl.display.sentences.responsiveness import why_no_response
from smtl.feedback import counted
from smtl.syntax import nodes as n

_USUAL = 0.5  # of the steps, for "used to" and "now" to be true without more words
_SCHEMA = {
    "condition": pl.String,
    "old": pl.String,
    "new": pl.String,
    "old_rate": pl.Float64,
    "new_rate": pl.Float64,
    "share": pl.Float64,
    "p_value": pl.Float64,
    "english": pl.String,
}


def table_of(found: Differences) -> pl.DataFrame:
    """A row for each change."""
    rows = [
        (
            group.key,
            str(change.condition),
            *(choice_text(change.action, choice) for choice in (change.old, change.new)),
            change.old_rates[0],
            change.new_rates[1],
            change.share,
            change.p_value,
            english(change, found),
        )
        for group in found.groups
        for change in group.changes
    ]
    return grouped_table(found.keys, rows, _SCHEMA)


def english(change: Change, found: Differences) -> str:
    """One change, with its figures."""
    question, is_everywhere = found.question, change.condition == n.TRUE
    place = "Overall" if is_everywhere else f"When {where(change.condition, question)}"
    old, new = (verb_of(change.action, choice) for choice in (change.old, change.new))
    (old_before, old_now), (new_before, new_now) = change.old_rates, change.new_rates
    if isinstance(change.action, Departures):
        told = _departure(change, change.action)
    elif min(old_before, new_now) > _USUAL:
        told = f"it used to {old[0]} ({percent(old_before)}) and now {new[1]} ({percent(new_now)})"
    else:
        told = (
            f"it now {new[1]} more often ({percent(new_now)}, from {percent(new_before)}) "
            f"and {old[1]} less often ({percent(old_now)}, from {percent(old_before)})"
        )
    extent = "" if is_everywhere else f" That is {percent(change.share)} of its steps"
    if extent and change.departures is not None:
        part = "all" if change.departures == 1 else percent(change.departures)
        extent += f", and {part} of the difference"
    return f"{place}, {told}.{extent}{'.' * bool(extent)}"


def _departure(change: Change, action: Departures) -> str:
    before, now = map(percent, change.new_rates)
    value, side = action.values[0], action.choices.index(change.new)
    if side == 2:
        return (
            f"it now keeps {value} within {action.reach:g} of the old agent's rules more often "
            f"({now}, from {before})"
        )
    shift, way = float(f"{change.shift:.2g}"), ("below", "above")[side]
    return (
        f"it now sets {value} over {action.reach:g} {way} the old agent's rules more often "
        f"({now}, from {before}), a shift of {shift:+g} on average"
    )


def items(found: Differences) -> Iterator[tuple[str, str]]:
    """For each row, its sentence and steps to look at."""
    for group in found.groups:
        for change in group.changes:
            shown = zip(("Old", "New"), change.witnesses, strict=True)
            steps = (f"{name}: {witness_text(w, found.question)}." for name, w in shown if w)
            yield group_prefix(group.key, found.keys) + english(change, found), " ".join(steps)


def headline(found: Differences) -> Iterator[str]:
    """How many changes there are; with none, how large a one could have been missed."""
    for group in found.groups:
        old, new = map(len, group.traces)
        noun = "unseen episode" if group.is_tested else "episode"
        tested = f"{counted(new, noun)} of the new agent and {old:,} of the old"
        prefix = group_prefix(group.key, found.keys)
        if group.changes:
            ways = counted(len(group.changes), "situation")
            how = "tested on" if group.is_tested else "untested, as they were chosen on all"
            yield f"{prefix}It acts differently in {ways}, {how} {tested}."
        else:
            yield f"{prefix}No change was found in how it acts in like situations, on {tested}."
            yield _missable(group)


def _missable(group: Difference) -> str:
    if group.missable == 1:
        return "With so few, almost any change could have been missed."
    return (
        f"One that shows in under about {percent(group.missable)} of episodes, or that moves an "
        f"action's share by under {100 * LEAST_CHANGE:.0f} points, could have been missed."
    )


def notes(found: Differences) -> Iterator[str]:
    """What belongs to no one situation, and new territory, which is no change of behaviour."""
    for group in found.groups:
        if group.late_columns:
            yield why_no_response(Responsiveness(Driver.OWN_EFFECT, 0, 0, 0, group.late_columns))
        for value, old_rule, new_rule in group.formulas:
            old, new = (choice_text(Amount(value), (rule,)) for rule in (old_rule, new_rule))
            if old != new:
                yield (
                    f"{group_prefix(group.key, found.keys)}The formula that fits {value} was "
                    f'"{old}", and is now "{new}".'
                )
        if (mix := group.mix) and sum(change.size for change in group.changes) < np.ptp(
            mix.shares
        ) / 2:
            old, new = map(percent, mix.shares)
            yield (
                f"{group_prefix(group.key, found.keys)}Counting unlike situations too, it now "
                f"{verb_of(mix.action, mix.choice)[1]} at {new} of its steps, from {old}."
            )
        if territory := group.territory:
            old, new = map(percent, territory.shares)
            yield (
                f"{group_prefix(group.key, found.keys)}New territory, where the two cannot be "
                f"compared: {where(territory.condition, found.question)} "
                f"({new} of its steps, from {old})."
            )
