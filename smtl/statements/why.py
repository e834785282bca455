"""`why φ on SET`."""

from dataclasses import replace

from smtl.semantics import search_options
from smtl.semantics.options import SEED
from smtl.statements.framework import Description, Display, Options, Result, Workspace
from smtl.syntax import statements as s

HOLDOUT = search_options.holdout(0.4)


def run(command: s.Why, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis.search.why.episodes import event_of, failing_and_rest
    from smtl.analysis.search.why.signs import Diagnoses, diagnoses
    from smtl.display.sentences import why as sentences
    from smtl.display.sentences.roles import roles_line
    from smtl.statements.framework.comparing import set_up
    from smtl.statements.framework.questioning import posed

    whole = set_up(workspace, command.subject, None, options)
    failure = whole.reading.formula(command.formula)
    failing, rest = failing_and_rest(whole.subject, failure)
    setup = replace(whole, subject=failing, baseline=rest)
    comparison, question = posed(setup, HOLDOUT, needs_action=False)
    groups = diagnoses(whole.subject.traces, comparison, failure, question)
    found = Diagnoses(groups, whole.subject.keys, question, command.formula, event_of(failure))
    notes = *sentences.notes(found), roles_line(question.roles)
    headline, items = tuple(sentences.headline(found)), tuple(sentences.items(found))
    return Result(sentences.table_of(found), headline, notes, found, items=items)


STATEMENT = Description(
    usage="why φ on SET",
    summary="Finds what comes before φ in the traces that satisfy it, and not in the others.",
    example='why F(status = "crashed") on random',
    options=(*search_options.TACTIC_OPTIONS, search_options.WITHIN, HOLDOUT, SEED),
    run=run,
    display=Display("What comes before failure in {}", view="numbered", picture="why"),
)
