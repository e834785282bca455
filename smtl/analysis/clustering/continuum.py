"""Whether a gap between two groups was made by a threshold, and is not in the traces.

Episodes that cruise at any height from 7 to 13 either do so "when alt <= 10" or do not.
"""

from collections.abc import Sequence

import numpy as np

from smtl.analysis.clustering.gaps import gaps_in
from smtl.analysis.clustering.habits import Habit, StepCounter
from smtl.analysis.clustering.rows import unpacked
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask

_SORTS = 0.6  # a correlation with the side; a cut through one even spread gives up to 0.87


def is_cut_from_a_continuum(
    counter: StepCounter, habits: Sequence[Habit], group: Indices, side: Mask, clarity: float
) -> bool:
    """Whether all these habits rest on thresholds, and the level at which the first action is
    taken sorts the traces into the sides without a gap of this clarity."""
    numbers = [_number_in(habit.context) for habit in habits]
    if None in numbers or (name := numbers[0]) is None:
        return False
    traces, (action,) = counter.traces, counter.places(habits[:1])[1]
    values = traces.columns[name].floats()
    taken = unpacked(counter.taken[action], traces.steps).astype(bool) & np.isfinite(values)
    scaled = np.where(taken, values, 0) / (np.abs(values[taken]).max(initial=0) or 1)
    sums, counts = (
        np.add.reduceat(x, traces.offsets[:-1], dtype=float)[group] for x in (scaled, taken)
    )
    if not counts.all() or not (levels := sums / counts).std():
        return False
    is_sorted = abs(np.corrcoef(levels, side)[0, 1]) > _SORTS
    return bool(is_sorted and gaps_in(levels[None]).clarity[0] < clarity)


def _number_in(context: n.Expr) -> str | None:
    match context:
        case n.Shift(_, operand) | n.Window(_, operand):
            return _number_in(operand)
        case n.Compare("<=" | ">" | "<" | ">=", n.Name(name), n.Number()):
            return name
    return None
