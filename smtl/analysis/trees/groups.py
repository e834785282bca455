"""A tree for each group of a set, and what its reader should be told."""

from collections.abc import Iterator, Sequence

import numpy as np

from smtl.analysis.trees.examples import Target
from smtl.analysis.trees.fitting import Settings
from smtl.analysis.trees.inputs import Input, is_fact_of_trace
from smtl.analysis.trees.models import Model, TooLittleData, behaviour_model
from smtl.feedback import progress
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error, abridged
from smtl.traces.sets import Key, TraceSet
from smtl.traces.traces import Traces


def models_by_group(
    target: Target,
    inputs: Sequence[Input],
    subject: TraceSet,
    test: TraceSet | None,
    settings: Settings,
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


def on_facts(models: dict[Key, Model], subject: TraceSet) -> Iterator[str]:
    """Nothing in a log tells a starting condition from a total that was filled in afterwards."""
    asked = columns_of(*(value for model in models.values() for value in model.root.asked()))
    facts = [n.Name(name) for name in asked if is_fact_of_trace(subject.traces, name)]
    if facts and subject.traces.lengths.max() > 1:
        yield (
            f"The tree asks about what is constant along each trace: {abridged(facts)}. "
            "Leave out, with `except`, what is known only once a trace has ended."
        )


def on_failures(failures: dict[Key, Error]) -> Iterator[str]:
    for message in dict.fromkeys(failure.message for failure in failures.values()):
        keys = [key for key, failure in failures.items() if failure.message == message]
        yield f"There is no tree for group{'s' * (len(keys) > 1)} {abridged(keys)}: {message}."


def on_unit(target: Target, subject: TraceSet) -> Iterator[str]:
    match target.expression:
        case n.Name(name) if target.per_step and is_fact_of_trace(subject.traces, name):
            yield f"{target.expression} is constant along each trace; `per = trace` counts it once."
        case n.Compare() if not target.per_step:
            yield "A formula is judged at the first step; `per = step` judges it at each."
