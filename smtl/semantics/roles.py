"""Which columns are the agent's actions, which it may act on, and which only follow or label it."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from smtl.semantics import copies
from smtl.semantics.features import labels_of, reason_to_pass
from smtl.semantics.types import Schema
from smtl.traces import names
from smtl.traces.columns import Column, Kind
from smtl.traces.profile import FEW_VALUES, few_distinct, final_values, profile
from smtl.traces.sets import TraceSet
from smtl.traces.traces import Traces

LONG_TEXT = 80  # characters in a typical label: prose, and no longer a category
# A policy may map a few cases to an action each. One that does so for more is rarer than a log
# that has both the action's name and its number.
MOST_CASES_READ = 4
TRACES_TO_A_CATEGORY = 10  # on average. With fewer, a fact's labels only say which task it was

PICKED = "picked the sets"
RESTATES = "restates the action"
WORKINGS = "the agent's own workings"
MEASURED = "measures the action"
VERDICT = "how the trace came out"

_DIGEST = re.compile(r"(?i)(?=.*\d)(\w+[_-])?[0-9a-f]{7,}(-[0-9a-f]{4,})*")


class Role(Enum):
    """The part that a column plays in a search."""

    ACTION = "action"  # what is explained
    CONDITION = "condition"  # what it may depend on
    OUTCOME = "outcome"  # a goal or an ending; never a condition on its own row
    BOOKKEEPING = "bookkeeping"  # no part at all


@dataclass(frozen=True)
class Assignment:
    """A column's role, and why in a few words. An ordinary condition needs no reason."""

    role: Role
    reason: str = ""


@dataclass(frozen=True, eq=False)
class Roles:
    """The role of every column of one statement's sets, in the columns' order."""

    assignments: Mapping[str, Assignment]
    # The outcomes that drew the line between the sets, or say the same: they separate nothing.
    picked: frozenset[str] = frozenset()
    decisive: frozenset[str] = frozenset()  # the conditions whose last value says the same

    @property
    def actions(self) -> tuple[str, ...]:
        return self.having(Role.ACTION)

    @property
    def conditions(self) -> tuple[str, ...]:
        return self.having(Role.CONDITION)

    @property
    def outcomes(self) -> tuple[str, ...]:
        return self.having(Role.OUTCOME)

    @property
    def bookkeeping(self) -> tuple[str, ...]:
        return self.having(Role.BOOKKEEPING)

    @property
    def measures(self) -> tuple[str, ...]:
        """The outcomes that were taken for measures of their own row's action."""
        return tuple(name for name, given in self.assignments.items() if given.reason == MEASURED)

    def feedback(self, traces: Traces) -> tuple[str, ...]:
        """The outcomes that an agent may act on at later steps, such as a reward or an error."""
        return tuple(
            name
            for name in self.outcomes
            if name not in self.picked
            and not (profile(traces, name).describes_trace or names.is_next(name))
        )

    def having(self, role: Role) -> tuple[str, ...]:
        """The columns in one role."""
        return tuple(name for name, given in self.assignments.items() if given.role is role)


def assign_roles(
    *sets: TraceSet | Traces | None,
    actions: Sequence[str] | None = None,
    conditions: Sequence[str] | None = None,
    ignore: Collection[str] = (),
    named: Collection[str] | None = None,
) -> Roles:
    """The roles of the columns of a set, and of its baseline if there is one.

    The keywords are what the user asked for. Of `conditions`, those in `named` (by default all)
    were spelled out and are taken as asked; the rest came from a wildcard, and may be outcomes.
    A name is believed only where the values bear it out. There may be no action.
    """
    given = [s if isinstance(s, TraceSet) else TraceSet(s) for s in sets if s is not None]
    schema = Schema(*dict.fromkeys(each.traces for each in given))
    wanted = _usual_actions(schema, {*ignore, *(named or ())}) if actions is None else actions
    evidence = _Evidence(given, schema, [name for name in wanted if name not in ignore])
    insisted = set(conditions or ()) if named is None else set(named) & set(conditions or ())

    def assignment(name: str) -> Assignment:
        if name in ignore:
            return Assignment(Role.BOOKKEEPING, "ignored")
        if name in evidence.actions:
            return Assignment(Role.ACTION, "by its name" if actions is None else "as asked")
        if name in insisted:
            return Assignment(Role.CONDITION, "as asked")
        if conditions is not None and name not in conditions:
            return Assignment(Role.BOOKKEEPING, "not asked for")
        return evidence.assignment(name)

    everywhere = dict.fromkeys(name for traces in schema.sets for name in traces.columns)
    assignments = {name: assignment(name) for name in everywhere}
    outcomes = (name for name, own in assignments.items() if own.role is Role.OUTCOME)
    states = (name for name, own in assignments.items() if own == Assignment(Role.CONDITION))
    return Roles(
        assignments,
        frozenset(filter(evidence.drew_the_line, outcomes)),
        frozenset(filter(evidence.says_the_same, states)),
    )


