"""`show SET trace ID`."""

from smtl.semantics import options as o
from smtl.statements.framework import Description, Display, Options, Result, Workspace
from smtl.syntax import nodes as n
from smtl.syntax import statements as s

EVERYTHING = s.Apply("features", (n.Label("*"),))
COLUMNS = o.domain("columns", "the values to show (every column)")


def run(command: s.Show, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis.steps import trace_table
    from smtl.display.sentences.steps import on_trace
    from smtl.statements.framework.sets import position_of

    subject = workspace.traces(command.subject)
    position = position_of(command.trace, subject.traces, command.subject)
    values = workspace.reading(subject).shown(options[COLUMNS] or EVERYTHING)
    table = trace_table(subject.traces, position, values)
    return Result(table, (on_trace(command.trace, len(table)),))


STATEMENT = Description(
    usage="show SET trace ID",
    summary="Shows the rows of one trace.",
    example="show agent trace 3 with columns = {action, battery, battery - prev(battery)}",
    options=(COLUMNS,),
    run=run,
    display=Display("One trace of {}", view="steps"),
)
