"""`chains on SET [against SET] [top K]`."""

from smtl.semantics import search_options
from smtl.statements.framework import Description, Display, Options, Result, Workspace
from smtl.syntax import statements as s

HOLDOUT = search_options.holdout(0.3)


def run(command: s.Chains, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis.search.plans.chains import chains
    from smtl.display.sentences import chains as sentences
    from smtl.semantics.domains import columns_of
    from smtl.statements.framework.comparing import set_up

    setup = set_up(workspace, command.subject, command.baseline, options)
    atoms = setup.atoms()
    comparison = setup.comparison(HOLDOUT, tuple(columns_of(*atoms.actions)))
    found = chains(comparison, atoms, search_options.count_of(command.top, 3) or 10**9)
    headline, notes = sentences.headline(found), sentences.notes(found)
    return Result(sentences.table_of(found), tuple(headline), tuple(notes), found)


STATEMENT = Description(
    usage="chains on SET [against SET] [top K]",
    summary="Finds the plan: the events that most traces pass in one order.",
    example="chains on agent against random",
    options=(*search_options.TACTIC_OPTIONS, HOLDOUT, *search_options.TEST_OPTIONS),
    run=run,
    display=Display("The plan of {}", view="findings", picture="chains"),
)