def _usual_actions(schema: Schema, spoken_for: Collection[str]) -> list[str]:
    """Of an action's name and its number, the name is kept."""
    usual = names.action_columns(schema.names)
    usual = [name for name in usual if name not in spoken_for] or usual
    traces = schema.sets[0].head
    worded = [name for name in usual if schema.type_of(name).kind is Kind.LABEL]
    choice = copies.joint_choice(traces, worded[:1]) if worded and len(usual) > 1 else None
    return [
        name
        for name in usual
        if not (choice and name != worded[0] and copies.is_recoding(traces.columns[name], choice))
    ]


class _Evidence:
    """What the names and values of one statement's columns show."""

    def __init__(self, sets: Sequence[TraceSet], schema: Schema, actions: Sequence[str]) -> None:
        self.sets, self.schema, self.actions = sets, schema, actions
        self.read = [name for name in schema.names if any(name in s.picked_by for s in sets)]
        # Copies show in all that was loaded: among the winners alone, `won` is a constant.
        roots = (
            root if len((root := t.lineage[0]).columns) == len(t.columns) else t
            for t in schema.sets
        )
        self.loaded = [traces.head for traces in dict.fromkeys(roots)]

    def assignment(self, name: str) -> Assignment:
        passed = reason_to_pass(name, self.schema)
        if passed is None and name not in self.read and self._is_identifier(name):
            return Assignment(Role.BOOKKEEPING, "id")
        if name in self.schema and name in self._by_name:
            return Assignment(Role.OUTCOME, self._by_name[name])
        if passed in (None, "constant") and (reason := self._outcome(name)):
            return Assignment(Role.OUTCOME, reason)
        if reason := passed or self._bookkeeping(name):
            return Assignment(Role.BOOKKEEPING, reason)
        return Assignment(Role.CONDITION)

    def drew_the_line(self, name: str) -> bool:
        """Whether an outcome was read to pick the sets, or says what such a column says."""
        if name in self.read or self.says_the_same(name):
            return True
        read = [each for each in self.read if each in self._by_name]
        return self._is_another_mark(name) or self._copy_among(name, read) is not None

    def _is_another_mark(self, name: str) -> bool:
        """Whether it rates the traces, which were picked by a rating: the two mostly agree."""

        def is_mark(column: str) -> bool:
            return self._by_name.get(column) in ("reward", VERDICT) or (
                names.has_word(column, names.MARK_WORDS) and self._is_fact(column)
            )

        return name in self.schema and any(map(is_mark, self.read)) and is_mark(name)

    def _outcome(self, name: str) -> str | None:
        if name in self.read and self._describes_trace(name):
            return PICKED
        if (self.says_the_same(name) and not self._roams(name)) or self._is_another_mark(name):
            return f"says what {PICKED}"
        earned = [other for other, why in self._by_name.items() if why in ("reward", "end flag")]
        original = self._copy_among(name, earned)
        if original:
            return f"follows from {original}"
        return MEASURED if self._measures_the_action(name) else None

    def _measures_the_action(self, name: str) -> bool:
        """Whether it was taken while the row's action ran, as a latency or a step's `info` is."""
        traces, choice = self.loaded[0], self._choices[0] if self.actions else None
        if name not in self.schema or not self.actions or "mask" in names.words(name):
            return False
        if names.is_info(name):
            if copies.comes_with(traces, name, self.actions):
                return True
        elif not names.has_word(name, names.MEASURE_WORDS):
            return False
        return choice is not None and copies.is_drawn_afresh(traces, name, choice)

    @cached_property
    def _by_name(self) -> dict[str, str]:
        return {name: why for name in self.schema.names if (why := self._named_outcome(name))}

    def _named_outcome(self, name: str) -> str | None:
        type_, stem = self.schema.type_of(name), names.before_next(name)
        words = names.words(name) or [name]
        if names.is_reward(stem) and type_.kind is not Kind.LABEL:
            return "reward"
        if words[-1] in names.RETURN_NAMES and not type_.is_boolean and not type_.labels:
            return "reward"
        is_info = names.is_info(name) and not reason_to_pass(name, self.schema)
        if any(map(names.is_reward, words)) and (is_info or self._describes_trace(name)):
            return "reward"
        if names.is_end_flag(stem) or stem.casefold() in names.ENDING_NAMES:
            ends = all(_only_ends(traces, name) for traces in self.loaded)
            return "end flag" if type_.is_boolean and ends else None
        is_verdict = names.folded(name).removeprefix("is") in names.VERDICT_NAMES
        if is_verdict and type_.is_boolean and self._is_fact(name):
            return VERDICT
        if names.folded(name) in names.RESULT_NAMES and self._is_fact(name):
            return VERDICT
        if stem != name and (
            stem in self.schema or copies.foretells(self.loaded[0], name, self.schema.names)
        ):
            return "the next state"
        return "the call's result" if self._calls_tools and self._is_reply(name) else None

    def _is_reply(self, name: str) -> bool:
        if (first := (names.words(name) or [name])[0]) in (*names.CALL_NAMES, "result", "error"):
            return first not in names.CALL_NAMES
        is_named = names.has_word(name, (*names.REPLY_WORDS, *names.MEASURE_WORDS))
        return is_named and not reason_to_pass(name, self.schema) and not self._is_fact(name)

    def _is_identifier(self, name: str) -> bool:
        """A hash, by its name or by its look. Few enough of them would pass for categories."""
        if not self.schema.type_of(name).labels:
            return False
        is_named = (names.words(name) or [name])[-1] in names.IDENTITY_WORDS
        return (is_named and self._is_fact(name)) or all(
            map(_DIGEST.fullmatch, labels_of(name, self.schema))
        )

    def _copy_among(self, name: str, outcomes: Sequence[str]) -> str | None:
        """The reward or flag that the column repeats or sums."""
        # Where the right answer to a cue is what earns the reward, the cue is no copy of it.
        if not outcomes or (self.schema.type_of(name).is_boolean and self._is_settled(name)):
            return None

        def follows(traces: Traces, original: str) -> bool:
            ours, theirs = traces.columns[name], traces.columns[original]
            if 2 * len(final_values(traces, original).present()) < len(traces):
                return False  # on a few traces, anything may agree with it
            return (
                copies.is_equal(ours, theirs)
                or (self._describes_trace(name) and _is_few_recoded(traces, name, original))
                or (self._by_name[original] == "reward" and copies.is_total(traces, name, original))
            )

        return next((o for o in outcomes if any(follows(t, o) for t in self.loaded)), None)

    def says_the_same(self, name: str) -> bool:
        """Whether its last value in each trace tells what the trace was picked by."""
        if not self.read or not self._describes_trace(name):
            return False
        return any(
            copies.tells_the_same(final_values(traces, name), value)
            for traces in self.loaded
            for value in self._picking_values(traces, profile(traces, name).marks_ending)
        )

    def _roams(self, name: str) -> bool:
        """A number that roams on the way is a state, though its last value says who won."""
        traces = self.loaded[0]
        if (column := traces.columns[name]).kind is not Kind.NUMBER or self._is_fact(name):
            return False
        on_the_way = column.take(np.delete(np.arange(traces.steps), traces.offsets[1:] - 1))
        return len(np.unique(on_the_way.present())) > 2

    def _picking_values(self, traces: Traces, with_sides: bool) -> Iterator[Column]:
        """For each trace, the values that it was picked by."""
        for name in self.read:
            if self._describes_trace(name):
                yield final_values(traces, name)
            elif self._by_name.get(name) == "reward":
                yield copies.totals(traces, name)
        # A fact that settles the side may be the cause, such as a hard start. An ending cannot.
        for each in self.sets if with_sides else ():
            places = traces.positions_in(each.traces)
            if each.picked_by and each.membership is not None:
                yield Column(Kind.LABEL, each.membership[places], places >= 0)
            elif each.picked_by:
                yield Column(Kind.LABEL, places >= 0)

    def _bookkeeping(self, name: str) -> str | None:
        shape = profile(self.schema.sets[0], name)
        if name == self.schema.sets[0].clock_column and shape.never_falls:
            return "clock"
        if names.may_be_id(name) and not shape.has_few_values:
            return "id"
        if names.is_source(name) and self._is_fact(name):
            return "names the run"
        if names.is_workings(name):
            return WORKINGS
        if self._calls_tools and name.partition(".")[0] in names.CALL_NAMES:
            return "part of the call"
        if self._is_argument(name):
            return "part of the call"
        labels = labels_of(name, self.schema) if self.schema.type_of(name).labels else [""]
        if np.median([len(label) for label in labels]) > LONG_TEXT:
            return "long text"
        if self._names_the_set(name):
            return "names the set"
        if self._is_fact(name) and (reason := self._idle_fact(name)):
            return reason
        return RESTATES if self._restates(name) else None

    def _is_argument(self, name: str) -> bool:
        """In a log of calls or activities: whether only some of them ever fill the column."""
        if names.conventional(names.EVENT_NAMES, self.actions) is None or self._is_fact(name):
            return False
        choice = self._choices[0]
        return choice is not None and copies.is_filled_by(self.loaded[0].columns[name], choice)

    def _idle_fact(self, name: str) -> str | None:
        """Why something that is constant along each trace is no part of the agent's situation."""
        traces = self.loaded[0]
        if names.has_word(name, names.MEASURE_WORDS) or copies.is_tally(traces, name, self.actions):
            return "sums up the trace"
        if self._calls_tools and copies.is_last_choice(traces, name, "tool"):
            return "sums up the trace"
        cases = len(np.unique(final_values(traces, name).present()))
        is_label = traces.columns[name].kind is Kind.LABEL
        if is_label and cases > max(FEW_VALUES, len(traces) / TRACES_TO_A_CATEGORY):
            return "names the task"
        # An agent may well read its task, but that winners had easy ones is no behaviour.
        is_task = (names.words(name) or [name])[-1] in names.TASK_WORDS
        return "names the task" if is_task and self.read else None

    def _names_the_set(self, name: str) -> bool:
        if len(self.loaded) < 2 or not self._is_fact(name):
            return False
        seen = []
        for traces in self.schema.sets:
            column = traces.digest(name)
            if (distinct := few_distinct(column.present())) is None:
                return False
            seen.append({column.labels[i] for i in distinct} if column.labels else set(distinct))
        return not set.intersection(*seen)

    def _restates(self, name: str) -> bool:
        """Whether it only spells the action out. What a strict policy reads goes with it too."""
        traces, is_flag = self.loaded[0], self.schema.type_of(name).is_boolean
        column = traces.columns[name]
        if not profile(traces, name).has_few_values and any(
            copies.is_equal(column, traces.columns[action]) for action in self.actions
        ):
            return True
        if not self._is_settled(name):
            return False
        if names.is_action(name):
            return True
        choice = self._choices[0]
        assert choice is not None and choice.known is not None
        if is_flag:  # one of a row of flags that are named for the actions
            labels = (label for a in self.actions for label in self.schema.type_of(a).labels)
            return names.folded(name).removeprefix("is") in map(names.folded, labels)
        if column.known is None and not choice.known.all():
            return False  # it has a value where there is no action, so it is of the state
        cases, choices = (len(np.unique(each.present())) for each in (column, choice))
        is_shared = column.kind is Kind.NUMBER and cases < choices
        is_index = cases == choices and (len(self.actions) > 1 or cases > MOST_CASES_READ)
        return is_shared or is_index or len(self.loaded) > 1

    def _is_settled(self, name: str) -> bool:
        """Whether the action tells the column's value, in every set."""
        return all(
            choice is not None and copies.is_function_of(traces.columns[name], choice)
            for traces, choice in zip(self.loaded, self._choices, strict=True)
        )

    @cached_property
    def _choices(self) -> list[Column | None]:
        return [copies.joint_choice(t, self.actions) if self.actions else None for t in self.loaded]

    @property
    def _calls_tools(self) -> bool:
        return "tool" in self.actions

    def _is_fact(self, name: str) -> bool:
        """In traces of one step, everything would be."""
        return all(t.steps > len(t) and profile(t, name).is_fact for t in self.schema.sets)

    def _describes_trace(self, name: str) -> bool:
        return all(profile(traces, name).describes_trace for traces in self.schema.sets)


def _only_ends(traces: Traces, name: str) -> bool:
    """Whether a flag, once raised, mostly stays so to the end of its trace."""
    column = traces.columns[name]
    raised = column.true_steps()
    lowered = ~raised & column.known_steps()
    falls = raised[:-1] & lowered[1:]
    # Gymnasium's autoreset adds a last row, on which the flag is down again.
    falls[
        np.concatenate([traces.offsets[1:-1] - 1, (traces.offsets[1:] - 2)[traces.lengths > 1]])
    ] = False
    return 4 * int(falls.sum()) <= len(traces)


def _is_few_recoded(traces: Traces, name: str, other: str) -> bool:
    has_few = profile(traces, name).has_few_values and profile(traces, other).has_few_values
    return has_few and copies.is_recoding(traces.columns[name], traces.columns[other])
