"""`strategies on SET [against SET] [top K]`."""

from dataclasses import replace

from smtl.display.result import Display, Result
from smtl.semantics import options as o
from smtl.semantics.binder import Binder
from smtl.semantics.options import Options
from smtl.statements.framework import searching
from smtl.statements.framework.description import Statement
from smtl.statements.framework.workspace import Workspace
from smtl.syntax import statements as s
from smtl.syntax.errors import Error

METHOD = o.choice(
    "method", '"paper" gives the paper\'s table, with no tests', ["guarded", "paper"], "guarded"
)
WHOLE = o.flag("whole", "for clusters, put the whole set's rows in the table too", False)
HOLDOUT = searching.holdout(0)


def bind(command: s.Strategies, options: Options, binder: Binder) -> None:
    binder.traces(command.subject, command.baseline)
    binder.top(command.top)
    if options[METHOD] == "paper" and command.baseline is None:
        raise Error(
            "the paper's method needs a baseline", hint="add `against`, such as a random agent"
        )


def run(command: s.Strategies, options: Options, workspace: Workspace) -> Result:
    import polars as pl

    from smtl.analysis.comparison import compare
    from smtl.analysis.findings import MOST_FINDINGS
    from smtl.analysis.search.strategies import strategies
    from smtl.semantics.domains import columns_of
    from smtl.statements.framework import comparing
    from smtl.traces.rotation import Rotation

    subject, baseline, reading = comparing.sets_of(
        workspace, command.subject, command.baseline, options
    )
    conditions, actions = comparing.tactic_domains(options, reading)
    guards = comparing.guards_of(options, reading, options[HOLDOUT])
    as_in_paper = options[METHOD] == "paper"
    if not conditions and (as_in_paper or baseline is None):
        raise Error("there are no conditions: every column is an action, or was passed over")
    baseline = baseline or subject.shifted(Rotation(tuple(columns_of(*actions)), guards.seed))
    guards = replace(guards, permutations=0) if as_in_paper else guards
    comparison = compare(subject, baseline, guards, overview=not as_in_paper)
    top = searching.count_of(command.top, 3) or 10**9
    findings = strategies(comparison, reading.schema, conditions, actions, top, as_in_paper)
    if as_in_paper:
        return Result(
            findings.table, notes=("The paper's method: no row is tested.",), details=findings
        )
    result = comparing.result_of(findings, most_told=3)
    if not (options[WHOLE] and result.preface and (whole := findings.overview)):
        return result
    ungrouped = whole.table.cast({"group": findings.table["group"].dtype})
    table = pl.concat([ungrouped, findings.table], how="diagonal_relaxed")
    rows = (*whole.rows, *findings.rows)[:MOST_FINDINGS]
    details = replace(findings, table=table, rows=rows, overview=None)
    return Result(table, result.preface.headline + result.headline, result.notes, details)


STATEMENT = Statement(
    usage="strategies on SET [against SET] [top K]",
    summary="Finds what the agent does, and when.",
    example='strategies on agent against random with actions = features("action")',
    options=(*searching.TACTIC_OPTIONS, METHOD, WHOLE, HOLDOUT, *searching.TEST_OPTIONS),
    bind=bind,
    run=run,
    display=Display("Tactics in {}", view="findings", picture="findings"),
)
