"""Evidence from a second id: environments, runs or agents that share a table."""

import numpy as np
import polars as pl

from smtl.syntax.errors import Error
from smtl.traces import names
from smtl.traces.boundaries.groups import (
    Groups,
    counters_of,
    spelled,
    trace_at,
)
from smtl.traces.names import folded
from smtl.traces.stacking import Stack


def second_ids(stack: Stack, groups: Groups) -> list[str]:
    """The columns that tell apart environments or runs which share an id, or have none."""
    frame, ids = stack.frame, list(stack.structure.trace or ())
    varying = [
        series.name
        for series in frame
        if names.may_be_id(series.name)
        and series.name not in (*ids, stack.structure.step)
        and series.dtype != pl.Boolean
        and not series.has_nulls()
        and groups.vary(series).any()
    ]
    if not varying:
        return []
    counter = next((n for n in counters_of(stack) if not ids or n not in stack.times), None)
    part = np.repeat(np.arange(len(stack.names)), np.diff(stack.offsets))

    def moments(*more: str) -> int:
        keys = [frame[name] for name in dict.fromkeys([*ids, *more, counter]) if name]
        return pl.DataFrame({str(i): key for i, key in enumerate([part, *keys])}).n_unique()

    alone = moments() if counter else len(frame)
    envs = [name for name in varying if folded(name) in names.ENVIRONMENT_NAMES]
    runs = [name for name in varying if folded(name) in names.RUN_NAMES]
    repeated = [name for name in varying if frame[name].n_unique() < len(frame)]
    numbered = [name for name in envs if name in repeated and frame[name].dtype.is_integer()]
    if alone < len(frame):
        for chosen in (numbered, *([name] for name in envs + runs), envs + runs):
            if chosen and set(chosen) <= set(repeated) and moments(*chosen) == len(frame):
                return chosen
    for name in repeated:
        if name in numbered or (stack.asked.recurring and name not in runs):
            continue
        is_repeated = folded(name) in names.REPETITION_NAMES and not stack.structure.step
        is_run = name in runs and (not ids or is_repeated)
        # Each step comes once for each value, as with several agents or sensors in one table.
        if is_run or (not numbered and 2 * alone <= len(frame) and moments(name) == len(frame)):
            row = groups.row(int(groups.vary(frame[name]).argmax()) + 1)
            raise Error(
                f"{name} changes within {trace_at(stack, row)}, at {stack.place(row)}: "
                f"is each {name} a trace of its own?",
                hint=f"if so, say {spelled('trace', [name, *numbered, *ids])}; "
                f"if not, {spelled('trace', [*numbered, *ids])}",
            )
    return numbered
