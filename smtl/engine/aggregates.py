"""Counts, sums, means and extremes over a window. Steps with no value are left out."""

import numpy as np

from smtl.engine.cells import UNKNOWN, Cells, computed, lacking, stretched
from smtl.engine.evaluator import Evaluator
from smtl.engine.timeline import Floats, timeline_of
from smtl.syntax import nodes as n
from smtl.syntax.functions import FUNCTIONS
from smtl.traces.columns import Kind


def aggregate(evaluator: Evaluator, node: n.Call) -> Cells:
    """A count or a sum of nothing is 0. Nothing has no mean and no extremes."""
    function, (argument,), steps = FUNCTIONS[node.name], node.arguments, evaluator.traces.steps
    timeline = timeline_of(evaluator.traces, node.bounds, function.is_past)
    if function.aggregate == "count":
        return Cells(Kind.NUMBER, timeline.total(evaluator.where(argument).astype(np.float64)))
    cells = evaluator.cells(argument)
    values = stretched(cells.values, steps).astype(np.float64, copy=False)
    known = stretched(np.asarray(cells.lack is None or cells.lack == 0), steps)

    def filled(nothing: float) -> Floats:
        return values if cells.lack is None else np.where(known, values, nothing)

    def total(x: Floats) -> Cells:
        return Cells(Kind.NUMBER, timeline.total(x))

    match function.aggregate:
        case "sum":
            return computed(np.asarray, [total(filled(0))])
        case "mean":
            return computed(np.divide, [total(filled(0)), total(known.astype(np.float64))])
        case "highest":
            extremes = timeline.greatest(filled(-np.inf))
        case "lowest":
            extremes = -timeline.greatest(-filled(np.inf))
        case other:
            raise AssertionError(other)
    if cells.values.dtype.kind == "f":  # so that a literal beside it is rounded as beside x
        extremes = extremes.astype(cells.values.dtype, copy=False)
    is_empty = ~timeline.reaches(known) if np.isinf(extremes).any() else np.asarray(False)
    return Cells(Kind.NUMBER, extremes, lacking(is_empty, UNKNOWN))
