"""Explains a row of the last table, on the set that its statement ran on."""

from smtl.analysis.explaining.rows import claim_of, typical
from smtl.analysis.rule import triggering
from smtl.display.explanation import Explanation, explain
from smtl.display.sentences.steps import on_row
from smtl.engine.search import holds
from smtl.feedback import counted
from smtl.semantics.options import Options
from smtl.semantics.reading import Reading
from smtl.semantics.search_options import HORIZON
from smtl.statements.framework.sets import position_of, set_of
from smtl.statements.framework.workspace import Workspace
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error


def explained_row(asked: s.ExplainRow, workspace: Workspace) -> tuple[Explanation, str]:
    """On a counterexample for what was checked, and on an example for what was found.

    Also returns a sentence on which trace that is.
    """
    if workspace.last_table is None:
        raise Error("there is no table yet whose rows could be explained")
    result, sets, scope = workspace.last_table
    assert result.table is not None and result.statement
    table, command, place = result.table, result.statement.command, int(asked.row.value) - 1
    if place >= len(table):
        message = f"the table of `{command.keyword}` has {counted(len(table), 'row')}"
        raise Error(message, asked.row.span)
    is_required = isinstance(command, s.Check | s.Assert)
    if isinstance(command, s.Find):
        step = table["step"][place]
        claim: n.Expr | None = n.Window("F", command.formula, n.step_bounds(step, step))
    else:
        claim = claim_of(table, place, getattr(command, "unit", None) == "step", is_required)
    if claim is None:
        message = f"row {asked.row} of `{command.keyword}` has no formula or condition"
        raise Error(message, asked.row.span, "write explain φ on SET")

    row, written = table.row(place, named=True), vars(command)["subject"]
    cuts = (option for option in result.statement.options if option.name.name == HORIZON.name)
    subject = set_of(written, sets, scope).cut(Options([HORIZON], "", cuts)[HORIZON] or 0)
    members = dict(subject.groups()).get(row.get("group"))
    traces = subject.traces if members is None or members.all() else subject.traces.take(members)
    reading = Reading(scope, traces)
    formula = reading.formula(claim)
    verdicts = holds(traces, formula)
    if asked.trace or "trace" in row:
        position = position_of(asked.trace or n.Label(str(row["trace"])), traces, written)
    else:
        wishes = [~verdicts if is_required else verdicts]
        if trigger := triggering(formula):
            wishes.append(holds(traces, trigger))
        if isinstance(command, s.Why):
            wishes.append(holds(traces, reading.formula(command.formula)))
        if isinstance(formula, n.Window) and formula.op == "F":
            wishes.append(~holds(traces, formula.operand))  # so that it is seen to come true
        position = typical(traces, *wishes)
    return explain(formula, traces, position), on_row(
        place + 1, command.keyword, verdicts, position
    )
