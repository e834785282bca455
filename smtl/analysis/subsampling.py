"""Whole traces at random, for a search or a test that cannot afford every step."""

import numpy as np

from smtl.analysis.padding import unpadded
from smtl.analysis.repeats import without_repeats
from smtl.analysis.scores import Floats
from smtl.traces.columns import Indices
from smtl.traces.traces import Traces


def sample_of(traces: Traces, steps: int, fewest: int = 1, seed: int = 0) -> Traces:
    """As many traces as have this many steps between them, or else `fewest`. None is cut."""
    if traces.steps <= steps or len(traces) <= fewest:
        return traces
    return traces.take(_drawn(traces, traces.lots(seed, "sample"), steps, fewest))


def sampled(traces: Traces, steps: int) -> Traces:
    """About so many steps, of enough distinct traces for a test. The longest are cut to fit."""
    few = sample_of(without_repeats(traces), steps, fewest=30)
    if few.steps > 2 * steps:
        ordered = np.sort(few.lengths)
        cut = ordered.cumsum() + ordered * np.arange(len(few))[::-1]
        full = int(np.searchsorted(cut, steps))
        most = (steps - ordered[:full].sum()) // (len(few) - full)
        few = few.take(np.arange(len(few)), int(most))
    return unpadded(few.kept())


def affordable(traces: Traces, steps: int, fewest: int, seed: int) -> Traces:
    """As `sample_of`, but in memory, and cut short where `fewest` have ten times too many steps."""
    chosen = _drawn(traces, traces.lots(seed, "steps"), steps, fewest)
    longest = 10 * steps // len(chosen) if traces.lengths[chosen].sum() > 10 * steps else None
    return traces.take(chosen, longest).with_columns({})  # which brings a streamed set into memory


def _drawn(traces: Traces, lots: Floats, steps: int, fewest: int) -> Indices:
    order = np.argsort(lots)
    count = max(fewest, int(np.searchsorted(traces.lengths[order].cumsum(), steps, "right")))
    return np.sort(order[:count])
