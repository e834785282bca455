"""Loops over steps. A row of bits has one for each row of the table, the lowest first."""

from typing import Any

import numpy as np

from smtl.engine.kernels.compiling import kernel, routine
from smtl.engine.kernels.vectors import count_set

NEGLIGIBLE = 1e-290  # smaller weights become 0, since subnormal arithmetic is very slow


@routine
def _bit(rows: Any, row: int, step: int) -> int:
    return (rows[row, step >> 6] >> (step & 63)) & 1


@kernel("void(f8[:, ::1], i8[:, ::1], i8[::1], f8)")
def discounted_counts(out: Any, rows: Any, offsets: Any, gamma: float) -> None:
    """`out[trace, row]` is the sum of gamma ** t over the steps t at which the row is set."""
    for row in range(len(rows)):
        for trace in range(len(out)):
            total, weight = 0.0, 1.0
            for step in range(offsets[trace], offsets[trace + 1]):
                total += weight * _bit(rows, row, step)
                weight *= gamma
                if weight < NEGLIGIBLE:
                    break
            out[trace, row] = total


@routine
def _add_chunk(sums: Any, history: Any, rows: Any, row: int, first: int, count: int) -> None:
    """Adds to `sums[row]` the lines of `history` at whose steps that row is set."""
    width, chosen, held = history.shape[1], history.shape[0] - 1, 0
    a = b = c = chosen  # the last line is all zeros
    for i in range(count):
        if _bit(rows, row, first + i):
            if held < 3:
                a, b, c, held = i, a, b, held + 1
                continue
            for u in range(width):  # four lines to a store
                sums[row, u] += (history[a, u] + history[b, u]) + (history[c, u] + history[i, u])
            a = b = c = chosen
            held = 0
    if held:
        for u in range(width):
            sums[row, u] += history[a, u] + history[b, u] + history[c, u]


@kernel(
    "void(f8[:, ::1], i8[:, ::1], i8[:, ::1], i8[::1], f8, b1, f8[:, ::1], f8[:, ::1], f8[::1])"
)
def decayed_pairs(
    out: Any,
    earlier: Any,
    later: Any,
    offsets: Any,
    decay: float,
    per_pair: bool,
    sums: Any,
    history: Any,
    state: Any,
) -> None:
    """`out[trace, v * len(earlier) + u]` sums decay ** (m - l) over l < m with u at l and v at m.

    It is divided by the number of such pairs if `per_pair`, and else by the trace's length. The
    last three are scratch. `state` has each u's decayed count, then if `per_pair` its plain count.
    """
    symbols, chunk = len(earlier), len(history) - 1
    for trace in range(len(out)):
        start, end = offsets[trace], offsets[trace + 1]
        for u in range(len(state)):
            state[u] = 0.0
        for v in range(len(later)):
            for u in range(len(state)):
                sums[v, u] = 0.0
        for first in range(start, end, chunk):
            count = min(chunk, end - first)
            for i in range(count):
                for u in range(len(state)):
                    history[i, u] = state[u]
                for u in range(symbols):
                    present = _bit(earlier, u, first + i)
                    faded = (state[u] + present) * decay
                    state[u] = faded if faded > NEGLIGIBLE else 0.0
                    if per_pair:
                        state[symbols + u] += present
            for v in range(len(later)):
                _add_chunk(sums, history, later, v, first, count)
        for v in range(len(later)):
            for u in range(symbols):
                divisor = max(sums[v, symbols + u], 1.0) if per_pair else np.float64(end - start)
                out[trace, v * symbols + u] = sums[v, u] / divisor


@kernel("void(f8[:, ::1], i8[:, ::1], i8[:, ::1], i8[:, ::1], i8[::1], i8[::1], i8[::1])")
def shared_steps(
    out: Any, left: Any, right: Any, pairs: Any, starts: Any, ends: Any, before: Any
) -> None:
    """`out[pair, trace]` counts the steps at which both rows are set. `before` is scratch."""
    for pair in range(len(pairs)):
        a, b, total = pairs[pair, 0], pairs[pair, 1], 0
        for word in range(len(before)):
            before[word] = total
            total += count_set(left[a, word] & right[b, word])
        for trace in range(len(starts)):
            first, last = starts[trace] >> 6, ends[trace] >> 6
            skipped = left[a, first] & right[b, first] & ((1 << (starts[trace] & 63)) - 1)
            extra = left[a, last] & right[b, last] & ((1 << (ends[trace] & 63)) - 1)
            out[pair, trace] = before[last] - before[first] + count_set(extra) - count_set(skipped)
