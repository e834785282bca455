"""`measure VALUE, … on SET [per trace | per step]`."""

from smtl.semantics.search_options import HORIZON
from smtl.statements.framework import Description, Display, Options, Result, Workspace
from smtl.syntax import statements as s
from smtl.syntax.errors import Error


def run(command: s.Measure, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis.estimates import of_groups, of_traces
    from smtl.analysis.measuring import measured, results_by_trace, summaries
    from smtl.display.sentences.measurements import on_first_steps, on_missing
    from smtl.traces.columns import Kind

    subject = workspace.traces(command.subject).cut(options[HORIZON] or 0)
    reading, per_step = workspace.reading(subject), command.unit == "step"
    measurements, notes = [], list[str]()
    for written in command.values:
        value, type_ = reading.value(written)
        if type_.kind is Kind.LABEL and command.unit != "trace":
            hint = f"list them with `per trace`, or count them with split SET by {written} as NAME"
            raise Error(f"{written} is a label, which has no mean", written.span, hint)
        measurements.append(measured(str(written), value, subject.traces, per_step))
        notes += [] if per_step else on_first_steps(written, value, subject.traces)
    if command.unit == "trace":
        table = results_by_trace(measurements, subject)
        return Result(table, (), tuple(notes), of_traces(table, "value", "result"), is_drawn=False)
    notes += on_missing(measurements, "step" if per_step else "trace")
    table = summaries(measurements, subject)
    details = of_groups(table.rename({"value": "name"}), subject, is_share=False)
    return Result(table, (), tuple(notes), details, is_drawn=bool(subject.keys))


STATEMENT = Description(
    usage="measure VALUE, … on SET [per trace | per step]",
    summary="Gives the mean of values with its 95% interval, and their median and range.",
    example='measure count(action = "wait"), lowest(battery), margin(G(battery > 10)) on agent',
    options=(HORIZON,),
    run=run,
    display=Display("Measurements of {}", picture="curves"),
)
