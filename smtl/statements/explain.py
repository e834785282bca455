"""`explain φ on SET [trace ID]`, and `explain ROW` of the last table."""

from typing import TYPE_CHECKING

from smtl.statements.framework import Binder, Description, Options, Result, Workspace
from smtl.statements.framework.explanations import TIMELINE, result_of
from smtl.syntax import statements as s
from smtl.syntax.errors import Error

if TYPE_CHECKING:
    from smtl.display.explanation import Explanation


Asked = s.Explain | s.ExplainRow


def bind(command: Asked, options: Options, binder: Binder) -> None:
    if isinstance(command, s.Explain):
        binder.clauses()
    elif not binder.follows_table:
        raise Error("there is no table yet, and so no row", hint="write explain φ on SET")


def run(command: Asked, options: Options, workspace: Workspace) -> "Result[Explanation]":
    from smtl.display.explanation import explain
    from smtl.display.sentences.steps import on_first_failure
    from smtl.engine.search import holds
    from smtl.statements.framework.sets import position_of

    if isinstance(command, s.ExplainRow):
        from smtl.statements.framework.rows import explained_row

        explanation, note = explained_row(command, workspace)
        return result_of(explanation, note)
    subject = workspace.traces(command.subject)
    traces, formula = subject.traces, workspace.reading(subject).formula(command.formula)
    if command.trace is not None:
        position = position_of(command.trace, traces, command.subject)
        return result_of(explain(formula, traces, position))
    verdicts = holds(traces, formula)
    notes = [on_first_failure(verdicts)] * (len(traces) > 1)
    return result_of(explain(formula, traces, int(verdicts.argmin())), *notes)


STATEMENT = Description(
    usage="explain φ on SET [trace ID], or explain ROW [trace ID]",
    summary="Shows why a formula, or a row of the last table, holds or fails along one trace.",
    example='explain G(obstacle -> action = "wait") on agent trace 0',
    bind=bind,
    run=run,
    display=TIMELINE,
)
