"""`split SET by VALUE as NAME`."""

from dataclasses import replace

from smtl.statements.framework import Binder, Description, Display, Options, Result, Workspace
from smtl.syntax import statements as s
from smtl.syntax.inspection import features


def bind(command: s.Split, options: Options, binder: Binder) -> None:
    shape = binder.traces(command.subject)
    binder.value(command.value)
    binder.name_groups(command.name, shape)


def run(command: s.Split, options: Options, workspace: Workspace) -> Result:
    import numpy as np
    import polars as pl

    from smtl.analysis.groups import group_by, group_column

    subject = workspace.traces(command.subject)
    value, _ = workspace.reading(subject).value(command.value)
    keys, membership = group_by(subject.traces, value)
    picked_by = subject.picked_by.union(features(value))
    grouped = replace(
        subject,
        keys=keys,
        membership=membership,
        rest=None,
        picked_by=picked_by,
        split_by=str(command.value),
    )
    workspace.name_set(command.name, grouped)
    groups = group_column(keys, np.arange(len(keys)))
    return Result(pl.DataFrame({"group": groups, "traces": np.bincount(membership)}))


STATEMENT = Description(
    usage="split SET by VALUE as NAME",
    summary="Groups traces by a value or a formula.",
    example="split agent by final(status) as outcomes",
    bind=bind,
    run=run,
    display=Display("Groups in {}"),
)
