"""What many traces do round the step at which a trigger first turns true."""

import numpy as np

from smtl.analysis.findings import Finding
from smtl.engine.rows import steps_where
from smtl.engine.search import holds
from smtl.syntax import nodes as n
from smtl.syntax.bounds import interval
from smtl.syntax.traversal import walk
from smtl.traces.columns import Indices
from smtl.traces.masks import next_among
from smtl.traces.traces import Traces

MOST_TRACES = 100
LEAST_REACH, MOST_REACH = 10, 250


def window_of(finding: Finding) -> Indices:
    """The steps to show, counted from the trigger: mostly before a goal, and after a condition."""
    nodes = list(walk(finding.formula))
    usual = int(np.median(finding.traces.lengths))
    if finding.trigger == n.TRUE:
        return np.arange(np.clip(usual, LEAST_REACH, MOST_REACH))
    if any(isinstance(node, n.Until) for node in nodes):
        reach = int(np.clip(usual // 2, LEAST_REACH, MOST_REACH))
        return np.arange(-reach, reach // 4 + 1)
    widths = [interval(node).high or 0 for node in nodes if isinstance(node, n.Bounds)]
    wanted = min(max([0, *widths]) * 3 // 2, usual)
    reach = int(np.clip(wanted, LEAST_REACH, MOST_REACH))
    return np.arange(-reach // 2, reach + 1)


def raster(
    traces: Traces, trigger: n.Expr, action: n.Expr, offsets: Indices
) -> tuple[Indices, int]:
    """A row for each of a fair sample of the traces with the trigger, and how many have it.

    A cell is 1 where the action holds, 0 where it does not, and -1 outside the trace. Rows with
    more of the action come first.
    """
    triggered = np.flatnonzero(holds(traces, n.Window("F", trigger)))
    if not len(triggered):
        return np.zeros((0, len(offsets)), np.int64), 0
    sample = traces.take(np.sort(np.random.default_rng(0).permutation(triggered)[:MOST_TRACES]))
    starts, ends = sample.offsets[:-1, None], sample.offsets[1:, None]
    turns = steps_where(sample, n.And((trigger, n.Shift("Y", n.Not(trigger)))))
    # Where it never turns from false to true, the first step at which it holds serves.
    turn, first = (next_among(steps, starts) for steps in (turns, steps_where(sample, trigger)))
    rows = np.where(turn < ends, turn, first) + offsets
    acts = steps_where(sample, action).take(rows, mode="clip")
    cells = np.where((starts <= rows) & (rows < ends), acts, -1)
    return cells[np.argsort(-(cells == 1).sum(axis=1), kind="stable")], len(triggered)
