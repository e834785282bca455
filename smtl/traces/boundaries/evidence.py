"""Tests the conventional reading of a table against its rows, before they are formed into traces.

Names suggest an id, a step or neither. A second id, an end flag in mid-trace or a counter that
starts over is evidence against that reading. It is corrected where the evidence allows only one
other, and otherwise the user is asked. What the user or the format has said is never doubted.
"""

from collections.abc import Sequence
from dataclasses import replace

from smtl.traces import names
from smtl.traces.boundaries.counters import after_restarts, with_safe_order, without_false_step
from smtl.traces.boundaries.flags import cut_at_flags, named_ends
from smtl.traces.boundaries.groups import (
    grouped_rows,
    restructured,
)
from smtl.traces.boundaries.ids import second_ids
from smtl.traces.names import folded
from smtl.traces.stacking import Stack


def settled(stack: Stack) -> Stack:
    """`stack` with the structure that its rows bear out: the very same, if they already do."""
    asked = stack.asked
    if asked.end:
        stack = replace(stack, ends=named_ends(stack))
    is_open = asked.trace is None and asked.recurring != "join" and stack.lengths is None
    if not is_open and (asked.step is not None or not stack.structure.step):
        return stack
    groups = grouped_rows(stack)
    stack = without_false_step(stack, groups)
    if is_open:
        has_id = bool(stack.structure.trace)
        if second := second_ids(stack, groups):
            stack = restructured(stack, trace=(*second, *(stack.structure.trace or ())))
            groups = grouped_rows(stack)
        if not asked.end:
            stack = cut_at_flags(stack, groups, has_id)
        stack = after_restarts(stack, groups, has_id)
    return with_safe_order(stack, groups)


def witnesses(columns: Sequence[str]) -> list[str]:
    """The columns that `settled` may look at, besides the id and the step."""
    lists = (names.END_NAMES, names.START_NAMES, names.COUNTER_NAMES, names.CLOCK_NAMES)
    return [
        name
        for name in columns
        if names.may_be_id(name) or names.is_reward(name) or any(folded(name) in n for n in lists)
    ]
