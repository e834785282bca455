"""What `load` and `describe` say of a set of traces."""

import numpy as np

from smtl.feedback import counted
from smtl.traces.traces import Traces


def on_lengths(traces: Traces) -> str:
    """The headline of `describe`."""
    lengths = traces.lengths
    return (
        f"{counted(len(traces), 'trace')}, {counted(traces.steps, 'step')}; lengths from "
        f"{lengths.min():,} to {lengths.max():,}, with a median of {np.median(lengths):,.0f}."
    )


def on_loading(traces: Traces) -> str:
    """How rows were put into traces and in order, so that a misreading shows at once."""
    if traces.formed_by:
        by = f"by {' and '.join(traces.formed_by)}"
    else:
        by = "as the file has them" if _are_numbered(traces) else "one to a file"
    order = f"ordered by {traces.step_column}" if traces.step_column else "in file order"
    order += "; streamed" * traces.is_streamed
    return f"{counted(len(traces), 'trace')} ({by}), {counted(traces.steps, 'step')} ({order})"


def _are_numbered(traces: Traces) -> bool:
    return traces.ids.dtype.is_integer() or bool(traces.ids.str.contains(r":\d+$").any())
