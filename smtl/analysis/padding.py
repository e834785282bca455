"""Finds the rows of zeros that fill batched episodes up to one length.

At those the state is 0 and so is the action, which would pass for a rule.
"""

import numpy as np

from smtl.traces.columns import Kind
from smtl.traces.profile import profile
from smtl.traces.traces import Traces


def unpadded(traces: Traces) -> Traces:
    """Each trace, cut where it turns idle for good, with at least two quantities exactly 0."""
    if traces.is_streamed or np.ptp(traces.lengths) or traces.lengths[0] < 3:
        return traces
    is_idle, quantities = np.ones((len(traces), traces.lengths[0]), bool), 0
    for name in traces.columns:
        shape = profile(traces, name)
        if shape.is_fact or name in (traces.step_column, traces.clock_column):
            continue
        column = traces.columns[name]
        values = column.values.reshape(is_idle.shape)
        is_quantity = column.kind is Kind.NUMBER and not shape.has_few_values
        is_idle &= values == (0 if is_quantity else values[:, -1:])
        quantities += is_quantity
        if not is_idle[:, -1].any():
            return traces
    padding = np.logical_and.accumulate(is_idle[:, :0:-1], axis=1).sum(axis=1)
    if quantities < 2 or not padding.any():
        return traces
    return traces.take(np.arange(len(traces)), traces.lengths - padding)
