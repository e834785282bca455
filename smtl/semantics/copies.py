"""Finds the columns that say again, under another name, what an action or an outcome says."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtl.traces.columns import Column, Kind
from smtl.traces.profile import determines, few_distinct, final_values, is_monotone, profile
from smtl.traces.traces import Traces

REPEATS = 4  # rows for each key, on average, below which a key determines anything by luck
MAX_CHOICES = 200  # a column with more values is no table of the actions
_MOST_JOINT = 50_000  # combinations, which bounds the table that numbers them
NEARLY_ALL = 0.9
_FAINT = 0.1  # a correlation
_LEADING_STEPS = 500  # enough to see that one column is another one step later


def joint_choice(traces: Traces, names: Sequence[str]) -> Column | None:
    """A number for each combination of these columns' values; None if they hardly repeat."""
    codes, known = np.zeros(traces.steps, np.int64), np.zeros(traces.steps, bool)
    for column in (traces.columns[name] for name in names):
        if (distinct := few_distinct(column.present(), MAX_CHOICES)) is None:
            return None
        own = np.where(column.known_steps(), 1 + np.searchsorted(distinct, column.values), 0)
        codes = codes * (MAX_CHOICES + 2) + own
        codes = (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
        if REPEATS * codes.max() >= traces.steps or codes.max() > _MOST_JOINT:
            return None
        known |= column.known_steps()
    return Column(Kind.NUMBER, codes, known)


def is_function_of(column: Column, key: Column) -> bool:
    """Whether `key` settles the column, which varies, at the rows that have both."""
    values, keys = _both_known(column, key)
    return _varies(values) and determines(keys, values)


def is_equal(column: Column, other: Column) -> bool:
    """Whether two numbers vary and agree, to single precision, at the rows that have both."""
    if Kind.LABEL in (column.kind, other.kind):
        return False
    glance = np.arange(min(len(column.values), _LEADING_STEPS))
    if not _agree(*_both_known(column.take(glance), other.take(glance))):
        return False
    ours, theirs = _both_known(column, other)
    return _varies(ours) and _agree(ours, theirs)


def is_recoding(column: Column, other: Column) -> bool:
    """Whether two columns of few values name the same cases, one to one."""
    return is_function_of(column, other) and is_function_of(other, column)


@np.errstate(invalid="ignore", over="ignore")  # infinite rewards have no total
def is_total(traces: Traces, name: str, reward: str) -> bool:
    """Whether it sums the reward: over the trace, up to this step's own, or from it on."""
    column, earned = traces.columns[name], traces.columns[reward]
    if Kind.LABEL in (column.kind, earned.kind):
        return False
    if profile(traces, name).is_fact:
        return is_equal(final_values(traces, name), totals(traces, reward))
    count = max(1, int(np.searchsorted(traces.offsets, _LEADING_STEPS)) - 1)
    leading = traces.take(np.arange(count))
    column, earned = leading.columns[name], leading.columns[reward]
    steps = np.where(earned.known_steps(), earned.values, 0).astype(np.float64)
    if not _varies(earned.present()):
        return False  # a sum of equal rewards only counts the steps
    running = np.cumsum(steps)
    so_far = running - leading.at_each_step((running - steps)[leading.offsets[:-1]])
    to_go = leading.at_each_step(totals(leading, reward).values) - so_far + steps
    return any(is_equal(column, Column(Kind.NUMBER, sums)) for sums in (so_far, to_go))


@np.errstate(invalid="ignore", over="ignore")
def totals(traces: Traces, name: str) -> Column:
    """Each trace's sum of a number."""
    column = traces.columns[name]
    values = np.where(column.known_steps(), column.values, 0).astype(np.float64)
    return Column(Kind.NUMBER, np.add.reduceat(values, traces.offsets[:-1]))


def foretells(traces: Traces, name: str, others: Sequence[str]) -> bool:
    """Whether the column holds what one of the others will hold at the next step."""
    rows = np.setdiff1d(np.arange(min(traces.steps, _LEADING_STEPS)), traces.offsets - 1)
    now = traces.columns[name].take(rows)
    alike = is_recoding if now.kind is Kind.LABEL else is_equal
    return not profile(traces, name).is_fact and any(
        alike(now, traces.columns[other].take(rows + 1)) for other in others if other != name
    )


def is_tally(traces: Traces, name: str, actions: Sequence[str]) -> bool:
    """Whether a fact counts its trace's steps, or those with one action."""
    final = final_values(traces, name)
    if final.kind is not Kind.NUMBER or len(np.unique(final.present())) <= 2:
        return False
    counts = [traces.lengths]
    if choice := joint_choice(traces, actions):
        counts += [
            np.add.reduceat(choice.values == code, traces.offsets[:-1], dtype=np.int64)
            for code in range(choice.values.max() + 1)
        ]
    gaps = ((final.values - each)[final.known_steps()] for each in counts)
    return any((gap == by).mean() >= NEARLY_ALL for gap in gaps for by in (-1, 0, 1))


def is_last_choice(traces: Traces, name: str, action: str) -> bool:
    """Whether a fact's labels, where they name an action, name the last one of the trace."""
    facts, lasts = (final_values(traces, each).to_series() for each in (name, action))
    if not (traces.columns[name].labels and traces.columns[action].labels):
        return False
    facts, lasts = facts.cast(str), lasts.cast(str)
    named = int(facts.is_in(traces.columns[action].labels).sum())
    return named >= REPEATS and (facts == lasts).sum() >= NEARLY_ALL * named


def is_filled_by(column: Column, choice: Column) -> bool:
    """Whether the choice settles if the column has a value, as a call does for its arguments."""
    filled, codes = _both_known(Column(Kind.BOOLEAN, column.known_steps()), choice)
    sizes = np.bincount(codes)
    shares = (np.bincount(codes, filled) / np.maximum(sizes, 1))[sizes >= 2 * REPEATS]
    return bool((shares == 0).any() and (shares >= NEARLY_ALL).any())


def comes_with(traces: Traces, name: str, actions: Sequence[str]) -> bool:
    """Whether the column has a value just where an action has, and so none on closing rows."""
    acts = np.any([traces.columns[action].known_steps() for action in actions], axis=0)
    return not acts.all() and bool((traces.columns[name].known_steps() == acts).all())


def is_drawn_afresh(traces: Traces, name: str, choice: Column) -> bool:
    """Whether it goes with its row's choice, and has no memory of the row before.

    A state lingers, or is the work of earlier actions. Ranks stand for values and labels.
    """
    column = traces.columns[name]
    rows = np.flatnonzero(column.known_steps() & choice.known_steps())
    if len(rows) < 10 * REPEATS or profile(traces, name).is_fact:
        return False
    ranks = np.sort(column.values[rows]).searchsorted(column.values[rows]).astype(np.float64)
    codes = choice.values[rows]
    left = ranks - (np.bincount(codes, ranks) / np.maximum(np.bincount(codes), 1))[codes]
    lingers = abs((left[1:] * left[:-1]).mean()) > (_FAINT + 2 / np.sqrt(len(rows))) * left.var()
    return bool(left.var() < (1 - _FAINT / 4) * ranks.var() and not lingers)


def tells_the_same(ours: Column, theirs: Column) -> bool:
    """For two values of each trace: whether one is the other, or a coarser form of it."""
    x, y = _both_known(ours, theirs)
    if len(x) < 2 * REPEATS or not (_varies(x) and _varies(y)):
        return False
    if Kind.LABEL not in (ours.kind, theirs.kind):
        # Two flags are monotone in each other as soon as one implies the other.
        cases = len(np.unique(np.column_stack([x, y]), axis=0))
        return is_monotone(x, y) and cases == max(len(np.unique(x)), len(np.unique(y)))
    return any(
        REPEATS * len(np.unique(keys)) <= len(keys) and determines(keys, values)
        for keys, values in ((x, y), (y, x))
    )


def _both_known(a: Column, b: Column) -> tuple[NDArray[Any], NDArray[Any]]:
    if a.known is None and b.known is None:
        return a.values, b.values
    rows = a.known_steps() & b.known_steps()
    return a.values[rows], b.values[rows]


def _varies(values: NDArray[Any]) -> bool:
    return bool(len(values) and (values != values[0]).any())


def _agree(x: NDArray[Any], y: NDArray[Any]) -> bool:
    return bool(np.allclose(x, y, rtol=1e-6, atol=1e-9))
