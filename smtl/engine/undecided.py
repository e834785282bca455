"""Names the missing value that a trace's pass rests on."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from smtl.engine.search import holds
from smtl.semantics.gaps import gaps_in
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.traces.traces import Traces


@dataclass(frozen=True)
class Gap:
    """A column, or a value such as `x / y`, and a step at which it is missing."""

    source: str
    step: int


def first_gap(formula: n.Expr, traces: Traces, position: int) -> Gap:
    """For a trace that satisfies `formula` but not `certain(formula)`: the earliest gap that, with
    those before it, leaves the pass in doubt. Gaps that do not matter are passed over."""
    trace = traces.take(np.array([position]))
    schema = Schema(trace)

    def in_doubt(last_counted: Callable[[n.Expr], int]) -> bool:
        def counted(source: n.Expr) -> n.Expr:
            return n.Compare("<=", n.Call("step", ()), n.Number(Decimal(last_counted(source))))

        return not holds(trace, gaps_in(formula, schema, counted).bound(formula, hopeful=False))[0]

    step = bisect_left(range(trace.steps), True, key=lambda step: in_doubt(lambda _: step))
    gaps = gaps_in(formula, schema)
    gaps.bound(formula, hopeful=False)
    sources = list(gaps.sources)
    place = bisect_left(
        range(len(sources)),
        True,
        key=lambda i: in_doubt(lambda source: step - (sources.index(source) > i)),
    )
    return Gap(str(sources[place]), step)
