"""`explain φ on SET [trace ID]`."""

import numpy as np
import polars as pl

from smtl.analysis.explaining.explanation import MOST_LINES, Explanation, explain
from smtl.display.result import Result
from smtl.engine.search import holds
from smtl.query.options import Options
from smtl.query.reading import Reading
from smtl.query.session import Session
from smtl.query.sets import key_of, set_of
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error
from smtl.traces.traces import Traces

OPTIONS: dict[str, str] = {}


def run(session: Session, statement: s.Statement, options: Options) -> Result:
    command = statement.command
    assert isinstance(command, s.Explain)
    traces = set_of(session, command.subject).traces
    formula = Reading(session.scope, traces).formula(command.formula)
    if command.trace is not None:
        position = _position(command.trace, traces, command.subject)
        return result_of(explain(formula, traces, position))
    verdicts = holds(traces, formula)
    failing = int((~verdicts).sum())
    choice = (
        f"This is the first of the traces that fail: {failing:,} of {len(traces):,}."
        if failing
        else "Every trace satisfies it, and this is the first."
    )
    notes = [choice] * (len(traces) > 1)
    return result_of(explain(formula, traces, int(np.argmin(verdicts))), *notes)


def result_of(explanation: Explanation, *notes: str) -> Result:
    if not explanation.is_complete:
        notes += (f"Some subformulas are left out: at most {MOST_LINES} are shown.",)
    return Result(explanation.table(), (explanation.headline,), notes, explanation)


def _position(written: n.Expr, traces: Traces, subject: n.Node) -> int:
    key, ids = key_of(written), traces.ids
    if ids.dtype.is_numeric() and not isinstance(key, str | bool | None) and abs(key) < 2**63:
        found = (ids == key).arg_true()
    else:  # as written, so that `trace 007` finds the id "007"
        text = written.span.text if isinstance(written, n.Number) and written.span else str(key)
        found = (ids.cast(pl.String) == text).arg_true()
    if found.is_empty():
        listed = ", ".join(str(n.Label(i) if isinstance(i, str) else i) for i in ids.head(5))
        more = f" and {len(ids) - 5:,} more" * (len(ids) > 5)
        raise Error(f"{subject} has no trace {written}", written.span, f"it has {listed}{more}")
    return int(found[0])
