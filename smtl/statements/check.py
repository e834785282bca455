"""`check φ [given ψ], … on SET [against SET] [per trace | per step]`."""

from dataclasses import replace

from smtl.semantics import search_options
from smtl.semantics.options import SEED
from smtl.semantics.search_options import HORIZON, WITHIN
from smtl.statements.framework import Binder, Description, Display, Options, Result, Workspace
from smtl.syntax import statements as s

PERMUTATIONS = replace(search_options.PERMUTATIONS, about="for the test of `against … per step`")


def bind(command: s.Check, options: Options, binder: Binder) -> None:
    binder.clauses()
    if command.baseline is None:
        binder.refuse_options(options, "needs `against`", WITHIN)
    elif command.unit == "trace":
        binder.refuse(
            "`per trace` lists the traces of one set", command.baseline, "leave out `against`"
        )
    if command.baseline is None or command.unit != "step":
        binder.refuse_options(options, "is for `against … per step`", PERMUTATIONS, SEED)


def run(command: s.Check, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis.checking import by_trace
    from smtl.analysis.estimates import of_traces
    from smtl.display.sentences.checks import on_undecided
    from smtl.statements.framework.comparing import set_up
    from smtl.statements.framework.counting import counted_result

    setup = set_up(workspace, command.subject, command.baseline, options)
    queries = [(str(query), setup.reading.formula(query)) for query in command.queries]
    if command.unit != "trace":
        return counted_result(queries, setup, per_step=command.unit == "step")
    table = by_trace(queries, setup.subject.cut(options[HORIZON] or 0))
    details = of_traces(table, "formula", "holds")
    return Result(table, (), tuple(on_undecided(table)), details, is_drawn=False)


STATEMENT = Description(
    usage="check φ [given ψ], … on SET [against SET] [per trace | per step]",
    summary="Counts the traces that satisfy formulas, and tests a difference from a baseline.",
    example='check G(obstacle -> action = "wait") on agent against random',
    options=(HORIZON, WITHIN, PERMUTATIONS, SEED),
    bind=bind,
    run=run,
    display=Display("How often it holds in {}", picture="curves"),
)
