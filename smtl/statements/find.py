"""`find φ on SET [top K [per trace]]`."""

from smtl.semantics import options as o
from smtl.semantics import search_options
from smtl.statements.framework import Binder, Description, Display, Options, Result, Workspace
from smtl.syntax import statements as s

COLUMNS = o.domain("columns", "the values to show (the actions, and what the formula reads)")


def bind(command: s.Find, options: Options, binder: Binder) -> None:
    binder.formula(command.formula)
    binder.traces(command.subject)
    if command.top and (per := command.top.per) and per.name != "trace":
        binder.refuse(f"`find` cannot count per {per}", per, "write top K, or top K per trace")


def run(command: s.Find, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis import steps
    from smtl.display.sentences.steps import on_occurrences

    subject = workspace.traces(command.subject)
    reading = workspace.reading(subject)
    formula = reading.formula(command.formula)
    columns = options[COLUMNS]
    values = reading.shown(columns) if columns else steps.values_behind(formula, subject.traces)
    counts = kept = steps.occurrences(formula, subject.traces)
    if command.top and (most := search_options.count_of(command.top, 0)):
        is_per_trace = command.top.per is not None
        kept = (
            counts.clip(max=most)
            if is_per_trace
            else steps.first_of_each_group(counts, subject, most)
        )
    table = steps.steps_table(formula, subject, kept, values)
    return Result(table, (on_occurrences(counts, len(table)),))


STATEMENT = Description(
    usage="find φ on SET [top K [per trace]]",
    summary="Lists the steps where a formula holds, with their values.",
    example='find obstacle & action = "move" on agent top 5 with columns = {battery, distance}',
    options=(COLUMNS,),
    bind=bind,
    run=run,
    display=Display("Steps of {}", view="steps"),
)
