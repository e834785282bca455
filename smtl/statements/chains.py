"""`chains on SET [against SET] [top K]`."""

from smtl.display.result import Display, Result
from smtl.semantics.binder import Binder
from smtl.semantics.options import Options
from smtl.statements.framework import searching
from smtl.statements.framework.description import Statement
from smtl.statements.framework.workspace import Workspace
from smtl.syntax import statements as s
from smtl.syntax.errors import Error

HOLDOUT = searching.holdout(0.3)


def bind(command: s.Chains, options: Options, binder: Binder) -> None:
    binder.traces(command.subject, command.baseline)
    binder.top(command.top)


def run(command: s.Chains, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis.search.chains import sentences
    from smtl.analysis.search.chains.finding import chains
    from smtl.statements.framework.comparing import set_up

    setup = set_up(workspace, command.subject, command.baseline, options)
    if (atoms := setup.atoms()).actions and not (atoms.conditions or atoms.outcomes):
        raise Error("there are no conditions: every column is an action, or was passed over")
    top = searching.count_of(command.top, 3) or 10**9
    found = chains(setup.comparison(HOLDOUT, atoms.roles.actions), atoms, top)
    return Result(
        found.table, tuple(sentences.headline(found)), tuple(sentences.notes(found)), found
    )


STATEMENT = Statement(
    usage="chains on SET [against SET] [top K]",
    summary="Finds tactics that follow one another.",
    example="chains on agent against random",
    options=(*searching.TACTIC_OPTIONS, HOLDOUT, *searching.TEST_OPTIONS),
    bind=bind,
    run=run,
    display=Display("Chains of tactics in {}", view="findings", picture="chains"),
)
