"""`diff NEW against OLD`."""

from smtl.semantics import search_options
from smtl.semantics.options import SEED
from smtl.statements.framework import Description, Display, Options, Result, Workspace
from smtl.syntax import statements as s

HOLDOUT = search_options.holdout(0.4)


def run(command: s.Diff, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis.search.diff.changes import Differences, differences
    from smtl.display.sentences import diff as sentences
    from smtl.display.sentences.roles import roles_line
    from smtl.statements.framework.comparing import set_up
    from smtl.statements.framework.questioning import posed

    setup = set_up(workspace, command.subject, command.baseline, options)
    comparison, question = posed(setup, HOLDOUT)
    found = Differences(differences(comparison, question), setup.subject.keys, question)
    notes = *sentences.notes(found), roles_line(question.roles)
    headline, items = tuple(sentences.headline(found)), tuple(sentences.items(found))
    return Result(sentences.table_of(found), headline, notes, found, items=items)


STATEMENT = Description(
    usage="diff NEW against OLD",
    summary="Finds the situations in which two agents act differently.",
    example="diff agent against random",
    options=(*search_options.TACTIC_OPTIONS, search_options.WITHIN, HOLDOUT, SEED),
    run=run,
    display=Display("What changed in {}", view="numbered", picture="diff"),
)
