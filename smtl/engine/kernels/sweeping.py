"""Operators on plain arrays with an entry for each step: for clocks, aggregates and margins.

Trace i is the rows `offsets[i]` to `offsets[i + 1]`, and its clock rises from 0 to below 2^62. The
window of step t is the rows `firsts[t]` to `ends[t] - 1`; neither ever falls. A rate is k/m. All
look ahead: for the past they are given reversed views. Those that go through a trace backwards take
the traces backwards too, or the processor would not fetch ahead.
"""

from typing import Any

import numpy as np

from smtl.engine.kernels.compiling import kernel, routine
from smtl.engine.kernels.vectors import (
    WORDS,
    count_below,
    greater,
    lesser,
    load,
    product_at_least,
    spread,
    store,
)

FLAGS, INTEGERS, FLOATS = (f"Array({t}, 1, 'A', readonly=True)" for t in ("u1", "i8", "f8"))

_NEVER = (1 << 63) - 1


@kernel(f"void(i8[::1], Array(i8, 1, 'C', readonly=True), {INTEGERS}, i8)")
def edges(out: Any, clock: Any, offsets: Any, distance: int) -> None:
    """The first step that is at least `distance` > 0 later, or the trace's end.

    On an uneven clock the end of each search is mispredicted, so a vector of steps shares one.
    """
    for trace in range(len(offsets) - 1):
        t, u, end = offsets[trace], offsets[trace], offsets[trace + 1]
        while t + WORDS <= end:
            times, found = load(np.int64(clock.ctypes.data) + 8 * t, 0), spread(u)
            limit = clock[t + WORDS - 1] + distance
            while u < end and clock[np.uint64(u)] < limit:
                found = count_below(found, spread(clock[np.uint64(u)] - distance), times)
                u += 1
            store(np.int64(out.ctypes.data) + 8 * t, 0, found)
            t += WORDS
        while t < end:
            while u < end and clock[u] < clock[t] + distance:
                u += 1
            out[t] = u
            t += 1


@routine
def _chosen(flag: int, chosen: int, otherwise: int) -> Any:
    """Flags come as bytes: of a Boolean, LLVM would make a branch that is often mispredicted."""
    return otherwise ^ ((otherwise ^ chosen) & -np.int64(flag))


@kernel(f"void(b1[:], {FLAGS}, {INTEGERS}, {INTEGERS}, i8)")
def soon(out: Any, goal: Any, clock: Any, offsets: Any, high: int) -> None:
    """Whether a goal comes within `high`. The clock may run either way."""
    for trace in range(len(offsets) - 2, -1, -1):
        due = _NEVER
        for t in range(offsets[trace + 1] - 1, offsets[trace] - 1, -1):
            i = np.uint64(t)
            due = _chosen(goal[i], clock[i], due)
            out[i] = abs(due - clock[i]) <= high


@kernel(f"void(b1[:], {FLAGS}, {FLAGS}, {INTEGERS}, {INTEGERS}, {INTEGERS}, i8, i8[::1])")
def reach(
    out: Any, broken: Any, goal: Any, clock: Any, offsets: Any, firsts: Any, high: int, goals: Any
) -> None:
    """Whether the window has a goal within `high`, with no broken step before it."""
    for trace in range(len(offsets) - 2, -1, -1):
        end = offsets[trace + 1]
        goals[end] = goal_at = end
        broken_at = end - 1
        for t in range(end - 1, offsets[trace] - 1, -1):
            i = np.uint64(t)
            goals[i] = goal_at = _chosen(goal[i], t, goal_at)
            broken_at = _chosen(broken[i], t, broken_at)
            u = goals[np.uint64(firsts[i])]
            out[i] = (u <= broken_at) & (clock[np.uint64(lesser(u, end - 1))] - clock[i] <= high)


@kernel(f"void(i8[::1], {FLAGS}, {INTEGERS})")
def weigh(out: Any, x: Any, weights: Any) -> None:
    """The weight of x before each row, and in all. It may wrap, as only differences count."""
    out[0] = total = 0
    for t in range(len(x)):
        total += weights[t] * x[t]
        out[t + 1] = total


@kernel(f"void(b1[:], {INTEGERS}, {INTEGERS}, {INTEGERS}, {INTEGERS}, i8, i8)")
def share(out: Any, hits: Any, totals: Any, firsts: Any, ends: Any, k: int, m: int) -> None:
    """Whether the window's hits, from `weigh`, make the rate of its total, which is not 0."""
    for t in range(len(out)):
        found = hits[np.uint64(ends[t])] - hits[np.uint64(firsts[t])]
        out[t] = product_at_least(found, m, totals[t], k) & (totals[t] > 0)


