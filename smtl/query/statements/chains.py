"""`chains on SET [against SET] [top K]`."""

from smtl.analysis.comparison import compare
from smtl.analysis.search.chains import sentences
from smtl.analysis.search.chains.finding import chains
from smtl.display.result import Result
from smtl.query import comparing
from smtl.query.options import Options
from smtl.query.session import Session
from smtl.query.statements.learn import guards_and_holdout
from smtl.semantics.domains import columns_of
from smtl.syntax import statements as s
from smtl.syntax.errors import Error
from smtl.traces.rotation import Rotation

OPTIONS = {
    **comparing.TACTIC_OPTIONS,
    **comparing.OPTIONS,
    "holdout": "the share of traces kept from the search, to test its chains (0.3); 0 for none",
}


def run(session: Session, statement: s.Statement, options: Options) -> Result:
    command = statement.command
    assert isinstance(command, s.Chains)
    if command.top and command.top.per:
        raise Error("`chains` takes no `per`", command.top.per.span)
    subject, baseline, reading = comparing.sets_of(
        session, command.subject, command.baseline, options
    )
    conditions, actions = comparing.tactic_domains(options, reading)
    if not conditions:
        raise Error("there are no conditions: every column is an action, or was passed over")
    guards, share = guards_and_holdout(statement, options, reading)
    baseline = baseline or subject.shifted(Rotation(tuple(columns_of(*actions)), guards.seed))
    top = comparing.count_of(command.top, 3) or 10**9
    found = chains(
        compare(subject, baseline, guards), reading.schema, conditions, actions, top, share
    )
    return Result(
        found.table, tuple(sentences.headline(found)), tuple(sentences.notes(found)), found
    )
