"""Bookkeeping: the columns that name, count or restate something, and play no part."""

import re

import numpy as np

from smtl.semantics import copies
from smtl.semantics.features import labels_of
from smtl.semantics.roles.evidence import Evidence
from smtl.traces import names
from smtl.traces.columns import Kind
from smtl.traces.profile import FEW_VALUES, few_distinct, final_values, profile

LONG_TEXT = 80  # characters in a typical label: prose, and no longer a category
# A policy may map a few cases to an action each. One that does so for more is rarer than a log
# that has both the action's name and its number.
MOST_CASES_READ = 4
TRACES_TO_A_CATEGORY = 10  # on average. With fewer, a fact's labels only say which task it was

RESTATES = "restates the action"
WORKINGS = "the agent's own workings"

_DIGEST = re.compile(r"(?i)(?=.*\d)(\w+[_-])?[0-9a-f]{7,}(-[0-9a-f]{4,})*")


def is_identifier(seen: Evidence, name: str) -> bool:
    """A hash, by its name or by its look. Few enough of them would pass for categories."""
    if not seen.schema.type_of(name).labels:
        return False
    is_named = (names.words(name) or [name])[-1] in names.IDENTITY_WORDS
    return (is_named and seen.is_fact(name)) or all(
        map(_DIGEST.fullmatch, labels_of(name, seen.schema))
    )


def reason_to_leave_out(seen: Evidence, name: str) -> str | None:
    """Why a column that is no outcome is no condition either, or None."""
    shape = profile(seen.schema.sets[0], name)
    if name == seen.schema.sets[0].clock_column and shape.never_falls:
        return "clock"
    if names.may_be_id(name) and not shape.has_few_values:
        return "id"
    if names.is_source(name) and seen.is_fact(name):
        return "names the run"
    if names.is_workings(name):
        return WORKINGS
    is_named = seen.calls_tools and name.partition(".")[0] in names.CALL_NAMES
    if is_named or _is_argument(seen, name):
        return "part of the call"
    labels = labels_of(name, seen.schema) if seen.schema.type_of(name).labels else [""]
    if np.median([len(label) for label in labels]) > LONG_TEXT:
        return "long text"
    if _names_the_set(seen, name):
        return "names the set"
    if seen.is_fact(name) and (reason := _idle_fact(seen, name)):
        return reason
    return RESTATES if _restates(seen, name) else None


def _is_argument(seen: Evidence, name: str) -> bool:
    """In a log of calls or activities: whether only some of them ever fill the column."""
    if names.conventional(names.EVENT_NAMES, seen.actions) is None or seen.is_fact(name):
        return False
    choice = seen.choices[0]
    return choice is not None and copies.is_filled_by(seen.loaded[0].columns[name], choice)


def _idle_fact(seen: Evidence, name: str) -> str | None:
    """Why something that is constant along each trace is no part of the agent's situation."""
    traces = seen.loaded[0]
    if names.has_word(name, names.MEASURE_WORDS) or copies.is_tally(traces, name, seen.actions):
        return "sums up the trace"
    if seen.calls_tools and copies.is_last_choice(traces, name, "tool"):
        return "sums up the trace"
    cases = len(np.unique(final_values(traces, name).present()))
    is_label = traces.columns[name].kind is Kind.LABEL
    if is_label and cases > max(FEW_VALUES, len(traces) / TRACES_TO_A_CATEGORY):
        return "names the task"
    # An agent may well read its task, but that winners had easy ones is no behaviour.
    is_task = (names.words(name) or [name])[-1] in names.TASK_WORDS
    return "names the task" if is_task and seen.read else None


def _names_the_set(seen: Evidence, name: str) -> bool:
    if len(seen.loaded) < 2 or not seen.is_fact(name):
        return False
    values = []
    for traces in seen.schema.sets:
        column = traces.digest(name)
        if (distinct := few_distinct(column.present())) is None:
            return False
        values.append({column.labels[i] for i in distinct} if column.labels else set(distinct))
    return not set.intersection(*values)


def _restates(seen: Evidence, name: str) -> bool:
    """Whether it only spells the action out. What a strict policy reads goes with it too."""
    traces, is_flag = seen.loaded[0], seen.schema.type_of(name).is_boolean
    column = traces.columns[name]
    if not profile(traces, name).has_few_values and any(
        copies.is_equal(column, traces.columns[action]) for action in seen.actions
    ):
        return True
    if not seen.is_settled(name):
        return False
    if names.is_action(name):
        return True
    choice = seen.choices[0]
    assert choice is not None and choice.known is not None
    if is_flag:  # one of a row of flags that are named for the actions
        labels = (label for a in seen.actions for label in seen.schema.type_of(a).labels)
        return names.folded(name).removeprefix("is") in map(names.folded, labels)
    if column.known is None and not choice.known.all():
        return False  # it has a value where there is no action, so it is of the state
    cases, choices = (len(np.unique(each.present())) for each in (column, choice))
    is_shared = column.kind is Kind.NUMBER and cases < choices
    is_index = cases == choices and (len(seen.actions) > 1 or cases > MOST_CASES_READ)
    return is_shared or is_index or len(seen.loaded) > 1
