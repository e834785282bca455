"""`strategies on SET [against SET] [top K]`."""

from dataclasses import replace

from smtl.semantics import options as o
from smtl.semantics import search_options
from smtl.statements.framework import Binder, Description, Display, Options, Result, Workspace
from smtl.syntax import statements as s
from smtl.syntax.errors import Error

METHOD = o.choice(
    "method", '"paper" gives the paper\'s table, with no tests', ["guarded", "paper"], "guarded"
)
WHOLE = o.flag("whole", "for clusters, put the whole set's rows in the table too", False)
HOLDOUT = search_options.holdout(0)


def bind(command: s.Strategies, options: Options, binder: Binder) -> None:
    binder.clauses()
    if options[METHOD] == "paper" and command.baseline is None:
        raise Error(
            "the paper's method needs a baseline", hint="add `against`, such as a random agent"
        )


def run(command: s.Strategies, options: Options, workspace: Workspace) -> Result:
    import polars as pl

    from smtl.analysis.search.paper import papers_table
    from smtl.analysis.search.strategies import strategies
    from smtl.analysis.search.tactics import EVERY_ROW
    from smtl.display.sentences.findings import UNTESTED, tactics_table
    from smtl.display.sentences.roles import roles_line
    from smtl.statements.framework.comparing import result_of, set_up

    setup = set_up(workspace, command.subject, command.baseline, options)
    atoms, top = setup.atoms(), search_options.count_of(command.top, 3) or EVERY_ROW
    needs_conditions = options[METHOD] == "paper" or not setup.baseline
    if atoms.actions and needs_conditions and not (atoms.conditions or atoms.outcomes):
        raise Error("there are no conditions: every column is an action, or was passed over")
    if options[METHOD] == "paper":
        found = papers_table(setup.comparison(HOLDOUT, is_guarded=False), atoms, top)
        return Result(found.table, notes=(UNTESTED,), details=found)
    comparison = setup.comparison(HOLDOUT, atoms.roles.actions, overview=True)
    *overview, found = (
        replace(f, table=tactics_table(f)) for f in strategies(comparison, atoms, top)
    )
    result = result_of(found, most_told=3)
    result = replace(result, notes=(*result.notes, roles_line(atoms.roles)))
    if not overview:
        return result
    preface = result_of(whole := overview[0], most_told=3)
    if not options[WHOLE]:
        return replace(result, preface=preface)
    table = pl.concat([whole.table, found.table], how="diagonal_relaxed")
    rows = pl.concat([whole.candidates.rows, found.candidates.rows])
    found = replace(found, table=table, candidates=replace(found.candidates, rows=rows))
    return Result(table, preface.headline + result.headline, result.notes, found)


STATEMENT = Description(
    usage="strategies on SET [against SET] [top K]",
    summary="Finds what the agent does, and when.",
    example='strategies on agent against random with actions = features("action")',
    options=(*search_options.TACTIC_OPTIONS, METHOD, WHOLE, HOLDOUT, *search_options.TEST_OPTIONS),
    bind=bind,
    run=run,
    display=Display("Tactics in {}", view="findings", picture="findings"),
)
