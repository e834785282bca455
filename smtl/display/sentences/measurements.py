"""What the reader of `measure` and `occupancy` should know about their figures."""

from collections.abc import Iterator, Sequence

from smtl.analysis.measuring import Measurement
from smtl.feedback import counted
from smtl.syntax import nodes as n
from smtl.traces.profile import profile
from smtl.traces.traces import Traces

BUSIEST_CELL = "x and y are the busiest cell, with its share of the steps and their mean time."


def on_missing(measurements: Sequence[Measurement], unit: str) -> Iterator[str]:
    """A mean of some traces must not pass for one of all."""
    for each in measurements:
        if missing := each.results.null_count():
            others = len(each.results) - missing
            rest = f"; its figures are of the other {others:,}" * bool(others)
            total = counted(len(each.results), unit)
            yield f"{each.text} is missing in {missing:,} of {total}{rest}."


def on_first_steps(written: n.Expr, value: n.Expr, traces: Traces) -> Iterator[str]:
    """A bare column that changes along a trace was probably not meant to be read at step 0."""
    if isinstance(value, n.Name) and not profile(traces, value.name).is_fact:
        yield (
            f"{written} is read at the first step of each trace. For other steps write "
            f"mean({written}) or final({written}), or add `per step`."
        )
