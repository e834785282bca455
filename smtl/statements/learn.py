"""`learn [from DOMAIN] on SET against SET [top K]`."""

from smtl.semantics import options as o
from smtl.semantics import search_options
from smtl.statements.framework import Description, Display, Options, Result, Workspace
from smtl.syntax import statements as s

SECONDS = o.number("seconds", "stop after this long, with the best so far", 10, most=10**6)
ROUNDS = o.whole(
    "rounds",
    "do this many rounds, each four times the last; that repeats on any machine",
    None,
    least=1,
    most=12,
)
HOLDOUT = search_options.holdout(0.2)


def run(command: s.Learn, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis.search.enumeration.learner import MOST_ROWS, Limits, learn
    from smtl.display.sentences import learn as sentences
    from smtl.display.sentences.roles import roles_line
    from smtl.statements.framework.comparing import set_up

    setup = set_up(workspace, command.subject, command.baseline, options)
    top = min(search_options.count_of(command.top, 5) or MOST_ROWS, MOST_ROWS)
    limits = Limits(options[SECONDS], options[ROUNDS], top)
    learned = learn(setup.comparison(HOLDOUT), setup.atoms(command.domain), limits)
    findings = learned.findings
    notes = *sentences.notes(learned), roles_line(findings.roles), *sentences.on_lengths(findings)
    return Result(findings.table, tuple(sentences.headline(learned)), notes, findings)


STATEMENT = Description(
    usage="learn [from DOMAIN] on SET against SET [top K]",
    summary="Finds formulas that tell two sets apart, with no template.",
    example='learn from features("action", "obstacle") on agent against random with rounds = 1',
    options=(SECONDS, ROUNDS, HOLDOUT, *search_options.TEST_OPTIONS),
    run=run,
    display=Display("What sets apart {}", view="findings", picture="findings"),
)
