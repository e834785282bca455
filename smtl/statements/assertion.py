"""`assert φ on SET [against SET]`."""

from smtl.feedback import notice
from smtl.semantics import options as o
from smtl.semantics.search_options import WITHIN
from smtl.statements.framework import Binder, Description, Display, Options, Result, Workspace
from smtl.syntax import statements as s

RATE = o.number(
    "rate", "the share of the traces that must satisfy it (all; with `against`, any)", None, most=1
)
MISSING = o.choice(
    "missing", "what a pass that rests on a missing value does", ["fail", "skip"], "fail"
)
LEVEL = o.number("level", "with `against`: the p-value at which a worse share fails", 0.05, most=1)


def bind(command: s.Assert, options: Options, binder: Binder) -> None:
    binder.clauses()
    if command.baseline is None:
        binder.refuse_options(options, "needs `against`", WITHIN, LEVEL)


def run(command: s.Assert, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis.checking import decided
    from smtl.display.sentences.checks import on_vacuity
    from smtl.statements.framework import asserting
    from smtl.statements.framework.comparing import set_up
    from smtl.statements.framework.counting import counted_result

    setup = set_up(workspace, command.subject, command.baseline, options)
    formula = setup.reading.formula(command.formula)
    required = formula if options[MISSING] == "skip" else decided(formula, setup.reading.schema)
    if command.baseline is None or RATE in options:
        asserting.require_rate(command, formula, required, setup.subject, options[RATE] or 1)
    result = counted_result(
        [(str(command.formula), formula)], setup, is_strict=required is not formula
    )
    assert result.table is not None
    for sentence in on_vacuity(result.table):
        notice(sentence)  # for `Session.run`, which returns a table alone
    if command.baseline is not None:
        asserting.require_no_worse(
            command, formula, required, setup.subject, result.table, options[LEVEL]
        )
    return result


STATEMENT = Description(
    usage="assert φ on SET [against SET]",
    summary="Fails unless the traces satisfy a formula, or do so as often as a baseline's.",
    example='assert F(status = "delivered") on agent with rate = 0.8',
    options=(RATE, MISSING, WITHIN, LEVEL),
    bind=bind,
    run=run,
    display=Display("A requirement that is met in {}"),
)
