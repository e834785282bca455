"""Evidence from steps and clocks: whether they count, start over, and may order the rows."""

from dataclasses import replace

import numpy as np

from smtl.feedback import notice
from smtl.syntax.errors import Error
from smtl.traces.boundaries.groups import (
    Groups,
    Numbers,
    counters_of,
    numbers_in,
    restructured,
    trace_at,
)
from smtl.traces.columns import Indices, Mask
from smtl.traces.names import folded
from smtl.traces.stacking import Stack

EVEN = 0.8  # the share of a counter's strides that are equal, if some rows were dropped


def without_false_step(stack: Stack, groups: Groups) -> Stack:
    """`T` is as often a temperature, and `steps` a tally: they must count to be the step."""
    name = stack.structure.step or ""
    if stack.asked.step is not None or (name != "T" and folded(name) != "steps"):
        return stack
    if (values := numbers_in(stack, name)) is not None:
        strides = np.diff(groups.of(values))[groups.same]
        if name != "T" and (strides >= 0).all():
            return stack
        is_whole = values.min() in (0, 1) and (values == np.floor(values)).all()
        if is_whole and (
            2 * np.isin(strides, (0, 1)).sum() >= len(strides) or _is_even(groups.strides(values))
        ):
            return stack
    return restructured(stack, step="t" if "t" in stack.frame else "")


def after_restarts(stack: Stack, groups: Groups, has_id: bool) -> Stack:
    """Looks for runs that were appended to one file, where no step column would show them."""
    asked, step = stack.asked, stack.structure.step
    inner = groups.within(stack.ends)
    if has_id and (row := _id_restart(stack, groups, inner)) is not None:
        if not asked.recurring:
            raise _which(f"{trace_at(stack, row)} comes again after others", stack, row)
        (name,) = stack.structure.trace or ()
        return _cut(stack, np.flatnonzero(np.diff(stack.frame[name].to_numpy())) + 1)
    if step or asked.step is not None:
        return stack
    counters = counters_of(stack)
    for name, values in counters.items():
        if name not in stack.times and (at := _restart(groups.of(values), inner)) is not None:
            if asked.recurring:
                return restructured(stack, step=name)
            raise _which(f"{name} starts over", stack, groups.row(at))
    if len(stack.headers) and not (has_id or counters or stack.ends is not None):
        if not asked.recurring:
            raise _which("the header comes again", stack, int(stack.headers[0]))
        return _cut(stack, stack.headers)
    return stack


def with_safe_order(stack: Stack, groups: Groups) -> Stack:
    """Rows are put in the order of a column only if it proves to count them, or on request."""
    name = stack.structure.step
    if stack.asked.step is not None or stack.asked.recurring:
        return stack
    if (values := numbers_in(stack, name)) is None:
        return stack
    inner = groups.within(stack.ends)
    grouped = groups.of(values)
    if not (falls := inner & (grouped[1:] < grouped[:-1])).any():
        return stack
    strides = replace(groups, same=inner).strides(values)
    if _is_even(strides):
        return stack
    for other, times in counters_of(stack).items():
        if name == "t" and (np.diff(groups.of(times))[inner] > 0).all():
            notice(f'the rows stay in the order of {other}; step = "t" orders them by t')
            return restructured(stack, step="")
    if strides.min() == 0:
        return stack  # steps that start over, which assembly asks about
    row = groups.row(int(falls.argmax()) + 1)
    raise Error(
        f"{name} goes back at {stack.place(row)}, and its steps are uneven: is it the order?",
        hint=f'if so, say step = "{name}"; step = "" keeps them in file order, and '
        'recurring = "split" starts a new trace there',
    )


def _is_even(strides: Numbers) -> bool:
    if not len(strides) or strides.min() <= 0:
        return False
    return np.isclose(strides, strides.min(), rtol=1e-3, atol=0).mean() >= EVEN


def _id_restart(stack: Stack, groups: Groups, inner: Mask) -> int | None:
    """The row at which whole episodes are numbered anew. Cases and environments may interleave."""
    *others, name = stack.structure.trace or ()
    ids = numbers_in(stack, name)
    if groups.order is None or others or ids is None or not folded(name).startswith("ep"):
        return None
    returns = inner & (np.diff(groups.order) > 1)
    blocks = np.count_nonzero(np.diff(ids)) + 1
    if not returns.any() or 2 * blocks > len(ids):
        return None
    if (steps := numbers_in(stack, stack.structure.step)) is not None:
        strides = np.diff(groups.of(steps))
        if (strides[returns] <= strides[inner & ~returns].max(initial=1)).all():
            return None  # the steps go on where they stopped, or start over and are asked about
    return int(groups.order[1:][returns].min())


def _restart(values: Numbers, inner: Mask) -> int | None:
    """Where a column that otherwise rises first returns to its beginning."""
    strides = np.diff(values)
    falls, rises = inner & (strides < 0), strides[inner & (strides > 0)]
    if not 0 < np.count_nonzero(falls) < len(rises):
        return None
    is_back = values[1:][falls] < values.min() + np.median(rises) / 2
    return int(falls.argmax()) + 1 if is_back.all() else None


def _cut(stack: Stack, starts: Indices) -> Stack:
    edges: Indices = np.union1d(stack.offsets, starts)
    return replace(stack, lengths=edges[1:] - edges[:-1])


def _which(what: str, stack: Stack, row: int) -> Error:
    return Error(
        f"{what}, at {stack.place(row)}: is that the same trace or a new one?",
        hint='say recurring = "split" for a new one, recurring = "join" for the same',
    )
