"""`assert φ on SET [with rate = r]`."""

from dataclasses import replace

import numpy as np

from smtl.analysis.checking import summary
from smtl.analysis.explaining.explanation import explain
from smtl.display.result import Result
from smtl.engine.search import holds
from smtl.feedback import counted, notice
from smtl.query.failure import AssertionFailed
from smtl.query.options import Options
from smtl.query.reading import Reading
from smtl.query.session import Session
from smtl.query.sets import set_of
from smtl.query.statements.explain import result_of
from smtl.syntax import statements as s
from smtl.syntax.errors import abridged

OPTIONS = {"rate": "the share of the traces that must satisfy it (all of them)"}


def run(session: Session, statement: s.Statement, options: Options) -> Result:
    command = statement.command
    assert isinstance(command, s.Assert)
    subject, rate = set_of(session, command.subject), options.fraction("rate", 1, most=1)
    traces = subject.traces
    formula = Reading(session.scope, traces).formula(command.formula)
    verdicts = holds(traces, formula)
    for key, members in subject.groups():
        total, failing = int(members.sum()), np.flatnonzero(members & ~verdicts)
        if total - len(failing) < rate * total:
            group = "" if subject.keys is None else f" of group {key}"
            needed = "" if rate == 1 else f", and {100 * float(rate):g}% must pass"
            first = explain(formula, traces, int(failing[0]))
            failure = AssertionFailed(
                f"assertion fails in {len(failing):,} of {counted(total, 'trace')}{group}{needed}: "
                f"trace{'s' * (len(failing) > 1)} {abridged(traces.ids.gather(failing))}",
                command.formula.span,
                f"trace {first.trace} {first.sentence}",
            )
            asked = s.Statement(s.Explain(command.formula, command.subject))
            failure.counterexample = replace(result_of(first), headline=()).of(asked)
            raise failure
    table = summary([(str(command.formula), formula)], subject)
    if "triggered" in table and not table["triggered"].sum():
        notice(f"nothing triggers {command.formula}, so it holds vacuously")
    return Result(table)
