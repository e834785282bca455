"""`assert φ on SET [with rate = r]`."""

from dataclasses import replace
from fractions import Fraction

from smtl.display.result import Display, Result
from smtl.feedback import counted, notice
from smtl.semantics import options as o
from smtl.semantics.binder import Binder
from smtl.semantics.options import Options
from smtl.statements import explain as explaining
from smtl.statements.framework.description import Statement
from smtl.statements.framework.failure import AssertionFailed
from smtl.statements.framework.workspace import Workspace
from smtl.syntax import statements as s
from smtl.syntax.errors import abridged

RATE = o.number("rate", "the share of the traces that must satisfy it", 1, most=1)


def bind(command: s.Assert, options: Options, binder: Binder) -> None:
    binder.formula(command.formula)
    binder.traces(command.subject)


def run(command: s.Assert, options: Options, workspace: Workspace) -> Result:
    import numpy as np

    from smtl.analysis.checking import summary
    from smtl.analysis.explaining.explanation import explain
    from smtl.engine.search import holds

    subject, rate = workspace.traces(command.subject), Fraction(str(options[RATE]))
    traces = subject.traces
    formula = workspace.reading(subject).formula(command.formula)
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
            failure.counterexample = replace(explaining.result_of(first), headline=()).of(
                asked, explaining.STATEMENT.display
            )
            raise failure
    table = summary([(str(command.formula), formula)], subject)
    if "triggered" in table and not table["triggered"].sum():
        notice(f"nothing triggers {command.formula}, so it holds vacuously")
    return Result(table)


STATEMENT = Statement(
    usage="assert φ on SET",
    summary="Fails unless the traces satisfy a formula.",
    example='assert F(status = "delivered") on agent with rate = 0.8',
    options=(RATE,),
    bind=bind,
    run=run,
    display=Display("A requirement that is met in {}"),
)
