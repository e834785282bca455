"""Evidence from the columns of a table that flag the end, or the start, of an episode."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from smtl.feedback import notice
from smtl.syntax.errors import Error
from smtl.traces import names
from smtl.traces.boundaries.groups import (
    Groups,
    numbers_in,
    restructured,
    spelled,
    trace_at,
)
from smtl.traces.columns import Column, Mask, column_of
from smtl.traces.names import folded
from smtl.traces.stacking import Stack
from smtl.traces.terminals import last_steps

MOST_ENVIRONMENTS = 4096
FEWEST_TURNS = 4  # fewer may come about by chance


def named_ends(stack: Stack) -> Mask:
    """The rows on which any of the flags that the user has named is set."""
    flags = {name: column_of(stack.frame[name]) for name in stack.structure.end}
    for name, flag in flags.items():
        if not flag.is_boolean:
            raise Error(
                f"the end flag {name} is not Boolean", hint="it holds true and false, or 0 and 1"
            )
    return _any_set(list(flags.values()))


def cut_at_flags(stack: Stack, groups: Groups, has_id: bool) -> Stack:
    """Ends traces at flags in their midst, unless an id or a counter says otherwise."""
    if (found := _flagged_ends(stack, groups)) is None or not found[1].any():
        return stack
    flags, ends = found
    is_first = np.append(True, ~groups.same)
    steps = numbers_in(stack, stack.structure.step)
    steps = None if steps is None else groups.of(steps)
    strides = np.ones(len(ends)) if steps is None else np.diff(steps)
    restarts = groups.same & (strides < 0)
    if restarts.any() and (strides[ends] > 0).any():
        return stack  # the counter disagrees, and what it says is asked later
    row = groups.row(int(ends.argmax()))
    is_mixed = 2 * int((groups.same & (strides == 0) & ~ends).sum()) >= len(ends)
    if has_id and not restarts.any():
        if is_first[:-1][ends].all():
            return stack  # the flag that ended the episode before, as some buffers keep it
        if steps is not None and np.ptp(steps[is_first]) == 0:
            option = spelled("end", flags)
            notice(f"{flags[0]} is set before the end of a trace; {option} starts a new one there")
            return stack
    if not stack.structure.trace and (name := _rotating_column(stack, groups, ends)):
        raise Error(
            f"{name} takes its values in turn, and {' or '.join(flags)} is set at "
            f"{stack.place(row)}: are those environments that run side by side?",
            hint=f"say {spelled('end', flags)}, and if so also {spelled('trace', [name])}",
        )
    if is_mixed or (has_id and not restarts.any()):
        raise Error(
            f"{' or '.join(flags)} is set at {stack.place(row)}, and {trace_at(stack, row)} "
            "goes on: does a new one start there?",
            hint=f"if so, say {spelled('end', flags)}; if not, "
            f"{spelled('trace', stack.structure.trace or ())}"
            + "; if the rows are of several environments, name their column with trace"
            * is_mixed,
        )
    is_set = _any_set([column_of(stack.frame[name]) for name in flags])
    grouped = np.append(ends, False) | (np.append(~groups.same, True) & _is_closed(groups, is_set))
    in_file = grouped.copy()
    if groups.order is not None:
        in_file[groups.order] = grouped
    return replace(restructured(stack, end=tuple(flags)), ends=in_file)


def _rotating_column(stack: Stack, groups: Groups, ends: Mask) -> str | None:
    """One that goes 0, 1, 2, 0, 1, 2 with no regard for the flags, whatever it is called."""
    for series in stack.frame:
        name = series.name
        if not series.dtype.is_integer() or series.has_nulls() or names.is_action(name):
            continue
        first = series.head(MOST_ENVIRONMENTS + 1).to_numpy()
        if names.is_end_flag(name) or not (again := np.flatnonzero(first[1:] == first[0])).size:
            continue
        turn, values = int(again[0]) + 1, groups.of(series.to_numpy())
        if turn < 2 or len(values) < FEWEST_TURNS * turn or (np.diff(first[:turn]) != 1).any():
            continue
        is_last = values[:-1] == first[turn - 1]
        expected = np.where(is_last, first[0], values[:-1] + 1)
        if (values[1:] == expected)[groups.same].all() and not is_last[ends].all():
            return name
    return None


def _flagged_ends(stack: Stack, groups: Groups) -> tuple[list[str], Mask] | None:
    """The flags, and the grouped rows at which they end a trace whose group goes on."""
    flags = _flags(stack, names.END_NAMES)
    timeouts = [name for name in flags if folded(name) in names.TIMEOUT_NAMES]
    # With no reward about, `truncated` is more likely said of a text than of an episode.
    if len(timeouts) == len(flags) and not any(map(names.is_reward, stack.frame.columns)):
        flags = {}
    if lasts := [name for name in flags if folded(name) == "islast"]:
        return lasts, groups.of(_any_set([flags[lasts[0]]]))[:-1] & groups.same
    if not flags:
        starts = _flags(stack, names.START_NAMES)
        if not starts:
            return None
        return list(starts), groups.of(_any_set(list(starts.values())))[1:] & groups.same
    is_set = groups.of(_any_set(list(flags.values())))
    if not (is_set[:-1] & groups.same).any():
        return None
    is_known = groups.of(np.any([flag.known_steps() for flag in flags.values()], axis=0))
    # Where flags are otherwise written out, a row without them is the episode's final state.
    is_closing = ~is_known[1:] & groups.same & (is_known & ~is_set).any()
    is_cut_off = np.zeros_like(is_set)
    if timeouts:
        is_cut_off = groups.of(_any_set([flags[name] for name in timeouts]))
    if stack.structure.trace and not (is_set[:-1] & ~is_set[1:] & groups.same & ~is_closing).any():
        return None  # they stay set to the end of each trace
    ends = last_steps(is_set, is_cut_off, np.append(~groups.same, True))[:-1]
    closed = ends & is_closing
    return list(flags), ((ends & ~closed) | np.append(False, closed[:-1])) & groups.same


def _flags(stack: Stack, usual: Sequence[str]) -> dict[str, Column]:
    found = {s.name: column_of(s) for s in stack.frame if folded(s.name) in usual}
    return {name: flag for name, flag in found.items() if flag.is_boolean and not flag.is_void}


def _any_set(flags: Sequence[Column]) -> Mask:
    return np.any([flag.true_steps() for flag in flags], axis=0)


def _is_closed(groups: Groups, is_set: Mask) -> Mask:
    """Which rows have a flag, or follow one as a final state does."""
    flagged = groups.of(is_set)
    return flagged | np.append(False, flagged[:-1] & groups.same)
