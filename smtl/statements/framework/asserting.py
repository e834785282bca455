"""Decides an assertion, and tells how it fails."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import polars as pl

from smtl.analysis.steps import trace_table, values_behind
from smtl.display.explanation import explain
from smtl.display.notebook import shown
from smtl.display.result import Display, Result
from smtl.display.sentences import checks as sentences
from smtl.engine.search import holds
from smtl.engine.undecided import first_gap
from smtl.statements.framework.explanations import TIMELINE, result_of
from smtl.statements.framework.failure import AssertionFailed
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error
from smtl.traces.columns import Indices
from smtl.traces.sets import TraceSet
from smtl.traces.traces import Traces

MOST_OFFENDERS = 5


def require_rate(
    command: s.Assert, formula: n.Expr, required: n.Expr, subject: TraceSet, rate: float
) -> None:
    """Fails unless that share of each group satisfies `required`, a strict form of `formula`."""
    traces, passes = subject.traces, holds(subject.traces, required)
    for key, members in subject.groups():
        total, failing = int(members.sum()), np.flatnonzero(members & ~passes)
        if total - len(failing) < Fraction(str(rate)) * total:
            undecided = int(holds(traces, formula)[failing].sum())
            group = "" if subject.keys is None else f" of group {key}"
            ids = traces.ids.gather(failing)
            message = sentences.on_failures(ids, total, group, rate, undecided)
            raise _failure(message, command, formula, traces, failing)


def require_no_worse(
    command: s.Assert,
    formula: n.Expr,
    required: n.Expr,
    subject: TraceSet,
    table: pl.DataFrame,
    level: float,
) -> None:
    """Fails where a group's share lies below the baseline's, with a p-value of at most `level`."""
    for row, (key, members) in zip(table.iter_rows(named=True), subject.groups(), strict=True):
        group = "" if subject.keys is None else f" of group {key}"
        if row["p_value"] is None:
            hint = "clusters differ by construction, and `within` needs values that both sets have"
            raise Error(f"the traces{group} cannot be tested against this baseline", hint=hint)
        p, q = sentences.shares_of(row)
        if p < q and row["p_value"] <= level:
            failing = np.flatnonzero(members & ~holds(subject.traces, required))
            message = sentences.on_regression(row, group)
            raise _failure(message, command, formula, subject.traces, failing)


def _failure(
    message: str, command: s.Assert, formula: n.Expr, traces: Traces, failing: Indices
) -> AssertionFailed:
    """Traces that do fail come before those that are undecided."""
    is_undecided = holds(traces, formula)[failing]
    told = failing[np.argsort(is_undecided, kind="stable")][:MOST_OFFENDERS].tolist()
    explanations = [explain(formula, traces, position) for position in told]
    first, values, rows = explanations[0], values_behind(formula, traces), []
    hint = f"trace {first.trace} {first.sentence}"
    for position, explanation in zip(told, explanations, strict=True):
        gap = first_gap(formula, traces, position) if explanation.holds else None
        if gap and explanation is first:
            hint = sentences.on_gap(first.trace, gap)
        row = trace_table(traces, position, values)[gap.step if gap else explanation.focus]
        rows.append(row.select(traces.ids.gather([position]).alias("trace"), pl.exclude("trace")))
    failure = AssertionFailed(message, command.formula.span, hint)
    asked = s.Statement(s.Explain(command.formula, command.subject))
    timeline = replace(result_of(first), headline=())
    failure.counterexample = shown(timeline, asked, TIMELINE)
    offenders: Result = Result(pl.concat(rows, how="diagonal_relaxed"), (sentences.DECIDING,))
    failure.offenders = shown(offenders, None, Display(view="steps"))
    return failure