@kernel(f"void(b1[:], {INTEGERS}, {INTEGERS}, {FLAGS}, {INTEGERS}, {INTEGERS}, i8, i8, i8[::1])")
def rated_reach(
    out: Any, held: Any, spent: Any, goal: Any, firsts: Any, ends: Any, k: int, m: int, queue: Any
) -> None:
    """Whether the way to some goal in the window meets the rate. `held` and `spent` are from
    `weigh`. The queue has the goals whose surplus no later one matches, the best first."""
    head = tail = u = 0
    for t in range(len(out)):
        while head < tail and queue[head] < firsts[t]:
            head += 1
        u = greater(u, firsts[t])
        while u < ends[t]:
            if goal[u]:
                while head < tail and _meets(held, spent, queue[tail - 1], u, k, m):
                    tail -= 1
                queue[tail] = u
                tail += 1
            u += 1
        out[t] = head < tail and _meets(held, spent, t, queue[head], k, m)


@routine
def _meets(held: Any, spent: Any, start: int, end: int, k: int, m: int) -> bool:
    return product_at_least(held[end] - held[start], m, spent[end] - spent[start], k)


@routine
def _joined(a: float, b: float, adds: bool) -> float:
    return a + b if adds else a if a > b else b


@kernel(f"void(f8[:], {FLOATS}, {INTEGERS}, {INTEGERS}, b1, f8[::1], f8[::1])")
def slide(out: Any, x: Any, firsts: Any, ends: Any, adds: bool, left: Any, right: Any) -> None:
    """The sum or the maximum of each window, as in van Herk's filter: the windows that straddle
    one row share their sums to its left and right. Nothing is subtracted, so nothing cancels."""
    nothing, t = 0.0 if adds else -np.inf, 0
    while t < len(out):
        start, middle, stop = firsts[t], ends[t], t + 1
        while stop < len(out) and firsts[np.uint64(stop)] < middle:
            stop += 1
        left[middle - start] = total = nothing
        for u in range(middle - 1, start - 1, -1):
            left[np.uint64(u - start)] = total = _joined(total, x[np.uint64(u)], adds)
        right[0] = total = nothing
        for u in range(middle, ends[stop - 1]):
            right[np.uint64(u + 1 - middle)] = total = _joined(total, x[np.uint64(u)], adds)
        for u in range(t, stop):
            i = np.uint64(u)
            before, after = left[np.uint64(firsts[i] - start)], right[np.uint64(ends[i] - middle)]
            out[i] = _joined(before, after, adds)
        t = stop


@kernel(f"void(f8[:], {FLOATS}, {INTEGERS}, i8, i8, b1)")
def slide_evenly(out: Any, x: Any, offsets: Any, low: int, width: int, adds: bool) -> None:
    """`slide` over the steps `low` to `low + width`, which needs no table of windows."""
    nothing = 0.0 if adds else -np.inf
    for trace in range(len(offsets) - 1):
        start, end = offsets[trace], greater(offsets[trace], offsets[trace + 1] - low)
        for t in range(end, offsets[trace + 1]):
            out[t] = nothing
        while start < end:
            middle, total = lesser(start + width + 1, end), nothing
            for t in range(middle - 1, start - 1, -1):
                out[np.uint64(t)] = total = _joined(total, x[np.uint64(t + low)], adds)
            total = nothing
            for t in range(start + 1, middle if middle < end else 0):
                if t + width < end:
                    total = _joined(total, x[np.uint64(t + width + low)], adds)
                out[np.uint64(t)] = _joined(out[np.uint64(t)], total, adds)
            start = middle


@kernel(f"void(f8[:], {FLOATS}, {FLOATS}, {INTEGERS})")
def until(out: Any, hold: Any, goal: Any, offsets: Any) -> None:
    """The margin of an until with no bounds."""
    for trace in range(len(offsets) - 2, -1, -1):
        margin = -np.inf
        for t in range(offsets[trace + 1] - 1, offsets[trace] - 1, -1):
            i = np.uint64(t)
            margin = margin if margin < hold[i] else hold[i]
            out[i] = margin = margin if margin > goal[i] else goal[i]
