"""`describe SET`."""

from smtl.display.result import Display, Result
from smtl.semantics.binder import Binder
from smtl.semantics.options import Options
from smtl.statements.framework.description import Description
from smtl.statements.framework.workspace import Workspace
from smtl.syntax import statements as s


def bind(command: s.Describe, options: Options, binder: Binder) -> None:
    binder.traces(command.subject)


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
    bind=bind,
    run=run,
    display=Display("What is recorded in {}", view="describe"),
)
