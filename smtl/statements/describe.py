"""`describe SET`."""

from smtl.statements.framework import Description, Display, Options, Result, Workspace
from smtl.syntax import statements as s


def run(command: s.Describe, options: Options, workspace: Workspace) -> Result:

    from smtl.analysis.description import describe
    from smtl.display.sentences.sets import on_lengths
    from smtl.semantics.roles import assign_roles

    subject = workspace.traces(command.subject)
    return Result(describe(subject, assign_roles(subject)), (on_lengths(subject.traces),))


STATEMENT = Description(
    usage="describe SET",
    summary="Shows the lengths of the traces, and every column with its role.",
    example="describe agent",
    run=run,
    display=Display("What is recorded in {}", view="describe"),
)
