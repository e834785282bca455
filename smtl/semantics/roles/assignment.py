"""Gives each column its role, from what the user asked for and what the traces show."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

from smtl.semantics import copies
from smtl.semantics.features import reason_to_pass
from smtl.semantics.roles.bookkeeping import is_identifier, reason_to_leave_out
from smtl.semantics.roles.evidence import Evidence
from smtl.semantics.roles.outcomes import MEASURED, Outcomes
from smtl.semantics.types import Schema
from smtl.traces import names
from smtl.traces.columns import Kind
from smtl.traces.profile import profile
from smtl.traces.sets import TraceSet
from smtl.traces.traces import Traces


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
    evidence = Evidence(given, schema, [name for name in wanted if name not in ignore])
    results = Outcomes(evidence)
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
        return _by_evidence(name, evidence, results)

    everywhere = dict.fromkeys(name for traces in schema.sets for name in traces.columns)
    assignments = {name: assignment(name) for name in everywhere}
    outcomes = (name for name, own in assignments.items() if own.role is Role.OUTCOME)
    states = (name for name, own in assignments.items() if own == Assignment(Role.CONDITION))
    return Roles(
        assignments,
        frozenset(filter(results.drew_the_line, outcomes)),
        frozenset(filter(results.says_the_same, states)),
    )


def _by_evidence(name: str, seen: Evidence, outcomes: Outcomes) -> Assignment:
    passed = reason_to_pass(name, seen.schema)
    if passed is None and name not in seen.read and is_identifier(seen, name):
        return Assignment(Role.BOOKKEEPING, "id")
    if name in seen.schema and name in outcomes.by_name:
        return Assignment(Role.OUTCOME, outcomes.by_name[name])
    if passed in (None, "constant") and (reason := outcomes.by_values(name)):
        return Assignment(Role.OUTCOME, reason)
    if reason := passed or reason_to_leave_out(seen, name):
        return Assignment(Role.BOOKKEEPING, reason)
    return Assignment(Role.CONDITION)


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
