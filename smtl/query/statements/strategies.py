"""`strategies on SET [against SET] [top K]`."""

from dataclasses import replace

import polars as pl

from smtl.analysis.comparison import compare
from smtl.analysis.findings import MOST_FINDINGS
from smtl.analysis.search.strategies import strategies
from smtl.display.result import Result
from smtl.query import comparing
from smtl.query.options import Options
from smtl.query.session import Session
from smtl.semantics.domains import columns_of
from smtl.syntax import statements as s
from smtl.syntax.errors import Error
from smtl.traces.rotation import Rotation

OPTIONS = {
    **comparing.TACTIC_OPTIONS,
    "method": '"guarded" (the default), or "paper" for the paper\'s table with no tests',
    "whole": "for clusters, put the whole set's rows in the table too, with a null group (false)",
    **comparing.OPTIONS,
}


def run(session: Session, statement: s.Statement, options: Options) -> Result:
    command = statement.command
    assert isinstance(command, s.Strategies)
    if command.top and command.top.per:
        raise Error("`strategies` takes no `per`", command.top.per.span)
    subject, baseline, reading = comparing.sets_of(
        session, command.subject, command.baseline, options
    )
    conditions, actions = comparing.tactic_domains(options, reading)
    guards = comparing.guards_of(options, reading)
    as_in_paper = options.choice("method", ["guarded", "paper"], "guarded") == "paper"
    if as_in_paper and baseline is None:
        raise Error(
            "the paper's method needs a baseline", hint="add `against`, such as a random agent"
        )
    if not conditions and (as_in_paper or baseline is None):
        raise Error("there are no conditions: every column is an action, or was passed over")
    baseline = baseline or subject.shifted(Rotation(tuple(columns_of(*actions)), guards.seed))
    guards = replace(guards, permutations=0) if as_in_paper else guards
    comparison = compare(subject, baseline, guards, overview=not as_in_paper)
    top = comparing.count_of(command.top, 3) or 10**9
    findings = strategies(comparison, reading.schema, conditions, actions, top, as_in_paper)
    if as_in_paper:
        return Result(
            findings.table, notes=("The paper's method: no row is tested.",), details=findings
        )
    result = comparing.result_of(findings, most_told=3)
    if not (options.flag("whole") and result.preface and (whole := findings.overview)):
        return result
    ungrouped = whole.table.cast({"group": findings.table["group"].dtype})
    table = pl.concat([ungrouped, findings.table], how="diagonal_relaxed")
    rows = (*whole.rows, *findings.rows)[:MOST_FINDINGS]
    details = replace(findings, table=table, rows=rows, overview=None)
    return Result(table, result.preface.headline + result.headline, result.notes, details)
