"""A tree for each group of a set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from smtl.analysis.responsiveness import Responsiveness, responsiveness
from smtl.analysis.trees.examples import Predictand
from smtl.analysis.trees.fitting import TreeSettings
from smtl.analysis.trees.inputs import Input
from smtl.analysis.trees.models import Model, TooLittleData, behaviour_model
from smtl.feedback import progress
from smtl.semantics.domains import columns_of
from smtl.semantics.roles import assign_roles
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.traces.sets import Key, TraceSet
from smtl.traces.traces import Traces


@dataclass(frozen=True, eq=False)
class Prediction:
    """A model for each group. An ungrouped set has the one key None."""

    written: n.Expr  # the target, before its names were expanded
    subject: TraceSet
    models: dict[Key, Model]
    failures: dict[Key, Error]  # why the other groups have none

    @property
    def blindness(self) -> Responsiveness | None:
        """Where a tree tells the action from the state, why that is no response, if it is none.

        These are the doubts of the guards `late` and `blind`.
        """
        sound = [m for m in self.models.values() if m.target.per_step and m.scores.beats_baseline]
        if not sound:
            return None
        roles, asked = assign_roles(self.subject), (v for m in sound for v in m.root.asked())
        is_action = not set(columns_of(sound[0].target.expression)).isdisjoint(roles.actions)
        if not is_action or set(columns_of(*asked)).isdisjoint(roles.conditions):
            return None
        found = responsiveness(self.subject.traces, roles)
        is_too_little = found.is_scant and not found.late_columns
        return None if found.reads_state or is_too_little else found


def models_by_group(
    target: Predictand,
    inputs: Sequence[Input],
    subject: TraceSet,
    test: TraceSet | None,
    settings: TreeSettings,
) -> tuple[dict[Key, Model], dict[Key, Error]]:
    """The trees, and why the other groups have none. `subject` as `test` means the other groups."""
    models: dict[Key, Model] = {}
    failures: dict[Key, Error] = {}
    with progress("fitting", len(subject.keys or [None])) as advance:
        for key, members in subject.groups():
            traces = subject.traces if subject.keys is None else subject.traces.take(members)
            try:
                own_test = _test_for(key, subject, test, test is subject) if test else None
                models[key] = behaviour_model(target, inputs, traces, own_test, settings)
            except TooLittleData as failure:
                failures[key] = failure
            advance(1)
    if not models:
        raise next(iter(failures.values()))
    return models, failures


def _test_for(key: Key, subject: TraceSet, test: TraceSet, is_rest: bool) -> Traces:
    """Groups are matched by key, and `rest` is the other groups."""
    if subject.keys is None or test.keys is None:
        return test.traces
    if key not in test.keys:
        raise TooLittleData("the test set has no such group")
    members = np.asarray(test.membership == test.keys.index(key))
    return test.traces.take(~members if is_rest else members)
