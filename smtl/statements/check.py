"""`check φ [given ψ], … on SET [per trace | per step]`."""

from smtl.display.result import Display, Result
from smtl.semantics.binder import Binder
from smtl.semantics.options import Options
from smtl.statements.framework.description import Statement
from smtl.statements.framework.searching import HORIZON
from smtl.statements.framework.workspace import Workspace
from smtl.syntax import statements as s


def bind(command: s.Check, options: Options, binder: Binder) -> None:
    for query in command.queries:
        binder.formula(query)
    binder.traces(command.subject)


def run(command: s.Check, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis.checking import by_trace, summary

    subject = workspace.traces(command.subject).cut(options[HORIZON] or 0)
    reading = workspace.reading(subject)
    queries = [(str(query), reading.formula(query)) for query in command.queries]
    if command.unit == "trace":
        return Result(by_trace(queries, subject))
    table = summary(queries, subject, per_step=command.unit == "step")
    vacuous = table.filter(triggered=0)["formula"].to_list() if "triggered" in table else []
    where = " in some group" if subject.keys else ""
    notes = (
        f"Nothing{where} triggers {text}, so it holds vacuously." for text in dict.fromkeys(vacuous)
    )
    return Result(table, notes=tuple(notes))


STATEMENT = Statement(
    usage="check φ [given ψ], … on SET [per trace | per step]",
    summary="Counts the traces that satisfy formulas.",
    example='check G(obstacle -> action = "wait") on agent',
    options=(HORIZON,),
    bind=bind,
    run=run,
    display=Display("How often it holds in {}"),
)
