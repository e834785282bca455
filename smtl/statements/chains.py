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
    from smtl.analysis.comparison import compare
    from smtl.analysis.search.chains import sentences
    from smtl.analysis.search.chains.finding import chains
    from smtl.semantics.domains import columns_of
    from smtl.statements.framework import comparing
    from smtl.traces.rotation import Rotation

    subject, baseline, reading = comparing.sets_of(
        workspace, command.subject, command.baseline, options
    )
    conditions, actions = comparing.tactic_domains(options, reading)
    if not conditions:
        raise Error("there are no conditions: every column is an action, or was passed over")
    guards = comparing.guards_of(options, reading)
    share = options.get(HOLDOUT)
    baseline = baseline or subject.shifted(Rotation(tuple(columns_of(*actions)), guards.seed))
    top = searching.count_of(command.top, 3) or 10**9
    found = chains(
        compare(subject, baseline, guards), reading.schema, conditions, actions, top, share
    )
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
